//! Collects a command's report and summary, and prints one of them.

use std::io::{self, Write};

use nqueens::report::{Report, Status, format_count};
use nqueens::{Error, Run, Solution};

use super::{hints, summary, watchdog};

const EXIT_SUCCESS: u8 = 0;
const EXIT_DEFINITE_NO: u8 = 1;
const EXIT_ERROR: u8 = 2;
const EXIT_GAVE_UP: u8 = 3;
/// That of SIGPIPE.
const EXIT_CLOSED_PIPE: u8 = 141;

/// The form and stream of a command's report.
#[derive(Clone, Copy)]
pub struct ReportTarget {
    pub json: bool,
    pub on_stderr: bool,
}

pub struct Console {
    target: ReportTarget,
    pub report: Report,
    /// An exit code that does not follow from the status of the report.
    exit_code: Option<u8>,
    /// The exit status is a verdict on all the output, so a closed pipe is no success.
    pub needs_open_pipe: bool,
    summary_lines: Vec<String>,
    /// Lines about the input, which follow the summary.
    footnotes: Vec<String>,
    interrupt_note: Option<String>,
}

impl Console {
    pub fn new(target: ReportTarget) -> Self {
        let (summary_lines, footnotes) = Default::default();
        Self {
            target,
            report: Report::default(),
            exit_code: None,
            needs_open_pipe: false,
            summary_lines,
            footnotes,
            interrupt_note: None,
        }
    }

    /// The number of the first row and column in messages.
    pub fn base(&self) -> u32 {
        self.report.base.unwrap_or(0)
    }

    pub fn add_line(&mut self, line: impl Into<String>) {
        self.summary_lines.push(line.into());
    }

    /// Prints the lines so far at once, so that a later error does not discard them.
    pub fn flush_lines(&mut self) {
        let text: String = self.summary_lines.drain(..).map(|line| line + "\n").collect();
        // If the stream is closed or full, printing the report fails too, and reports that.
        if !self.target.json {
            _ = self.write_to_target(&text);
        }
    }

    /// Sets the clause that follows "gave up" or "interrupted": what is finished, and how to go on.
    pub fn set_interrupt_note(&mut self, note: impl Into<String>) {
        self.interrupt_note = Some(note.into());
    }

    pub fn add_footnote(&mut self, line: String) {
        self.footnotes.push(line);
    }

    pub fn clear_footnotes(&mut self) {
        self.footnotes.clear();
    }

    /// Records that a puzzle has two queens in one row.
    pub fn record_shared_row(&mut self, error: &Error) {
        self.add_line(format!("Impossible: {error}."));
        (self.report.status, self.report.message) =
            (Some(Status::Impossible), Some(error.to_string()));
    }

    /// Prints the footnotes to stderr, for a command whose stdout is a bare result.
    pub fn flush_footnotes(&mut self) {
        for line in self.footnotes.drain(..).filter(|_| !self.target.json) {
            _ = writeln!(io::stderr(), "{line}");
        }
    }

    /// Records a warning, and prints it at once unless stderr carries the JSON report.
    pub fn warn(&mut self, warning: String) {
        if !(self.target.json && self.target.on_stderr) {
            _ = writeln!(io::stderr(), "warning: {warning}");
        }
        self.report.warnings.push(warning);
    }

    /// Records where a job ran, and adds that to the summary.
    pub fn record_run(&mut self, run: &Run) {
        self.report.record_run(run);
        self.add_line(summary::describe_run(run));
    }

    /// Records a solution and summarises it. `detail` is the line that is specific to the command.
    pub fn record_solution(&mut self, solution: &Solution, detail: String) {
        self.report.record_solution(solution);
        self.add_line(format!(
            "Solved and checked: {}.",
            format_count(solution.board.n(), "queen")
        ));
        self.add_line(detail);
        self.add_line(format!(
            "Search: {}{}, {}.",
            solution
                .effort
                .method
                .map(|method| format!("{}, ", method.name().replace('_', " ")))
                .unwrap_or_default(),
            format_count(solution.effort.candidates, "candidate"),
            format_count(solution.effort.restarts, "restart")
        ));
        self.record_run(&solution.run);
    }

