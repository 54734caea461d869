//! Conflicts on the CPU, from bitsets. `shaders/verify/conflicts.wgsl` reaches the same figures with
//! counters, which would cost the CPU 32 times the cache.

use super::{ConflictBackend, Conflicts, LineCounters, build_conflicts};
use crate::error::Result;
use crate::geometry::Line;
use crate::memory;
use crate::model::Board;
use crate::runtime::{Context, Cpu};
use crate::sweep::{Rows, Sweeper, Visit};
use crate::util::bitset::BitSet;
use crate::util::chunk_ranges;

/// Up to this size, setting up the sweeps takes longer than counters.
const MAX_COUNTED_N: u32 = 100;

impl ConflictBackend for Cpu {
    /// A line with k queens holds (k - 1) + (k - 2) + ... pairs. Two rounds of claims give the first
    /// two terms of every line, and the few remaining queens are sorted for the rest.
    fn count_attacks(&self, context: &Context, board: &Board, placed: u32) -> Result<Conflicts> {
        let n = board.n();
        if n <= MAX_COUNTED_N {
            return LineCounters::default().count_conflicts(board, &[]);
        }
        memory::check_available_memory(u64::from(n) * 7 / 8)?;
        let mut sweeper = Sweeper::new(context, board.cols())?;
        let (mut attacked, mut attacking_pairs) = (BitSet::new(n.into())?, 0);
        for kind in Line::ALL {
            let (mut later, mut occupied) = (BitSet::new(n.into())?, BitSet::new(kind.count(n))?);
            sweeper.sweep(kind, Rows::All, &mut occupied, Visit::Claim(later.as_atomic()))?;
            let surplus = u64::from(placed) - occupied.count_ones(context)?;
            drop(occupied);
            if surplus == 0 {
                continue;
            }
            let (mut rest, mut shared) = (BitSet::new(n.into())?, BitSet::new(kind.count(n))?);
            sweeper.sweep(kind, Rows::In(&later), &mut shared, Visit::Claim(rest.as_atomic()))?;
            let visit = Visit::Test(attacked.as_atomic());
            sweeper.sweep(kind, Rows::NotIn(&later), &mut shared, visit)?;
            attacked.union_with(context, &later)?;
            attacking_pairs += surplus + count_later_pairs(context, board, kind, &rest)?;
        }
        build_conflicts(context, board, attacking_pairs, &attacked)
    }
}

/// Sums 1 + 2 + ... + m over the lines, where m of `rows` lie on each.
fn count_later_pairs(context: &Context, board: &Board, kind: Line, rows: &BitSet) -> Result<u64> {
    const BUCKET_COUNT: usize = 256;
    const CHUNK_ROWS: u32 = 1 << 21;
    let (n, cols) = (board.n(), board.cols());
    memory::check_available_memory(8 * rows.count_ones(context)?)?;
    // The low bits choose the bucket, so the rest fit 32 bits and each sort is short.
    let chunks = context.parallel_map(chunk_ranges(n, CHUNK_ROWS), |chunk| {
        let mut buckets = vec![Vec::new(); BUCKET_COUNT];
        for row in rows.iter_ones(chunk) {
            let line = kind.index(n, row, cols[row as usize]);
            buckets[line as usize % BUCKET_COUNT].push((line / BUCKET_COUNT as u64) as u32);
        }
        // The checked memory holds each line twice, with no spare capacity.
        buckets.iter_mut().for_each(Vec::shrink_to_fit);
        buckets
    })?;
    let sums = context.parallel_map(0..BUCKET_COUNT, |bucket| {
        let mut lines = Vec::from_iter(chunks.iter().map(|buckets| &buckets[bucket][..])).concat();
        lines.sort_unstable();
        let counts = lines.chunk_by(u32::eq).map(|same| same.len() as u64);
        counts.map(|m| m * (m + 1) / 2).sum::<u64>()
    })?;
    Ok(sums.iter().sum())
}
