//! Prints a command's summary, or its report.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};

use nqueens::report::Report;
use nqueens::{Error, JobSummary};

use super::outcome::{EXIT_ERROR, Outcome};

/// That of SIGPIPE.
const EXIT_CLOSED_PIPE: u8 = 141;

/// The form and stream of a command's report.
#[derive(Clone, Copy, Default)]
pub struct ReportTarget {
    pub json: bool,
    pub on_stderr: bool,
}

#[derive(Default)]
pub struct Console {
    target: ReportTarget,
    /// The arguments, files and warnings, which a report has whatever the outcome.
    report: RefCell<Report>,
    /// The exit status is a verdict on all the output, so a closed pipe is no success.
    pub needs_open_pipe: Cell<bool>,
    summary: RefCell<String>,
    /// Lines about the input, which follow the summary.
    pub footnotes: RefCell<String>,
}

impl Console {
    pub fn new(target: ReportTarget) -> Self {
        Self { target, ..Self::default() }
    }

    /// Lets `record` add an argument or a file to the report.
    pub fn record(&self, record: impl FnOnce(&mut Report)) {
        record(&mut self.report.borrow_mut());
    }

    pub fn add_line(&self, line: impl std::fmt::Display) {
        *self.summary.borrow_mut() += &format!("{line}\n");
    }

    /// Prints the summary so far at once, so that a later error does not discard it.
    pub fn flush_lines(&self) {
        // If the stream is closed or full, printing the report fails too, and reports that.
        if !self.target.json {
            _ = write_text(&self.summary.take(), self.target.on_stderr);
        }
    }

    pub fn add_footnote(&self, line: String) {
        *self.footnotes.borrow_mut() += &(line + "\n");
    }

    /// Prints the footnotes to stderr, for a command whose stdout is a bare result.
    pub fn flush_footnotes(&self) {
        if !self.target.json {
            _ = write_text(&self.footnotes.take(), true);
        }
    }

    /// Records a new warning, and prints it at once unless stderr carries the JSON report.
    pub fn warn(&self, warning: impl ToString) {
        let (warning, warnings) = (warning.to_string(), &mut self.report.borrow_mut().warnings);
        if warnings.contains(&warning) {
            return;
        } else if !(self.target.json && self.target.on_stderr) {
            _ = write_text(&format!("warning: {warning}\n"), true);
        }
        warnings.push(warning);
    }

    pub fn count_warnings(&self) -> usize {
        self.report.borrow().warnings.len()
    }

    /// Prints the report or the summary, and returns the exit code. `job` is the last one.
    pub fn print(&self, outcome: Outcome, job: &JobSummary) -> u8 {
        let ReportTarget { json, on_stderr } = self.target;
        let error = outcome.get_error();
        if let Outcome::Document = outcome {
            return 0;
        } else if error.is_some_and(is_closed_pipe) {
            return if self.needs_open_pipe.get() { EXIT_CLOSED_PIPE } else { 0 };
        }
        let is_proof =
            matches!(outcome, Outcome::SharedRow(_)) || matches!(error, Some(Error::Impossible(_)));
        let is_stopped = matches!(outcome, Outcome::Stopped(..));
        let is_interrupt = matches!(error, Some(Error::GaveUp(_) | Error::Cancelled));
        let exit_code = outcome.record(&mut self.report.borrow_mut(), job);
        if let Some(reason) = job.run.backend_reason.as_ref().filter(|_| job.run.fell_back) {
            self.warn(format!("finished on the CPU, because {reason}"));
        }
        let (report, footnotes) = (self.report.take(), self.footnotes.take());
        let message = report.message.as_deref().unwrap_or_default();
        let encode = || serde_json::to_string(&report).expect("its keys are strings") + "\n";
        let (text, on_stderr) = match () {
            () if json => (encode(), on_stderr),
            () if is_proof => (format!("Impossible: {message}.\n{footnotes}"), on_stderr),
            () if is_interrupt => (format!("{message}\n"), true),
            () if is_stopped => (format!("error: {message}\n"), true),
            () => (self.summary.take() + &footnotes, on_stderr),
        };
        match write_text(&text, on_stderr) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                _ = write_text(&format!("error: cannot write the report: {error}\n"), true);
                EXIT_ERROR
            }
            _ => exit_code,
        }
    }
}

fn write_text(text: &str, on_stderr: bool) -> io::Result<()> {
    let stream: &mut dyn Write = if on_stderr { &mut io::stderr() } else { &mut io::stdout() };
    stream.write_all(text.as_bytes())
}

pub fn is_closed_pipe(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == io::ErrorKind::BrokenPipe)
}
