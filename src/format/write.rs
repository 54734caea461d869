//! Writing boards, in chunks.

use std::io::Write;
use std::ops::Range;
use std::path::Path;

use super::{BASE_COMMENT, MAX_GRID_N, NPY_MAGIC, NPY_SHAPE_END};
use crate::error::{InputError, Result, check_range, impl_names};
use crate::initial::Explicit;
use crate::model::Board;

pub(super) const CHUNK_BYTES: usize = 64 << 10;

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
        let is_allowed = self != Self::Grid || n <= MAX_GRID_N.into();
        if is_allowed {
            Ok(())
        } else {
            Err(InputError::GridTooLarge { n, limit: MAX_GRID_N }.into())
        }
    }

    pub(super) fn refuse_content(self, content: &'static str) -> Result<()> {
        Err(InputError::UnsupportedFormat { format: self.name(), content }.into())
    }
}

/// Writes a board, with rows and columns numbered from `base`. `output` needs no buffer.
///
/// # Errors
/// If writing fails, the base is not 0 or 1, or the board is [too large](Format::check_size).
pub fn write(mut output: impl Write, board: &Board, format: Format, base: u32) -> Result<()> {
    let (n, cols) = (u64::from(board.n()), board.cols());
    let is_list = matches!(format, Format::Npy | Format::Txt);
    let has_empty = is_list && board.placed() < board.n();
    if format == Format::Npy && base == 0 && cfg!(target_endian = "little") && n < 1 << 31 {
        // EMPTY is -1 already, so the board is its own file.
        let dtype = if has_empty { "<i4" } else { "<u4" };
        output.write_all(&create_npy_header(dtype, &n.to_string(), false))?;
        let mut chunks = bytemuck::cast_slice(cols).chunks(4 << 20);
        return Ok(chunks.try_for_each(|bytes| output.write_all(bytes))?);
    }
    let col = |row: u64| Some(cols[row as usize]).filter(|&col| col != Board::EMPTY).map(u64::from);
    // The last column shows a base of 1.
    let states_base = is_list && base == 1 && (has_empty || !cols.contains(&(board.n() - 1)));
    Rows { n, rows: 0..n, has_empty, states_base, col }.write(&mut output, format, base)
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
        return format.refuse_content("a slice of a board");
    }
    let col = |row| board.col(row);
    Rows { n, rows, has_empty: false, states_base: false, col }.write(&mut output, format, base)
}

struct Rows<F> {
    n: u64,
    rows: Range<u64>,
    has_empty: bool,
    states_base: bool,
    col: F,
}

impl<F: Fn(u64) -> Option<u64>> Rows<F> {
    fn write(&self, output: &mut dyn Write, format: Format, base: u32) -> Result<()> {
        check_range("the base", base, 0..=1)?;
        format.check_size(self.n)?;
        let (n, base, first_row) = (self.n, u64::from(base), self.rows.start);
        let number = |col: Option<u64>| col.map(|col| col + base);
        if self.states_base && format == Format::Txt {
            writeln!(output, "{BASE_COMMENT}")?;
        }
        match format {
            Format::Txt => self.write_rows(output, |text, _, col| {
                append_cell(text, number(col), b"_", b'\n');
            })?,
            Format::Csv => {
                output.write_all(b"row,col\n")?;
                self.write_rows(output, |text, row, col| {
                    append_cell(text, Some(row + base), b"", b',');
                    append_cell(text, number(col), b"", b'\n');
                })?;
            }
            Format::Json => {
                let slice = format!("\"first_row\":{},", first_row + base);
                let slice = if self.rows == (0..n) { "" } else { &slice };
                write!(output, "{{\"n\":{n},\"base\":{base},{slice}\"cols\":[")?;
                let get_end = |row| if row + 1 < self.rows.end { b',' } else { b']' };
                self.write_rows(output, |text, row, col| {
                    append_cell(text, number(col), b"null", get_end(row));
                })?;
                output.write_all(b"}\n")?;
            }
            Format::Grid => self.write_rows(output, |text, _, col| {
                for square in 0..n {
                    text.push(if col == Some(square) { b'Q' } else { b'.' });
                    text.push(if square + 1 < n { b' ' } else { b'\n' });
                }
            })?,
            Format::Fen => {
                self.write_rows(output, |text, row, col| {
                    col.inspect(|&col| append_cell(text, (col > 0).then_some(col), b"", b'Q'));
                    let gap = Some(col.map_or(n, |col| n - col - 1)).filter(|&gap| gap > 0);
                    append_cell(text, gap, b"", if row + 1 < n { b'/' } else { b' ' });
                })?;
                output.write_all(b"w - - 0 1\n")?;
            }
            Format::Npy => {
                let largest = n - 1 + base;
                let (dtype, size) = match self.has_empty {
                    true if largest <= i32::MAX as u64 => ("<i4", 4),
                    true => ("<i8", 8),
                    false if largest <= u32::MAX.into() => ("<u4", 4),
                    false => ("<u8", 8),
                };
                let shape = (self.rows.end - first_row).to_string();
                output.write_all(&create_npy_header(dtype, &shape, self.states_base))?;
                self.write_rows(output, |bytes, _, col| {
                    bytes.extend(&col.map_or(u64::MAX, |col| col + base).to_le_bytes()[..size])
                })?;
            }
        }
        Ok(())
    }

    fn write_rows(
        &self,
        output: &mut dyn Write,
        append: impl Fn(&mut Vec<u8>, u64, Option<u64>),
    ) -> Result<()> {
        let mut chunk = Vec::new();
        for row in self.rows.clone() {
            append(&mut chunk, row, (self.col)(row));
            if chunk.len() >= CHUNK_BYTES {
                output.write_all(&chunk)?;
                chunk.clear();
            }
        }
        Ok(output.write_all(&chunk)?)
    }
}

/// A header of version 1.0, padded to 64 bytes as NumPy's.
pub(super) fn create_npy_header(dtype: &str, shape: &str, states_base: bool) -> Vec<u8> {
    let text = format!("{{'descr': '{dtype}', 'fortran_order': False, 'shape': ({shape}");
    let text = format!("{text}{NPY_SHAPE_END} {}", if states_base { BASE_COMMENT } else { "" });
    let text = format!("{text:<0$}\n", (text.len() + 11).next_multiple_of(64) - 11);
    [NPY_MAGIC, &[1, 0], &(text.len() as u16).to_le_bytes(), text.as_bytes()].concat()
}

/// Appends `number`, or without one `empty`, and then `end`.
#[inline(always)]
pub(super) fn append_cell(text: &mut Vec<u8>, number: Option<u64>, empty: &[u8], end: u8) {
    match number.map(|number| (number, b'0' + (number % 10) as u8)) {
        // Nearly every set has boards this small.
        Some((..10, digit)) => return text.extend([digit, end]),
        Some((small @ ..100, digit)) => return text.extend([b'0' + small as u8 / 10, digit, end]),
        Some((number, _)) => text.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        None => text.extend(empty),
    }
    text.push(end);
}
