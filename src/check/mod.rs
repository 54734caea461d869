//! The final check, which every solution passes before the library returns it.
//!
//! It runs on the CPU and reads only the returned memory. It passes only if it counts N distinct
//! lines of each kind, so skipped work cannot pass. Beside a general sort, no search shares its loops
//! or its numbering of the lines, so one fault cannot both produce a wrong board and accept it.

mod cells;
mod direct;

use cells::Occupancy;

use crate::error::{Result, check_invariant};
use crate::geometry::Line;
use crate::model::{Board, Forbidden};
use crate::runtime::{Context, Phase};
use crate::util::bitset::{BitSet, low_bits};

/// The largest board whose lines of one kind fit a word.
const MAX_SMALL_N: u32 = 32;

/// The result of a search, which only the final check turns into a [`Board`].
pub(crate) struct PendingSolution {
    board: Board,
    /// The lines of the first `scanned_rows` rows, which cannot change any more.
    occupancy: Option<Occupancy>,
    scanned_rows: usize,
}

impl PendingSolution {
    pub fn new(board: Board) -> Self {
        Self { board, occupancy: None, scanned_rows: 0 }
    }

    pub fn board(&self) -> &Board {
        &self.board
    }

    /// Lets `write` replace the next `row_count` rows, and scans them while they are in the cache.
    pub fn overwrite_next_rows(
        &mut self,
        context: &Context,
        row_count: usize,
        write: impl FnOnce(&mut [u32]) -> Result<()>,
    ) -> Result<()> {
        let (n, first_row) = (self.board.n(), self.scanned_rows);
        let cols = &mut self.board.cols[first_row..][..row_count];
        write(cols)?;
        self.scanned_rows += row_count;
        context.with_phase(Phase::Check, || {
            let occupancy = match &mut self.occupancy {
                Some(occupancy) => occupancy,
                none => none.insert(Occupancy::new(context, n)?),
            };
            occupancy.add_rows(context, first_row as u32, cols)
        })
    }

    /// Returns the board if it is a solution, and `Error::CheckFailed` otherwise.
    pub fn check(self, context: &Context) -> Result<Board> {
        context.enter_phase(Phase::Check);
        match self.occupancy {
            Some(it) => check_lines(context, self.board.n(), it.finish(context)?)?,
            None => check_solution(context, self.board.cols())?,
        }
        Ok(self.board)
    }
}

/// Returns `Error::CheckFailed` unless `cols` is a solution.
pub(crate) fn check_solution(context: &Context, cols: &[u32]) -> Result<()> {
    let n = cols.len() as u32;
    if n <= MAX_SMALL_N {
        return check_line_counts(n, count_lines_of_small_board(cols));
    }
    if let Some(lines) = direct::find_lines(context, cols)? {
        return check_lines(context, n, lines);
    }
    let mut occupancy = Occupancy::new(context, n)?;
    occupancy.add_rows(context, 0, cols)?;
    check_lines(context, n, occupancy.finish(context)?)
}

/// Returns `Error::CheckFailed` if a queen of `cols` is on a forbidden square.
#[inline]
pub(crate) fn check_forbidden(cols: &[u32], forbidden: &Forbidden) -> Result<()> {
    let count = if forbidden.is_empty() { 0 } else { forbidden.find_violations(cols).len() };
    check_invariant("queens on forbidden squares", 0u32, count as u32)
}

#[inline]
fn check_line_counts(n: u32, counts: [u64; 3]) -> Result<()> {
    check_invariant("distinct columns in the solution", n, counts[Line::Col as usize])?;
    check_invariant("distinct diagonals in the solution", n, counts[Line::Diag as usize])?;
    check_invariant("distinct anti-diagonals in the solution", n, counts[Line::Anti as usize])
}

/// Whether `cols` is a solution that is small enough for a test in registers.
#[inline]
pub(crate) fn is_small_solution(cols: &[u32]) -> bool {
    cols.len() <= MAX_SMALL_N as usize && count_lines_of_small_board(cols) == [cols.len() as u64; 3]
}

/// The number of occupied lines of each kind. Enumeration checks millions of such boards.
fn count_lines_of_small_board(cols: &[u32]) -> [u64; 3] {
    let (mut diags, mut antis, mut occupied_cols) = (0u64, 0u64, 0u64);
    let on_board = low_bits(cols.len() as u32);
    for &col in cols {
        let queen = 1u64.unbounded_shl(col) & on_board;
        diags = diags << 1 | queen;
        antis = antis >> 1 | queen << 31;
        occupied_cols |= queen;
    }
    [diags, antis, occupied_cols].map(|lines| lines.count_ones().into())
}

fn check_lines(context: &Context, n: u32, lines: [BitSet; 3]) -> Result<()> {
    let [diags, antis, cols] = lines.map(|lines| lines.count_ones(context));
    check_line_counts(n, [diags?, antis?, cols?])
}

/// The number of queens of `given` whose row has another column in `found`.
pub(crate) fn count_moved_queens(context: &Context, given: &Board, found: &Board) -> Result<u32> {
    context.enter_phase(Phase::Check);
    let chunks = given.cols().chunks(1 << 20).zip(found.cols().chunks(1 << 20));
    let counts = context.parallel_map(chunks, |(given, found)| {
        let is_moved = |(&old, &new)| u32::from((old != Board::EMPTY) & (old != new));
        given.iter().zip(found).map(is_moved).sum::<u32>()
    })?;
    Ok(counts.iter().sum())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    fn get_violated_quantity(context: &Context, cols: &[u32]) -> Option<&'static str> {
        match check_solution(context, cols) {
            Ok(()) => None,
            Err(Error::CheckFailed(violation)) => violation.quantity.split(' ').nth(1),
            Err(error) => panic!("{error}"),
        }
    }

    /// A solution if `n % 6` is 0 or 4.
    fn build_strided(n: u32) -> Vec<u32> {
        (1..n).step_by(2).chain((0..n).step_by(2)).collect()
    }

    #[test]
    fn each_kind_of_fault_is_rejected_at_every_simd_level() {
        for context in Context::for_each_simd_level() {
            for n in [4, 30, 34, 6 * 2048] {
                let check = |cols: &[u32]| get_violated_quantity(&context, cols);
                let solution = build_strided(n);
                assert_eq!(check(&solution), None);
                assert_eq!(check(&Vec::from_iter(0..n)), Some("diagonals"));
                assert_eq!(check(&Vec::from_iter((0..n).rev())), Some("anti-diagonals"));
                for last_col in [solution[0], n, n + 40, Board::EMPTY] {
                    let corrupted = [&solution[..n as usize - 1], &[last_col]].concat();
                    assert_eq!(check(&corrupted), Some("columns"), "N = {n}, column {last_col}");
                }
            }
            // Every conflict is between two strided chunks.
            let conflicting = build_strided(4 * 2048);
            assert_eq!(get_violated_quantity(&context, &conflicting), Some("anti-diagonals"));
        }
    }
}
