//! Reading a command's boards.

use std::cell::{OnceCell, RefCell};
use std::fs::File;
use std::io::{self, BufWriter, Read, Stdout, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use nqueens::format::{Fields, Notation, ReadOptions, Reader, Reading, Record, Selection};
use nqueens::{Error, Forbidden};

use super::hints;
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
    match text.eq_ignore_ascii_case("last") {
        true => Ok(Selection::Last),
        false => parse_positive(text).map(Selection::Number),
    }
}

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Reading")]
pub struct ConstraintOptions {
    /// More blocked squares, as pairs or as a grid that marks them with X, # or 1
    #[arg(long, value_name = "FILE")]
    pub blocked: Option<PathBuf>,
    /// In a grid, this character is a blocked square
    #[arg(long, value_name = "C")]
    pub blocked_symbol: Option<char>,
}

/// Reads the files of a command.
pub struct Input<'a> {
    pub session: &'a Session,
    options: InputOptions,
    constraints: ConstraintOptions,
    reader: Reader,
    /// The file of `--blocked`, since a pipe can be read only once.
    blocked_bytes: OnceCell<Vec<u8>>,
    /// With `--each`, the result lines so far. They are flushed before each read, which may block.
    pub lines: Option<RefCell<BufWriter<Stdout>>>,
}

struct Flushing<'a, R>(R, &'a Input<'a>);

impl<R: Read> Read for Flushing<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.flush_lines().and_then(|()| self.0.read(buffer))
    }
}

impl<'a> Input<'a> {
    /// `partial` is for boards that are to be completed.
    pub fn new(
        session: &'a Session,
        options: &InputOptions,
        constraints: &ConstraintOptions,
        partial: bool,
    ) -> Self {
        let (&InputOptions { n, notation, .. }, base) = (options, session.options.base);
        let reader = Reader::new(ReadOptions { n, base, notation, partial })
            .blocked_symbol(constraints.blocked_symbol);
        let (options, constraints) = (options.clone(), constraints.clone());
        Self { session, options, constraints, reader, blocked_bytes: OnceCell::new(), lines: None }
    }

    /// Prepares for a line of results for each record.
    pub fn with_lines(self) -> Self {
        self.session.console.needs_open_pipe.set(true);
        Self { lines: Some(BufWriter::with_capacity(1 << 16, io::stdout()).into()), ..self }
    }

    pub fn flush_lines(&self) -> io::Result<()> {
        self.lines.as_ref().map_or(Ok(()), |lines| lines.borrow_mut().flush())
    }

    /// Reads one board, reports how, and adds the squares of `--blocked` to those that it forbids.
    pub fn read_board(&self, path: &Path) -> Result<Reading> {
        let (start, fields) =
            (Instant::now(), Fields { board: self.options.field.as_deref(), puzzle: None });
        let select = |file| self.reader.select_record(file, fields, self.options.board)?.reading;
        let reading = self.open(path).and_then(select).with_context(|| get_name(path))?;
        self.record_time(start);
        self.record_reading(&reading, None);
        Ok(self.add_blocked(reading)?)
    }

    /// Passes each record, or the selected one, to `visit`, and names the file in any error.
    pub fn read_records(
        &self,
        path: &Path,
        puzzle_field: Option<&str>,
        mut visit: impl FnMut(Record) -> nqueens::Result<()>,
    ) -> Result<()> {
        let fields = Fields { board: self.options.field.as_deref(), puzzle: puzzle_field };
        let reader =
            self.reader.line_by_line(self.lines.is_some() && get_file_bytes(path).is_none());
        let result = self.open(path).and_then(|file| match self.options.board {
            None => reader.read_records(Flushing(file, self), fields, visit),
            selection => visit(reader.select_record(file, fields, selection)?),
        });
        result.with_context(|| get_name(path))
    }

