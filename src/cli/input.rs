//! Reading a command's boards.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nqueens::format::{Fields, Notation, ReadOptions, Reader, Reading, Record, Selection};
use nqueens::{Board, Error, Forbidden};

use super::blocked::BlockedFile;
use super::console::Console;
use super::each::{Puzzles, ResultLines};
use super::number::{parse_board_size, parse_positive};
use super::session::Session;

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

/// The name of an input in messages.
pub fn get_name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

pub fn is_closed_pipe(error: &Error) -> bool {
    matches!(error, Error::Io(error) if error.kind() == io::ErrorKind::BrokenPipe)
}

/// The size of a regular file. Any other input is a pipe or a terminal.
fn get_file_bytes(path: &Path) -> Option<u64> {
    let path = if path == "-" { Path::new("/dev/stdin") } else { path };
    path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
}

pub fn open<'a>(path: &Path, session: &'a Session) -> nqueens::Result<impl Read + use<'a>> {
    let input: Box<dyn Read> =
        if path == "-" { Box::new(io::stdin().lock()) } else { Box::new(File::open(path)?) };
    Ok(session.monitor(input, "read", get_file_bytes(path)))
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

/// The puzzle of `count` and `list`: an empty board of N, or a file's.
#[derive(clap::Args)]
pub struct EnumerationInput {
    /// The size of the board
    #[arg(value_name = "N", required_unless_present = "from", allow_negative_numbers = true, value_parser = parse_board_size)]
    pub n: Option<u32>,
    /// Only the completions of this puzzle; - is standard input
    #[arg(long, value_name = "FILE")]
    pub from: Option<PathBuf>,
    /// Solutions that are rotations or reflections of each other count as one
    #[arg(long)]
    pub unique: bool,
    #[command(flatten)]
    input: InputOptions,
    #[command(flatten)]
    constraints: ConstraintOptions,
}

pub enum Puzzle {
    /// An empty board of this size, with nothing forbidden.
    Plain(u32),
    Given(Board, Forbidden),
    /// Two queens in one row, which is a definite no.
    SharedRow(Error),
}

impl EnumerationInput {
    pub fn is_plain(&self) -> bool {
        self.from.is_none() && self.constraints.blocked.is_none()
    }

    fn get_input(&self) -> Result<InputOptions> {
        ensure!(
            self.n.zip(self.input.n).is_none_or(|(a, b)| a == b),
            "N and -n give different sizes"
        );
        Ok(InputOptions { n: self.n.or(self.input.n), ..self.input.clone() })
    }

    /// Calls `answer` with the file of `--from`.
    pub fn with_puzzles(&self, answer: impl FnOnce(Puzzles) -> Result<()>) -> Result<()> {
        let path = self.from.as_deref().context("--each needs --from FILE")?;
        answer(Puzzles {
            path,
            input: &self.get_input()?,
            constraints: &self.constraints,
            is_partial: true,
        })
    }

    pub fn read_puzzle(&self, session: &Session, console: &mut Console) -> Result<Puzzle> {
        let input = self.get_input()?;
        console.report.n = self.n.map(u64::from);
        console.report.unique = Some(self.unique);
        let Some(path) = &self.from else {
            for (flag, is_given) in [
                ("--notation", self.input.notation.is_some()),
                ("--board", self.input.board.is_some()),
                ("--field", self.input.field.is_some()),
            ] {
                if is_given {
                    console.warn(format!("{flag} has no effect without --from"));
                }
            }
            let n = self.n.unwrap_or(0);
            return Ok(match self.is_plain() {
                true => Puzzle::Plain(n),
                false => Puzzle::Given(
                    Board::empty(n)?,
                    self.constraints.create_blocked_file(session).read(n, None, console)?,
                ),
            });
        };
        let reading = self.constraints.read_file(&input, path, true, session, console)?;
        Ok(reading
            .check_rows()
            .map_or_else(Puzzle::SharedRow, |()| Puzzle::Given(reading.board, reading.forbidden)))
    }
}
