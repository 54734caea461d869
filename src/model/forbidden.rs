//! Squares on which no queen may stand.

use thin_vec::ThinVec;

use super::Board;
use crate::error::{InputError, Result, check_range};

/// Blocked squares and excluded diagonals. Rows and columns are 0-based. A job fails with
/// [`InvalidInput`](crate::Error::InvalidInput) if one of them is off its board.
///
/// ```
/// use nqueens::{Board, Forbidden, Solver};
///
/// let forbidden = Forbidden::new().block_squares([(0, 1)]);
/// let solution = Solver::new().complete_avoiding(&Board::empty(4)?, &forbidden)?;
/// assert_eq!(solution.board.cols(), [2, 0, 3, 1]);
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct Forbidden {
    // Every record of a file has one, nearly always empty, so its size sets the cost of a move.
    squares: ThinVec<(u32, u32)>,
    diagonals: ThinVec<i64>,
    anti_diagonals: ThinVec<u64>,
}

fn extend_sorted<T: Ord>(set: &mut ThinVec<T>, items: impl IntoIterator<Item = T>) {
    set.extend(items);
    set.sort_unstable();
    set.dedup();
}

impl Forbidden {
    /// Forbids nothing.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds squares, each a row and a column.
    pub fn block_squares(mut self, squares: impl IntoIterator<Item = (u32, u32)>) -> Self {
        extend_sorted(&mut self.squares, squares);
        self
    }

    /// Adds diagonals, each the value of `row - col` on it.
    pub fn exclude_diagonals(mut self, differences: impl IntoIterator<Item = i64>) -> Self {
        extend_sorted(&mut self.diagonals, differences);
        self
    }

    /// Adds anti-diagonals, each the value of `row + col` on it.
    pub fn exclude_anti_diagonals(mut self, sums: impl IntoIterator<Item = u64>) -> Self {
        extend_sorted(&mut self.anti_diagonals, sums);
        self
    }

    /// Adds everything that `other` forbids.
    pub fn union(self, other: Self) -> Self {
        self.block_squares(other.squares)
            .exclude_diagonals(other.diagonals)
            .exclude_anti_diagonals(other.anti_diagonals)
    }

    /// The blocked squares, in ascending order.
    pub fn squares(&self) -> &[(u32, u32)] {
        &self.squares
    }

    /// The excluded values of `row - col`, in ascending order.
    pub fn diagonals(&self) -> &[i64] {
        &self.diagonals
    }

    /// The excluded values of `row + col`, in ascending order.
    pub fn anti_diagonals(&self) -> &[u64] {
        &self.anti_diagonals
    }

    /// Whether nothing is forbidden.
    pub fn is_empty(&self) -> bool {
        self.squares.is_empty() && self.diagonals.is_empty() && self.anti_diagonals.is_empty()
    }

    /// Whether a square is blocked or lies on an excluded diagonal.
    pub fn contains(&self, row: u32, col: u32) -> bool {
        self.squares.binary_search(&(row, col)).is_ok() || self.is_on_excluded_diagonal(row, col)
    }

    fn is_on_excluded_diagonal(&self, row: u32, col: u32) -> bool {
        self.diagonals.binary_search(&(i64::from(row) - i64::from(col))).is_ok()
            || self.anti_diagonals.binary_search(&(u64::from(row) + u64::from(col))).is_ok()
    }

    /// The blocked squares of `row`.
    pub(crate) fn get_row_squares(&self, row: u32) -> &[(u32, u32)] {
        let rest = &self.squares[self.squares.partition_point(|square| square.0 < row)..];
        &rest[..rest.partition_point(|square| square.0 == row)]
    }

    /// The rows of `cols` whose queens are on forbidden squares, in ascending order.
    pub(crate) fn find_violations(&self, cols: &[u32]) -> Vec<u32> {
        let squares = self.squares.iter().filter(|(row, col)| cols.get(*row as usize) == Some(col));
        let mut rows = ThinVec::from_iter(squares.map(|square| square.0));
        if !self.diagonals.is_empty() || !self.anti_diagonals.is_empty() {
            let queens = (0..).zip(cols.iter().copied()).filter(|queen| queen.1 != Board::EMPTY);
            let excluded = queens.filter(|&(row, col)| self.is_on_excluded_diagonal(row, col));
            extend_sorted(&mut rows, excluded.map(|(row, _)| row));
        }
        rows.into()
    }

    /// Fails unless everything lies on a board of `n`.
    pub(crate) fn check_size(&self, n: u32) -> Result<()> {
        if let Some(&(row, col)) = self.squares.iter().find(|&&(row, col)| row.max(col) >= n) {
            return Err(InputError::SquareOffBoard { row, col, n }.into());
        }
        let max = u64::from(n) - 1;
        let max_difference = self.diagonals.iter().map(|it| it.unsigned_abs()).max().unwrap_or(0);
        check_range("|row - col| of a diagonal", max_difference, 0..=max)?;
        let max_sum = self.anti_diagonals.last().copied().unwrap_or(0);
        check_range("row + col of an anti-diagonal", max_sum, 0..=2 * max)
    }
}
