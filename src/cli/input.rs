//! Reading a command's boards.

use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use nqueens::format::{Fields, Notation, ReadOptions, Reader, Reading, Record, Selection};

use super::blocked::BlockedFile;
use super::console::Console;
use super::number::{parse_board_size, parse_positive};
use super::result_lines::ResultLines;
use super::session::Session;
use super::source::{get_file_bytes, get_name, open};

/// A file of many boards may have the same warning for each.
const MAX_WARNINGS: usize = 10;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Reading")]
pub struct InputOptions {
    /// The size of the board, if the file does not determine it
    #[arg(short = 'n', id = "size", value_name = "N", value_parser = parse_board_size)]
    pub n: Option<u32>,
    /// The notation of the file, if it is ambiguous
    #[arg(long, value_name = "F", ignore_case = true)]
    pub notation: Option<Notation>,
    /// Select one of several records, by its number from 1
    #[arg(long, value_name = "K|last", value_parser = parse_selection)]
    pub board: Option<Selection>,
    /// The JSON key or CSV column that holds each board, as data or as text
    #[arg(long, value_name = "NAME")]
    pub field: Option<String>,
}

fn parse_selection(text: &str) -> Result<Selection, String> {
    if text.eq_ignore_ascii_case("last") {
        Ok(Selection::Last)
    } else {
        parse_positive(text).map(Selection::Number)
    }
}

/// An input that first flushes the results so far, since a read may block.
struct Flushing<'a, R>(R, Option<&'a ResultLines>);

impl<R: Read> Read for Flushing<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.map_or(Ok(()), ResultLines::flush)?;
        self.0.read(buffer)
    }
}

impl InputOptions {
    /// Passes each record, or the selected one, to `visit`, and names the file in any error.
    pub fn read_records(
        &self,
        path: &Path,
        reader: Reader,
        puzzle_field: Option<&str>,
        lines: Option<&ResultLines>,
        session: &Session,
        mut visit: impl FnMut(Record) -> nqueens::Result<()>,
    ) -> Result<()> {
        let fields = Fields { board: self.field.as_deref(), puzzle: puzzle_field };
        let reader = reader.line_by_line(lines.is_some() && get_file_bytes(path).is_none());
        let result = open(path, session).and_then(|input| match self.board {
            None => reader.read_records(Flushing(input, lines), fields, visit),
            selection => visit(reader.select_record(input, fields, selection)?),
        });
        result.with_context(|| get_name(path))
    }
}

pub fn record_reading(console: &mut Console, reading: &Reading) {
    console.report.record_reading(reading);
    let base = reading.base;
    let numbering = if reading.base_assumed {
        "0-based (if it counts from 1, use --base 1)".to_owned()
    } else {
        format!("{base}-based")
    };
    console.add_footnote(match reading.notation {
        Notation::List => format!("Read as a list of columns, {numbering}."),
        Notation::Pairs => format!("Read as row and column pairs, {numbering}."),
        Notation::Grid => format!("Read as a grid, row {base} first."),
        Notation::Fen => format!("Read as FEN, row {base} first."),
    });
}

pub fn record_warnings(console: &mut Console, reading: &Reading) {
    record_file_warnings(console, None, reading);
}

/// As [`record_warnings`], for one of several files.
pub fn record_file_warnings(console: &mut Console, file: Option<&str>, reading: &Reading) {
    for warning in &reading.warnings {
        let warning = super::hints::name_flags(
            &file.map_or(warning.clone(), |file| format!("{file}: {warning}")),
        );
        if console.report.warnings.len() < MAX_WARNINGS
            && !console.report.warnings.contains(&warning)
        {
            console.warn(warning);
        }
    }
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Reading")]
pub struct ConstraintOptions {
    /// More blocked squares, as pairs or as a grid that marks them with X, # or 1
    #[arg(long, value_name = "FILE")]
    pub blocked: Option<PathBuf>,
    /// In a grid, this character is a blocked square
    #[arg(long, value_name = "C")]
    pub blocked_symbol: Option<char>,
}

impl ConstraintOptions {
    /// `partial` is for a board that is to be completed.
    pub fn create_reader(
        &self,
        options: &InputOptions,
        partial: bool,
        session: &Session,
    ) -> Reader {
        let options = ReadOptions {
            n: options.n,
            base: session.options.base,
            notation: options.notation,
            partial,
        };
        Reader::new(options).blocked_symbol(self.blocked_symbol)
    }

    pub fn create_blocked_file<'a>(&'a self, session: &'a Session) -> BlockedFile<'a> {
        BlockedFile {
            path: self.blocked.as_deref(),
            symbol: self.blocked_symbol.unwrap_or('#'),
            session,
            bytes: None,
        }
    }

    /// Reads one board, reports how, and adds the squares of `--blocked` to those that it forbids.
    pub fn read_file(
        &self,
        options: &InputOptions,
        path: &Path,
        partial: bool,
        session: &Session,
        console: &mut Console,
    ) -> Result<Reading> {
        let (start, reader) = (Instant::now(), self.create_reader(options, partial, session));
        let fields = Fields { board: options.field.as_deref(), puzzle: None };
        let reading = open(path, session)
            .and_then(|input| reader.select_record(input, fields, options.board)?.reading)
            .with_context(|| get_name(path))?;
        console.report.read_s = Some(start.elapsed().as_secs_f64());
        record_reading(console, &reading);
        record_warnings(console, &reading);
        Ok(self.create_blocked_file(session).add_to(reading, console)?)
    }
}