    /// Records that `action` gave a set of `board_count` boards, or one board that is not a set.
    pub fn record_boards(&mut self, action: &str, board_count: Option<u64>, n: u32, run: &Run) {
        (self.report.status, self.report.board_count) = (Some(Status::Solved), board_count);
        let boards = format_count(board_count.unwrap_or(1), "board");
        self.add_line(format!("{action}: {boards} of {}.", format_count(n, "queen")));
        self.record_run(run);
    }

    /// Replaces the summary with the outcome of a command that ended with `error`.
    pub fn record_error(&mut self, error: &anyhow::Error) {
        self.summary_lines.clear();
        let library_error = error.chain().find_map(|cause| cause.downcast_ref::<Error>());
        match library_error {
            Some(error) if is_closed_pipe(error) => {
                let exit_code = if self.needs_open_pipe { EXIT_CLOSED_PIPE } else { EXIT_SUCCESS };
                *self = Self {
                    exit_code: Some(exit_code),
                    ..Self::new(ReportTarget { json: false, ..self.target })
                };
                return;
            }
            Some(error @ Error::Impossible(_)) => self.report.record_error(error),
            Some(error @ (Error::GaveUp(_) | Error::Cancelled)) => {
                self.report.record_error(error);
                if let Some(note) = &self.interrupt_note {
                    self.report.message = Some(format!("{error}, {note}"));
                }
            }
            _ => {
                let hint = library_error.and_then(hints::get_hint).map(|hint| format!("; {hint}"));
                self.report.status = Some(Status::Error);
                self.report.message =
                    Some(hints::name_flags(&format!("{error:#}{}", hint.unwrap_or_default())));
            }
        }
        let message = self.report.message.clone().unwrap_or_default();
        self.exit_code =
            matches!(library_error, Some(Error::Cancelled)).then(watchdog::get_signal_exit_code);
        self.add_line(match library_error {
            Some(Error::Impossible(_)) => format!("Impossible: {message}."),
            Some(Error::GaveUp(_) | Error::Cancelled) => message,
            _ => format!("error: {message}"),
        });
        if !matches!(library_error, Some(Error::Impossible(_))) {
            self.footnotes.clear();
            self.target.on_stderr |= !self.target.json;
        }
    }

    /// Prints the report or the summary, and returns the exit code.
    pub fn print(mut self) -> u8 {
        let run = self.report.run.as_ref().map(|report| &report.run);
        if let Some(reason) =
            run.filter(|run| run.fell_back).and_then(|run| run.backend_reason.clone())
        {
            self.warn(format!("finished on the CPU, because {reason}"));
        }
        match self.write_text() {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                _ = writeln!(io::stderr(), "error: cannot write the report: {error}");
                EXIT_ERROR
            }
            _ => self.get_exit_code(),
        }
    }

    /// Makes the command succeed whatever its status, which describes a board and is no verdict.
    pub fn ignore_status(&mut self) {
        self.exit_code = Some(EXIT_SUCCESS);
    }

    fn get_exit_code(&self) -> u8 {
        self.exit_code.unwrap_or(match self.report.status {
            Some(Status::Invalid | Status::Impossible | Status::Failed) => EXIT_DEFINITE_NO,
            Some(Status::Error | Status::Malformed) => EXIT_ERROR,
            Some(Status::GaveUp) => EXIT_GAVE_UP,
            _ => EXIT_SUCCESS,
        })
    }

    /// Prints nothing, for a command whose whole output is a document.
    pub fn disable_report(&mut self) {
        self.target.json = false;
    }

    fn write_text(&self) -> io::Result<()> {
        let text: String = if self.target.json {
            serde_json::to_string(&self.report)? + "\n"
        } else {
            self.summary_lines
                .iter()
                .chain(&self.footnotes)
                .map(|line| format!("{line}\n"))
                .collect()
        };
        self.write_to_target(&text)
    }

    fn write_to_target(&self, text: &str) -> io::Result<()> {
        if self.target.on_stderr {
            io::stderr().write_all(text.as_bytes())
        } else {
            io::stdout().write_all(text.as_bytes())
        }
    }
}

pub fn is_closed_pipe(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == io::ErrorKind::BrokenPipe)
}
