//! The data that jobs take and return. Nothing here uses threads or files.

mod board;
mod forbidden;
mod integer;
mod placement;
mod symmetry;

pub use board::Board;
pub(crate) use board::{check_board_size, count_queens};
pub use forbidden::Forbidden;
pub use integer::Integer;
pub(crate) use integer::convert_cols;
pub use placement::Placement;

/// The given queens, and the squares that the others must avoid.
pub(crate) type Puzzle<'a> = (&'a Board, &'a Forbidden);
