//! Jobs as values, so that the benchmark and the self-test can run one on each backend and compare
//! the outcomes.

use crate::count::{CountOptions, Shard};
use crate::error::{Error, Proof, Result};
use crate::initial::Start;
use crate::metropolis::SampleOptions;
use crate::model::Board;
use crate::solver::{Effort, Run, Solver};
use crate::verify::Conflicts;

pub(crate) enum Job {
    Solve(u32, Start),
    Repair(Board),
    Complete(Board),
    Verify(Board),
    Count(u32),
    CountShard(u32, Shard),
    Sample(u32, SampleOptions),
    Estimate(u32),
}

/// The part of a job's result that is the same on every backend.
#[derive(PartialEq)]
pub(crate) enum Outcome {
    Solution(Board, Effort),
    Impossible(Proof),
    Conflicts(Conflicts),
    Count(u128),
    /// The boards, and the number of proposed swaps.
    Samples(Vec<Board>, u64),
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

impl std::fmt::Display for Job {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Solve(n, start) => write!(f, "solving N = {n} from the {start} start"),
            Self::Repair(board) => write!(f, "repairing N = {}", board.n()),
            Self::Complete(board) => {
                write!(f, "completing N = {} from {} queens", board.n(), board.placed())
            }
            Self::Verify(board) => write!(f, "verifying N = {}", board.n()),
            Self::Count(n) => write!(f, "counting N = {n}"),
            Self::CountShard(n, shard) => write!(f, "counting shard {shard} of N = {n}"),
            Self::Sample(n, _) => write!(f, "sampling N = {n}"),
            Self::Estimate(n) => write!(f, "estimating the total for N = {n}"),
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

impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Solution(_, effort) => write!(f, "a solution after {effort:?}"),
            Self::Impossible(proof) => write!(f, "the proof that {proof}"),
            Self::Conflicts(conflicts) => write!(f, "{conflicts:?}"),
            Self::Count(count) => write!(f, "{count} solutions"),
            Self::Samples(boards, swaps) => {
                write!(f, "{} boards after {swaps} swaps", boards.len())
            }
            Self::Estimate(log_solutions) => write!(f, "ln Q = {log_solutions}"),
        }
    }
}
