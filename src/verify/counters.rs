//! Conflicts from a counter for each line, for small boards and for rows with several queens.

use super::Conflicts;
use crate::error::Result;
use crate::geometry::{Attack, Line};
use crate::memory;
use crate::model::{self, Board};

/// The counters, which are reused from one board to the next.
#[derive(Default)]
pub(crate) struct LineCounters(Vec<u32>);

impl LineCounters {
    /// Calls `visit` with the counters of the row, the column and both diagonals of each queen.
    #[inline(always)]
    fn visit_queens(
        &mut self,
        cols: &[u32],
        extras: &[(u32, u32)],
        mut visit: impl FnMut((u32, u32), [&mut u32; 4]),
    ) {
        let n = cols.len();
        let (rows, rest) = self.0.split_at_mut(n);
        let (columns, rest) = rest.split_at_mut(n);
        let (diags, antis) = rest.split_at_mut(2 * n);
        let queens = (0..).zip(cols.iter().copied()).filter(|&(_, col)| col != Board::EMPTY);
        queens.chain(extras.iter().copied()).for_each(|queen @ (row, col)| {
            let [diag, anti] =
                [Line::Diag, Line::Anti].map(|kind| kind.index(n as u32, row, col) as usize);
            let (row, col) = (&mut rows[row as usize], &mut columns[col as usize]);
            visit(queen, [row, col, &mut diags[diag], &mut antis[anti]]);
        });
    }

    #[inline(always)]
    fn reset(&mut self, len: usize) -> Result<()> {
        self.0.clear();
        memory::grow(&mut self.0, len).map(|()| self.0.resize(len, 0))
    }

    /// The attacking pairs of one queen per row. Every column must be on the board or
    /// [`Board::EMPTY`].
    #[inline(always)]
    pub fn count_board_pairs(&mut self, cols: &[u32]) -> Result<u64> {
        let n = cols.len();
        self.reset(5 * n)?;
        let (columns, rest) = self.0.split_at_mut(n);
        let (diags, antis) = rest.split_at_mut(2 * n);
        // A window starts at the row's offset, so that one bounds check serves all three lines.
        for (row, &col) in cols.iter().enumerate().filter(|&(_, &col)| (col as usize) < n) {
            columns[col as usize] += 1;
            diags[n - 1 - row..][..n][col as usize] += 1;
            antis[row..][..n][col as usize] += 1;
        }
        let square_sum: u64 = self.0.iter().map(|&count| u64::from(count) * u64::from(count)).sum();
        Ok((square_sum - 3 * u64::from(model::count_queens(cols))) / 2)
    }

    fn count_attacking_pairs(&mut self, cols: &[u32], extras: &[(u32, u32)]) -> Result<u64> {
        self.reset(6 * cols.len())?;
        let mut pair_count = 0;
        self.visit_queens(cols, extras, |_, counters| {
            for counter in counters {
                pair_count += u64::from(*counter);
                *counter += 1;
            }
        });
        Ok(pair_count)
    }

    pub fn count_conflicts(&mut self, board: &Board, extras: &[(u32, u32)]) -> Result<Conflicts> {
        let cols = board.cols();
        if extras.is_empty() && crate::check::is_small_solution(cols) {
            return Ok(Conflicts::default());
        }
        let attacking_pairs = self.count_attacking_pairs(cols, extras)?;
        let (mut attacked_queens, mut first_attacked) = (0, None);
        self.visit_queens(cols, extras, |queen, [row, others @ ..]| {
            let is_attacked_from_other_row = others.iter().any(|counter| **counter > 1);
            attacked_queens += u32::from(is_attacked_from_other_row || *row > 1);
            if is_attacked_from_other_row && first_attacked.is_none_or(|first| queen < first) {
                first_attacked = Some(queen);
            }
        });
        let first_attack = first_attacked.and_then(|queen: (u32, u32)| {
            let others = board.queens().chain(extras.iter().copied());
            let attacks =
                others.filter(|it| it.0 != queen.0).filter_map(|it| Attack::between(queen, it));
            attacks.min_by_key(|attack| attack.rows)
        });
        let empty_rows = board.n() - board.placed();
        let first_shared_row = extras.first().map(|queen| queen.0);
        Ok(Conflicts {
            empty_rows,
            attacking_pairs,
            attacked_queens,
            first_attack,
            first_shared_row,
        })
    }
}
