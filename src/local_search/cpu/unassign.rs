//! Conflict removal. `shaders/local_search/unassign.wgsl` is its GPU counterpart.
//!
//! Each kind of line is claimed in row order by the queens that the earlier kinds kept. In the end
//! the rejected queens release their lines of the earlier kinds.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::dispatch;

use crate::cpu::sweep::{Rows, Sweeper, Visit};
use crate::error::Result;
use crate::geometry::Line;
use crate::runtime::Context;
use crate::util::bitset::{self, BitSet, iter_ones, low_bits};
use crate::util::chunk_ranges;

/// The rows of one step of the pipeline are a fraction of the board, up to 1 MiB of columns.
const PIPELINE_STEPS: u32 = 16;
const MAX_STEP_ROWS: u32 = 1 << 18;

/// Returns the unassigned rows, and the lines of the other rows in the order of [`Line::ALL`].
pub(super) fn unassign_conflicts(
    context: &Context,
    cols: &[u32],
    kinds: &[Line],
) -> Result<(BitSet, Vec<BitSet>)> {
    let sweeper = Sweeper::new(context, cols)?;
    let mut occupied_lines =
        Line::ALL.iter().map(|&kind| sweeper.create_line_set(kind)).collect::<Result<Vec<_>>>()?;
    let unassigned_rows = if sweeper.prefers_direct_access() {
        run_pipeline(context, cols, kinds, &mut occupied_lines)?
    } else {
        run_sweeps(context, sweeper, kinds, &mut occupied_lines, cols.len() as u64)?
    };
    Ok((unassigned_rows, occupied_lines))
}

/// All threads work on one kind of line at a time.
fn run_sweeps(
    context: &Context,
    mut sweeper: Sweeper,
    kinds: &[Line],
    occupied_lines: &mut [BitSet],
    n: u64,
) -> Result<BitSet> {
    let mut unassigned_rows = BitSet::new(n)?;
    for (index, kind) in Line::ALL.into_iter().enumerate() {
        let assigned = Rows::NotIn(&unassigned_rows);
        if !kinds.contains(&kind) {
            sweeper.sweep(kind, assigned, &mut occupied_lines[index], Visit::Set)?;
            continue;
        }
        let mut conflicting_rows = BitSet::new(n)?;
        sweeper.sweep(
            kind,
            assigned,
            &mut occupied_lines[index],
            Visit::Claim(&mut conflicting_rows),
        )?;
        for (earlier_kind, lines) in Line::ALL.into_iter().zip(&mut occupied_lines[..index]) {
            sweeper.sweep(earlier_kind, Rows::In(&conflicting_rows), lines, Visit::Clear)?;
        }
        unassigned_rows.union_with(context, &conflicting_rows)?;
    }
    Ok(unassigned_rows)
}

/// One thread works on each kind of line, one step of rows behind the previous kind. No thread then
/// reads a queen only to find that another owns its line.
fn run_pipeline(
    context: &Context,
    cols: &[u32],
    kinds: &[Line],
    occupied_lines: &mut [BitSet],
) -> Result<BitSet> {
    let n = cols.len() as u32;
    // Entry k has the rows that kind k or an earlier one rejected.
    let mut rejected_sets =
        kinds.iter().map(|_| BitSet::new(n.into())).collect::<Result<Vec<_>>>()?;
    let rejected: Vec<_> = rejected_sets.iter_mut().map(BitSet::as_atomic).collect();
    let steps: Vec<_> =
        chunk_ranges(n, n.div_ceil(PIPELINE_STEPS).next_multiple_of(64).min(MAX_STEP_ROWS))
            .collect();
    for tick in 0..steps.len() + kinds.len() - 1 {
        let stages = kinds.iter().zip(occupied_lines.iter_mut()).enumerate();
        let stages = stages.filter_map(|(index, stage)| {
            Some((index, stage, steps.get(tick.checked_sub(index)?)?))
        });
        context.parallel_map(stages, |(index, (&kind, lines), rows)| {
            let earlier = index.checked_sub(1).map(|index| rejected[index]);
            dispatch!(context.simd, _simd => claim_lines(kind, cols, rows, earlier, rejected[index], &mut lines.words));
        })?;
        context.report_progress(tick as u64 + 1, (steps.len() + kinds.len()) as u64)?;
    }
    let unassigned = rejected[kinds.len() - 1];
    context.parallel_map(Line::ALL.into_iter().zip(occupied_lines).rev(), |(kind, lines)| {
        let lines = &mut *lines.words;
        // The columns of a permutation are all occupied before the rejected queens release theirs.
        let earlier = rejected.get(kind as usize);
        if earlier.is_none() {
            (0..n).step_by(64).zip(lines.iter_mut()).for_each(|(first_col, word)| *word = low_bits(n - first_col));
        }
        dispatch!(context.simd, _simd => for (index, cols) in cols.chunks(64).enumerate() {
            let released = unassigned[index].load(Relaxed) & !earlier.map_or(0, |rows| rows[index].load(Relaxed));
            for bit in iter_ones(released) {
                bitset::clear_bit(lines, kind.index(n, 64 * index as u32 + bit, cols[bit as usize]));
            }
        });
    })?;
    Ok(rejected_sets.pop().expect("there is at least one kind"))
}

#[inline(always)]
fn claim_lines(
    kind: Line,
    cols: &[u32],
    rows: &Range<u32>,
    earlier: Option<&[AtomicU64]>,
    rejected: &[AtomicU64],
    lines: &mut [u64],
) {
    let n = cols.len() as u32;
    let slope = kind.get_slope();
    for first_row in rows.clone().step_by(64) {
        let (index, cols) = (
            first_row as usize / 64,
            &cols[first_row as usize..rows.end.min(first_row + 64) as usize],
        );
        let first_offset = kind.offset(n, first_row);
        let mut claim = |bit: u32, col: u32| {
            let line = col.wrapping_add(first_offset).wrapping_add(slope.wrapping_mul(bit));
            let word = &mut lines[line as usize / 64];
            let was_set = *word >> (line % 64) & 1;
            *word |= 1 << (line % 64);
            was_set << bit
        };
        let conflicting_rows = match earlier.map(|earlier| earlier[index].load(Relaxed)) {
            None => (0..).zip(cols).fold(0, |rows, (bit, &col)| rows | claim(bit, col)),
            Some(earlier) => iter_ones(!earlier & low_bits(cols.len() as u32))
                .fold(earlier, |rows, bit| rows | claim(bit, cols[bit as usize])),
        };
        rejected[index].store(conflicting_rows, Relaxed);
    }
}
