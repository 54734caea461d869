//! What a command results in. Its report and its exit status follow from that.

use std::ops::Range;

use itertools::Itertools;
use nqueens::report::Status::Counted;
use nqueens::report::{AdapterReport, BoardReport, FileReport, Report, Status};
use nqueens::selftest::CheckResult;
use nqueens::{
    Count, Error, Estimate, JobSummary, Merged, Run, Shard, ShardCount, Solution, SolutionEstimate,
    Verdict, bench,
};

use super::{hints, watchdog};

pub const EXIT_ERROR: u8 = 2;

pub const SLICE_NOTE: &str = "The slice rests on the construction's proof, and was not checked.";

pub enum Outcome {
    /// The output is a document, and has no report.
    Document,
    Solved(Solution),
    Completed(Solution),
    /// A solution of which this many queens remain.
    Kept(Solution, u32),
    /// An initial board, with the paper's P. Its conflicts are no failure.
    Start(Verdict, Option<u32>),
    Slice(Range<u64>),
    /// The number of boards if they are a set, whether they were checked, and their kept queens.
    Boards(Option<u64>, bool, Option<u64>, Run),
    /// Likewise, with the proposed swaps.
    Samples(Option<u64>, u64, Run),
    /// One board, and how it breaks its puzzle if it does.
    Verified(Verdict, Option<String>),
    Graded(Vec<FileReport>, Vec<BoardReport>, Run),
    /// The numbers of puzzles that have this status, are impossible, and are malformed.
    Answered(Status, [u64; 3]),
    /// A puzzle with two queens in one row.
    SharedRow(Error),
    /// The count of such a puzzle.
    NoCompletion,
    Listed(Status, u64, JobSummary),
    Counted(Count),
    Shard(Shard, ShardCount),
    Merged(Merged),
    CountEstimate(Estimate),
    SolutionEstimate(SolutionEstimate),
    /// The number of boards in the picture, if there are several.
    Picture(Option<u64>),
    Adapters(AdapterReport),
    Benchmark(bench::Report),
    Comparison(Vec<bench::Report>),
    Checks(Vec<CheckResult>),
    /// An error, what was finished before it, and a note on that for an interrupt.
    Stopped(anyhow::Error, Option<Box<Self>>, Option<String>),
}

impl Outcome {
    /// This outcome if `result` is a success, and otherwise the error after it.
    pub fn followed_by<T>(self, result: anyhow::Result<T>, note: Option<String>) -> Self {
        match result {
            Ok(_) => self,
            Err(error) => Self::Stopped(error, Some(self.into()), note),
        }
    }

    pub fn get_error(&self) -> Option<&Error> {
        let Self::Stopped(error, ..) = self else { return None };
        error.chain().find_map(|cause| cause.downcast_ref())
    }

    /// Adds this outcome to `report`, and returns the exit code. `summary` is of the last job.
    pub fn record(self, report: &mut Report, summary: &JobSummary) -> u8 {
        let fixed_code = match (&self, self.get_error()) {
            (Self::Start(..), _) => Some(0),
            (_, Some(Error::Cancelled)) => Some(watchdog::get_signal_exit_code()),
            _ => None,
        };
        self.fill_report(report);
        // A benchmark has a `threads` and an `adapter` of its own.
        let has_work = report.candidates.is_some() || report.bench.is_some();
        if matches!(report.status, Some(Status::Impossible | Status::GaveUp)) && !has_work {
            report.record_summary(summary);
        }
        fixed_code.unwrap_or(match report.status {
            Some(Status::Invalid | Status::Impossible | Status::Failed) => 1,
            Some(Status::Error | Status::Malformed) => EXIT_ERROR,
            Some(Status::GaveUp) => 3,
            _ => 0,
        })
    }

    fn fill_report(self, report: &mut Report) {
        match self {
            Self::Document => {}
            Self::Solved(solution) => report.record_solution(&solution),
            Self::Completed(solution) => {
                report.record_solution(&solution);
                report.pinned = Some(solution.board.n() - solution.effort.start_conflicts);
            }
            Self::Kept(solution, count) => {
                report.record_solution(&solution);
                report.kept = Some(count.into());
                report.conflicts.get_or_insert_default().empty_rows = solution.board.n() - count;
            }
            Self::Start(verdict, p) => {
                Self::Verified(verdict, None).fill_report(report);
                report.p = p;
            }
            Self::Slice(rows) => {
                (report.status, report.message) = (Some(Status::Solved), Some(SLICE_NOTE.into()));
                (report.checked, report.rows) = (Some(false), Some([rows.start, rows.end]));
            }
            Self::Boards(count, is_checked, kept, run) => {
                (report.status, report.board_count) = (Some(Status::Solved), count);
                (report.checked, report.kept) = (Some(is_checked), kept);
                report.record_run(&run);
            }
            Self::Samples(count, swaps, run) => {
                Self::Boards(count, true, None, run).fill_report(report);
                report.swaps = Some(swaps);
            }
            Self::Verified(verdict, violation) => {
                report.record_conflicts(&verdict.conflicts);
                report.record_run(&verdict.run);
                if violation.is_some() {
                    (report.status, report.message) = (Some(Status::Invalid), violation);
                }
            }
            Self::Graded(files, boards, run) => {
                report.record_run(&run);
                report.record_files(files, boards);
            }
            Self::Answered(status, counts @ [_, impossible, malformed]) => {
                let status = if impossible > 0 { Status::Impossible } else { status };
                report.status = Some(if malformed > 0 { Status::Error } else { status });
                report.board_count = Some(counts.iter().sum());
                [_, report.impossible_count, report.malformed_count] = counts.map(Some);
            }
            Self::SharedRow(error) => {
                report.status = Some(Status::Impossible);
                report.message = Some(error.to_string());
            }
            Self::NoCompletion => (report.status, report.solutions) = (Some(Counted), Some(0)),
            Self::Listed(status, count, summary) => {
                (report.status, report.solutions) = (Some(status), Some(count.into()));
                report.record_summary(&summary);
            }
            Self::Counted(count) => report.record_count(&count),
            Self::Shard(shard, count) => report.record_shard(shard, &count),
            Self::Merged(Merged { n, unique, count, .. }) => {
                (report.n, report.unique) = (Some(n.into()), Some(unique));
                report.record_count(&count);
            }
            Self::CountEstimate(estimate) => report.record_estimate(&estimate),
            Self::SolutionEstimate(estimate) => report.record_solution_estimate(&estimate),
            Self::Picture(count) => report.board_count = count,
            Self::Adapters(adapters) => report.adapters = Some(adapters),
            Self::Benchmark(benchmark) => report.bench = Some(benchmark),
            Self::Comparison(benchmarks) => report.compared = Some(benchmarks),
            Self::Checks(checks) => report.record_checks(&checks),
            Self::Stopped(error, finished, note) => {
                finished.into_iter().for_each(|outcome| outcome.fill_report(report));
                match error.chain().find_map(|cause| cause.downcast_ref()) {
                    Some(error @ Error::Impossible(_)) => report.record_error(error),
                    Some(error @ (Error::GaveUp(_) | Error::Cancelled)) => {
                        report.record_error(error);
                        report.message =
                            Some([error.to_string()].into_iter().chain(note).join(", "));
                    }
                    cause => {
                        let hint = cause.map(hints::get_hint).unwrap_or_default();
                        report.status = Some(Status::Error);
                        report.message = Some(hints::name_flags(&format!("{error:#}{hint}")));
                    }
                }
            }
        }
    }
}
