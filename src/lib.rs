//! Solves, completes, verifies, counts and samples N-Queens boards, on a GPU or the CPU.
//!
//! ```
//! let board = nqueens::solve(1_000_000)?;
//! println!("the first queen is in column {}", board.cols()[0]);
//! # Ok::<(), nqueens::Error>(())
//! ```
//!
//! A [`Solver`] takes options and runs every other job. [`format`](mod@format) reads and writes
//! boards, [`draw`] renders them, [`bench`](mod@bench) compares the speed of the backends,
//! [`selftest`] their results, and [`report`] has the JSON reports of the command.
//!
//! Every solution passes an independent check before it is returned, [`Error::Impossible`] is
//! proved, and within one version the same job and seed give the same board on every backend,
//! adapter and thread count. The library never prints; its diagnostics go through the `log` crate.
//! To leave out the command's dependencies, set `default-features = false`.

#![warn(missing_docs)]

// A module imports only from the modules above it. `tests/library/layers.rs` checks this.
mod geometry;

mod error;

mod memory;

mod model;
mod runtime;

mod files;
mod util;

mod check;
mod gpu;
mod initial;
mod sweep;

mod device_board;

pub mod draw;
pub mod format;
mod verify;

mod local_search;
mod metropolis;
mod residual;

mod count;
mod enumerate;

mod completion;
mod repair;

mod solver;

mod grading;
mod job;

pub mod bench;
pub mod selftest;

pub mod report;

pub use count::{CountOptions, Shard};
pub use error::{
    AdapterError, CheckpointError, CountIdentity, Error, GpuError, InputError, MergeProblem, Proof,
    Result, Violation,
};
pub use files::OutputFile;
pub use geometry::{Attack, Line};
pub use gpu::{Adapter, AdapterKind, adapters, are_drivers_loaded};
pub use grading::{Grade, GradedBoard, Grader, describe_malformed};
pub use initial::{Explicit, Start};
pub use metropolis::SampleOptions;
pub use model::{Board, Forbidden, Integer, Placement};
pub use runtime::{CancelToken, Method, Phase, Progress, TracePoint};
pub use solver::{
    Backend, BoardVerdict, Count, Effort, Estimate, JobSummary, Merged, Monitored, PuzzleViolation,
    Run, Samples, SetVerdict, SetVerifier, ShardCount, Solution, SolutionEstimate, Solutions,
    Solver, Verdict, Worker,
};
pub use verify::Conflicts;

/// Finds a solution for `n` queens, with the default options.
///
/// # Errors
/// As [`Solver::solve`].
pub fn solve(n: u32) -> Result<Board> {
    Ok(Solver::new().solve(n, Start::default())?.board)
}
