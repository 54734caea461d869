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

// Step 1 finds the boards. `document` classifies each `line`, passes it to the parser of its
// notation, and collects the result in a `block`, which knows where one board ends.
mod block;
mod document;
mod fen;
mod grid;
mod line;
mod npy;
mod records;
mod sequence;
mod source;
mod table;
mod word;

// Step 2 gives each whole board its size and base.
mod collector;
mod interpret;

mod set_writer;
mod write;

use std::io::Read;

pub use set_writer::SetWriter;
pub use write::{Format, write, write_explicit};

use collector::BoardCollector;

use crate::error::{Error, Result, check_range, impl_names};
use crate::model::{Board, Forbidden, Placement, check_board_size};

/// The largest board that is read or written as a grid, which is quadratic in N.
const MAX_GRID_N: u32 = 10_000;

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

/// One of the boards of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    /// The board with this number, from 1.
    Number(u64),
    /// The last board.
    Last,
}

/// Reads files with any number of boards, and boards with several queens in a row.
///
/// ```
/// use nqueens::format::Reader;
///
/// let mut boards = Vec::new();
/// Reader::default().read_each("1 3 0 2\n2 0 3 1".as_bytes(), |reading| {
///     boards.push(reading.board.to_string());
///     Ok(())
/// })?;
/// assert_eq!(boards, ["1 3 0 2", "2 0 3 1"]);
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Reader {
    options: ReadOptions,
    blocked_symbol: Option<char>,
    default_base: Option<u32>,
}

impl Reader {
    /// Creates a reader with `options`.
    pub fn new(options: ReadOptions) -> Self {
        Self { options, ..Self::default() }
    }

    /// Sets the character that marks a blocked square in a grid.
    #[must_use]
    pub fn blocked_symbol(self, symbol: Option<char>) -> Self {
        Self { blocked_symbol: symbol, ..self }
    }

    /// Sets the base of a board that neither states nor shows one.
    #[must_use]
    pub fn default_base(self, base: Option<u32>) -> Self {
        Self { default_base: base, ..self }
    }

    /// Passes each board to `visit`, in order. There is at least one. Memory does not grow with
    /// the number of boards.
    ///
    /// # Errors
    /// [`Error::Unreadable`] with the line and the cause, and any error of `visit`.
    pub fn read_each(
        &self,
        mut input: impl Read,
        mut visit: impl FnMut(Reading) -> Result<()>,
    ) -> Result<()> {
        check_range("the base", self.options.base.max(self.default_base).unwrap_or(0), 0..=1)?;
        check_board_size(self.options.n.unwrap_or(1).into())?;
        let magic = read_prefix(&mut input, npy::MAGIC.len() as u64)?;
        let (mut input, mut collector) =
            (magic.chain(input), BoardCollector::new(self, &mut visit));
        if magic == npy::MAGIC {
            npy::read_arrays(&mut input, &mut collector)?;
        } else {
            let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
            let text = &mut decoder.utf8_passthru(true).strip_bom(true).build(input);
            document::find_boards(text, &mut collector)?;
        }
        collector.finish()
    }

    /// Reads the selected board, or without a selection the only one.
    ///
    /// # Errors
    /// As [`read_each`](Self::read_each), and if the file has no such board.
    pub fn read_one(&self, input: impl Read, selection: Option<Selection>) -> Result<Reading> {
        let (mut selected, mut count) = (None, 0);
        self.read_each(input, |reading| {
            count += 1;
            match selection {
                None if count > 1 => {
                    let cause = "the file holds more than one board; select one with `board`";
                    return Err(unreadable(reading.line, cause));
                }
                Some(Selection::Number(number)) if number != count => {}
                _ => selected = Some(reading),
            }
            Ok(())
        })?;
        selected.ok_or_else(|| unreadable(None, format!("`board` must be between 1 and {count}")))
    }
}

fn read_prefix(input: impl Read, max_bytes: u64) -> Result<Vec<u8>> {
    let mut prefix = Vec::new();
    input.take(max_bytes).read_to_end(&mut prefix)?;
    Ok(prefix)
}

fn unreadable(line: impl Into<Option<u64>>, cause: impl Into<String>) -> Error {
    Error::Unreadable { line: line.into(), cause: cause.into() }
}

/// Escapes and truncates text from a file for a message.
fn quote(text: &str) -> String {
    let prefix: String = text.chars().take(40).collect();
    format!("{prefix:?}{}", if prefix.len() < text.len() { "..." } else { "" })
}
