//! A sweep in which each thread reads every row, and compacts the queens on its range of lines.
//!
//! That costs one scan of the board per thread, which is little for few threads, or for strided
//! chunks, which need not be read.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::compact::{Compacted, MAX_RANGE_WORDS, PADDING, get_selected_rows};
use super::{CHUNK_ROWS, CHUNK_WORDS, Sweep, Visit};
use crate::error::Result;
use crate::geometry::Line;
use crate::memory::prefetch;
use crate::runtime::Context;
use crate::util::bitset;

/// 256 KiB, which fit the second-level cache and need no prefetch.
const CACHED_WORDS: usize = 1 << 15;

/// How many visits ahead a line is prefetched.
const PREFETCH_DISTANCE: usize = PADDING;

/// Rows between two checks for an interrupt.
const CHECK_ROWS: u32 = 1 << 22;

/// Sweeps a batch of rows, with `words` split evenly among the threads.
pub(super) fn sweep_batch(
    context: &Context,
    sweep: &Sweep,
    strided_chunks: &[Option<u32>],
    batch: &Range<u32>,
    (first_word, words): (usize, &mut [u64]),
) -> Result<()> {
    let line_range = words.len().div_ceil(context.thread_count).min(MAX_RANGE_WORDS);
    let line_ranges = words.chunks_mut(line_range).zip((first_word..).step_by(line_range));
    let results = context.parallel_map(line_ranges, |(words, first_word)| {
        let Sweep { n, kind, visit, .. } = *sweep;
        let mut scanner = RangeScanner { n, kind, visit, first_line: 64 * first_word as u64, words };
        dispatch!(context.simd, simd => scanner.scan(simd, context, sweep, strided_chunks, batch.clone()))
    })?;
    results.into_iter().collect()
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
    n: u32,
    kind: Line,
    visit: Visit<'a>,
    first_line: u64,
    words: &'a mut [u64],
}

impl RangeScanner<'_> {
    #[inline(always)]
    fn end_line(&self) -> u64 {
        self.first_line + 64 * self.words.len() as u64
    }

    #[inline(always)]
    fn scan<S: Simd>(
        &mut self,
        simd: S,
        context: &Context,
        sweep: &Sweep,
        strided_chunks: &[Option<u32>],
        batch: Range<u32>,
    ) -> Result<()> {
        let mut compacted = Compacted::new(self.first_line..self.end_line());
        for first_row in batch.step_by(CHUNK_ROWS) {
            if first_row.is_multiple_of(CHECK_ROWS) {
                context.check_interrupt()?;
            }
            if let Some(first_col) = strided_chunks[first_row as usize / CHUNK_ROWS]
                && self.visit_strided(sweep, first_row, first_col)
            {
                continue;
            }
            compacted.compact(simd, sweep, first_row);
            if compacted.len > 0 {
                self.visit(sweep, first_row, &compacted);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn visit(&mut self, sweep: &Sweep, first_row: u32, compacted: &Compacted) {
        let mut was_set = [0; CHUNK_ROWS];
        match self.visit {
            Visit::Set => self.for_each_line(compacted, |word, bit, _| *word |= bit),
            Visit::Clear => self.for_each_line(compacted, |word, bit, _| *word &= !bit),
            Visit::Claim(_) => self.for_each_line(compacted, |word, bit, row| {
                was_set[row] = u8::from(*word & bit != 0);
                *word |= bit;
            }),
            Visit::Test(_) => self.for_each_line(compacted, |word, bit, row| {
                was_set[row] = u8::from(*word & bit != 0)
            }),
        }
        if self.visit.reports_rows() {
            sweep.record_hits(first_row, &was_set);
        }
    }

    #[inline(always)]
    fn for_each_line(
        &mut self,
        compacted: &Compacted,
        mut update: impl FnMut(&mut u64, u64, usize),
    ) {
        let words = &mut *self.words;
        let mut visit = |words: &mut [u64], line: u32, row: u32| {
            update(&mut words[line as usize / 64], 1 << (line % 64), row as usize % CHUNK_ROWS);
        };
        let queens = compacted.lines[..compacted.len].iter().zip(&compacted.rows);
        if words.len() <= CACHED_WORDS {
            return queens.for_each(|(&line, &row)| visit(words, line, row));
        }
        for &line in &compacted.lines[..PREFETCH_DISTANCE.min(compacted.len)] {
            prefetch(words, line as usize / 64);
        }
        for ((&line, &row), &ahead) in queens.zip(&compacted.lines[PREFETCH_DISTANCE..]) {
            prefetch(words, ahead as usize / 64);
            visit(words, line, row);
        }
    }

    /// Visits a strided chunk a word at a time. Returns false, with nothing changed, if some of its
    /// rows are not selected or are hits, or if it crosses an end of the range.
    #[inline(always)]
    fn visit_strided(&mut self, sweep: &Sweep, first_row: u32, first_col: u32) -> bool {
        let (spacing, pattern): (u64, u64) = match self.kind {
            Line::Diag => (1, !0),
            Line::Col => (2, 0x5555_5555_5555_5555),
            Line::Anti => (3, 0x9249_2492_4924_9249),
        };
        let first = self.kind.index(self.n, first_row, first_col);
        let last = first + spacing * (CHUNK_ROWS as u64 - 1);
        if last < self.first_line || first >= self.end_line() {
            return true;
        }
        if first < self.first_line
            || last >= self.end_line()
            || get_selected_rows(sweep.rows, first_row) != [!0; CHUNK_WORDS]
        {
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
        if occupied != 0 && self.visit.reports_rows() {
            return false;
        }
        for (word, mask) in words.iter_mut().zip(masks) {
            match self.visit {
                Visit::Set | Visit::Claim(_) => *word |= mask,
                Visit::Clear => *word &= !mask,
                Visit::Test(_) => {}
            }
        }
        true
    }
}
