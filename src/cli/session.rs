//! The solver of a command, with its progress bar, signal handling and time limit.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use nqueens::report::Status;
use nqueens::{CancelToken, Error, JobSummary, Monitored, Progress, Solver, TracePoint};

use super::console::{Console, ReportTarget};
use super::options::CommonOptions;
use super::progress::ProgressBar;
use super::watchdog;

pub struct Session {
    pub options: CommonOptions,
    pub solver: Solver,
    progress_bar: Arc<ProgressBar>,
    last_job: LastJob,
}

/// The summary of the job that ended last.
#[derive(Clone)]
struct LastJob {
    summary: Arc<Mutex<Option<JobSummary>>>,
    session_start: Instant,
}

impl Session {
    pub fn new(options: CommonOptions, target: ReportTarget) -> Self {
        let token = CancelToken::new();
        watchdog::handle_signals(token.clone());
        let progress_bar = Arc::new(ProgressBar::new());
        let last_job = LastJob { summary: Arc::default(), session_start: Instant::now() };
        if let Some(limit) = options.time_limit {
            let last_job = last_job.clone();
            watchdog::enforce_time_limit(limit, move || {
                last_job.print_report(Console::new(target), Err(Error::GaveUp(limit).into()))
            });
        }
        let (bar, summary) = (progress_bar.clone(), last_job.summary.clone());
        let solver = options
            .build_solver()
            .cancel_token(token)
            .on_progress(move |progress| bar.show_progress(progress))
            .on_job_end(move |job| _ = summary.lock().map(|mut summary| *summary = Some(job)));
        Self { options, solver, progress_bar, last_job }
    }

    /// Prints the report, and returns the exit code.
    pub fn finish(&self, console: Console, result: anyhow::Result<()>) -> u8 {
        self.progress_bar.clear();
        watchdog::report_once(|| self.last_job.print_report(console, result))
    }

    /// Prints a line of the summary at once, in place of the progress bar.
    pub fn print_now(&self, console: &mut Console, line: &str) {
        self.progress_bar.clear();
        console.add_line(line);
        console.flush_lines();
    }

    /// The last progress of the job that ended last.
    pub fn get_last_progress(&self) -> Option<Progress> {
        self.last_job.summary.lock().ok()?.as_ref()?.progress
    }

    /// The trace of the job that ended last, if one did.
    pub fn take_trace(&self) -> Option<Vec<TracePoint>> {
        Some(std::mem::take(&mut self.last_job.summary.lock().ok()?.as_mut()?.trace))
    }

    /// Wraps `stream` so that it shows progress, and fails after a signal or the time limit.
    pub fn monitor<T>(
        &self,
        stream: T,
        label: &'static str,
        total_bytes: Option<u64>,
    ) -> Monitored<'_, T, impl FnMut(u64)> {
        self.solver
            .monitor(stream, move |bytes| self.progress_bar.show_bytes(label, bytes, total_bytes))
    }
}

impl LastJob {
    fn print_report(&self, mut console: Console, result: anyhow::Result<()>) -> u8 {
        if let Err(error) = result {
            console.record_error(&error);
        }
        let is_undecided_or_proved =
            matches!(console.report.status, Some(Status::Impossible | Status::GaveUp));
        // A benchmark has a `threads` and an `adapter` of its own.
        if is_undecided_or_proved
            && console.report.candidates.is_none()
            && console.report.bench.is_none()
        {
            let summary = self.summary.lock().ok().and_then(|mut summary| summary.take());
            let elapsed = self.session_start.elapsed();
            console.report.record_summary(&summary.unwrap_or_else(|| JobSummary::idle(elapsed)));
        }
        console.print()
    }
}
