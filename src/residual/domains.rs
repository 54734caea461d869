//! The empty rows and free columns of a board, renumbered as a small bit matrix.

use super::{ResidualProblem, Square};
use crate::error::{InputError, Result};

/// The search keeps a grid for each depth, which for this many queens is 128 MiB.
pub(crate) const MAX_QUEENS: u32 = 1024;

/// Rows in one vector.
pub(super) const LANES: usize = 8;

/// A *grid* is a set of squares. It has a plane for each 64 columns, and a plane has a word for
/// each row, so that vectors run down the rows.
pub(crate) struct Domains {
    pub rows: Vec<u32>,
    pub(super) cols: Vec<u32>,
    pub(super) plane_count: usize,
    /// Words in a plane: the rows, padded to whole vectors.
    pub(super) height: usize,
    /// The grid of the safe squares.
    pub(super) safe: Vec<u64>,
    /// With one plane, each safe square's [unattacked](Self::write_unattacked) grid: at most 2 MiB.
    pub(super) unattacked_table: Vec<u64>,
}

impl Domains {
    pub fn new(residual: &ResidualProblem) -> Result<Self> {
        let empty_rows = residual.rows.len() as u32;
        if empty_rows > MAX_QUEENS {
            return Err(InputError::TooManyEmptyRows { empty_rows, limit: MAX_QUEENS }.into());
        }
        let squares = residual.iter_safe_squares().collect();
        Ok(Self::from_squares(residual.rows.clone(), residual.cols.clone(), squares))
    }

    /// `rows` and `cols` must ascend.
    pub fn from_squares(rows: Vec<u32>, cols: Vec<u32>, squares: Vec<Square>) -> Self {
        let queen_count = rows.len();
        let (plane_count, height) =
            (queen_count.div_ceil(64).max(1), queen_count.next_multiple_of(LANES).max(LANES));
        let mut safe = vec![0; plane_count * height];
        for &(row, col) in &squares {
            safe[col / 64 * height + row] |= 1 << (col % 64);
        }
        let mut domains =
            Self { rows, cols, plane_count, height, safe, unattacked_table: Vec::new() };
        if plane_count == 1 {
            let mut table = vec![0; queen_count * queen_count * height];
            for (row, col) in squares {
                let grid = &mut table[(row * queen_count + col) * height..][..height];
                domains.write_unattacked((row, col), grid);
            }
            domains.unattacked_table = table;
        }
        domains
    }

    pub fn get_queen_count(&self) -> usize {
        self.rows.len()
    }

    /// The size of a grid, which is the cost of a node.
    pub fn get_word_count(&self) -> u64 {
        self.safe.len() as u64
    }

    /// Writes the grid of the squares that a queen does not attack.
    pub(super) fn write_unattacked(&self, (row, col): Square, grid: &mut [u64]) {
        grid.fill(!0);
        let mut remove_square =
            |row: usize, col: usize| grid[col / 64 * self.height + row] &= !(1 << (col % 64));
        for other in 0..self.get_queen_count() {
            remove_square(row, other);
            remove_square(other, col);
            let distance = self.rows[row].abs_diff(self.rows[other]);
            let targets =
                [u32::checked_sub, u32::checked_add].map(|shift| shift(self.cols[col], distance));
            for target in targets.iter().flatten().flat_map(|it| self.cols.binary_search(it)) {
                remove_square(other, target);
            }
        }
    }
}
