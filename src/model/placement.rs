//! Queens on any squares.

use super::Board;
use crate::error::{InputError, Result, check_range};
use crate::memory;

/// Queens on any distinct squares, so that a row may have several.
///
/// ```
/// let placement = nqueens::Placement::new(3, [(0, 2), (0, 0), (2, 1)])?;
/// assert_eq!(placement.board().to_string(), "0 _ 1");
/// assert_eq!(placement.extra_queens(), [(0, 2)]);
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    pub(crate) board: Board,
    pub(crate) extra_queens: Vec<(u32, u32)>,
}

impl Placement {
    /// Creates a placement on a board of `n` from the 0-based row and column of each queen.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::Error::InvalidInput) if a square is off the board or repeated.
    pub fn new(n: u32, queens: impl IntoIterator<Item = (u32, u32)>) -> Result<Self> {
        let (mut board, mut extra_queens) = (Board::empty(n)?, Vec::new());
        for (row, col) in queens {
            check_range("a queen's row", row, 0..=n - 1)?;
            check_range("a queen's column", col, 0..=n - 1)?;
            let first_col = &mut board.cols[row as usize];
            if *first_col != Board::EMPTY {
                memory::push(&mut extra_queens, (row, col.max(*first_col)))?;
            }
            *first_col = col.min(*first_col);
        }
        extra_queens.sort_unstable();
        let repeated = extra_queens.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| &pair[0]);
        let is_first_queen = |&&(row, col): &&_| board.col(row) == Some(col);
        match repeated.or_else(|| extra_queens.iter().find(is_first_queen)) {
            Some(&(row, col)) => Err(InputError::DuplicateQueen { row, col }.into()),
            None => Ok(Self { board, extra_queens }),
        }
    }

    /// The first queen of each row.
    pub fn board(&self) -> &Board {
        &self.board
    }

    /// The row and column of each further queen, in ascending order.
    pub fn extra_queens(&self) -> &[(u32, u32)] {
        &self.extra_queens
    }

    /// The row and column of every queen.
    pub fn queens(&self) -> impl Iterator<Item = (u32, u32)> + '_ {
        self.board.queens().chain(self.extra_queens.iter().copied())
    }
}

impl From<Board> for Placement {
    fn from(board: Board) -> Self {
        Self { board, extra_queens: Vec::new() }
    }
}
