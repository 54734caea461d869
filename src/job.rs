//! Jobs as values, so that the benchmark and the self-test can run one on each backend and compare
//! the outcomes.

use derive_more::Display;

use crate::count::{CountOptions, Shard};
use crate::error::{Error, Proof, Result};
use crate::initial::Start;
use crate::metropolis::SampleOptions;
use crate::model::Board;
use crate::solver::{Effort, Run, Solver};
use crate::verify::Conflicts;

#[derive(Display)]
pub(crate) enum Job {
    #[display("solving N = {_0} from the {_1} start")]
    Solve(u32, Start),
    #[display("repairing N = {}", _0.n())]
    Repair(Board),
    #[display("completing N = {} from {} queens", _0.n(), _0.placed())]
    Complete(Board),
    #[display("verifying N = {}", _0.n())]
    Verify(Board),
    #[display("counting N = {_0}")]
    Count(u32),
    #[display("counting shard {_1} of N = {_0}")]
    CountShard(u32, Shard),
    #[display("sampling N = {_0}")]
    Sample(u32, SampleOptions),
    #[display("estimating the total for N = {_0}")]
    Estimate(u32),
}

/// The part of a job's result that is the same on every backend.
#[derive(Display, PartialEq)]
pub(crate) enum Outcome {
    #[display("a solution after {_1:?}")]
    Solution(Board, Effort),
    #[display("the proof that {_0}")]
    Impossible(Proof),
    #[display("{_0:?}")]
    Conflicts(Conflicts),
    #[display("{_0} solutions")]
    Count(u128),
    #[display("{} boards after {_1} swaps", _0.len())]
    Samples(Vec<Board>, u64),
    #[display("ln Q = {_0}")]
    Estimate(f64),
}

impl Job {
    /// A proof of impossibility has no [`Run`].
    pub fn run(&self, solver: &Solver) -> Result<(Outcome, Option<Run>)> {
        let options = CountOptions::new();
        let solution = match self {
            Self::Solve(n, start) => solver.solve(*n, *start),
            Self::Repair(board) => solver.repair(board),
            Self::Complete(board) => solver.complete(board),
            Self::Verify(board) => {
                let verdict = solver.verify(board)?;
                return Ok((Outcome::Conflicts(verdict.conflicts), Some(verdict.run)));
            }
            Self::Count(n) => {
                let count = solver.count(*n, &options)?;
                return Ok((Outcome::Count(count.solutions), Some(count.run)));
            }
            Self::CountShard(n, shard) => {
                let count = solver.count_shard(*n, *shard, &options)?;
                return Ok((Outcome::Count(count.subtotal), Some(count.run)));
            }
            Self::Sample(n, options) => {
                let samples = solver.sample(*n, options)?;
                return Ok((Outcome::Samples(samples.boards, samples.swaps), Some(samples.run)));
            }
            Self::Estimate(n) => {
                let estimate = solver.estimate_solutions(*n, Some(1.0))?;
                return Ok((Outcome::Estimate(estimate.log_solutions), Some(estimate.run)));
            }
        };
        match solution {
            Ok(found) => Ok((Outcome::Solution(found.board, found.effort), Some(found.run))),
            Err(Error::Impossible(proof)) => Ok((Outcome::Impossible(proof), None)),
            Err(error) => Err(error),
        }
    }
}

impl Outcome {
    /// Describes how this differs from `expected`, if it does.
    pub fn find_difference(&self, expected: &Self) -> Option<String> {
        if let (Self::Solution(board, _), Self::Solution(expected_board, _)) = (self, expected)
            && let Some(row) =
                board.cols().iter().zip(expected_board.cols()).position(|(a, b)| a != b)
        {
            let [col, expected_col] = [board, expected_board].map(|board| board.cols()[row]);
            return Some(format!("expected column {expected_col} in row {row}, found {col}"));
        }
        (self != expected).then(|| format!("expected {expected}, found {self}"))
    }
}
