//! Counting every solution by joining half boards.
//!
//! Backtracking fills the bottom half again for every top half. Here a [`task`] gives each half a
//! set of columns, and each half is enumerated once. Partitioning by diagonals excludes most pairs,
//! and a join on transposed bitsets tests the remainder, hundreds per instruction. Those two ideas
//! are from Evgeny Kluev's N-Queens-Count-Sol.

mod checkpoint;
mod cpu;
mod estimate;
pub(crate) mod gpu;
mod merge;
mod options;
mod plan;
mod scheduler;
mod symmetric;
mod task;
#[cfg(test)]
mod tests;
mod worker;

pub(crate) use estimate::{Extrapolation, estimate_count};
pub(crate) use merge::{MergedShards, merge_checkpoints};
pub use options::{CountOptions, Shard};
pub(crate) use scheduler::{Scheduler, Subtotal};
pub(crate) use symmetric::apply_symmetry;
pub(crate) use worker::CountBackend;
