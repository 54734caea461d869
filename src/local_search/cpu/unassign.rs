//! Conflict removal. `shaders/local_search/unassign.wgsl` is its GPU counterpart.
//!
//! Each kind of line is claimed in row order by the queens that the earlier kinds kept. In the end
//! the rejected queens release their lines of the earlier kinds.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use crate::error::Result;
use crate::geometry::Line;
use crate::memory::prefetch;
use crate::model::Board;
use crate::runtime::Context;
use crate::sweep::{Rows, Sweeper, Visit};
use crate::util::bitset::{BitSet, low_bits};
use crate::util::chunk_ranges;

/// The rows of one step of the pipeline are a fraction of the board, up to 1 MiB of columns.
const PIPELINE_STEPS: u32 = 16;
const MAX_STEP_ROWS: u32 = 1 << 18;

/// Rows whose lines are computed in vectors, and then visited in a loop of few instructions.
const CHUNK_ROWS: usize = 1024;

/// How many visits ahead a line is prefetched. On Zen 3 this takes a claim in the third-level cache
/// from 3.9 ns to 2.2 ns.
const PREFETCH_DISTANCE: usize = 32;

/// Returns the unassigned rows, and the lines of the other rows in the order of [`Line::ALL`].
pub(super) fn unassign_conflicts(
    context: &Context,
    cols: &[u32],
    kinds: &[Line],
) -> Result<(BitSet, [BitSet; 3])> {
    let (sweeper, n) = (Sweeper::new(context, cols)?, cols.len() as u32);
    let mut occupied_lines = BitSet::for_lines(n)?;
    if !kinds.contains(&Line::Col) {
        // A permutation occupies every column, until its rejected queens release theirs.
        let words = occupied_lines[Line::Col as usize].words.iter_mut();
        (0..n).step_by(64).zip(words).for_each(|(first_col, word)| *word = low_bits(n - first_col));
    }
    let unassigned_rows = match sweeper.prefers_direct_access() {
        true => run_pipeline(sweeper, kinds, &mut occupied_lines)?,
        false => run_sweeps(sweeper, kinds, &mut occupied_lines)?,
    };
    Ok((unassigned_rows, occupied_lines))
}

/// All threads work on one kind of line at a time.
fn run_sweeps(mut sweeper: Sweeper, kinds: &[Line], occupied: &mut [BitSet]) -> Result<BitSet> {
    let n = sweeper.cols.len() as u64;
    let mut unassigned = BitSet::new(n)?;
    for (index, kind) in Line::ALL.into_iter().enumerate() {
        if !kinds.contains(&kind) {
            sweeper.sweep(kind, Rows::In(&unassigned), &mut occupied[index], Visit::Clear)?;
            continue;
        }
        let mut conflicting = BitSet::new(n)?;
        let visit = Visit::Claim(conflicting.as_atomic());
        sweeper.sweep(kind, Rows::NotIn(&unassigned), &mut occupied[index], visit)?;
        for (earlier_kind, lines) in Line::ALL.into_iter().zip(&mut occupied[..index]) {
            sweeper.sweep(earlier_kind, Rows::In(&conflicting), lines, Visit::Clear)?;
        }
        unassigned.union_with(sweeper.context, &conflicting)?;
    }
    Ok(unassigned)
}

/// One thread works on each kind of line, one step of rows behind the previous kind. No thread then
/// reads a queen only to find that another owns its line.
fn run_pipeline(sweeper: Sweeper, kinds: &[Line], occupied_lines: &mut [BitSet]) -> Result<BitSet> {
    let (context, cols, n) = (sweeper.context, sweeper.cols, sweeper.cols.len() as u32);
    // Entry k has the rows that kind k or an earlier one rejected.
    let mut rejected_sets =
        kinds.iter().map(|_| BitSet::new(n.into())).collect::<Result<Vec<_>>>()?;
    let rejected: Vec<_> = rejected_sets.iter_mut().map(BitSet::as_atomic).collect();
    let step_rows = n.div_ceil(PIPELINE_STEPS).next_multiple_of(64).min(MAX_STEP_ROWS);
    let steps = Vec::from_iter(chunk_ranges(n, step_rows));
    for tick in 0..steps.len() + kinds.len() - 1 {
        let stages = kinds.iter().zip(occupied_lines.iter_mut()).enumerate();
        let stages =
            stages.filter_map(|(at, it)| Some((at, it, steps.get(tick.checked_sub(at)?)?)));
        context.parallel_map(stages, |(index, (&kind, lines), rows)| {
            let earlier = index.checked_sub(1).map(|index| rejected[index]);
            let (sets, words) =
                ((earlier, rejected[index]), bytemuck::cast_slice_mut(&mut lines.words));
            dispatch!(context.simd, simd => claim_lines(simd, (kind, cols), rows, sets, words));
        })?;
        context.report_progress(tick as u64 + 1, (steps.len() + kinds.len()) as u64)?;
    }
    let unassigned = rejected[kinds.len() - 1];
    context.parallel_map(Line::ALL.into_iter().zip(occupied_lines).rev(), |(kind, lines)| {
        let earlier = rejected.get(kind as usize);
        let get_released = |index: usize| {
            unassigned[index].load(Relaxed) & !earlier.map_or(0, |rows| rows[index].load(Relaxed))
        };
        if kind as usize != kinds.len() - 1 {
            let words = bytemuck::cast_slice_mut(&mut lines.words);
            dispatch!(context.simd, simd => release_lines(simd, (kind, cols), get_released, words));
        }
    })?;
    Ok(rejected_sets.pop().expect("there is at least one kind"))
}