    fn open(&self, path: &Path) -> nqueens::Result<impl Read + use<'a>> {
        let file: Box<dyn Read> =
            if path == "-" { Box::new(io::stdin().lock()) } else { Box::new(File::open(path)?) };
        Ok(self.session.monitor(file, "read", get_file_bytes(path)))
    }

    pub fn record_time(&self, start: Instant) {
        self.session.console.record(|report| report.read_s = Some(start.elapsed().as_secs_f64()));
    }

    /// Reports how the first board was read, and the warnings of each. `file` is one of several.
    pub fn record_reading(&self, reading: &Reading, file: Option<&str>) {
        self.record_warnings(reading, file);
        let (Session { console, input_base, .. }, base) = (self.session, reading.base);
        if input_base.get().is_some() {
            return;
        }
        input_base.set(Some(base));
        console.record(|report| report.record_reading(reading));
        let advice = if reading.base_assumed { " (if it counts from 1, use --base 1)" } else { "" };
        console.add_footnote(match reading.notation {
            Notation::List => format!("Read as a list of columns, {base}-based{advice}."),
            Notation::Pairs => format!("Read as row and column pairs, {base}-based{advice}."),
            Notation::Grid => format!("Read as a grid, row {base} first."),
            Notation::Fen => format!("Read as FEN, row {base} first."),
        });
    }

    pub fn record_warnings(&self, reading: &Reading, file: Option<&str>) {
        let console = &self.session.console;
        let warnings =
            reading.warnings.iter().take_while(|_| console.count_warnings() < MAX_WARNINGS);
        warnings.for_each(|it| console.warn(format_prefix(file) + &hints::name_flags(it)));
    }

    /// Adds the squares of `--blocked`, in the size and base of `puzzle`.
    pub fn add_blocked(&self, mut puzzle: Reading) -> nqueens::Result<Reading> {
        let base = (puzzle.has_base() && puzzle.board.placed() > 0).then_some(puzzle.base);
        puzzle.forbidden = puzzle.forbidden.union(self.read_blocked(puzzle.board.n(), base)?);
        Ok(puzzle)
    }

    /// The squares count from the file's own stated base, or else from `base`.
    pub fn read_blocked(&self, n: u32, base: Option<u32>) -> nqueens::Result<Forbidden> {
        let Some(path) = &self.constraints.blocked else { return Ok(Forbidden::new()) };
        let (name, is_first) = (get_name(path), self.blocked_bytes.get().is_none());
        let refuse = |cause| Error::Unreadable { line: None, cause: format!("{name}: {cause}") };
        let name_file = |error| match error {
            Error::Unreadable { .. } | Error::Io(_) => refuse(error.to_string()),
            other => other,
        };
        let mut bytes = Vec::new();
        if is_first {
            let mut file = self.open(path).map_err(name_file)?;
            file.read_to_end(&mut bytes).map_err(|error| name_file(error.into()))?;
        }
        let (bytes, base) =
            (self.blocked_bytes.get_or_init(|| bytes), base.or(self.session.options.base));
        let reader = Reader::new(ReadOptions { n: Some(n), base, notation: None, partial: true });
        let reader = reader.blocked_symbol(self.constraints.blocked_symbol.or(Some('#')));
        let reading = reader.read_one(&bytes[..], None).map_err(name_file)?;
        if is_first && reading.has_base() {
            let note = format!("Read the blocked squares of {name} as {}-based.", reading.base);
            self.session.console.add_footnote(note);
        }
        let (marks, forbidden) = reading.into_placement();
        if !forbidden.is_empty() && marks.queens().next().is_some() {
            return Err(refuse("it has both queens and blocked squares; give it as the puzzle, with --blocked-symbol for a grid".to_owned()));
        }
        Ok(forbidden.block_squares(marks.queens()))
    }
}

/// The name of an input in messages.
pub fn get_name(path: &Path) -> String {
    if path == "-" { "standard input".to_owned() } else { path.display().to_string() }
}

pub fn format_prefix(file: Option<&str>) -> String {
    file.map(|file| format!("{file}: ")).unwrap_or_default()
}

/// The size of a regular file. Any other input is a pipe or a terminal.
fn get_file_bytes(path: &Path) -> Option<u64> {
    let path = if path == "-" { Path::new("/dev/stdin") } else { path };
    path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len())
}
