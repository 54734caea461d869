//! Enumerates the half boards of a task. `shaders/count/enumerate.wgsl` is its GPU counterpart.

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::task::{Half, Task, pack_signature};
use crate::error::Result;
use crate::residual::frontier::{Frontier, Row};
use crate::runtime::Context;
use crate::util::bitset::iter_ones;

/// Outer rows beyond this many are enumerated depth first, so that a frontier fits the cache.
const MAX_BREADTH_FIRST_ROWS: usize = 9;

/// The last three rows are filled for this many boards at a time, within the first-level cache.
const BATCH_BOARDS: usize = 256;

#[derive(Default)]
pub(super) struct HalfBoardEnumerator {
    /// The tops and the bottoms.
    pub signatures: [Vec<u64>; 2],
    boards: Frontier,
    children: Frontier,
}

/// The free columns of a partial half board, and its falling and rising diagonals in the next row.
type Node = [u32; 3];

impl HalfBoardEnumerator {
    /// Returns false if there are more than `max_halves` half boards.
    pub fn enumerate_task(
        &mut self,
        context: &Context,
        task: &Task,
        max_halves: usize,
    ) -> Result<bool> {
        self.signatures.iter_mut().for_each(Vec::clear);
        for (side, half) in task.halves.iter().enumerate() {
            let open = &half.open[..task.get_half_rows()];
            let (outer_rows, inner_rows) =
                open.split_at(open.len().saturating_sub(MAX_BREADTH_FIRST_ROWS));
            let rows = Row::from_open_cols(inner_rows.iter().map(|&open| (open, 1)));
            let mut stack = vec![(0, [half.cols, 0, 0])];
            while let Some((depth, [free_cols, falling, rising])) = stack.pop() {
                if let Some(open) = outer_rows.get(depth) {
                    let queens = iter_ones((open & free_cols & !(falling | rising)).into())
                        .map(|col| 1 << col);
                    stack.extend(queens.map(|queen| {
                        (
                            depth + 1,
                            [free_cols ^ queen, (falling | queen) >> 1, (rising | queen) << 1],
                        )
                    }));
                    continue;
                }
                context.check_interrupt()?;
                dispatch!(context.simd, simd => self.enumerate_subtree(simd, task, side, [free_cols, falling, rising], &rows));
                if self.signatures.iter().map(Vec::len).sum::<usize>() > max_halves {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    #[inline(always)]
    fn enumerate_subtree<S: Simd>(
        &mut self,
        simd: S,
        task: &Task,
        side: usize,
        root: Node,
        rows: &[Row],
    ) {
        let Self { boards, children, signatures } = self;
        boards.reset(root);
        let (rows, last_rows) =
            rows.split_last_chunk().map_or((rows, None), |(rows, last)| (rows, Some(last)));
        for &row in rows {
            boards.add_row::<_, false>(simd, row, children);
            std::mem::swap(boards, children);
        }
        let Some(last_rows) = last_rows else {
            return append_signatures(
                task,
                side,
                &boards.falling[..boards.len],
                &boards.rising,
                &mut signatures[side],
            );
        };
        boards.pad(S::u32s::LEN);
        let (mut falling, mut rising) = ([0; BATCH_CAPACITY], [0; BATCH_CAPACITY]);
        for first in (0..boards.len).step_by(BATCH_BOARDS) {
            let batch = first..boards.len.min(first + BATCH_BOARDS);
            let len = add_last_rows(
                simd,
                boards,
                batch,
                last_rows.map(|row| row.open),
                &mut falling,
                &mut rising,
            );
            append_signatures(task, side, &falling[..len], &rising, &mut signatures[side]);
        }
    }
}

#[inline(always)]
fn append_signatures(
    task: &Task,
    side: usize,
    falling: &[u32],
    rising: &[u32],
    signatures: &mut Vec<u64>,
) {
    let Half { required_bits, .. } = task.halves[side];
    let packed = falling
        .iter()
        .zip(rising)
        .map(|(&falling, &rising)| pack_signature(task.n, side, falling, rising));
    if required_bits == 0 {
        signatures.extend(packed);
    } else {
        signatures.extend(packed.filter(|signature| signature & required_bits == required_bits));
    }
}

/// A power of two above six half boards per board, and room for a whole vector.
const BATCH_CAPACITY: usize = 8 * BATCH_BOARDS + 16;

/// Three free columns have six orders, and testing each needs no search and no branch. Returns the
/// number of half boards.
#[inline(always)]
fn add_last_rows<S: Simd>(
    simd: S,
    boards: &Frontier,
    batch: std::ops::Range<usize>,
    open: [u32; 3],
    output_falling: &mut [u32; BATCH_CAPACITY],
    output_rising: &mut [u32; BATCH_CAPACITY],
) -> usize {
    let (lanes, zero) = (S::u32s::LEN, S::u32s::splat(simd, 0));
    let mut len = 0;
    for offset in batch.step_by(lanes) {
        let free_cols = S::u32s::from_slice(simd, &boards.free_cols[offset..offset + lanes]);
        let falling = S::u32s::from_slice(simd, &boards.falling[offset..offset + lanes]);
        let rising = S::u32s::from_slice(simd, &boards.rising[offset..offset + lanes]);
        let two_cols = free_cols & (free_cols - 1);
        let (a, b) = (free_cols ^ two_cols, two_cols & (zero - two_cols));
        let c = two_cols ^ b;
        // A padding lane has no free column, and must not match.
        let expected = free_cols.simd_eq(zero).select(!zero, free_cols);
        // A loop over the orders is not unrolled, and then shares no work between them.
        macro_rules! try_orders {
            ($($queens:expr),*) => {$({
                let (mut falling, mut rising, mut safe) = (falling, rising, zero);
                for (queen, open) in $queens.into_iter().zip(open) {
                    safe |= queen & open & !(falling | rising);
                    (falling, rising) = ((falling | queen) >> 1, (rising | queen) << 1);
                }
                let is_valid = safe.simd_eq(expected);
                // The remainder has no effect, but proves the index in range.
                let output = len % (8 * BATCH_BOARDS)..len % (8 * BATCH_BOARDS) + lanes;
                falling.compress(is_valid).store_slice(&mut output_falling[output.clone()]);
                rising.compress(is_valid).store_slice(&mut output_rising[output]);
                len += is_valid.to_bitmask().count_ones() as usize;
            })*};
        }
        try_orders!([a, b, c], [a, c, b], [b, a, c], [b, c, a], [c, a, b], [c, b, a]);
    }
    len
}
