//! The rotations and reflections of a board.

use super::Board;
use crate::error::{InputError, Result};

impl Board {
    /// The reflection that reverses the order of the rows.
    #[must_use]
    pub fn mirror_rows(&self) -> Self {
        Self { cols: self.cols.iter().rev().copied().collect() }
    }

    /// The reflection that reverses the order of the columns.
    #[must_use]
    pub fn mirror_cols(&self) -> Self {
        let mirror = |row| self.col(row).map_or(Self::EMPTY, |col| self.n() - 1 - col);
        Self { cols: (0..self.n()).map(mirror).collect() }
    }

    /// The reflection that exchanges rows and columns.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::Error::InvalidInput) if a column has two queens. Every method that turns a board fails so.
    pub fn transpose(&self) -> Result<Self> {
        let mut image = Self::empty(self.n())?;
        for (row, col) in self.queens() {
            if std::mem::replace(&mut image.cols[col as usize], row) != Self::EMPTY {
                return Err(InputError::SharedColumn { col }.into());
            }
        }
        Ok(image)
    }

    /// The board after a quarter turn clockwise, with row 0 at the top.
    pub fn rotate(&self) -> Result<Self> {
        Ok(self.transpose()?.mirror_cols())
    }

    /// The board after 0 to 3 [turns](Self::rotate), and then the [mirror](Self::mirror_cols) of each.
    pub fn list_symmetries(&self) -> Result<[Self; 8]> {
        let (transposed, flipped) = (self.transpose()?, self.mirror_rows());
        let (same, turn_3) = (self.clone(), transposed.mirror_rows());
        let [mirrored, turn_1, turn_2, anti_transposed] =
            [self, &transposed, &flipped, &turn_3].map(Self::mirror_cols);
        Ok([same, turn_1, turn_2, turn_3, mirrored, transposed, flipped, anti_transposed])
    }

    /// The least of the eight [symmetries](Self::list_symmetries), which is the same for all of them.
    ///
    /// ```
    /// let board: nqueens::Board = "2 0 3 1".parse()?;
    /// assert_eq!(board.to_canonical()?.cols(), [1, 3, 0, 2]);
    /// # Ok::<(), nqueens::Error>(())
    /// ```
    pub fn to_canonical(&self) -> Result<Self> {
        let [first, others @ ..] = self.list_symmetries()?;
        Ok(others.into_iter().fold(first, Self::min))
    }
}
