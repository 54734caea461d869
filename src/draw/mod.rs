//! Pictures of boards: a chessboard up to N = 100, and a map of the queens' density above.
//! [`SetDensity`] maps many boards at once.
//!
//! ```
//! use nqueens::draw::{Picture, draw};
//!
//! let mut svg = Vec::new();
//! draw(&mut svg, &nqueens::solve(8)?, Picture::Svg)?;
//! assert!(svg.starts_with(b"<svg"));
//! # Ok::<(), nqueens::Error>(())
//! ```

pub(crate) mod canvas;
mod chessboard;
mod convergence;
mod density;
pub(crate) mod plot;
mod scene;
mod set_density;

use std::io::Write;
use std::path::Path;

pub use convergence::draw_convergence;
use scene::Scene;
pub use set_density::SetDensity;

use crate::error::{Result, impl_names};
use crate::memory;
use crate::model::{Board, Forbidden, Placement};

const MAX_CHESSBOARD_N: u32 = 100;

/// The image and its encoder, which abort if they cannot allocate.
const WORKING_BYTES: u64 = 48 << 20;

/// A picture's file format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Picture {
    /// A PNG image.
    Png,
    /// An SVG drawing. A density map is embedded in it as an image.
    Svg,
}

impl_names!(Picture, "picture format": Png => "png", Svg => "svg");

impl Picture {
    /// The format that a path's extension names, in any case.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        path.as_ref().extension()?.to_str()?.parse().ok()
    }

    fn write_scene(self, output: impl Write, build: impl FnOnce() -> Result<Scene>) -> Result<()> {
        memory::check_available_memory(WORKING_BYTES)?;
        build()?.canvas.write(output, self)
    }
}

/// Draws a board of any size, with row 0 at the top and attacking pairs in red.
pub fn draw(output: impl Write, board: &Board, picture: Picture) -> Result<()> {
    Drawing { may_have_attacks: true, ..Drawing::from_solution(board) }.write(output, picture)
}

/// A board, and what its picture is to explain.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Drawing<'a> {
    board: &'a Board,
    extra_queens: &'a [(u32, u32)],
    may_have_attacks: bool,
    given: Option<&'a Board>,
    forbidden: Option<&'a Forbidden>,
    base: u32,
}

impl<'a> Drawing<'a> {
    /// A board that is known to have no attack, which saves the search for one on a large board.
    pub fn from_solution(board: &'a Board) -> Self {
        let (extra_queens, may_have_attacks, given, forbidden, base) = Default::default();
        Self { board, extra_queens, may_have_attacks, given, forbidden, base }
    }

    /// Any queens, with attacking pairs in red.
    pub fn from_placement(placement: &'a Placement) -> Self {
        let Placement { board, extra_queens } = placement;
        Self { extra_queens, may_have_attacks: true, ..Self::from_solution(board) }
    }

    /// Sets the board before a completion or repair. On a chessboard, a queen that was added is
    /// blue, and one that moved is green, with a line from its outline on the old square.
    pub fn given(self, given: &'a Board) -> Self {
        Self { given: Some(given), ..self }
    }

    /// Sets the squares to show as forbidden.
    pub fn forbidden(self, forbidden: &'a Forbidden) -> Self {
        Self { forbidden: Some(forbidden), ..self }
    }

    /// Sets the number of the first row and column in the coordinates.
    pub fn base(self, base: u32) -> Self {
        Self { base, ..self }
    }

    /// The first queen of each row.
    pub fn board(&self) -> &'a Board {
        self.board
    }

    /// Whether [`board`](Self::board) has every queen.
    pub fn has_one_queen_per_row(&self) -> bool {
        self.extra_queens.is_empty()
    }

    /// Whether a square has a queen.
    pub fn has_queen(&self, row: u32, col: u32) -> bool {
        self.board.col(row) == Some(col) || self.extra_queens.binary_search(&(row, col)).is_ok()
    }

    /// Whether a square is forbidden.
    pub fn is_forbidden(&self, row: u32, col: u32) -> bool {
        self.forbidden.is_some_and(|forbidden| forbidden.contains(row, col))
    }

    fn queens(&self) -> impl Iterator<Item = (u32, u32)> + use<'a> {
        self.board.queens().chain(self.extra_queens.iter().copied())
    }

    /// Writes the picture.
    pub fn write(&self, output: impl Write, picture: Picture) -> Result<()> {
        picture.write_scene(output, || match self.board.n() {
            ..=MAX_CHESSBOARD_N => Ok(chessboard::build_scene(self)),
            _ => density::build_scene(self),
        })
    }
}
