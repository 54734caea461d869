//! What every command has: its options, its solver, its console and its progress bar.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

use nqueens::{CancelToken, Error, JobSummary, Monitored, Solver};

use super::console::{Console, ReportTarget};
use super::options::{CommonOption, CommonOptions};
use super::outcome::Outcome;
use super::progress::ProgressBar;
use super::watchdog;

pub struct Session {
    pub options: CommonOptions,
    pub solver: Solver,
    pub console: Console,
    /// The number of the first row and column in the first board that was read.
    pub input_base: Cell<Option<u32>>,
    progress_bar: Arc<ProgressBar>,
}

impl Session {
    /// Runs `job` with signal handling and the time limit, prints its outcome, and returns the
    /// exit code.
    pub fn run(options: CommonOptions, target: ReportTarget, job: impl Fn(&Self) -> Outcome) -> u8 {
        let (token, start) = (CancelToken::new(), Instant::now());
        watchdog::handle_signals(token.clone());
        if let Some(limit) = options.time_limit {
            watchdog::enforce_time_limit(limit, move || {
                let outcome = Outcome::Stopped(Error::GaveUp(limit).into(), None, None);
                Console::new(target).print(outcome, &JobSummary::idle(start.elapsed()))
            });
        }
        let (progress_bar, console) = (Arc::new(ProgressBar::new()), Console::new(target));
        let bar = progress_bar.clone();
        let solver =
            options.build_solver().cancel_token(token).on_progress(move |it| bar.show_progress(it));
        let ((outcome, session), summary) = solver.summarize(|solver| {
            let session = Self { options, solver, console, input_base: None.into(), progress_bar };
            (job(&session), session)
        });
        session.progress_bar.clear();
        let summary = summary.unwrap_or_else(|| JobSummary::idle(start.elapsed()));
        watchdog::report_once(|| session.console.print(outcome, &summary))
    }

    /// Warns of the common options that were given and are not among `supported`.
    pub fn accept_options(&self, supported: &[CommonOption]) {
        for flag in self.options.find_ignored_flags(supported) {
            self.console.warn(format!("{flag} has no effect on this command"));
        }
    }

    /// Records the seed in the report, and the size unless it comes from a file.
    pub fn record_seed(&self, n: Option<u64>) {
        let seed = Some(self.options.seed());
        self.console.record(|report| (report.n, report.seed) = (n.or(report.n), seed));
    }

    /// The number of the first row and column in the output: the flag's, or else the input's.
    pub fn get_output_base(&self) -> u32 {
        self.options.base.or(self.input_base.get()).unwrap_or(0)
    }

    /// Prints a line of the summary at once, in place of the progress bar.
    pub fn print_now(&self, line: &str) {
        self.progress_bar.clear();
        self.console.add_line(line);
        self.console.flush_lines();
    }

    /// Wraps `stream` so that it shows progress, and fails after a signal or the time limit.
    pub fn monitor<T>(
        &self,
        stream: T,
        label: &'static str,
        len: Option<u64>,
    ) -> Monitored<'_, T, impl FnMut(u64)> {
        let bar = &*self.progress_bar;
        self.solver.monitor(stream, move |bytes| bar.show_bytes(label, bytes, len))
    }
}
