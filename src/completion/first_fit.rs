//! Continues a stair-step pattern, where random choices fail: first by extrapolation, and then by
//! giving each empty row the first safe square in a fixed order.

use super::problem::{Decision, Problem, Strategy};
use crate::check::PendingSolution;
use crate::error::Result;
use crate::geometry::Line;
use crate::model::Board;
use crate::residual::ResidualProblem;
use crate::runtime::{Context, Method};
use crate::util::bitset::{self, iter_ones};
use crate::util::random::SeedStream;

pub(super) struct FirstFit;

impl Strategy for FirstFit {
    fn run(&mut self, problem: &Problem, round: u32, seeds: &mut SeedStream) -> Decision {
        const MAX_FAILURES: usize = 8;
        if round > 1 || problem.empty_rows == 0 {
            return Ok(None);
        }
        let Some(period) = (1..=2).find(|&period| has_stair_steps(problem.given, period)) else {
            return Ok(None);
        };
        let residual = problem.get_residual()?;
        problem.context.set_method(Method::FirstFit);
        let mut attempt = problem.extend_given([])?;
        if extend_stairs(residual, period, &mut attempt.cols) {
            if let Some(solution) = problem.try_extension(&attempt, round, seeds)? {
                return Ok(Some(solution));
            }
            if let Some(solution) = problem.finish_attempt(attempt.clone(), round, seeds)? {
                return Ok(Some(solution));
            }
        }
        // A fixed order continues only a single stair.
        if period > 1 {
            return Ok(None);
        }
        for variant in 0..16 {
            let order = FitOrder {
                is_bottom_up: variant & 1 != 0,
                is_right_to_left: variant & 2 != 0,
                skipped_cols: variant / 4,
            };
            if !fill_first_fit(problem.context, residual, order, MAX_FAILURES, &mut attempt.cols)? {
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

/// Continues each stair downwards and then upwards while its squares are safe. Returns whether that
/// placed a queen.
fn extend_stairs(residual: &ResidualProblem, period: usize, cols: &mut [u32]) -> bool {
    let (n, mut has_placed) = (residual.n, false);
    let mut diagonals = [residual.diags.words.to_vec(), residual.antis.words.to_vec()];
    let mut free_cols = vec![false; n as usize];
    residual.cols.iter().for_each(|&col| free_cols[col as usize] = true);
    let downwards = residual.rows.iter().map(|&row| (row, -(period as isize)));
    for (row, step) in
        downwards.chain(residual.rows.iter().rev().map(|&row| (row, period as isize)))
    {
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
        let lines = [Line::Diag, Line::Anti].map(|kind| kind.index(n, row, col));
        let is_attacked =
            diagonals.iter().zip(lines).any(|(words, line)| bitset::get_bit(words, line));
        if !is_attacked && !residual.forbidden.contains(row, col) {
            diagonals.iter_mut().zip(lines).for_each(|(words, line)| bitset::set_bit(words, line));
            (cols[row as usize], free_cols[col as usize], has_placed) = (col, false, true);
        }
    }
    has_placed
}

/// The order of the rows and of each row's squares.
#[derive(Clone, Copy)]
struct FitOrder {
    is_bottom_up: bool,
    is_right_to_left: bool,
    /// The first row skips this many free columns, and each row then starts where the last ended.
    skipped_cols: usize,
}

/// Fills the empty rows of `cols`. Returns whether at most `max_failures` stay empty.
fn fill_first_fit(
    context: &Context,
    residual: &ResidualProblem,
    order: FitOrder,
    max_failures: usize,
    cols: &mut [u32],
) -> Result<bool> {
    let (n, forbidden) = (residual.n, residual.forbidden);
    let mut diagonals = [residual.diags.words.to_vec(), residual.antis.words.to_vec()];
    let (mut words, mut rows) = (residual.col_words.clone(), residual.rows.clone());
    let mut start_col = residual.cols[order.skipped_cols.min(residual.cols.len() - 1)];
    if order.is_right_to_left {
        words.reverse();
        start_col = residual.cols[residual.cols.len().saturating_sub(1 + order.skipped_cols)];
    }
    if order.is_bottom_up {
        rows.reverse();
    }
    let mut word_index =
        words.iter().position(|word| word.first_col == start_col / 64 * 64).unwrap_or(0);
    let (mut failure_count, mut scanned_words) = (0, 0);
    for (row_index, row) in rows.into_iter().enumerate() {
        if row_index % 4096 == 0 {
            context.check_interrupt()?;
        }
        let later_cols = if order.is_right_to_left {
            !0 >> (63 - start_col % 64)
        } else {
            !0 << (start_col % 64)
        };
        let found = (0..=words.len()).find_map(|offset| {
            let index = (word_index + offset) % words.len();
            let first_col = words[index].first_col;
            let attacked = [Line::Diag, Line::Anti].map(|kind| {
                bitset::load_unaligned(&diagonals[kind as usize], kind.index(n, row, first_col))
            });
            let safe = words[index].free_cols
                & !attacked[0]
                & !attacked[1]
                & if offset == 0 { later_cols } else { !0 };
            let mut safe_cols = iter_ones(safe)
                .map(|bit| first_col + bit)
                .filter(|&col| !forbidden.contains(row, col));
            scanned_words += 1;
            Some((index, if order.is_right_to_left { safe_cols.last() } else { safe_cols.next() }?))
        });
        cols[row as usize] = found.map_or(Board::EMPTY, |(_, col)| col);
        match found {
            Some((index, col)) => {
                (word_index, start_col) = (index, col);
                words[index].free_cols ^= 1 << (col % 64);
                [Line::Diag, Line::Anti].into_iter().for_each(|kind| {
                    bitset::set_bit(&mut diagonals[kind as usize], kind.index(n, row, col))
                });
            }
            None => failure_count += 1,
        }
        if failure_count > max_failures
            || scanned_words > 8 * row_index + 4 * (max_failures + 4) * words.len()
        {
            return Ok(false);
        }
    }
    context.counters.candidates.add(residual.rows.len() as u64);
    Ok(true)
}
