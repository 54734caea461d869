//! What the given queens and the forbidden squares of a puzzle leave free.

use crate::error::{Error, Proof, Result};
use crate::geometry::Line;
use crate::memory;
use crate::model::{Board, Forbidden};
use crate::runtime::Context;
use crate::sweep;
use crate::util::bitset::{self, BitSet, iter_ones, low_bits};
use crate::util::random::get_scatter_stride;

/// The indices of a row and a column of a [`ResidualProblem`].
pub(crate) type Square = (usize, usize);

pub(crate) struct ResidualProblem<'a> {
    pub n: u32,
    /// The empty rows and the free columns, in order.
    pub rows: Vec<u32>,
    pub cols: Vec<u32>,
    /// The occupied and the excluded diagonals.
    pub diags: BitSet,
    pub antis: BitSet,
    pub forbidden: &'a Forbidden,
    /// The words of 64 columns that have a free one.
    pub col_words: Vec<ColumnWord>,
}

#[derive(Clone, Copy)]
pub(crate) struct ColumnWord {
    pub first_col: u32,
    /// The index in `cols` of the first free column.
    first_index: u32,
    pub free_cols: u64,
}

impl<'a> ResidualProblem<'a> {
    /// The queens on `board` must not attack each other.
    pub fn new(context: &Context, board: &Board, forbidden: &'a Forbidden) -> Result<Self> {
        let n = board.n();
        let [mut diags, mut antis, occupied_cols] =
            sweep::find_occupied_lines(context, board.cols())?;
        for &difference in forbidden.diagonals() {
            bitset::set_bit(&mut diags.words, (i64::from(n) - 1 - difference) as u64);
        }
        forbidden.anti_diagonals().iter().for_each(|&sum| bitset::set_bit(&mut antis.words, sum));
        let rows =
            BitSet::from_matches(context, board.cols(), Board::EMPTY)?.iter_ones(0..n).collect();
        let (mut cols, mut col_words) = (Vec::new(), Vec::new());
        for (first_col, word) in (0..n).step_by(64).zip(&*occupied_cols.words) {
            let free_cols = !word & low_bits(n - first_col);
            if free_cols != 0 {
                let word = ColumnWord { first_col, first_index: cols.len() as u32, free_cols };
                memory::push(&mut col_words, word)?;
                memory::grow(&mut cols, 64)?;
                cols.extend(iter_ones(free_cols).map(|bit| first_col + bit));
            }
        }
        Ok(Self { n, rows, cols, diags, antis, forbidden, col_words })
    }

    pub fn get_row_count(&self) -> usize {
        self.rows.len()
    }

    /// The board's row and column of `square`.
    pub fn get_position(&self, (row, col): Square) -> (u32, u32) {
        (self.rows[row], self.cols[col])
    }

    /// The indices of the columns in which row `row_index` has a safe square.
    pub fn iter_safe_cols(&self, row_index: usize) -> impl Iterator<Item = usize> {
        let (row, blocked) =
            (self.rows[row_index], self.forbidden.get_row_squares(self.rows[row_index]));
        self.col_words.iter().flat_map(move |&ColumnWord { first_col, first_index, free_cols }| {
            iter_ones(free_cols & !self.get_attacked_in_row(row, first_col))
                .filter(move |bit| blocked.binary_search(&(row, first_col + bit)).is_err())
                .map(move |bit| (first_index + (free_cols & low_bits(bit)).count_ones()) as usize)
        })
    }

    pub fn iter_safe_squares(&self) -> impl Iterator<Item = Square> {
        (0..self.rows.len()).flat_map(|row| self.iter_safe_cols(row).map(move |col| (row, col)))
    }

    /// The number of safe squares, from a sample of up to 64 rows.
    pub fn estimate_square_count(&self) -> u64 {
        let stride = self.rows.len().div_ceil(64).max(1);
        let counts =
            (0..self.rows.len()).step_by(stride).map(|row| self.iter_safe_cols(row).count());
        (counts.sum::<usize>() * stride) as u64
    }

    /// Which of the 64 squares from this one rightwards are on an unavailable diagonal.
    pub fn get_attacked_in_row(&self, row: u32, col: u32) -> u64 {
        bitset::load_unaligned(&self.diags.words, Line::Diag.index(self.n, row, col))
            | bitset::load_unaligned(&self.antis.words, Line::Anti.index(self.n, row, col))
    }

    /// The same downwards, where the diagonals' indices descend.
    pub fn get_attacked_in_col(&self, row: u32, col: u32) -> u64 {
        let diag = Line::Diag.index(self.n, row, col);
        let lowest = diag.saturating_sub(63);
        (bitset::load_unaligned(&self.diags.words, lowest) << (63 - (diag - lowest))).reverse_bits()
            | bitset::load_unaligned(&self.antis.words, Line::Anti.index(self.n, row, col))
    }

    /// The first empty row, or else column, all of whose squares are on unavailable diagonals.
    pub fn find_blocked_line(&self, context: &Context) -> Result<Option<Proof>> {
        let (rows, cols) = (&self.rows, &self.cols);
        let row = find_blocked(context, rows, cols, |row, col| self.get_attacked_in_col(row, col))?;
        if let Some(row) = row {
            return Ok(Some(Proof::BlockedRow(row)));
        }
        let col = find_blocked(context, cols, rows, |col, row| self.get_attacked_in_row(row, col))?;
        Ok(col.map(Proof::BlockedColumn))
    }
}

/// Returns [`Error::Impossible`] if a queen of `given` is on a forbidden square.
pub(crate) fn check_not_forbidden(given: &Board, forbidden: &Forbidden) -> Result<()> {
    forbidden.check_size(given.n())?;
    let row = forbidden.find_violations(given.cols()).first().copied();
    row.map_or(Ok(()), |row| Err(Error::Impossible(Proof::ForbiddenSquare(row))))
}

/// The first of `lines` that is attacked wherever it meets one of `crossing_lines`. `get_attacked`
/// answers for 64 adjacent lines at once.
fn find_blocked(
    context: &Context,
    lines: &[u32],
    crossing_lines: &[u32],
    get_attacked: impl Fn(u32, u32) -> u64 + Sync,
) -> Result<Option<u32>> {
    // Safe squares cluster, so the crossing lines are visited in a scattered order.
    let stride = get_scatter_stride(crossing_lines.len() as u64) as usize;
    let find_in_word = |adjacent: &[u32]| {
        let first = adjacent[0];
        let mut blocked = adjacent.iter().fold(0, |mask, line| mask | 1u64 << (line - first));
        let mut index = 0;
        for _ in crossing_lines {
            blocked &= get_attacked(first, crossing_lines[index]);
            if blocked == 0 {
                return None;
            }
            index += stride;
            index -= if index >= crossing_lines.len() { crossing_lines.len() } else { 0 };
        }
        Some(first + blocked.trailing_zeros())
    };
    // A blocked line costs a full scan, so the search ends with the first batch that has one.
    for batch in lines.chunks(1 << 20) {
        let found = context.parallel_map(batch.chunks(1 << 12), |chunk| {
            let words = chunk.chunk_by(|a, b| a / 64 == b / 64);
            words.take_while(|_| context.check_interrupt().is_ok()).find_map(find_in_word)
        })?;
        context.check_interrupt()?;
        if let Some(line) = found.into_iter().flatten().next() {
            return Ok(Some(line));
        }
    }
    Ok(None)
}
