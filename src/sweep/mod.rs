//! A sweep visits each queen's line of one kind in a bitset, in row order.
//!
//! Conflict removal and conflict counting consist of sweeps. An atomic update of a shared bitset
//! costs three times a plain store, and its winner depends on timing. Here one thread owns each
//! range of lines and visits its queens in row order, so the result does not depend on the thread
//! count. A few threads each [`scan`] the board for their queens. For many threads, or for lines
//! that exceed the cache, it is faster to [`partition`] the queens first.

mod compact;
mod partition;
mod scan;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::error::Result;
use crate::geometry::Line;
use crate::runtime::Context;
use crate::util::bitset::BitSet;
use crate::util::chunk_ranges;
use partition::Partitioner;

/// Rows that are compacted and visited together, within the first-level cache.
const CHUNK_ROWS: usize = 1024;
const CHUNK_WORDS: usize = CHUNK_ROWS / 64;

/// Rows between the barriers of a scan: few enough that the threads share their reads in the cache.
const BATCH_ROWS: u32 = 1 << 22;

/// Above this, the lines exceed the cache of a Zen 3 core complex, and need prefetching.
const MAX_DIRECT_ROWS: u32 = 1 << 25;

/// The rows that a sweep visits.
#[derive(Clone, Copy)]
pub(crate) enum Rows<'a> {
    All,
    In(&'a BitSet),
    NotIn(&'a BitSet),
}

/// The operation on each line. `Claim` sets the line and `Test` reads it. Both add the rows whose
/// line was already set to their bitset.
#[derive(Clone, Copy)]
pub(crate) enum Visit<'a> {
    Set,
    Clear,
    Claim(&'a [AtomicU64]),
    Test(&'a [AtomicU64]),
}

impl Visit<'_> {
    fn reports_rows(self) -> bool {
        matches!(self, Self::Claim(_) | Self::Test(_))
    }

    /// Visits each line of `queens`, and tells `report` for each row whether its line was set.
    #[inline(always)]
    fn apply<T>(
        self,
        words: &mut [u64],
        queens: impl Iterator<Item = (u32, T)>,
        mut report: impl FnMut(T, bool),
    ) {
        let bits = queens.map(|(line, row)| (line as usize / 64, 1 << (line % 64), row));
        match self {
            Self::Set => bits.for_each(|(index, bit, _)| words[index] |= bit),
            Self::Clear => bits.for_each(|(index, bit, _)| words[index] &= !bit),
            Self::Test(_) => bits.for_each(|(index, bit, row)| report(row, words[index] & bit > 0)),
            Self::Claim(_) => bits.for_each(|(index, bit, row)| {
                report(row, words[index] & bit > 0);
                words[index] |= bit;
            }),
        }
    }
}

/// Words of a bitset, after the index of the first.
type Words<'a> = (usize, &'a mut [u64]);

/// The parameters of one sweep.
struct Sweep<'a> {
    context: &'a Context,
    strided_chunks: &'a [Option<u32>],
    n: u32,
    cols: &'a [u32],
    kind: Line,
    rows: Rows<'a>,
    visit: Visit<'a>,
}

impl Sweep<'_> {
    /// Adds rows to the bitset of `visit`, given a byte of 0 or 1 for each.
    #[inline(always)]
    fn record_hits(&self, first_row: u32, was_set: &[u8]) {
        let (Visit::Claim(hits) | Visit::Test(hits)) = self.visit else { return };
        let hits = &hits[first_row as usize / 64..];
        for (hits, flags) in hits.iter().zip(was_set.as_chunks::<64>().0) {
            let found = flags.as_chunks::<8>().0.iter().rfold(0, |found, flags| {
                // The product gathers the low bit of each byte into the top byte.
                found << 8 | u64::from_le_bytes(*flags).wrapping_mul(0x0102_0408_1020_4080) >> 56
            });
            if found != 0 {
                hits.fetch_or(found, Relaxed);
            }
        }
    }
}

