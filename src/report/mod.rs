//! The report of a job, which every front end shares.
//!
//! ```
//! use nqueens::report::{Report, Status};
//! use nqueens::{Solver, Start};
//!
//! let mut report = Report::default();
//! report.record_solution(&Solver::new().solve(8, Start::Random)?);
//! assert_eq!((report.status, report.n), (Some(Status::Solved), Some(8)));
//! # Ok::<(), nqueens::Error>(())
//! ```
#![doc = include_str!("../../docs/reports.md")]

mod records;

use serde::Serialize;
use serde_with::{DisplayFromStr, serde_as, skip_serializing_none};

use records::renumber;
pub use records::{BoardReport, FileReport};

use crate::bench;
use crate::count::Shard;
use crate::error::{Error, impl_names};
use crate::format::{Notation, Reading};
use crate::gpu::Adapter;
use crate::initial::Start;
use crate::model::Board;
use crate::runtime::{Method, Progress};
use crate::selftest::CheckResult;
use crate::solver::{
    Count, Estimate, JobSummary, Run, SetVerdict, ShardCount, Solution, SolutionEstimate,
};
pub use crate::util::text::{format_count, format_integer, format_seconds};
use crate::verify::Conflicts;

/// The outcome of a job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "the module documents each status")]
pub enum Status {
    Solved,
    Valid,
    Invalid,
    Counted,
    Estimated,
    Impossible,
    #[default]
    Malformed,
    Passed,
    Failed,
    GaveUp,
    Error,
}

impl_names!(Status, "status":
    Solved => "solved", Valid => "valid", Invalid => "invalid", Counted => "counted", Estimated => "estimated",
    Impossible => "impossible", Malformed => "malformed", Passed => "passed", Failed => "failed", GaveUp => "gave_up", Error => "error",
);

/// The report of one job. A field that does not apply is `None`, and has no JSON key.
#[serde_as]
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the module documents each key")]
pub struct Report {
    pub status: Option<Status>,
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,

    pub n: Option<u64>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub start: Option<Start>,
    pub p: Option<u32>,
    pub seed: Option<u64>,
    pub unique: Option<bool>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub shard: Option<Shard>,
    pub rows: Option<[u64; 2]>,

    pub notation: Option<Notation>,
    pub base: Option<u32>,
    pub read_s: Option<f64>,
    pub output: Option<String>,
    pub write_s: Option<f64>,

    pub checked: Option<bool>,
    #[serde(flatten)]
    pub conflicts: Option<Conflicts>,
    pub cols: Option<Vec<Option<u32>>>,
    pub start_conflicts: Option<u32>,
    pub candidates: Option<u64>,
    pub swaps: Option<u64>,
    pub restarts: Option<u32>,
    pub moved: Option<u32>,
    pub pinned: Option<u32>,
    pub kept: Option<u64>,
    pub progress: Option<Progress>,

    pub method: Option<Method>,
    pub minimal: Option<bool>,

    pub board_count: Option<u64>,
    pub impossible_count: Option<u64>,
    pub malformed_count: Option<u64>,
    pub files: Option<Vec<FileReport>>,
    #[serde(flatten)]
    pub set: Option<SetVerdict>,
    pub boards: Option<Vec<BoardReport>>,
    pub missing: Option<Vec<Vec<u32>>>,

    #[serde_as(as = "Option<DisplayFromStr>")]
    pub solutions: Option<u128>,
    #[serde_as(as = "Option<DisplayFromStr>")]
    pub subtotal: Option<u128>,
    pub tasks: Option<u64>,
    pub tasks_resumed: Option<u64>,

    #[serde(flatten)]
    pub estimate: Option<Estimate>,
    #[serde(flatten)]
    pub solution_estimate: Option<SolutionEstimate>,

    #[serde(flatten)]
    pub run: Option<RunReport>,
    #[serde(flatten)]
    pub adapters: Option<AdapterReport>,
    #[serde(flatten)]
    pub bench: Option<bench::Report>,
    pub compared: Option<Vec<bench::Report>>,
    pub checks: Option<Vec<CheckResult>>,
}

/// A [`Run`], with the name of its adapter as a key of its own.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct RunReport {
    /// The name of the adapter.
    pub adapter: Option<String>,
    /// The backend, threads and times.
    #[serde(flatten)]
    pub run: Run,
}

/// The adapters of a machine, and the one that each backend selects.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct AdapterReport {
    /// Every adapter, in order of preference.
    pub adapters: Vec<Adapter>,
    /// The index that the `auto` backend selects for large jobs.
    pub auto: Option<usize>,
    /// The index that the `gpu` backend selects.
    pub gpu: Option<usize>,
}

impl Report {
    /// The number of boards of a set that a report lists.
    pub const MAX_BOARDS: usize = 1000;

    /// Records the totals of a set, and its first boards.
    pub fn record_set(&mut self, verdict: &SetVerdict, boards: Vec<BoardReport>) {
        self.status = Some(records::get_set_status(verdict));
        let mut sizes = boards.iter().filter_map(|board| board.n);
        self.n = self.n.filter(|&n| sizes.all(|size| n == u64::from(size)));
        if verdict.malformed_count > 0 {
            let first = boards.iter().find(|board| board.status == Status::Malformed);
            let records = format_count(verdict.board_count, "record");
            let cause = String::from_iter(first.map(|it| format!("; {}", it.describe_malformed())));
            self.message =
                Some(format!("malformed: {} of {records}{cause}", verdict.malformed_count));
        }
        let base = self.base.unwrap_or(0);
        let list_cols = |board: &Board| board.cols().iter().map(|col| col + base).collect();
        self.missing =
            verdict.missing_count.map(|_| verdict.missing.iter().map(list_cols).collect());
        (self.set, self.boards) = (Some(verdict.clone()), Some(boards));
    }

