//! Writing boards, in chunks.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use super::{BASE_COMMENT, MAX_GRID_N, NPY_MAGIC, NPY_SHAPE_END};
use crate::error::{InputError, Result, check_range, impl_names};
use crate::initial::Explicit;
use crate::model::Board;

pub(super) const CHUNK_BYTES: usize = 64 << 10;
/// The column of a row, unless that is empty.
type Col = Option<u64>;

/// A file format. [`read`](super::read) gives back unchanged what each holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// One column a line, and `_` for an empty row.
    Txt,
    /// An object with `n`, `base` and `cols`, and `null` for an empty row.
    Json,
    /// A `row,col` header and a line for each row, with a blank `col` if it is empty.
    Csv,
    /// `Q` and `.` for every square, up to N = 10,000.
    Grid,
    /// Forsyth-Edwards notation.
    Fen,
    /// A NumPy array of `<u4`, or of a signed type with -1 for an empty row.
    Npy,
}

impl_names!(Format, "format": Txt => "txt", Json => "json", Csv => "csv", Grid => "grid", Fen => "fen", Npy => "npy");

impl Format {
    /// Every format.
    pub const ALL: [Self; 6] = [Self::Txt, Self::Json, Self::Csv, Self::Grid, Self::Fen, Self::Npy];

    /// The format that a path's extension names, in any case.
    pub fn of_path(path: impl AsRef<Path>) -> Option<Self> {
        let extension = path.as_ref().extension()?;
        Self::ALL.into_iter().find(|format| extension.eq_ignore_ascii_case(format.name()))
    }

    /// A lower bound on the size of a solution for `n` queens in this format.
    pub fn get_min_bytes(self, n: u64) -> u64 {
        let digit_counts = (0..19).map(|exponent| n.saturating_sub(10u64.pow(exponent)));
        let list_bytes = digit_counts.fold(n, u64::saturating_add);
        match self {
            Self::Txt | Self::Json | Self::Fen => list_bytes,
            Self::Csv => list_bytes.saturating_mul(2),
            Self::Grid => n.saturating_mul(n).saturating_mul(2),
            Self::Npy => n.saturating_mul(4),
        }
    }

    /// Checks, before any work, that a board of `n` can be written so.
    ///
    /// # Errors
    /// [`InvalidInput`](crate::Error::InvalidInput) for a grid that would be huge.
    pub fn check_size(self, n: u64) -> Result<()> {
        if self == Self::Grid && n > MAX_GRID_N.into() {
            return Err(InputError::GridTooLarge { n, limit: MAX_GRID_N }.into());
        }
        Ok(())
    }
}

/// Writes a board, with rows and columns numbered from `base`. `output` needs no buffer.
///
/// # Errors
/// If writing fails, the base is not 0 or 1, or the board is [too large](Format::check_size).
pub fn write(mut output: impl Write, board: &Board, format: Format, base: u32) -> Result<()> {
    let (n, cols) = (u64::from(board.n()), board.cols());
    let has_empty = matches!(format, Format::Npy | Format::Txt) && board.placed() < board.n();
    // The last column shows a base of 1.
    let states_base = base == 1 && (has_empty || !cols.contains(&(board.n() - 1)));
    let encoder = Encoder { has_empty, states_base, ..Encoder::new(format, n, base)? };
    if format == Format::Npy && base == 0 && cfg!(target_endian = "little") && !encoder.is_wide() {
        // EMPTY is -1 already, so the board is its own file.
        output.write_all(&encoder.create_npy_header(&n.to_string()))?;
        let mut chunks = bytemuck::cast_slice(cols).chunks(4 << 20);
        return Ok(chunks.try_for_each(|bytes| output.write_all(bytes))?);
    }
    encoder.write_file(&mut output, |row| board.col(row as u32).map(u64::from))
}

/// Writes some rows of the explicit solution for `n` queens, in constant memory.
///
/// # Errors
/// As [`Explicit::new`] and [`write`](write()), or if the rows are not on the board.
pub fn write_explicit(
    mut output: impl Write,
    n: u64,
    rows: Range<u64>,
    format: Format,
    base: u32,
) -> Result<()> {
    let board = Explicit::new(n)?;
    if rows.is_empty() || rows.end > n {
        return Err(InputError::InvalidRowRange { rows, n }.into());
    } else if rows != (0..n) && matches!(format, Format::Grid | Format::Fen) {
        let content = "a slice of a board";
        return Err(InputError::UnsupportedFormat { format: format.name(), content }.into());
    }
    Encoder { rows, ..Encoder::new(format, n, base)? }.write_file(&mut output, |row| board.col(row))
}

/// Encodes the rows of one board, or of each board of a set.
#[derive(Debug)]
pub(super) struct Encoder {
    pub format: Format,
    pub n: u64,
    pub rows: Range<u64>,
    pub base: u64,
    /// A row may be empty, so an array needs a signed type.
    pub has_empty: bool,
    /// The numbers may not show their base, so a comment states it.
    pub states_base: bool,
    /// The number of the board in its set, from 1, or 0 if there is no set.
    pub board_number: u64,
    pub buffer: Vec<u8>,
}