/// A board that is prepared for sweeps.
pub(crate) struct Sweeper<'a> {
    pub context: &'a Context,
    pub cols: &'a [u32],
    /// The first column of each chunk that is [strided](scan::is_strided).
    strided_chunks: Vec<Option<u32>>,
    is_mostly_strided: bool,
    partitioner: Option<Partitioner>,
}

impl<'a> Sweeper<'a> {
    pub fn new(context: &'a Context, cols: &'a [u32]) -> Result<Self> {
        let n = cols.len() as u32;
        let blocks = context.parallel_map(cols.chunks(CHUNK_ROWS << 8), |block| {
            let is_strided = |chunk| dispatch!(context.simd, _simd => scan::is_strided(chunk, n));
            Vec::from_iter(block.chunks(CHUNK_ROWS).map(|it| is_strided(it).then(|| it[0])))
        })?;
        let strided_chunks = blocks.concat();
        let is_mostly_strided =
            strided_chunks.iter().flatten().count() > strided_chunks.len() / 16 * 15;

        Ok(Self { context, cols, strided_chunks, is_mostly_strided, partitioner: None })
    }

    /// Whether one thread for each kind of line, with no compaction, is faster than sweeps. The
    /// lines then have 32-bit indices.
    pub fn prefers_direct_access(&self) -> bool {
        let n = self.cols.len() as u32;
        n <= MAX_DIRECT_ROWS && !self.is_mostly_strided && !should_partition(self.context, n)
    }

    /// Visits the line of each queen in `rows`, in row order.
    pub fn sweep(&mut self, kind: Line, rows: Rows, set: &mut BitSet, visit: Visit) -> Result<()> {
        let Self { context, cols, ref strided_chunks, .. } = *self;
        let n = cols.len() as u32;
        let sweep = &Sweep { context, strided_chunks, n, cols, kind, rows, visit };
        if self.partitioner.is_none() && !self.is_mostly_strided && should_partition(context, n) {
            self.partitioner = Some(Partitioner::new(n, context.thread_count)?);
        }
        let batch_rows = match &self.partitioner {
            Some(partitioner) => partitioner.batch_rows(),
            // Adjacent strided chunks fall in one range of lines, so a short batch has no parallelism.
            None if self.is_mostly_strided => n,
            None => BATCH_ROWS,
        };
        for batch in chunk_ranges(n, batch_rows) {
            let offset_range = kind.get_offset_range(n, &batch);
            let first_word = (offset_range.start / 64) as usize;
            let end_word = (offset_range.end + u64::from(n) - 1).div_ceil(64) as usize;
            let words = (first_word, &mut set.words[first_word..end_word]);
            match &mut self.partitioner {
                Some(partitioner) => partitioner.sweep_batch(sweep, &batch, words)?,
                None => scan::sweep_batch(sweep, &batch, words)?,
            }
            context.report_progress(batch.end.into(), n.into())?;
        }
        Ok(())
    }
}

/// The occupied lines of each kind, in the order of [`Line::ALL`].
pub(crate) fn find_occupied_lines(context: &Context, cols: &[u32]) -> Result<[BitSet; 3]> {
    let (mut sweeper, mut sets) =
        (Sweeper::new(context, cols)?, BitSet::for_lines(cols.len() as u32)?);
    for (kind, lines) in Line::ALL.into_iter().zip(&mut sets) {
        sweeper.sweep(kind, Rows::All, lines, Visit::Set)?;
    }
    Ok(sets)
}

/// Partitioning a board costs about as much as four scans, or one that misses the cache.
fn should_partition(context: &Context, n: u32) -> bool {
    fn lanes<S: Simd>(_: S) -> u32 {
        S::u32s::LEN as u32
    }
    // The costs are equal at about 70M rows on Zen 5, and at 150M on Zen 3 with half the lanes.
    let break_even_rows = (1 << 30) / dispatch!(context.simd, simd => lanes(simd));
    n > break_even_rows || (context.thread_count > 4 && n >= BATCH_ROWS)
}