/// A kind of line, and the columns of a board.
type BoardLines<'a> = (Line, &'a [u32]);

/// Calls `visit` with the offset in the chunk, the lines and the selection mask of each vector of
/// rows from `first_row` on. `get_selected` gives each word of the set of selected rows.
#[inline(always)]
fn for_each_vector<S: Simd>(
    simd: S,
    (kind, cols): BoardLines,
    first_row: usize,
    get_selected: impl Fn(usize) -> u64,
    mut visit: impl FnMut(usize, S::u32s, S::mask32s),
) {
    let (n, slope, lanes) = (cols.len(), kind.get_slope(), S::u32s::LEN);
    let mut offsets = S::u32s::from_fn(simd, |lane| lane as u32) * slope
        + kind.offset(n as u32, first_row as u32);
    let mut last_cols = [Board::EMPTY; 64];
    for row in (first_row..n.min(first_row + CHUNK_ROWS)).step_by(64) {
        (0..64).step_by(16).for_each(|offset| prefetch(cols, row + CHUNK_ROWS + offset));
        let word_cols = cols[row..].first_chunk().unwrap_or_else(|| {
            last_cols[..n - row].copy_from_slice(&cols[row..]);
            &last_cols
        });
        let selected = get_selected(row / 64) & low_bits((n - row) as u32);
        for offset in (0..64).step_by(lanes) {
            let lines = S::u32s::from_slice(simd, &word_cols[offset..offset + lanes]) + offsets;
            let is_selected = S::mask32s::from_bitmask(simd, selected >> offset);
            visit((row - first_row) % CHUNK_ROWS + offset, lines, is_selected);
            offsets += slope.wrapping_mul(lanes as u32);
        }
    }
}

/// A row that an earlier kind rejected visits one of the first words, and sets no bit.
#[inline(always)]
fn claim_lines<S: Simd>(
    simd: S,
    board: BoardLines,
    rows: &Range<u32>,
    (earlier, rejected): (Option<&[AtomicU64]>, &[AtomicU64]),
    words: &mut [u32],
) {
    let get_earlier = |index: usize| earlier.map_or(0, |earlier| earlier[index].load(Relaxed));
    let lanes = S::u32s::LEN;
    let idle_indices = S::u32s::from_fn(simd, |lane| (lane % words.len()) as u32);
    let (mut indices, mut masks) = ([0; CHUNK_ROWS + PREFETCH_DISTANCE], [0; CHUNK_ROWS]);
    for first_row in (rows.start as usize..rows.end as usize).step_by(CHUNK_ROWS) {
        for_each_vector(
            simd,
            board,
            first_row,
            |index| !get_earlier(index),
            #[inline(always)]
            |offset, lines, is_selected| {
                let bits = S::u32s::splat(simd, 1) << (lines & 31);
                let (zero, range) = (S::u32s::splat(simd, 0), offset..offset + lanes);
                let word_indices = is_selected.select(lines >> 5, idle_indices);
                word_indices.store_slice(&mut indices[range.clone()]);
                is_selected.select(bits, zero).store_slice(&mut masks[range]);
            },
        );
        let len = (rows.end as usize - first_row).min(CHUNK_ROWS).next_multiple_of(64);
        for (position, mask) in masks[..len].iter_mut().enumerate() {
            prefetch(words, indices[position + PREFETCH_DISTANCE] as usize);
            let word = &mut words[indices[position] as usize];
            (*word, *mask) = (*word | *mask, *word & *mask);
        }
        for (index, hits) in (first_row / 64..).zip(masks[..len].as_chunks::<64>().0) {
            let unclaimed = hits.chunks_exact(lanes).rfold(0, |unclaimed, hits| {
                unclaimed << lanes | S::u32s::from_slice(simd, hits).simd_eq(0).to_bitmask()
            });
            rejected[index].store(get_earlier(index) | !unclaimed, Relaxed);
        }
    }
}

#[inline(always)]
fn release_lines<S: Simd>(
    simd: S,
    board: BoardLines,
    get_released: impl Fn(usize) -> u64,
    words: &mut [u32],
) {
    let (lanes, mut released) = (S::u32s::LEN, [0; CHUNK_ROWS + PREFETCH_DISTANCE]);
    for first_row in (0..board.1.len()).step_by(CHUNK_ROWS) {
        let mut len = 0;
        for_each_vector(
            simd,
            board,
            first_row,
            &get_released,
            #[inline(always)]
            |_, lines, is_released| {
                lines.compress(is_released).store_slice(&mut released[len % CHUNK_ROWS..][..lanes]);
                len += is_released.to_bitmask().count_ones() as usize;
            },
        );
        released[..len].iter().for_each(|&line| words[line as usize / 32] &= !(1 << (line % 32)));
    }
}
