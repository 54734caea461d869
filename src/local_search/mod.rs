//! The local search. [`driver`] is its only loop, and `cpu/` and `gpu/` supply its [`kernels`].
//!
//! The *assigned* queens never attack each other, and one bit per line records the lines that they
//! occupy. The search ends when no row is unassigned.
//!
//! 1. **Conflict removal** keeps the first queen on each diagonal, then of those the first on each
//!    anti-diagonal, then on each column, and unassigns the other rows. A random start keeps 58%.
//! 2. **Greedy assignment** gives unassigned rows free columns on safe squares, in independent
//!    tiles ([`tiling`]).
//! 3. **Ejection chains** (Glover, 1996) assign the remaining rows. A chain is an unassigned row
//!    paired with a free column. It tries that square, and swaps with assigned queens. If both
//!    swapped queens are conflict-free, the chain ends. If one is, it continues with the other.
//!
//! No result depends on the order in which parallel work runs, and every size that affects a
//! result depends only on the job. So all backends give the same board.

mod cpu;
mod driver;
mod gpu;
mod kernels;
mod tiling;

pub(crate) use driver::{Completion, complete_board, get_working_bytes, solve_with_restarts};
pub(crate) use gpu::list_shaders;
pub(crate) use kernels::SearchBackend;