    /// Records the sums of the totals of `files`, and with several of them, each file.
    pub fn record_files(&mut self, files: Vec<FileReport>, boards: Vec<BoardReport>) {
        if let [file] = &files[..] {
            return self.record_set(&file.set, boards);
        }
        let sum = |get: fn(&SetVerdict) -> u64| files.iter().map(|file| get(&file.set)).sum();
        let totals = SetVerdict {
            board_count: sum(|set| set.board_count),
            valid_count: sum(|set| set.valid_count),
            malformed_count: sum(|set| set.malformed_count),
            distinct_count: sum(|set| set.distinct_count),
            missing_count: files.iter().map(|file| file.set.missing_count).sum(),
            ..SetVerdict::default()
        };
        self.record_set(&totals, boards);
        (self.notation, self.base, self.missing, self.files) = (None, None, None, Some(files));
    }

    /// Records how the input was read. Rows in later records are numbered from its base.
    pub fn record_reading(&mut self, reading: &Reading) {
        self.n = Some(reading.board.n().into());
        self.notation = Some(reading.notation);
        self.base = Some(reading.base);
    }

    /// Records where a job ran.
    pub fn record_run(&mut self, run: &Run) {
        let adapter = run.adapter.as_ref().map(|adapter| adapter.name.clone());
        self.run = Some(RunReport { adapter, run: run.clone() });
    }

    /// Records the work of a job that has no result.
    pub fn record_summary(&mut self, summary: &JobSummary) {
        self.record_run(&summary.run);
        self.candidates = Some(summary.candidates);
        self.swaps = Some(summary.swaps);
        self.restarts = Some(summary.restarts);
        self.progress = summary.progress;
        self.method = summary.method.filter(|_| self.status == Some(Status::Impossible));
    }

    /// Records a solution, without its columns.
    pub fn record_solution(&mut self, solution: &Solution) {
        self.record_conflicts(&Conflicts::default());
        self.record_run(&solution.run);
        self.status = Some(Status::Solved);
        self.n = Some(solution.board.n().into());
        self.checked = Some(true);
        let effort = solution.effort;
        (self.p, self.method) = (effort.p, effort.method);
        (self.moved, self.minimal) = (effort.moved, effort.minimal);
        self.start_conflicts = Some(effort.start_conflicts);
        (self.candidates, self.swaps) = (Some(effort.candidates), Some(effort.swaps));
        self.restarts = Some(effort.restarts);
    }

    /// Records the conflicts of a board, and whether it is valid.
    pub fn record_conflicts(&mut self, conflicts: &Conflicts) {
        self.status = Some(if conflicts.is_solution() { Status::Valid } else { Status::Invalid });
        self.conflicts = Some(renumber(conflicts, self.base.unwrap_or(0)));
    }

    /// Records the columns of a board.
    pub fn record_cols(&mut self, board: &Board) {
        let base = *self.base.get_or_insert(0);
        self.cols = Some((0..board.n()).map(|row| board.col(row).map(|col| col + base)).collect());
    }

    /// Records a total.
    pub fn record_count(&mut self, count: &Count) {
        self.record_run(&count.run);
        self.status = Some(Status::Counted);
        self.solutions = Some(count.solutions);
        self.tasks = Some(count.tasks);
        self.tasks_resumed = Some(count.tasks_resumed);
    }

    /// Records an estimate. It sets no total.
    pub fn record_estimate(&mut self, estimate: &Estimate) {
        self.record_run(&estimate.run);
        self.status = Some(Status::Estimated);
        self.estimate = Some(estimate.clone());
    }

    /// Records a Monte Carlo estimate. It sets no total.
    pub fn record_solution_estimate(&mut self, estimate: &SolutionEstimate) {
        self.record_run(&estimate.run);
        self.status = Some(Status::Estimated);
        self.swaps = Some(estimate.swaps);
        self.solution_estimate = Some(estimate.clone());
    }

    /// Records a finished shard.
    pub fn record_shard(&mut self, shard: Shard, count: &ShardCount) {
        self.record_run(&count.run);
        self.status = Some(Status::Counted);
        self.shard = Some(shard);
        self.subtotal = Some(count.subtotal);
        self.tasks = Some(count.tasks);
        self.tasks_resumed = Some(count.tasks_resumed);
    }

    /// Records the checks of a self-test.
    pub fn record_checks(&mut self, checks: &[CheckResult]) {
        let has_passed = checks.iter().all(|check| check.passed);
        self.status = Some(if has_passed { Status::Passed } else { Status::Failed });
        self.checks = Some(checks.to_vec());
    }

    /// Records the status and message of an error.
    pub fn record_error(&mut self, error: &Error) {
        let (status, message) = match error {
            Error::Impossible(it) => (Status::Impossible, it.describe(self.base.unwrap_or(0))),
            Error::GaveUp(_) => (Status::GaveUp, error.to_string()),
            _ => (Status::Error, error.to_string()),
        };
        (self.status, self.message) = (Some(status), Some(message));
    }
}
