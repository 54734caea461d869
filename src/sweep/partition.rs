//! A sweep that first partitions the queens into buckets of lines.
//!
//! Threads partition the blocks of a batch, and then each visits one bucket through all blocks in
//! order. The board is read once for any thread count, and the lines of a bucket stay in the cache.

use std::ops::Range;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::compact::{Compacted, MAX_RANGE_WORDS};
use super::{CHUNK_ROWS, Sweep, Visit, Words};
use crate::error::Result;
use crate::memory::{Array, prefetch};
use crate::util::counting_sort::{Bounds, sort_block};

const BLOCK_ROWS: usize = 1 << 15;
const BUCKETS: usize = 128;

/// The bit above a row's index in its block, which is set if its line was already set.
const WAS_SET: u16 = BLOCK_ROWS as u16;

/// How many blocks ahead the queens of a bucket are prefetched.
const PREFETCH_BLOCKS: usize = 2;

/// The queens of a batch, block by block.
pub(super) struct Partitioner {
    lines: Array<u32>,
    rows: Array<u16>,
}

impl Partitioner {
    /// A batch visits each cache line of bits 16 times, and takes a fifth of a byte per queen.
    pub fn new(n: u32, threads: usize) -> Result<Self> {
        let rows = (n as usize / 32).max(4 * threads * BLOCK_ROWS).min(n as usize);
        let rows = rows.next_multiple_of(BLOCK_ROWS);
        Ok(Self { lines: Array::zeroed(rows)?, rows: Array::zeroed(rows)? })
    }

    pub fn batch_rows(&self) -> u32 {
        self.lines.len() as u32
    }

    /// Sweeps a batch of rows whose lines all lie in `words`.
    pub fn sweep_batch(&mut self, sweep: &Sweep, batch: &Range<u32>, words: Words) -> Result<()> {
        let (context, (first_word, words)) = (sweep.context, words);
        let line_ranges =
            words.chunks_mut(MAX_RANGE_WORDS).zip((first_word..).step_by(MAX_RANGE_WORDS));
        for (words, first_word) in line_ranges {
            let line_range = 64 * first_word as u64..64 * (first_word + words.len()) as u64;
            let bucket_words = words.len().div_ceil(BUCKETS).next_power_of_two();
            let shift = (64 * bucket_words).ilog2();
            let first_rows = batch.clone().step_by(BLOCK_ROWS);

            let outputs = self.lines.as_chunks_mut().0.iter_mut().zip(self.rows.as_chunks_mut().0);
            let partition = |(first_row, outputs): (u32, _)| {
                let rows =
                    (first_row..batch.end.min(first_row.saturating_add(BLOCK_ROWS as u32)), shift);
                let buffer = &mut Compacted::new(line_range.clone());
                dispatch!(context.simd, simd => partition_block(simd, sweep, rows, buffer, outputs))
            };
            let bounds = context.parallel_map(first_rows.clone().zip(outputs), partition)?;

            let rows: &mut [AtomicU16] = zerocopy::transmute_mut!(&mut *self.rows);
            let partitioned = Partitioned { lines: &self.lines, rows, bounds: &bounds, shift };
            let buckets = words.chunks_mut(bucket_words).enumerate();
            context.parallel_map(buckets, |(bucket, words)| {
                dispatch!(context.simd, _simd => partitioned.visit(sweep.visit, bucket, words));
            })?;

            if sweep.visit.reports_rows() {
                let blocks = self.rows.chunks(BLOCK_ROWS).zip(&bounds);
                context.parallel_map(first_rows.zip(blocks), |(first_row, (rows, bounds))| {
                    let mut was_set = [0; BLOCK_ROWS];
                    for &row in &rows[..bounds[BUCKETS] as usize] {
                        was_set[usize::from(row % WAS_SET)] = (row / WAS_SET) as u8;
                    }
                    sweep.record_hits(first_row, &was_set);
                })?;
            }
        }
        Ok(())
    }
}

#[inline(always)]
fn partition_block<S: Simd>(
    simd: S,
    sweep: &Sweep,
    (block, shift): (Range<u32>, u32),
    compacted: &mut Compacted,
    outputs: (&mut [u32; BLOCK_ROWS], &mut [u16; BLOCK_ROWS]),
) -> Bounds {
    let (mut lines, mut rows) = (Vec::with_capacity(BLOCK_ROWS), Vec::with_capacity(BLOCK_ROWS));
    for first_row in block.clone().step_by(CHUNK_ROWS) {
        compacted.compact(simd, sweep, first_row);
        let (offset, len) = (first_row - block.start, compacted.len);
        lines.extend_from_slice(&compacted.lines[..len]);
        rows.extend(compacted.rows[..len].iter().map(|row| (offset + row) as u16));
    }
    sort_block(&lines, |line| (line >> shift) as u8, |index| rows[index], outputs)
}

/// A partitioned batch. Each queen is in one bucket, so relaxed accesses to its row are enough.
struct Partitioned<'a> {
    lines: &'a [u32],
    rows: &'a [AtomicU16],
    bounds: &'a [Bounds],
    shift: u32,
}

impl Partitioned<'_> {
    #[inline(always)]
    fn visit(&self, visit: Visit, bucket: usize, words: &mut [u64]) {
        let runs = self.bounds.iter().zip((0..).step_by(BLOCK_ROWS)).map(|(bounds, block)| {
            block + bounds[bucket] as usize..block + bounds[bucket + 1] as usize
        });
        let runs: Vec<_> = runs.collect();
        if runs.iter().map(Range::len).sum::<usize>() > words.len() / 8 {
            // Loads, since a processor drops most of so many prefetches.
            std::hint::black_box(words.iter().step_by(8).fold(0, |all, word| all ^ word));
        }
        let mask = (1 << self.shift) - 1;
        for (index, run) in runs.iter().enumerate() {
            let ahead = runs.get(index + PREFETCH_BLOCKS).map_or(0..0, Range::clone);
            for offset in ahead.step_by(16).take(32) {
                prefetch(self.lines, offset);
                if visit.reports_rows() {
                    prefetch(self.rows, offset);
                }
            }
            let queens = self.lines[run.clone()].iter().zip(&self.rows[run.clone()]);
            visit.apply(words, queens.map(|(&line, row)| (line & mask, row)), |row, was_set| {
                row.store(row.load(Relaxed) | (u16::from(was_set) * WAS_SET), Relaxed);
            });
        }
    }
}
