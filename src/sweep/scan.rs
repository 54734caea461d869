//! A sweep in which each thread reads every row, and compacts the queens on its range of lines.
//!
//! That costs one scan of the board per thread, which is little for few threads, or for strided
//! chunks, which need not be read.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::compact::{Compacted, MAX_RANGE_WORDS, PADDING, get_selected_rows};
use super::{CHUNK_ROWS, CHUNK_WORDS, Sweep, Visit, Words};
use crate::error::Result;
use crate::geometry::Line;
use crate::memory::prefetch_address;
use crate::util::bitset;

/// 256 KiB, which fit the second-level cache and need no prefetch.
const CACHED_WORDS: usize = 1 << 15;

/// How many visits ahead a line is prefetched.
const PREFETCH_DISTANCE: usize = PADDING;

/// Rows between two checks for an interrupt.
const CHECK_ROWS: u32 = 1 << 22;

/// Sweeps a batch of rows, with `words` split evenly among the threads.
pub(super) fn sweep_batch(sweep: &Sweep, batch: &Range<u32>, words: Words) -> Result<()> {
    let (context, (first_word, words)) = (sweep.context, words);
    let line_range = words.len().div_ceil(context.thread_count).min(MAX_RANGE_WORDS);
    let line_ranges = words.chunks_mut(line_range).zip((first_word..).step_by(line_range));
    let results = context.try_parallel_map(line_ranges, |(words, first_word)| {
        let mut scanner = RangeScanner { sweep, first_line: 64 * first_word as u64, words };
        dispatch!(context.simd, simd => scanner.scan(simd, batch.clone()))
    });
    results.map(drop)
}

/// A chunk is *strided* if its column increases by two in every row, as in the structured starts.
/// Its lines are evenly spaced, and are visited a word at a time.
#[inline(always)]
pub(super) fn is_strided(cols: &[u32], n: u32) -> bool {
    let Ok(cols) = <&[u32; CHUNK_ROWS]>::try_from(cols) else { return false };
    let last = u64::from(cols[0]) + 2 * (CHUNK_ROWS as u64 - 1);
    if u64::from(cols[CHUNK_ROWS - 1]) != last || last >= n.into() {
        return false;
    }
    let (mut expected, mut differences) = (cols[0], 0);
    for col in cols {
        differences |= col ^ expected;
        expected = expected.wrapping_add(2);
    }
    differences == 0
}

/// One thread's range of lines.
struct RangeScanner<'a> {
    sweep: &'a Sweep<'a>,
    first_line: u64,
    words: &'a mut [u64],
}

impl RangeScanner<'_> {
    #[inline(always)]
    fn end_line(&self) -> u64 {
        self.first_line + 64 * self.words.len() as u64
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, batch: Range<u32>) -> Result<()> {
        let mut compacted = Compacted::new(self.first_line..self.end_line());
        for first_row in batch.step_by(CHUNK_ROWS) {
            if first_row.is_multiple_of(CHECK_ROWS) {
                self.sweep.context.check_interrupt()?;
            }
            if let Some(first_col) = self.sweep.strided_chunks[first_row as usize / CHUNK_ROWS]
                && self.visit_strided(first_row, first_col)
            {
                continue;
            }
            compacted.compact(simd, self.sweep, first_row);
            if compacted.len > 0 {
                self.visit(first_row, &compacted);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn visit(&mut self, first_row: u32, compacted: &Compacted) {
        let sweep @ &Sweep { visit, .. } = self.sweep;
        let (mut was_set, lines) = ([0; CHUNK_ROWS], &compacted.lines[..compacted.len]);
        let report = |row: u32, is_set| was_set[row as usize % CHUNK_ROWS] = u8::from(is_set);
        let queens = lines.iter().copied().zip(compacted.rows.iter().copied());
        if self.words.len() <= CACHED_WORDS {
            visit.apply(self.words, queens, report);
        } else {
            let start = self.words.as_ptr();
            let prefetch_line =
                |line: &u32| prefetch_address(start.wrapping_add(*line as usize / 64));
            lines.iter().take(PREFETCH_DISTANCE).for_each(prefetch_line);
            let later_lines = compacted.lines[PREFETCH_DISTANCE..].iter().map(prefetch_line);
            visit.apply(self.words, queens.zip(later_lines).map(|(queen, ())| queen), report);
        }
        if visit.reports_rows() {
            sweep.record_hits(first_row, &was_set);
        }
    }

    /// Visits a strided chunk a word at a time. Returns false, with nothing changed, if some of its
    /// rows are not selected or are hits, or if it crosses an end of the range.
    #[inline(always)]
    fn visit_strided(&mut self, first_row: u32, first_col: u32) -> bool {
        let Sweep { n, kind, rows, visit, .. } = *self.sweep;
        let (spacing, pattern): (u64, u64) = match kind {
            Line::Diag => (1, !0),
            Line::Col => (2, 0x5555_5555_5555_5555),
            Line::Anti => (3, 0x9249_2492_4924_9249),
        };
        let first = kind.index(n, first_row, first_col);
        let last = first + spacing * (CHUNK_ROWS as u64 - 1);
        if last < self.first_line || first >= self.end_line() {
            return true;
        }
        let is_inside = self.first_line <= first && last < self.end_line();
        if !is_inside || get_selected_rows(rows, first_row) != [!0; CHUNK_WORDS] {
            return false;
        }
        let (first, last) = (first - self.first_line, last - self.first_line);
        let words = &mut self.words[(first / 64) as usize..=(last / 64) as usize];

        let mut masks = [0; 3 * CHUNK_WORDS + 1];
        let mut shift = first % 64;
        for mask in &mut masks[..words.len()] {
            *mask = pattern << shift;
            // Only a spacing of three, which does not divide 64, shifts from word to word.
            shift = if spacing == 3 { (shift + 2) % 3 } else { shift & (spacing - 1) };
        }
        masks[words.len() - 1] &= bitset::low_bits(last as u32 % 64 + 1);

        let occupied =
            words.iter().zip(masks).fold(0, |occupied, (word, mask)| occupied | word & mask);
        if occupied != 0 && visit.reports_rows() {
            return false;
        }
        for (word, mask) in words.iter_mut().zip(masks) {
            match visit {
                Visit::Set | Visit::Claim(_) => *word |= mask,
                Visit::Clear => *word &= !mask,
                Visit::Test(_) => {}
            }
        }
        true
    }
}
