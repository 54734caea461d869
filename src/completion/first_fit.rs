//! Continues a stair-step pattern, where random choices fail: first by extrapolation, and then by
//! giving each empty row the first safe square in a fixed order.

use super::problem::{Decision, Problem, Strategy};
use crate::check::PendingSolution;
use crate::error::Result;
use crate::geometry::Line;
use crate::model::Board;
use crate::residual::ResidualProblem;
use crate::runtime::Method;
use crate::util::bitset::{self, iter_ones};
use crate::util::random::SeedStream;

const MAX_FAILURES: usize = 8;

pub(super) struct FirstFit;

impl Strategy for FirstFit {
    fn run(&mut self, problem: &Problem, round: u32, seeds: &mut SeedStream) -> Decision {
        if round > 1 || problem.empty_rows == 0 {
            return Ok(None);
        }
        let Some(period) = (1..=2).find(|&period| has_stair_steps(problem.given, period)) else {
            return Ok(None);
        };
        let residual = problem.get_residual()?;
        problem.setup.context.set_method(Method::FirstFit);
        let mut attempt = problem.extend_given([])?;
        if extend_stairs(residual, period, &mut attempt.cols) {
            let solution = match problem.try_extension(&attempt, round, seeds)? {
                None => problem.finish_attempt(attempt.clone(), round, seeds)?,
                solution => solution,
            };
            if solution.is_some() {
                return Ok(solution);
            }
        }
        // A fixed order continues only a single stair.
        if period > 1 {
            return Ok(None);
        }
        for variant in 0..16 {
            if !fill_first_fit(problem, variant, &mut attempt.cols)? {
                continue;
            }
            if attempt.placed() == attempt.n() {
                return Ok(Some(PendingSolution::new(attempt)));
            }
            if let Some(solution) = problem.finish_attempt(attempt.clone(), round, seeds)? {
                return Ok(Some(solution));
            }
        }
        Ok(None)
    }
}

/// Whether most of the first queens continue the step between the two before them, when every
/// `period`-th is taken. The period is 2 for the transpose of a stair.
fn has_stair_steps(board: &Board, period: usize) -> bool {
    let queens: Vec<_> =
        board.queens().take(256).map(|(row, col)| (i64::from(row), i64::from(col))).collect();
    let is_collinear = |triple: &&[(i64, i64)]| {
        let [first, second] = [1, 2].map(|index| {
            let (row, col) = triple[index * period];
            (i128::from(row - triple[0].0), i128::from(col - triple[0].1))
        });
        first.0 * second.1 == first.1 * second.0
    };
    2 * queens.windows(2 * period + 1).filter(is_collinear).count() > queens.len()
}

/// The unavailable diagonals and anti-diagonals, as queens are added.
struct Diagonals(u32, [Vec<u64>; 2]);

impl Diagonals {
    fn new(residual: &ResidualProblem) -> Self {
        Self(residual.n, [&residual.diags, &residual.antis].map(|set| set.words.to_vec()))
    }

    /// Which of the 64 squares from this one rightwards are on one.
    fn get_attacked(&self, row: u32, col: u32) -> u64 {
        let lines = self.1.iter().zip(Line::ALL.map(|kind| kind.index(self.0, row, col)));
        lines.fold(0, |attacked, (words, line)| attacked | bitset::load_unaligned(words, line))
    }

    fn add_queen(&mut self, row: u32, col: u32) {
        let lines = self.1.iter_mut().zip(Line::ALL.map(|kind| kind.index(self.0, row, col)));
        lines.for_each(|(words, line)| bitset::set_bit(words, line));
    }
}

/// Continues each stair downwards and then upwards while its squares are safe. Returns whether that
/// placed a queen.
fn extend_stairs(residual: &ResidualProblem, period: usize, cols: &mut [u32]) -> bool {
    let (n, mut diagonals, mut has_placed) = (residual.n, Diagonals::new(residual), false);
    let mut free_cols = vec![false; n as usize];
    residual.cols.iter().for_each(|&col| free_cols[col as usize] = true);
    let downwards = residual.rows.iter().map(|&row| (row, -(period as isize)));
    for (row, step) in downwards.clone().chain(downwards.rev().map(|(row, step)| (row, -step))) {
        let get_col = |distance: isize| {
            let col = cols.get((row as usize).wrapping_add_signed(distance * step));
            col.filter(|&&col| col != Board::EMPTY).map(|&col| i64::from(col))
        };
        let [None, Some(previous), Some(second), Some(third)] = [0, 1, 2, 3].map(get_col) else {
            continue;
        };
        let col = u32::try_from(2 * previous - second).unwrap_or(n);
        if previous - second != second - third || col >= n || !free_cols[col as usize] {
            continue;
        }
        if diagonals.get_attacked(row, col) & 1 == 0 && !residual.forbidden.contains(row, col) {
            diagonals.add_queen(row, col);
            (cols[row as usize], free_cols[col as usize], has_placed) = (col, false, true);
        }
    }
    has_placed
}

/// The order of the rows and of each row's squares.
/// Fills the empty rows of `cols`, in one of 16 orders. Returns whether at most `MAX_FAILURES` stay
/// empty. The first row skips some free columns, and each row then starts where the last ended.
fn fill_first_fit(problem: &Problem, variant: usize, cols: &mut [u32]) -> Result<bool> {
    let (is_bottom_up, is_right_to_left, skipped_cols) =
        (variant & 1 != 0, variant & 2 != 0, variant / 4);
    let (context, residual) = (problem.setup.context, problem.get_residual()?);
    let (forbidden, mut diagonals) = (residual.forbidden, Diagonals::new(residual));
    let (mut words, mut rows) = (residual.col_words.clone(), residual.rows.clone());
    let mut start_col = residual.cols[skipped_cols.min(residual.cols.len() - 1)];
    if is_right_to_left {
        words.reverse();
        start_col = residual.cols[residual.cols.len().saturating_sub(1 + skipped_cols)];
    }
    if is_bottom_up {
        rows.reverse();
    }
    let mut word_index =
        words.iter().position(|word| word.first_col == start_col / 64 * 64).unwrap_or(0);
    let (mut failure_count, mut scanned_words) = (0, 0);
    for (row_index, row) in rows.into_iter().enumerate() {
        if row_index % 4096 == 0 {
            context.check_interrupt()?;
        }
        let bit = start_col % 64;
        let later_cols = if is_right_to_left { !0 >> (63 - bit) } else { !0 << bit };
        let found = (0..=words.len()).find_map(|offset| {
            let index = (word_index + offset) % words.len();
            let first_col = words[index].first_col;
            let allowed = words[index].free_cols & if offset == 0 { later_cols } else { !0 };
            let cols = iter_ones(allowed & !diagonals.get_attacked(row, first_col));
            let mut safe_cols =
                cols.map(|it| first_col + it).filter(|&it| !forbidden.contains(row, it));
            scanned_words += 1;
            Some((index, if is_right_to_left { safe_cols.last() } else { safe_cols.next() }?))
        });
        cols[row as usize] = found.map_or(Board::EMPTY, |(_, col)| col);
        match found {
            Some((index, col)) => {
                (word_index, start_col) = (index, col);
                words[index].free_cols ^= 1 << (col % 64);
                diagonals.add_queen(row, col);
            }
            None => failure_count += 1,
        }
        let word_budget = 8 * row_index + 4 * (MAX_FAILURES + 4) * words.len();
        if failure_count > MAX_FAILURES || scanned_words > word_budget {
            return Ok(false);
        }
    }
    context.counters.candidates.add(residual.rows.len() as u64);
    Ok(true)
}
