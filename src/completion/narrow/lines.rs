//! Finds the rows and columns that have few safe squares.

use crate::error::Result;
use crate::memory::allocate_zeroed;
use crate::residual::ResidualProblem;
use crate::runtime::Context;
use crate::util::bitset::iter_ones;
use crate::util::random::get_scatter_stride;

/// A line is narrow with up to this many safe squares, plus one for each `BLOCKED_RATIO` blocked ones.
const MAX_SAFE_SQUARES: usize = 16;
const BLOCKED_RATIO: usize = 16;

pub(super) struct NarrowLine {
    pub is_row: bool,
    /// The row and column of each safe square.
    pub squares: Vec<(u32, u32)>,
}

/// A set of indices, as the ascending multiples of 64 that have a member, each with its 64 bits.
#[derive(Clone, Default)]
struct SparseSet(Vec<(u32, u64)>);

impl SparseSet {
    /// `index` must exceed every member.
    fn push(&mut self, index: u32) {
        match self.0.last_mut() {
            Some((first, bits)) if index - *first < 64 => *bits |= 1 << (index % 64),
            _ => self.0.push((index / 64 * 64, 1 << (index % 64))),
        }
    }

    fn get_word(&self, first: u32) -> u64 {
        self.0.binary_search_by_key(&first, |word| word.0).map_or(0, |index| self.0[index].1)
    }
}

pub(super) fn is_densely_blocked(blocked_count: usize, line_len: usize) -> bool {
    blocked_count * BLOCKED_RATIO >= line_len
}

/// Examines every densely blocked line, and the others until `word_budget` words are read.
pub(super) fn find_narrow_lines(
    context: &Context,
    residual: &ResidualProblem,
    mut word_budget: u64,
) -> Result<Vec<NarrowLine>> {
    let mut narrow_lines = Vec::new();
    for is_row in [true, false] {
        let transpose_if_column = |(a, b): (u32, u32)| if is_row { (a, b) } else { (b, a) };
        let [rows, cols] = [&residual.rows, &residual.cols];
        let (lines, crossing_lines) = if is_row { (rows, cols) } else { (cols, rows) };
        let blocked_squares =
            residual.forbidden.squares().iter().map(|&square| transpose_if_column(square));
        let blocked_lines = group_blocked_squares(residual.n, lines, blocked_squares)?;
        let mut crossing = SparseSet::default();
        crossing_lines.iter().for_each(|&line| crossing.push(line));
        // Safe squares cluster, so the words are visited in a scattered order.
        let (len, stride) =
            (crossing.0.len(), get_scatter_stride(crossing.0.len() as u64) as usize);
        let words: Vec<_> = (0..len).map(|index| crossing.0[index * stride % len]).collect();

        // Returns the number of words that it read.
        let mut examine_line = |line: u32, blocked: &SparseSet, max_count: usize| {
            let mut squares = Vec::with_capacity(MAX_SAFE_SQUARES);
            for (&(first, free), word_count) in words.iter().zip(1u64..) {
                let attacked = match is_row {
                    true => residual.get_attacked_in_row(line, first),
                    false => residual.get_attacked_in_col(first, line),
                };
                let safe = free & !attacked & !blocked.get_word(first);
                if squares.len() + safe.count_ones() as usize > max_count {
                    return word_count;
                }
                squares.extend(iter_ones(safe).map(|bit| transpose_if_column((line, first + bit))));
            }
            squares.retain(|&(row, col)| !residual.forbidden.contains(row, col));
            narrow_lines.push(NarrowLine { is_row, squares });
            len as u64
        };
        for (line, blocked_count, blocked) in &blocked_lines {
            context.check_interrupt()?;
            examine_line(*line, blocked, MAX_SAFE_SQUARES + blocked_count / BLOCKED_RATIO);
        }
        for &line in lines {
            if word_budget == 0 {
                break;
            }
            if blocked_lines.binary_search_by_key(&line, |group| group.0).is_err() {
                let word_count = examine_line(line, &SparseSet::default(), MAX_SAFE_SQUARES);
                if word_budget % (1 << 20) < word_count {
                    context.check_interrupt()?;
                }
                word_budget = word_budget.saturating_sub(word_count);
            }
        }
    }
    Ok(narrow_lines)
}

/// The densely blocked ones among `lines`, each with the number and the set of its blocked squares.
/// Each of `squares` is a line and an index in it, which ascends within the line.
fn group_blocked_squares(
    n: u32,
    lines: &[u32],
    squares: impl Iterator<Item = (u32, u32)> + Clone,
) -> Result<Vec<(u32, usize, SparseSet)>> {
    let mut counts: Vec<u32> = allocate_zeroed(n as usize)?;
    squares.clone().for_each(|(line, _)| counts[line as usize] += 1);
    let groups =
        lines.iter().map(|&line| (line, counts[line as usize] as usize, SparseSet::default()));
    let mut groups: Vec<_> =
        groups.filter(|group| is_densely_blocked(group.1, lines.len())).collect();
    if groups.is_empty() {
        return Ok(groups);
    }
    let mut group_indices = counts;
    group_indices.fill(u32::MAX);
    (0..).zip(&groups).for_each(|(index, group)| group_indices[group.0 as usize] = index);
    for (line, index) in squares {
        if let Some(group) = groups.get_mut(group_indices[line as usize] as usize) {
            group.2.push(index);
        }
    }
    Ok(groups)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Board, Forbidden};
    use crate::util::random::hash;

    #[test]
    fn narrow_lines_have_exactly_their_safe_squares() {
        let (context, n) = (Context::for_test(), 400);
        let stairs = (1..n).step_by(2).chain((0..n).step_by(2)).zip(0..);
        let cols = stairs.map(|(col, row)| if hash(1, row) % 4 < 1 { col } else { Board::EMPTY });
        let given = Board::new(cols.collect()).unwrap();
        let squares = (0..n).flat_map(|row| (0..n).map(move |col| (row, col)));
        let is_blocked = |&(row, col): &(u32, u32)| {
            hash(row, col) % 100 < if row % 7 == 0 || col % 9 == 0 { 70 } else { 1 }
        };
        let forbidden = Forbidden::new()
            .block_squares(squares.clone().filter(is_blocked))
            .exclude_diagonals((-350..350).filter(|difference| difference % 3 != 0));
        let is_safe = |&(row, col): &(u32, u32)| {
            let attacks = |queen: (u32, u32)| {
                let distances = [queen.0.abs_diff(row), queen.1.abs_diff(col)];
                distances.contains(&0) || distances[0] == distances[1]
            };
            !forbidden.contains(row, col) && !given.queens().any(attacks)
        };
        let safe_squares: Vec<_> = squares.filter(is_safe).collect();
        let residual = ResidualProblem::new(&context, &given, &forbidden).unwrap();
        let narrow_lines = find_narrow_lines(&context, &residual, u64::MAX).unwrap();
        let row_count = narrow_lines.iter().filter(|line| line.is_row).count();
        assert!(row_count > 20 && narrow_lines.len() > row_count + 20);
        for NarrowLine { is_row, mut squares } in narrow_lines {
            squares.sort_unstable();
            let get_line = |&(row, col): &(u32, u32)| if is_row { row } else { col };
            let is_on_line = |square: &&_| get_line(square) == get_line(&squares[0]);
            assert!(safe_squares.iter().filter(is_on_line).eq(&squares));
        }
    }
}
