//! Reading and writing boards. `docs/formats.md` describes every notation.
//!
//! ```
//! use nqueens::format::{self, Format, ReadOptions};
//!
//! let read = format::read("q = [2, 4, 1, 3];".as_bytes(), &ReadOptions::default())?;
//! assert_eq!((read.board.cols(), read.base), (&[1, 3, 0, 2][..], 1));
//!
//! let mut fen = Vec::new();
//! format::write(&mut fen, &read.board, Format::Fen, 0)?;
//! assert_eq!(fen, b"1Q2/3Q/Q3/2Q1 w - - 0 1\n");
//! # Ok::<(), nqueens::Error>(())
//! ```
//!
//! A message names an option in backticks, as in "give the size with `n`".

mod read;
mod set_writer;
mod write;

use std::io::Read;

pub use set_writer::SetWriter;
pub use write::{Format, write, write_explicit};

use crate::error::{Error, Result, impl_names};
use crate::model::{Board, Forbidden, Placement};

/// The largest board that is read or written as a grid, which is quadratic in N.
const MAX_GRID_N: u32 = 10_000;

/// Marks a board that counts from 1 and does not show it. NumPy too reads it as a comment.
const BASE_COMMENT: &str = "# base 1";

const NPY_MAGIC: &[u8] = b"\x93NUMPY";

/// Ends the shape in our headers and in none of NumPy's, and so declares lists of columns.
const NPY_SHAPE_END: &str = ", ), }";

/// A way of writing a board down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Notation {
    /// The column of each row in turn
    #[cfg_attr(feature = "cli", value(alias = "txt"))]
    List,
    /// A row and a column for each queen
    Pairs,
    /// Every square, in letters, chess glyphs or 0 and 1
    Grid,
    /// Forsyth-Edwards notation, of any width
    Fen,
}

impl_names!(Notation, "notation": List => "list", Pairs => "pairs", Grid => "grid", Fen => "fen");

/// What a file may leave open. The default takes everything from the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReadOptions {
    /// The size of the board.
    pub n: Option<u32>,
    /// The number of the first row and column, 0 or 1, unless the file states it. With 1, a column
    /// of 0 is an empty row.
    pub base: Option<u32>,
    /// The notation.
    pub notation: Option<Notation>,
    /// The board is one to complete, so several zeros are refused as unmarked empty rows.
    pub partial: bool,
}

/// A board, and how its file was understood.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reading {
    /// The board, 0-based as always. It has the first queen of each row.
    pub board: Board,
    /// The row and column of each further queen of a row, in ascending order.
    pub extra_queens: Vec<(u32, u32)>,
    /// The file's blocked squares and excluded diagonals.
    pub forbidden: Forbidden,
    /// The notation that the board was in.
    pub notation: Notation,
    /// The number that the file gives the first row and column.
    pub base: u32,
    /// Whether nothing determined the base, so that it is the default.
    pub base_assumed: bool,
    /// The line on which the board starts, in a text file.
    pub line: Option<u64>,
    /// Other ways in which the file could have been meant, and the parts that were skipped.
    pub warnings: Vec<String>,
}

impl Reading {
    /// Every queen, and the forbidden squares.
    pub fn into_placement(self) -> (Placement, Forbidden) {
        (Placement { board: self.board, extra_queens: self.extra_queens }, self.forbidden)
    }

    /// Whether the file's numbers have a base that is known, as those of a grid do not.
    pub fn has_base(&self) -> bool {
        matches!(self.notation, Notation::List | Notation::Pairs) && !self.base_assumed
    }

    /// Checks that [`board`](Self::board) has every queen.
    ///
    /// # Errors
    /// [`Error::SharedRow`] if a row has two.
    pub fn check_rows(&self) -> Result<()> {
        let Some(&(row, col)) = self.extra_queens.first() else { return Ok(()) };
        let cols = [self.board.cols()[row as usize], col].map(|col| col + self.base);
        Err(Error::SharedRow { row: row + self.base, cols })
    }
}

