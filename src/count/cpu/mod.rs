//! Counts tasks on one CPU thread.
//!
//! A table's first rows are searched breadth first ([`frontier`]), and its last four in a
//! [`pipeline`]. Small tables cannot fill either, so one search fills a *subtable* for each of
//! several column sets, and a node holds the index of its subtable above its columns.

mod compact;
mod frontier;
mod pipeline;

use bytemuck::{Zeroable, zeroed_box};
use fearless_simd::dispatch;

pub(super) use self::frontier::ColorRow;
use self::frontier::{BATCH_LEN, Frontier};
use self::pipeline::{Pipeline, Roots, Table};
use super::task::{Catalog, ColSet, PIPELINE_ROWS, TableRows, Task};
use crate::error::{Result, check_invariant};
use crate::runtime::Context;
use crate::util::bitset::{iter_ones, low_bits};

/// The subtables of a search have up to this many sets of columns in all, which take 64 KB.
const MAX_INDEX_BITS: u32 = 15;

/// Below this, no entry and no dot product overflows. A table of N = 32 has up to about 2^27.
const MAX_LEAVES: u64 = 1 << 31;

pub(super) struct CpuCounter<'a> {
    context: &'a Context,
    catalog: &'a Catalog,
    frontiers: Vec<Frontier>,
    roots: Box<Roots>,
    /// The last table of each side.
    tables: [Box<Table>; 2],
}

impl<'a> CpuCounter<'a> {
    pub fn new(context: &'a Context, catalog: &'a Catalog) -> Self {
        let (roots, tables) = (zeroed_box(), [zeroed_box(), zeroed_box()]);
        Self { context, catalog, frontiers: Vec::new(), roots, tables }
    }

    /// The most column sets in one search.
    pub fn get_subtable_count(&self) -> usize {
        BATCH_LEN.min(1 << MAX_INDEX_BITS.saturating_sub(self.get_index_bits()))
    }

    /// The bits of a node that hold its columns.
    fn get_index_bits(&self) -> u32 {
        self.catalog.get_col_counts()[0].max(2)
    }

    pub fn count_task(&mut self, task: &Task) -> Result<u128> {
        let mut sum = 0;
        for batch in task.list_batches(self.get_subtable_count()) {
            for (index, table) in task.chain.iter().enumerate() {
                self.fill_table(&batch, table.side, &self.list_rows(table))?;
                sum += if index > 0 { self.multiply_tables(&batch) } else { 0 };
            }
        }
        Ok(sum * u128::from(task.weight))
    }

    /// The outer and the inner rows, each in the order of the search.
    pub fn list_rows(&self, table: &TableRows) -> [Vec<ColorRow>; 2] {
        let (n, col_counts) = (self.catalog.n, self.catalog.get_col_counts());
        [(table.outer, 0), (table.inner, 1)].map(|(rows, parity)| {
            let create_row = |row: u32| ColorRow {
                anti_shift: (row + parity) / 2,
                diag_shift: (n - 1 - row + parity) / 2,
                open_cols: low_bits(col_counts[parity as usize]) as u32,
            };
            let mut rows = Vec::from_iter(iter_ones(rows.into()));
            rows.sort_unstable_by_key(|row| table.center.abs_diff(4 * row));
            rows.into_iter().map(create_row).collect()
        })
    }

    /// Replaces the table of `side` with the placements of `rows`, for each column set of `batch`.
    pub fn fill_table(&mut self, batch: &Task, side: u32, rows: &[Vec<ColorRow>; 2]) -> Result<()> {
        self.context.check_interrupt()?;
        let (index_bits, [outer, inner]) = (self.get_index_bits(), rows);
        let [even_mask, odd_mask] =
            self.catalog.get_col_counts().map(|count| low_bits(count) as u32);
        let (table, subtable_count) = (&mut self.tables[side as usize], batch.col_sets.len());
        table[..subtable_count << (index_bits - 1)].fill(0);
        let Some(first_row) = outer.first() else {
            // Then there is no inner row either, and one placement.
            let indices = (0..subtable_count as u32).map(|it| it << index_bits | (side * odd_mask));
            indices.for_each(|index| table[index as usize / 2] = 1);
            return Ok(());
        };

        let (upper, last_rows) = inner.split_at(inner.len().saturating_sub(PIPELINE_ROWS));
        let upper = [outer, upper].concat();
        let (depth_count, is_dense) = (upper.len(), 2 * inner.len() as u32 > self.catalog.n / 2);
        self.frontiers.resize_with(self.frontiers.len().max(depth_count + 1), Frontier::zeroed);
        let frontiers = &mut self.frontiers[..=depth_count];
        for (subtable, col_set) in (0..).zip(&self.catalog.col_sets[batch.col_sets.clone()]) {
            let cols = u32::from(col_set.cols) ^ (side * even_mask);
            frontiers[0]
                .push(cols & first_row.open_cols, (cols ^ even_mask) | subtable << index_bits);
        }
        let increment_count = dispatch!(self.context.simd, simd => {
            let mut pipeline = Pipeline::new(simd, last_rows, side * odd_mask, is_dense);
            while let Some(depth) = frontier::select_depth(&frontiers[..depth_count]) {
                let (parents, children) = frontiers.split_at_mut(depth + 1);
                let (parents, children) = (&mut parents[depth], &mut children[0]);
                // After the last outer row, the columns are odd ones, and all are free.
                let kept_cols = if depth + 1 == outer.len() { 0xffff & !even_mask } else { 0xffff };
                if let Some(&next) = upper.get(depth + 1) {
                    parents.expand(simd, (upper[depth], kept_cols), next, children);
                    continue;
                }
                parents.expand_to_roots(simd, (upper[depth], kept_cols), last_rows, children);
                if children.len >= BATCH_LEN {
                    pipeline.run(self.roots.take_from(children), table, false);
                }
            }
            pipeline.run(self.roots.take_from(&mut frontiers[depth_count]), table, true)
        });
        let fits = increment_count < MAX_LEAVES;
        check_invariant("the leaves of a table fit its counters", true, fits)
    }

    /// The dot product of the two tables, with every weight but that of the task.
    pub fn multiply_tables(&self, batch: &Task) -> u128 {
        let (len, stride) = (self.catalog.get_table_len(), 1 << (self.get_index_bits() - 1));
        let keys = &self.catalog.entry_keys[batch.get_first_key(self.catalog)..][..len];
        let mut sum = 0;
        dispatch!(self.context.simd, _simd => for (subtable, index) in batch.col_sets.clone().enumerate() {
            let [first, second] = [0, 1].map(|side| &self.tables[side][subtable * stride..][..len]);
            let ColSet { threshold, .. } = self.catalog.col_sets[index];
            let entries = first.iter().zip(second).zip(keys).map(|((&first, &second), &key)| {
                let factor = u32::from(key >= threshold) + u32::from(key > threshold);
                u64::from(first) * u64::from(second * factor)
            });
            sum += u128::from(entries.sum::<u64>()) << u32::from(index < batch.doubled_end);
        });
        sum
    }

    /// The leaves in the table of `side`.
    pub fn count_leaves(&self, batch: &Task, side: u32) -> u64 {
        let len = batch.col_sets.len() << (self.get_index_bits() - 1);
        self.tables[side as usize][..len].iter().copied().map(u64::from).sum()
    }
}
