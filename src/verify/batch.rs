//! The attacking pairs of many boards of one size, as a fitness function needs them.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u8x32};

use super::LineCounters;
use crate::error::{Error, Error::InvalidInput, InputError::InBoard, Result};
use crate::memory;
use crate::model::{Board, Integer, convert_cols};
use crate::runtime::Context;

/// Up to this size, comparing all pairs of rows in vectors of bytes is faster than counters.
const MAX_PAIRWISE_N: usize = 32;

/// The columns of one step fit the first-level cache, with their bytes.
const STEP_LEN: usize = 4096;
const LANES: usize = 32;
const TASK_LEN: usize = 1 << 18;

pub fn count_batch_pairs(context: &Context, cols: &[impl Integer], n: usize) -> Result<Vec<u64>> {
    let mut counts = memory::allocate_zeroed(cols.len() / n)?;
    let (task_boards, step_boards) = (TASK_LEN.div_ceil(n), STEP_LEN.div_ceil(n));
    let tasks = cols.chunks(task_boards * n).zip(counts.chunks_mut(task_boards));
    let result = context.try_parallel_map(tasks, |(cols, counts)| {
        let (mut converted, mut counters, mut pairwise) =
            (Vec::new(), LineCounters::default(), Pairwise::new(n));
        dispatch!(context.simd, simd => {
            for (cols, counts) in cols.chunks(step_boards * n).zip(counts.chunks_mut(step_boards)) {
                convert_cols(cols, n as u32, &mut converted)?;
                if let Some(pairwise) = &mut pairwise {
                    pairwise.count(simd, &converted, counts);
                    continue;
                }
                for (board, count) in converted.chunks(n).zip(counts) {
                    *count = counters.count_board_pairs(board)?;
                }
            }
            Ok(())
        })
    });
    result.map_err(|error| name_board(error, cols, n))?;
    Ok(counts)
}

/// Adds the index of the first invalid board to `error`.
fn name_board<T: Integer>(error: Error, cols: &[T], n: usize) -> Error {
    let convert = |board| convert_cols(board, n as u32, &mut Vec::new());
    match cols.chunks(n).map(convert).enumerate().find(|(_, result)| result.is_err()) {
        Some((index, Err(InvalidInput(it)))) => InBoard { index, error: it.into() }.into(),
        _ => error,
    }
}

struct Pairwise {
    n: usize,
    /// The columns of consecutive boards. An empty row is 255, which is far from every column.
    cols: Vec<u8>,
    /// For each entry, the number of rows after it on its board.
    later_rows: Vec<u8>,
    attack_counts: Vec<u8>,
}

impl Pairwise {
    fn new(n: usize) -> Option<Self> {
        let len = STEP_LEN.next_multiple_of(n).next_multiple_of(LANES);
        (n <= MAX_PAIRWISE_N).then(|| Self {
            n,
            cols: vec![0; len + n],
            later_rows: (0..n as u8).rev().cycle().take(len).collect(),
            attack_counts: vec![0; len + 8],
        })
    }

    #[inline(always)]
    fn count<S: Simd>(&mut self, simd: S, cols: &[u32], counts: &mut [u64]) {
        let (n, len) = (self.n, cols.len());
        self.cols.iter_mut().zip(cols).for_each(|(byte, &col)| *byte = col as u8);
        let [zero, one] = [0, 1].map(|value| u8x32::splat(simd, value));
        for offset in (0..len).step_by(LANES) {
            let (cols, mut count, mut distance) = (&self.cols[offset..][..LANES + n], zero, zero);
            let col = u8x32::from_slice(simd, &cols[..LANES]);
            let later_rows = u8x32::from_slice(simd, &self.later_rows[offset..][..LANES]);
            let later_rows = col.simd_eq(Board::EMPTY as u8).select(zero, later_rows);
            for others in cols.array_windows::<LANES>().take(n).skip(1) {
                let other = u8x32::from_slice(simd, others);
                let difference = col.max(other) - col.min(other);
                distance += one;
                let is_attack = (difference.simd_eq(zero) | difference.simd_eq(distance))
                    & later_rows.simd_ge(distance);
                count += is_attack.select(one, zero);
            }
            count.store_slice(&mut self.attack_counts[offset..][..LANES]);
        }
        // Eight counts sum to at most 248, so a multiplication adds them without a carry.
        let sum_bytes = |word: u64| word.wrapping_mul(0x0101_0101_0101_0101) >> 56;
        if n == 8 {
            let words =
                self.attack_counts.as_chunks().0.iter().map(|&bytes| u64::from_le_bytes(bytes));
            return counts.iter_mut().zip(words).for_each(|(count, word)| *count = sum_bytes(word));
        }
        for first_row in (0..n).step_by(8) {
            let mask = !0 >> (8 * (first_row + 8).saturating_sub(n));
            let windows = self.attack_counts[first_row..].array_windows();
            for (count, &bytes) in counts.iter_mut().zip(windows.step_by(n)) {
                *count += sum_bytes(u64::from_le_bytes(bytes) & mask);
            }
        }
    }
}