/// Reads the one board of a file, in any notation. Text is streamed.
///
/// # Errors
/// [`Error::Unreadable`] with the line and the cause, also where the file is ambiguous or holds
/// several boards, and [`Error::SharedRow`] if it has two queens in a row.
pub fn read(input: impl Read, options: &ReadOptions) -> Result<Reading> {
    let reading = Reader::new(*options).read_one(input, None)?;
    reading.check_rows().map(|()| reading)
}

/// One board of a file, or one attempt at a board.
#[derive(Debug)]
#[non_exhaustive]
pub struct Record {
    /// Its number, from 1.
    pub number: u64,
    /// The line on which it starts, in a text file.
    pub line: Option<u64>,
    /// The board. With [`Error::Unreadable`], the record is *malformed*.
    pub reading: Result<Reading>,
    /// The puzzle in [`Fields::puzzle`], if that is set.
    pub puzzle: Option<Box<Result<Reading>>>,
}

/// The JSON keys or CSV columns that hold each record.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fields<'a> {
    /// The board, as data or as text. Every object or row is then exactly one record: what is
    /// inside `<answer>` tags, or else the last board of the text.
    pub board: Option<&'a str>,
    /// The puzzle that the board is to solve.
    pub puzzle: Option<&'a str>,
}

/// One of the records of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// The record with this number, from 1.
    Number(u64),
    /// The last record.
    Last,
}

/// Reads files with any number of boards, and boards with several queens in a row.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Reader {
    options: ReadOptions,
    blocked_symbol: Option<char>,
    default_base: Option<u32>,
    is_line_by_line: bool,
}

impl Reader {
    /// Creates a reader with `options`.
    pub fn new(options: ReadOptions) -> Self {
        Self { options, ..Self::default() }
    }

    /// Sets the character that marks a blocked square in a grid.
    pub fn blocked_symbol(self, symbol: Option<char>) -> Self {
        Self { blocked_symbol: symbol, ..self }
    }

    /// Sets the base of a board that neither states nor shows one.
    pub fn default_base(self, base: Option<u32>) -> Self {
        Self { default_base: base, ..self }
    }

    /// Passes on a line of numbers before the next line arrives, unless it could be a row of a
    /// grid. `0 1 2 3` is then a board, and never a grid's header.
    pub fn line_by_line(self, is_line_by_line: bool) -> Self {
        Self { is_line_by_line, ..self }
    }

    /// Passes each board to `visit`, in order. There is at least one. A malformed record is an error.
    pub fn read_each(
        &self,
        input: impl Read,
        mut visit: impl FnMut(Reading) -> Result<()>,
    ) -> Result<()> {
        self.read_records(input, Fields::default(), |record| visit(record.reading?))
    }

    /// Reads the selected board, or without a selection the only one. If it is malformed, that is an error.
    pub fn read_one(&self, input: impl Read, selection: Option<Selection>) -> Result<Reading> {
        self.select_record(input, Fields::default(), selection)?.reading
    }

    /// Finds the selected record, whatever the others are, or without a selection the only one.
    /// It fails as [`read_records`](Self::read_records) does, and if the file has no such record.
    pub fn select_record(
        &self,
        input: impl Read,
        fields: Fields,
        selection: Option<Selection>,
    ) -> Result<Record> {
        let (mut selected, mut count) = (None::<Record>, 0);
        self.read_records(input, fields, |record| {
            count = record.number;
            match (selection, selected.take()) {
                (None, Some(first)) => {
                    first.reading.and(record.reading)?;
                    let cause = "the file holds more than one board; select one with `board`";
                    return Err(unreadable(record.line, cause));
                }
                (Some(Selection::Number(number)), earlier) if number != count => selected = earlier,
                _ => selected = Some(record),
            }
            Ok(())
        })?;
        selected.ok_or_else(|| unreadable(None, format!("`board` must be between 1 and {count}")))
    }
}

fn unreadable(line: impl Into<Option<u64>>, cause: impl Into<String>) -> Error {
    Error::Unreadable { line: line.into(), cause: cause.into() }
}
