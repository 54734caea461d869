//! Vectorised stream compaction of the queens that lie on a range of lines.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{CHUNK_ROWS, CHUNK_WORDS, Rows, Sweep};
use crate::memory::prefetch;
use crate::model::Board;

/// The maximum length of a range, whose lines then have 31-bit indices.
pub(super) const MAX_RANGE_WORDS: usize = 1 << 25;

/// Padding after the compacted queens, for whole-vector stores and for prefetching.
pub(super) const PADDING: usize = 48;

/// The queens of one chunk that lie on `line_range`.
pub(super) struct Compacted {
    line_range: Range<u64>,
    pub len: usize,
    /// Relative to the start of `line_range`.
    pub lines: [u32; CHUNK_ROWS + PADDING],
    /// Relative to the chunk's first row. Written only if the sweep records hits.
    pub rows: [u32; CHUNK_ROWS + PADDING],
}

impl Compacted {
    pub fn new(line_range: Range<u64>) -> Self {
        Self { line_range, len: 0, lines: [0; _], rows: [0; _] }
    }

    #[inline(always)]
    pub fn compact<S: Simd>(&mut self, simd: S, sweep: &Sweep, first_row: u32) {
        let selected = get_selected_rows(sweep.rows, first_row);
        let cols = &sweep.cols[first_row as usize..];
        self.len = 0;
        if selected == [0; CHUNK_WORDS] {
            return;
        }
        let mut last_chunk = None;
        let pad = || std::array::from_fn(|row| *cols.get(row).unwrap_or(&Board::EMPTY));
        let cols = cols.first_chunk().unwrap_or_else(|| last_chunk.insert(pad()));
        self.compact_chunk(simd, sweep, first_row, cols, &selected);
    }

    #[inline(always)]
    fn compact_chunk<S: Simd>(
        &mut self,
        simd: S,
        &Sweep { n, kind, visit, .. }: &Sweep,
        first_row: u32,
        cols: &[u32; CHUNK_ROWS],
        selected: &[u64; CHUNK_WORDS],
    ) {
        // A line index has 33 bits and a lane has 32. Testing the column too excludes the lines that
        // only wrap into the range, and the empty rows.
        let rows = first_row..n.min(first_row.saturating_add(CHUNK_ROWS as u32));
        let offset_range = kind.get_offset_range(n, &rows);
        let end_col = self.line_range.end.saturating_sub(offset_range.start).min(n.into()) as u32;
        let first_col =
            self.line_range.start.saturating_sub(offset_range.end).min(end_col.into()) as u32;
        let line_count = (self.line_range.end - self.line_range.start) as u32;

        let slope = kind.get_slope();
        let (lanes, reports_rows) = (S::u32s::LEN, visit.reports_rows());
        let mut rows = S::u32s::from_fn(simd, |lane| lane as u32);
        let mut offsets =
            rows * slope + kind.offset(n, first_row).wrapping_sub(self.line_range.start as u32);
        let mut len = 0;
        for (cols, &selected) in cols.as_chunks::<64>().0.iter().zip(selected) {
            (0..64).step_by(16).for_each(|row| prefetch(cols, 2 * CHUNK_ROWS + row));
            for offset in (0..64).step_by(lanes) {
                let cols = S::u32s::from_slice(simd, &cols[offset..offset + lanes]);
                let lines = cols + offsets;
                let mask = lines.simd_lt(line_count)
                    & (cols - first_col).simd_lt(end_col - first_col)
                    & S::mask32s::from_bitmask(simd, selected >> offset);
                // The remainder has no effect, but proves the index in range.
                let output = len % CHUNK_ROWS..len % CHUNK_ROWS + lanes;
                lines.compress(mask).store_slice(&mut self.lines[output.clone()]);
                if reports_rows {
                    rows.compress(mask).store_slice(&mut self.rows[output]);
                }
                len += mask.to_bitmask().count_ones() as usize;
                rows += lanes as u32;
                offsets += slope.wrapping_mul(lanes as u32);
            }
        }
        self.len = len;
    }
}

#[inline(always)]
pub(super) fn get_selected_rows(rows: Rows, first_row: u32) -> [u64; CHUNK_WORDS] {
    let mut selected = [!0; CHUNK_WORDS];
    if let Rows::In(set) | Rows::NotIn(set) = rows {
        let words = &set.words[first_row as usize / 64..];
        match words.first_chunk() {
            Some(words) => selected = *words,
            None => selected[..words.len()].copy_from_slice(words),
        }
    }
    if let Rows::NotIn(_) = rows {
        selected.iter_mut().for_each(|word| *word = !*word);
    }
    selected
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::super::Visit;
    use super::*;
    use crate::geometry::Line;
    use crate::runtime::Context;

    /// Lines 2^32 apart are equal in a lane, and only one of them is in the range.
    #[test]
    fn lines_that_alias_in_32_bits_are_distinguished() {
        let (context, n, rows, visit) =
            (&Context::for_test(), u32::MAX, Rows::All, Visit::Claim(&[]));
        let first_row = n - n % CHUNK_ROWS as u32;
        let mut cols = [Board::EMPTY; CHUNK_ROWS];
        (cols[0], cols[5], cols[900]) = (3, n - 1, n - 800);
        for (kind, row) in itertools::iproduct!(Line::ALL, [0, 5, 900]) {
            let line = kind.index(n, first_row + row, cols[row as usize]);
            for first_line in [line / 64 * 64, (line ^ 1 << 32) / 64 * 64] {
                let sweep = Sweep { context, strided_chunks: &[], n, cols: &[], kind, rows, visit };
                let mut compacted = Compacted::new(first_line..first_line + 64);
                dispatch!(Level::new(), simd => compacted.compact_chunk(simd, &sweep, first_row, &cols, &[!0; _]));
                let lines = compacted.lines.map(|line| first_line + u64::from(line));
                let found = compacted.rows[..compacted.len].iter().copied().zip(lines);
                let all =
                    [0, 5, 900].map(|it| (it, kind.index(n, first_row + it, cols[it as usize])));
                let expected = all.into_iter().filter(|(_, line)| line / 64 == first_line / 64);
                assert!(found.eq(expected), "{kind:?}, row {row}");
            }
        }
    }
}