impl Encoder {
    pub fn new(format: Format, n: u64, base: u32) -> Result<Self> {
        check_range("the base", base, 0..=1).and_then(|()| format.check_size(n))?;
        let (has_empty, states_base, board_number, buffer) = Default::default();
        let (rows, base) = (0..n, base.into());
        Ok(Self { format, n, rows, base, has_empty, states_base, board_number, buffer })
    }

    fn write_file(mut self, output: &mut dyn Write, get_col: impl Fn(u64) -> Col) -> Result<()> {
        let (Self { n, base, .. }, rows) = (&self, self.rows.clone());
        let slice = format!("\"first_row\":{},", rows.start + base);
        let slice = if self.rows == (0..*n) { "" } else { &slice };
        self.buffer = match self.format {
            Format::Txt if self.states_base => format!("{BASE_COMMENT}\n").into(),
            Format::Csv => "row,col\n".into(),
            Format::Json => format!("{{\"n\":{n},\"base\":{base},{slice}\"cols\":[").into(),
            Format::Npy => self.create_npy_header(&(rows.end - rows.start).to_string()),
            _ => Vec::new(),
        };
        self.encode(output, get_col)?;
        self.buffer.extend(if self.format == Format::Json { &b"}\n"[..] } else { b"" });
        Ok(output.write_all(&self.buffer)?)
    }

    /// Appends the rows to the buffer, which goes to `output` whenever it is full.
    pub fn encode(&mut self, output: &mut dyn Write, get_col: impl Fn(u64) -> Col) -> Result<()> {
        let (&Self { format, n, base, board_number, .. }, is_wide) = (&*self, self.is_wide());
        let mut text = std::mem::take(&mut self.buffer);
        for row in self.rows.clone() {
            let (col, is_last) = (get_col(row), row + 1 == self.rows.end);
            let (number, text) = (col.map(|col| col + base), &mut text);
            match format {
                Format::Txt if board_number > 0 && !is_last => append_cell(text, number, "_", b' '),
                Format::Txt => append_cell(text, number, "_", b'\n'),
                Format::Json => append_cell(text, number, "null", b",]"[usize::from(is_last)]),
                Format::Csv => {
                    (board_number > 0).then(|| append_cell(text, Some(board_number), "", b','));
                    append_cell(text, Some(row + base), "", b',');
                    append_cell(text, number, "", b'\n');
                }
                Format::Grid => (0..n).for_each(|square| {
                    text.push(if col == Some(square) { b'Q' } else { b'.' });
                    text.push(if square + 1 < n { b' ' } else { b'\n' });
                }),
                Format::Fen => {
                    col.inspect(|&col| append_cell(text, (col > 0).then_some(col), "", b'Q'));
                    let gap = Some(col.map_or(n, |col| n - col - 1)).filter(|&gap| gap > 0);
                    append_cell(text, gap, "", if is_last { b' ' } else { b'/' });
                    text.extend(if is_last { &b"w - - 0 1\n"[..] } else { b"" });
                }
                Format::Npy if is_wide => text.extend(number.unwrap_or(u64::MAX).to_le_bytes()),
                Format::Npy => text.extend((number.unwrap_or(u64::MAX) as u32).to_le_bytes()),
            }
            if text.len() >= CHUNK_BYTES {
                output.write_all(text).map(|()| text.clear())?;
            }
        }
        self.buffer = text;
        Ok(())
    }

    /// Whether an array needs items of 8 bytes, and not of 4.
    fn is_wide(&self) -> bool {
        self.n + self.base > 1 << (32 - u32::from(self.has_empty))
    }

    /// A header of version 1.0, padded to 64 bytes as NumPy's.
    pub fn create_npy_header(&self, shape: &str) -> Vec<u8> {
        let (kind, size) = (if self.has_empty { 'i' } else { 'u' }, 4 << u32::from(self.is_wide()));
        let comment = if self.states_base && self.base == 1 { BASE_COMMENT } else { "" };
        let text = format!("{{'descr': '<{kind}{size}', 'fortran_order': False");
        let text = format!("{text}, 'shape': ({shape}{NPY_SHAPE_END} {comment}");
        let text = format!("{text:<0$}\n", (text.len() + 11).next_multiple_of(64) - 11);
        [NPY_MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
    }
}

/// Appends `number`, or without one `empty`, and then `end`.
#[inline(always)]
fn append_cell(text: &mut Vec<u8>, number: Option<u64>, empty: &str, end: u8) {
    match number.map(|number| (number, b'0' + (number % 10) as u8)) {
        // Nearly every set has boards this small.
        Some((..10, digit)) => return text.extend([digit, end]),
        Some((small @ ..100, digit)) => return text.extend([b'0' + small as u8 / 10, digit, end]),
        Some((number, _)) => text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        None => text.extend(empty.bytes()),
    }
    text.push(end);
}
