//! Reading a command's boards.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nqueens::format::{Notation, ReadOptions, Reader, Reading, Selection};
use nqueens::{Board, Error, Forbidden};

use super::console::Console;
use super::number::{parse_board_size, parse_positive};
use super::session::Session;

/// A file of many boards may have the same warning for each.
const MAX_WARNINGS: usize = 10;

#[derive(clap::Args, Clone, Copy, Default)]
#[command(next_help_heading = "Reading")]
pub struct InputOptions {
    /// The size of the board, if the file does not determine it
    #[arg(short = 'n', id = "size", value_name = "N", value_parser = parse_board_size)]
    pub n: Option<u32>,
    /// The notation of the file, if it is ambiguous
    #[arg(long, value_name = "F", ignore_case = true)]
    pub notation: Option<Notation>,
    /// Select one of several boards, by its number from 1
    #[arg(long, value_name = "K|last", value_parser = parse_selection)]
    pub board: Option<Selection>,
}

fn parse_selection(text: &str) -> Result<Selection, String> {
    if text.eq_ignore_ascii_case("last") {
        Ok(Selection::Last)
    } else {
        parse_positive(text).map(Selection::Number)
    }
}

/// Opens `path` for `read`, and names it in any error.
fn read_file<T>(
    path: &Path,
    session: &Session,
    read: impl FnOnce(&mut dyn Read) -> nqueens::Result<T>,
) -> Result<T> {
    if path == "-" {
        return read(&mut session.monitor(std::io::stdin().lock(), "read", None))
            .context("standard input");
    }
    let bytes =
        path.metadata().ok().filter(|metadata| metadata.is_file()).map(|metadata| metadata.len());
    let result = File::open(path)
        .map_err(Error::from)
        .and_then(|file| read(&mut session.monitor(file, "read", bytes)));
    result.with_context(|| path.display().to_string())
}

impl InputOptions {
    /// `partial` is for a board that is to be completed.
    pub fn create_reader(self, partial: bool, session: &Session) -> Reader {
        Reader::new(ReadOptions {
            n: self.n,
            base: session.options.base,
            notation: self.notation,
            partial,
        })
    }

    /// Passes each board, or the selected one, to `visit`.
    pub fn read_each(
        self,
        path: &Path,
        reader: Reader,
        session: &Session,
        mut visit: impl FnMut(Reading) -> nqueens::Result<()>,
    ) -> Result<()> {
        read_file(path, session, |input| match self.board {
            None => reader.read_each(input, visit),
            selection => visit(reader.read_one(input, selection)?),
        })
    }

    /// Reads one board, and reports how.
    pub fn read_board(
        self,
        path: &Path,
        reader: Reader,
        session: &Session,
        console: &mut Console,
    ) -> Result<Reading> {
        let start = Instant::now();
        let reading = read_file(path, session, |input| reader.read_one(input, self.board))?;
        console.report.read_s = Some(start.elapsed().as_secs_f64());
        record_reading(console, &reading);
        record_warnings(console, &reading);
        Ok(reading)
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
    for warning in &reading.warnings {
        if console.report.warnings.len() < MAX_WARNINGS {
            console.warn(super::hints::name_flags(warning));
        }
    }
}

#[derive(clap::Args)]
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
    /// Reads one board, and adds the squares of `--blocked` to those that it forbids.
    pub fn read_file(
        &self,
        options: InputOptions,
        path: &Path,
        partial: bool,
        session: &Session,
        console: &mut Console,
    ) -> Result<Reading> {
        let reader = options.create_reader(partial, session).blocked_symbol(self.blocked_symbol);
        let mut reading = options.read_board(path, reader, session, console)?;
        let has_base = matches!(reading.notation, Notation::List | Notation::Pairs)
            && !reading.base_assumed
            && reading.board.placed() > 0;
        let blocked =
            self.read_blocked(reading.board.n(), has_base.then_some(reading.base), session)?;
        reading.forbidden = std::mem::take(&mut reading.forbidden).union(blocked);
        Ok(reading)
    }

    fn read_blocked(
        &self,
        n: u32,
        default_base: Option<u32>,
        session: &Session,
    ) -> Result<Forbidden> {
        let Some(path) = &self.blocked else { return Ok(Forbidden::new()) };
        let reader =
            InputOptions { n: Some(n), ..InputOptions::default() }.create_reader(true, session);
        let reader =
            reader.blocked_symbol(self.blocked_symbol.or(Some('#'))).default_base(default_base);
        let (marks, forbidden) =
            read_file(path, session, |input| reader.read_one(input, None))?.into_placement();
        ensure!(
            forbidden.is_empty() || marks.queens().next().is_none(),
            "{} has both queens and blocked squares; give it as the puzzle, with --blocked-symbol for a grid",
            path.display()
        );
        Ok(forbidden.block_squares(marks.queens()))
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

    pub fn read_puzzle(&self, session: &Session, console: &mut Console) -> Result<Puzzle> {
        ensure!(
            self.n.zip(self.input.n).is_none_or(|(a, b)| a == b),
            "N and -n give different sizes"
        );
        console.report.n = self.n.map(u64::from);
        console.report.unique = Some(self.unique);
        let Some(path) = &self.from else {
            for (flag, is_given) in [
                ("--notation", self.input.notation.is_some()),
                ("--board", self.input.board.is_some()),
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
                    self.constraints.read_blocked(n, None, session)?,
                ),
            });
        };
        let options = InputOptions { n: self.n.or(self.input.n), ..self.input };
        let reading = self.constraints.read_file(options, path, true, session, console)?;
        Ok(reading
            .check_rows()
            .map_or_else(Puzzle::SharedRow, |()| Puzzle::Given(reading.board, reading.forbidden)))
    }
}
