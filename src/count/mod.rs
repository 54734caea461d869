//! Counting every solution by color decomposition, which is Peter Allen Webb's.
//!
//! Queens on squares of different colors share no diagonal. So once each color has its rows and
//! columns, the colors are independent: with E and O the placements on the even and on the odd
//! squares, Q = Σ E(rows, columns) · O(other rows, other columns). The work is one *leaf* for each
//! placement on one color, and those are far fewer than the solutions.
//!
//! [`plan`] splits the sum into [`task`]s, which [`cpu`] and [`gpu`] count and [`pool`] distributes.
//! `docs/counting.md` has the derivation.

mod checkpoint;
mod cpu;
mod estimate;
pub(crate) mod gpu;
mod halves;
mod merge;
mod options;
mod plan;
mod pool;
mod queue;
mod shard;
mod symmetric;
mod task;
#[cfg(test)]
mod tests;

pub(crate) use estimate::{Extrapolation, estimate_count};
pub(crate) use merge::merge_checkpoints;
pub use options::CountOptions;
pub(crate) use pool::{Part, Processors, SharedJob, Subtotal, WorkerStatistics, run_shard};
pub use shard::Shard;
pub(crate) use symmetric::apply_symmetry;
