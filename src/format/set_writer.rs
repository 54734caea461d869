//! Writing several boards to one file.

use std::io::{self, Seek, Write};

use tempfile::SpooledTempFile;

use super::write::{CHUNK_BYTES, Encoder, Format};
use crate::error::{InputError, Result, check_range};
use crate::model::Board;

/// Streams boards of one size to a file that [`Reader`](super::Reader) reads back, as
/// `docs/formats.md` describes. Each method returns any error of the output.
#[derive(Debug)]
pub struct SetWriter<W> {
    output: W,
    encoder: Encoder,
    /// The rows of an array wait here, since its header needs their number.
    spool: Option<SpooledTempFile>,
}

impl<W: Write> SetWriter<W> {
    /// Creates a writer for boards of `n`, with rows and columns numbered from `base`.
    ///
    /// # Errors
    /// If the base is not 0 or 1, or the boards are [too large](Format::check_size).
    pub fn new(output: W, format: Format, n: u32, base: u32) -> Result<Self> {
        let mut encoder = Encoder { has_empty: true, ..Encoder::new(format, n.into(), base)? };
        match format {
            Format::Json => write!(encoder.buffer, "{{\"n\":{n},\"base\":{base},\"boards\":[")?,
            Format::Csv => encoder.buffer.extend(b"board,row,col\n"),
            _ => {}
        }
        let spool = (format == Format::Npy).then(|| SpooledTempFile::new(CHUNK_BYTES));
        Ok(Self { output, encoder, spool })
    }

    /// Appends `board`, which must have the size of the set.
    pub fn write_board(&mut self, board: &Board) -> Result<()> {
        let Encoder { format, n, base, board_number, ref mut buffer, .. } = self.encoder;
        check_range("the size of a board in this set", board.n().into(), n..=n)?;
        let needs_base = !self.encoder.states_base && !has_distinct_cols(board);
        match (format, board_number) {
            // A line of one or two numbers would read back as a row of a larger board.
            (Format::Txt, _) if n == 2 || n == 1 && board_number > 0 => {
                let content = "a set of boards with N below 3";
                return Err(InputError::UnsupportedFormat { format: "txt", content }.into());
            }
            (Format::Txt, _) if needs_base => writeln!(buffer, "# base {base}")?,
            (Format::Json, 0) => buffer.extend(b"\n["),
            (Format::Json, _) => buffer.extend(b",\n["),
            (Format::Grid, 1..) => buffer.push(b'\n'),
            _ => {}
        }
        self.encoder.states_base |= needs_base;
        self.encoder.board_number += 1;
        let output = self.spool.as_mut().map_or(&mut self.output as &mut dyn Write, |spool| spool);
        self.encoder.encode(output, |row| board.col(row as u32).map(u64::from))
    }

    /// Writes the boards so far, unless the format is `npy`.
    pub fn flush(&mut self) -> Result<()> {
        if self.spool.is_none() {
            self.output.write_all(self.encoder.buffer.drain(..).as_slice())?;
        }
        Ok(self.output.flush()?)
    }

    /// Ends the file.
    pub fn finish(mut self) -> Result<()> {
        if let Some(mut spool) = self.spool.take() {
            let shape = format!("{}, {}", self.encoder.board_number, self.encoder.n);
            self.output.write_all(&self.encoder.create_npy_header(&shape))?;
            spool.rewind()?;
            io::copy(&mut io::BufReader::with_capacity(CHUNK_BYTES, spool), &mut self.output)?;
        } else if self.encoder.format == Format::Json {
            self.encoder.buffer.extend(b"\n]}\n");
        }
        self.flush()
    }
}

/// Whether `board` is a permutation, exactly up to N = 128. A larger one is at least too varied to
/// pass for a grid or for pairs, and has the last column.
fn has_distinct_cols(board: &Board) -> bool {
    let (cols, last_col) = (board.cols(), board.n() - 1);
    let residues = cols.iter().fold(0u128, |residues, col| residues | 1 << (col % 128));
    residues.count_ones() == board.n().min(128) && cols.iter().max() == Some(&last_col)
}
