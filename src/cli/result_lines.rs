//! `--each`: a line on standard output for every record of a file.

use std::cell::RefCell;
use std::io::{self, BufWriter, StdoutLock, Write};

use nqueens::report::BoardReport;

use super::console::Console;
use super::session::Session;

/// Buffers the lines, which are flushed before each read of the input, since that may block.
pub struct ResultLines {
    output: RefCell<BufWriter<StdoutLock<'static>>>,
    is_json: bool,
}

impl ResultLines {
    pub fn new(session: &Session, console: &mut Console) -> Self {
        console.needs_open_pipe = true;
        Self {
            output: BufWriter::with_capacity(1 << 16, io::stdout().lock()).into(),
            is_json: session.options.json,
        }
    }

    /// Calls only the function that the format needs.
    pub fn write(
        &self,
        create_report: impl FnOnce() -> BoardReport,
        describe: impl FnOnce() -> String,
    ) -> io::Result<()> {
        let line = if self.is_json { serde_json::to_string(&create_report())? } else { describe() };
        writeln!(self.output.borrow_mut(), "{line}")
    }

    pub fn flush(&self) -> io::Result<()> {
        self.output.borrow_mut().flush()
    }
}

/// As in "Board 2 (line 5)".
pub fn describe_position(noun: &str, number: u64, line: Option<u64>) -> String {
    format!("{noun} {number}{}", line.map(|line| format!(" (line {line})")).unwrap_or_default())
}
