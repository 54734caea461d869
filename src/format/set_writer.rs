//! Writing several boards to one file.

use std::fs::File;
use std::io::{self, Seek, Write};

use super::write::{CHUNK_BYTES, append_cell, create_npy_header};
use super::{Format, write};
use crate::error::{Result, check_range};
use crate::model::Board;

/// Streams boards of one size to a file that [`Reader`](super::Reader) reads back.
///
/// | Format | Holds |
/// |---|---|
/// | `txt`, `fen` | A board on each line |
/// | `json` | `{"n":4,"base":0,"boards":[[1,3,0,2],[2,0,3,1]]}` |
/// | `csv` | `board,row,col`, with boards numbered from 1 |
/// | `grid` | A blank line between boards |
/// | `npy` | A K by N array of `<i4`, with -1 for an empty row |
#[derive(Debug)]
pub struct SetWriter<W> {
    output: W,
    format: Format,
    n: u32,
    base: u32,
    board_count: u64,
    buffer: Vec<u8>,
    /// The rows of an array wait here, since its header needs their number.
    spool: Option<File>,
    /// A board so far is not a permutation, so its numbers may show neither base nor notation.
    states_base: bool,
}

impl<W: Write> SetWriter<W> {
    /// Creates a writer for boards of `n`, with rows and columns numbered from `base`.
    ///
    /// # Errors
    /// If the base is not 0 or 1, or the boards are [too large](Format::check_size).
    pub fn new(output: W, format: Format, n: u32, base: u32) -> Result<Self> {
        check_range("the base", base, 0..=1)?;
        format.check_size(n.into())?;
        let header = match format {
            Format::Json => format!("{{\"n\":{n},\"base\":{base},\"boards\":["),
            Format::Csv => "board,row,col\n".to_owned(),
            Format::Npy => check_range("N", n, 1..=i32::MAX as u32).map(|()| String::new())?,
            _ => String::new(),
        };
        let (buffer, spool) = (header.into(), None);
        Ok(Self { output, format, n, base, board_count: 0, buffer, spool, states_base: false })
    }

    /// Appends `board`.
    ///
    /// # Errors
    /// If writing fails, or `board` has another size.
    pub fn write_board(&mut self, board: &Board) -> Result<()> {
        check_range("the size of a board in this set", board.n(), self.n..=self.n)?;
        // A line of one or two numbers would read back as a row of a larger board.
        if self.format == Format::Txt && (self.n == 2 || self.n == 1 && self.board_count > 0) {
            return self.format.refuse_content("a set of boards with N below 3");
        }
        let (base, is_first) = (self.base, self.board_count == 0);
        let needs_base = !self.states_base && !has_distinct_cols(board);
        self.states_base |= needs_base;
        self.board_count += 1;
        match self.format {
            Format::Txt if needs_base => writeln!(self.buffer, "# base {base}")?,
            Format::Json => self.buffer.extend(if is_first { b"\n[".as_slice() } else { b",\n[" }),
            Format::Grid if !is_first => self.buffer.push(b'\n'),
            _ => {}
        }
        if matches!(self.format, Format::Grid | Format::Fen) {
            self.flush_buffer()?;
            return write(&mut self.output, board, self.format, base);
        }
        for (first_row, cols) in (0..).step_by(CHUNK_BYTES).zip(board.cols().chunks(CHUNK_BYTES)) {
            if self.buffer.len() >= CHUNK_BYTES {
                self.flush_buffer()?;
            }
            self.append_rows(first_row, cols);
        }
        if let (Format::Txt | Format::Json, Some(end)) = (self.format, self.buffer.last_mut()) {
            *end = if self.format == Format::Txt { b'\n' } else { b']' };
        }
        Ok(())
    }

    fn append_rows(&mut self, first_row: u64, cols: &[u32]) {
        let (buffer, base) = (&mut self.buffer, self.base);
        let (empty_mark, separator): (&[u8], _) = match self.format {
            Format::Npy => {
                let numbers = cols.iter().map(|&col| col.saturating_add(base));
                return buffer.extend(numbers.flat_map(u32::to_le_bytes));
            }
            Format::Txt => (b"_", b' '),
            Format::Json => (b"null", b','),
            _ => (b"", b'\n'),
        };
        for (row, &col) in (first_row..).zip(cols) {
            if self.format == Format::Csv {
                append_cell(buffer, Some(self.board_count), b"", b',');
                append_cell(buffer, Some(row + u64::from(base)), b"", b',');
            }
            let number = (col != Board::EMPTY).then(|| u64::from(col + base));
            append_cell(buffer, number, empty_mark, separator);
        }
    }

    fn flush_buffer(&mut self) -> Result<()> {
        match (self.format, &mut self.spool) {
            (Format::Npy, Some(spool)) => spool.write_all(&self.buffer)?,
            (Format::Npy, none) => none.insert(tempfile::tempfile()?).write_all(&self.buffer)?,
            _ => self.output.write_all(&self.buffer)?,
        }
        self.buffer.clear();
        Ok(())
    }

    /// Writes the boards so far, unless the format is `npy`.
    ///
    /// # Errors
    /// If writing fails.
    pub fn flush(&mut self) -> Result<()> {
        self.flush_buffer()?;
        Ok(self.output.flush()?)
    }

    /// Ends the file.
    ///
    /// # Errors
    /// If writing fails.
    pub fn finish(mut self) -> Result<()> {
        if self.format == Format::Json {
            self.buffer.extend(b"\n]}\n");
        } else if self.format == Format::Npy {
            let shape = format!("{}, {}", self.board_count, self.n);
            let states_base = self.states_base && self.base == 1;
            self.output.write_all(&create_npy_header("<i4", &shape, states_base))?;
        }
        if let Some(mut spool) = self.spool {
            spool.rewind()?;
            io::copy(&mut io::BufReader::with_capacity(CHUNK_BYTES, spool), &mut self.output)?;
        }
        self.output.write_all(&self.buffer)?;
        Ok(self.output.flush()?)
    }
}

/// Whether `board` is a permutation, exactly up to N = 128. A larger one is at least too varied to
/// pass for a grid or for pairs, and has the last column.
fn has_distinct_cols(board: &Board) -> bool {
    let (cols, last_col) = (board.cols(), board.n() - 1);
    let residues = cols.iter().fold(0u128, |residues, col| residues | 1 << (col % 128));
    residues.count_ones() == board.n().min(128) && cols.iter().max() == Some(&last_col)
}
