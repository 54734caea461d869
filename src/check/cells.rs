//! Finds the occupied lines of all three kinds with one partitioning pass.
//!
//! A bitset larger than the cache costs a miss for each queen. Here
//! each *block* of rows is partitioned once, by column, into
//! *cells*. The queens of a cell lie on a short range of columns, of diagonals and of
//! anti-diagonals. A task takes one cell from each block of a batch, chosen so that all lie on the
//! same range of lines, which stays in the cache.

use std::hint::black_box;
use std::ops::Range;

use fearless_simd::dispatch;

use super::direct::{create_line_set, get_first_line};
use crate::error::Result;
use crate::geometry::Line;
use crate::memory::{Array, prefetch};
use crate::runtime::Context;
use crate::util::bitset::BitSet;
use crate::util::counting_sort::{Bounds, sort_block};

const BLOCK_ROWS: usize = 1 << 16;

/// After these cells, a block has one for the rows that are empty or off the board.
const CELL_COUNT: u32 = 255;

/// A cell has at least 2^17 columns, so that its diagonals fit the first-level cache.
const MIN_CELL_BITS: u32 = 17;

/// The diagonals of a task span less than this many cell widths, so tasks this far apart are
/// disjoint.
const TASK_SPACING: usize = 3;

/// Accumulates the occupied lines of a board whose rows arrive in parts.
pub(super) struct Occupancy {
    n: u32,
    cell_bits: u32,
    lines: [BitSet; 3],
    /// The partitioned queens of the batch, at `BLOCK_ROWS` entries per block. A row is relative to
    /// its block.
    cols: Array<u32>,
    rows: Array<u16>,
    /// The rows of each block, and its cells.
    blocks: Vec<(Range<u32>, Bounds)>,
}

impl Occupancy {
    pub fn new(context: &Context, n: u32) -> Result<Self> {
        // A batch of N/16 rows updates each cache line of bits about 16 times, at 3/8 byte per queen.
        let batch_rows =
            (n as usize / 16).max(4 * context.thread_count * BLOCK_ROWS).min(n as usize);
        let capacity = batch_rows.next_multiple_of(BLOCK_ROWS);
        let [diags, antis, cols] = Line::ALL.map(|kind| create_line_set(kind, n));
        let cell_bits = n.div_ceil(CELL_COUNT).next_power_of_two().ilog2().max(MIN_CELL_BITS);
        let (lines, blocks) = ([diags?, antis?, cols?], Vec::new());
        let (cols, rows) = (Array::zeroed(capacity)?, Array::zeroed(capacity)?);
        Ok(Self { n, cell_bits, lines, cols, rows, blocks })
    }

