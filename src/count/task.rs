//! A task, as both backends receive it.
//!
//! Columns are numbered within their parity, so a set of them has at most 16 bits. In each color,
//! the *outer* rows have their queens on even columns, and the *inner* rows on odd columns. A
//! *table* fixes one color's rows and even columns, and has the number of placements for each set
//! of odd columns. The solutions are the dot product of the two colors' tables.
//!
//! Both tables are indexed by the odd columns of [side](TableRows::side) 0. The size of that set is
//! known, so the index omits its lowest bit.

use std::ops::Range;

use crate::gpu::shader_struct;
use crate::util::bitset::iter_ones;

pub(super) const MAX_N: u32 = 32;

/// The number of last rows that a kernel's pipeline fills.
pub(super) const PIPELINE_ROWS: usize = 4;

shader_struct! {
    /// The rows of one table, as bit sets.
    pub(super) struct TableRows {
        outer: u32,
        inner: u32,
        /// Side 0 takes a task's even columns, and side 1 the others.
        side: u32,
        /// Four times the mean row, made odd so that no two rows are equally far from it. The nearest
        /// rows have the fewest safe squares, so a search fills them first.
        center: u32,
    }
}

impl TableRows {
    pub fn new(outer: u32, inner: u32, side: u32) -> Self {
        let rows = outer | inner;
        let center = (4 * iter_ones(rows.into()).sum::<u32>() / rows.count_ones().max(1)) | 1;
        Self { outer, inner, side, center }
    }
}

/// The even columns of side 0.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct ColSet {
    pub cols: u16,
    /// An entry of the dot product counts once if its key equals this, twice if its key is greater,
    /// and otherwise not at all.
    pub threshold: u16,
}

/// What the tasks of one N refer to.
pub(super) struct Catalog {
    pub n: u32,
    pub col_sets: Vec<ColSet>,
    /// The key of each entry of a table, first for sets of even size and then for those of odd size.
    pub entry_keys: Vec<u16>,
}

impl Catalog {
    /// The numbers of even and of odd columns.
    pub fn get_col_counts(&self) -> [u32; 2] {
        [self.n.div_ceil(2), self.n / 2]
    }

    pub fn get_table_len(&self) -> usize {
        self.entry_keys.len() / 2
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Task {
    /// Each table replaces the last of its side. After each but the first, the dot product counts.
    pub chain: Vec<TableRows>,
    /// The chain runs once for each of these in [`Catalog::col_sets`].
    pub col_sets: Range<usize>,
    /// The sets before this index count twice.
    pub doubled_end: usize,
    /// The factor of the whole task, which the host applies.
    pub weight: u32,
}

impl Task {
    /// The parts of this task with up to `len` column sets each.
    pub fn list_batches(&self, len: usize) -> impl ExactSizeIterator<Item = Self> {
        let get_col_sets = move |start| start..self.col_sets.end.min(start + len);
        let ranges = self.col_sets.clone().step_by(len).map(get_col_sets);
        ranges.map(|col_sets| Self { col_sets, ..self.clone() })
    }

    /// The index of this task's first key in [`Catalog::entry_keys`].
    pub fn get_first_key(&self, catalog: &Catalog) -> usize {
        self.chain[0].inner.count_ones() as usize % 2 * catalog.get_table_len()
    }
}