    /// Adds the queens of the rows from `first_row` on.
    pub fn add_rows(&mut self, context: &Context, first_row: u32, cols: &[u32]) -> Result<()> {
        let (n, cell_bits, mut first_row, mut cols) = (self.n, self.cell_bits, first_row, cols);
        while !cols.is_empty() {
            let used = self.blocks.len() * BLOCK_ROWS;
            let batch;
            (batch, cols) = cols.split_at(cols.len().min(self.cols.len() - used));
            let outputs = self.cols[used..].as_chunks_mut::<BLOCK_ROWS>().0.iter_mut();
            let outputs = outputs.zip(self.rows[used..].as_chunks_mut().0);
            let tasks = batch.chunks(BLOCK_ROWS).enumerate().zip(outputs);
            let partition = |((index, cols), outputs): ((usize, &[u32]), _)| {
                let start = first_row + (index * BLOCK_ROWS) as u32;
                let get_cell = |col| if col < n { (col >> cell_bits) as u8 } else { u8::MAX };
                let cells = dispatch!(context.simd, _simd => sort_block(cols, get_cell, |row| row as u16, outputs));
                (start..start + cols.len() as u32, cells)
            };
            self.blocks.extend(context.parallel_map(tasks, partition)?);
            first_row += batch.len() as u32;
            if self.blocks.len() * BLOCK_ROWS == self.cols.len() {
                self.flush_batch(context)?;
                context.report_progress(first_row.into(), self.n.into())?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, context: &Context) -> Result<[BitSet; 3]> {
        self.flush_batch(context)?;
        Ok(self.lines)
    }

    fn flush_batch(&mut self, context: &Context) -> Result<()> {
        let cell_words = 1 << (self.cell_bits - 6);
        let mut sets = std::mem::take(&mut self.lines);
        for phase in 0..TASK_SPACING {
            let tasks = Line::ALL.into_iter().zip(&mut sets).flat_map(|(kind, lines)| {
                let words = lines.words.get_mut(phase * cell_words..).unwrap_or_default();
                let ranges = words.chunks_mut(TASK_SPACING * cell_words).enumerate();
                ranges.map(move |(index, words)| (kind, phase + TASK_SPACING * index, words))
            });
            context.parallel_map(tasks, |(kind, range_index, words)| {
                dispatch!(context.simd, _simd => self.set_lines(kind, range_index, words));
            })?;
        }
        (self.lines, self.blocks) = (sets, Vec::new());
        Ok(())
    }

    /// Sets the lines of the cells whose lowest line is in range `range_index`. `words` starts at
    /// that range.
    #[inline(always)]
    fn set_lines(&self, kind: Line, range_index: usize, words: &mut [u64]) {
        let first_line = (range_index as u64) << self.cell_bits;
        let (cols, rows) = (&*self.cols, &*self.rows);
        let find_cell = |(index, (rows, cells)): (usize, &(Range<u32>, Bounds))| {
            let [first, last] =
                [rows.start, rows.end - 1].map(|it| get_first_line(kind, self.n, it));
            let cell = range_index.checked_sub((first.min(last) >> self.cell_bits) as usize)?;
            let bounds = cells[..=CELL_COUNT as usize].get(cell..)?.first_chunk::<2>()?;
            let [start, end] = bounds.map(|entry| index * BLOCK_ROWS + entry as usize);
            Some((start..end, first.wrapping_sub(first_line) as u32))
        };
        let cells: Vec<_> = self.blocks.iter().enumerate().filter_map(find_cell).collect();
        let used_words =
            words.len().min(if kind == Line::Col { 1 } else { 2 } << (self.cell_bits - 6));
        if cells.iter().map(|(entries, _)| entries.len()).sum::<usize>() > used_words / 4 {
            // Loads, since a processor drops most of so many prefetches.
            black_box(words[..used_words].iter().step_by(8).fold(0, |sum, word| sum ^ word));
        }
        for (index, (entries, base)) in cells.iter().enumerate() {
            let next = cells.get(index + 1).map_or(0..0, |(entries, _)| entries.clone());
            for entry in next.step_by(16).take(24) {
                prefetch(cols, entry);
                if kind != Line::Col {
                    prefetch(rows, entry);
                }
            }
            let cols = cols[entries.clone()].iter().map(|col| base.wrapping_add(*col));
            let queens = cols.zip(rows[entries.clone()].iter().map(|&row| u32::from(row)));
            let mut set_line = |line: u32| words[line as usize / 64] |= 1 << (line % 64);
            match kind {
                Line::Diag => queens.for_each(|(col, row)| set_line(col.wrapping_sub(row))),
                Line::Anti => queens.for_each(|(col, row)| set_line(col.wrapping_add(row))),
                Line::Col => queens.for_each(|(col, _)| set_line(col)),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::bitset::set_bit;
    use crate::util::random::{hash, reduce_range};

    #[test]
    fn partitioned_lines_match_a_direct_pass() {
        for (n, part_rows) in [(1, 1), (65_537, 65_536), (700_001, 100_000), (1_300_000, 1_300_000)]
        {
            // One row in nine is off the board.
            let cols: Vec<_> = (0..n).map(|row| reduce_range(hash(n, row), n + n / 8)).collect();
            for context in Context::for_each_simd_level() {
                let mut occupancy = Occupancy::new(&context, n).unwrap();
                for (first_row, part) in (0..).step_by(part_rows).zip(cols.chunks(part_rows)) {
                    occupancy.add_rows(&context, first_row, part).unwrap();
                }
                for (kind, found) in Line::ALL.into_iter().zip(occupancy.finish(&context).unwrap())
                {
                    let mut expected = vec![0; found.words.len()];
                    let queens = (0..).zip(&cols).filter(|&(_, &col)| col < n);
                    queens.for_each(|(row, &col)| set_bit(&mut expected, kind.index(n, row, col)));
                    assert!(*found.words == *expected, "N = {n}, {kind:?}");
                }
            }
        }
    }
}
