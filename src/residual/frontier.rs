//! Breadth-first search of a board of up to 32 columns, one row at a time.
//!
//! Backtracking mispredicts a branch at nearly every queen. Here a vector of partial boards takes
//! each step together, and stream compaction keeps the children without a branch.

use fearless_simd::prelude::*;

/// Partial boards with the same rows filled. The arrays extend past `len`, for whole vectors.
#[derive(Default)]
pub(crate) struct Frontier {
    pub len: usize,
    pub free_cols: Vec<u32>,
    /// The next row's squares on diagonals that run towards lower and higher columns.
    pub falling: Vec<u32>,
    pub rising: Vec<u32>,
    /// The index of each board's parent in the previous frontier, if that was traced.
    pub parents: Vec<u32>,
}

/// A row to fill.
#[derive(Clone, Copy)]
pub(crate) struct Row {
    /// The columns that this row may take, and that any later row may take.
    pub open: u32,
    pub open_later: u32,
    /// The distance to the next row to fill.
    pub gap: u32,
}

impl Row {
    /// Creates the rows from each one's open columns and gap.
    pub fn from_open_cols(rows: impl DoubleEndedIterator<Item = (u32, u32)>) -> Vec<Self> {
        let mut later_cols = 0;
        let create_row = |(open, gap)| {
            let open_later = later_cols;
            later_cols |= open;
            Self { open, open_later, gap }
        };
        let mut all: Vec<_> = rows.rev().map(create_row).collect();
        all.reverse();
        all
    }
}

impl Frontier {
    /// Replaces the boards with one root.
    pub fn reset(&mut self, [free_cols, falling, rising]: [u32; 3]) {
        self.len = 0;
        self.reserve(1);
        (self.free_cols[0], self.falling[0], self.rising[0], self.len) =
            (free_cols, falling, rising, 1);
    }

    #[inline(always)]
    fn reserve(&mut self, more: usize) {
        if self.free_cols.len() < self.len + more {
            self.grow((self.len + more) * 5 / 4);
        }
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        for array in [&mut self.free_cols, &mut self.falling, &mut self.rising, &mut self.parents] {
            array.resize(len, 0);
        }
    }

    /// Replaces `children` with every safe placement in one more row.
    #[inline(always)]
    pub fn add_row<S: Simd, const TRACE: bool>(&mut self, simd: S, row: Row, children: &mut Self) {
        let lanes = S::u32s::LEN;
        let zero = S::u32s::splat(simd, 0);
        // The lanes past the end get no free column, and so no children.
        self.reserve(lanes);
        self.free_cols[self.len..][..lanes].fill(0);
        children.len = 0;
        let mut parents = S::u32s::from_fn(simd, |lane| lane as u32);
        for offset in (0..self.len).step_by(lanes) {
            let free_cols = S::u32s::from_slice(simd, &self.free_cols[offset..offset + lanes]);
            let falling = S::u32s::from_slice(simd, &self.falling[offset..offset + lanes]);
            let rising = S::u32s::from_slice(simd, &self.rising[offset..offset + lanes]);
            // This row must take a column that no later row may take.
            let forced_cols = free_cols & !row.open_later;
            let mut safe = forced_cols.simd_eq(zero).select(free_cols, forced_cols)
                & row.open
                & !(falling | rising);

            children.reserve(32 * lanes);
            // Slices of equal length share one bounds check.
            let (mut len, capacity) = (children.len, children.free_cols.len());
            let output_cols = &mut children.free_cols[..capacity];
            let output_falling = &mut children.falling[..capacity];
            let output_rising = &mut children.rising[..capacity];
            let output_parents = &mut children.parents[..capacity];
            loop {
                let queen = safe & (zero - safe);
                let (has_queen, end) = (queen.simd_ne(zero), len + lanes);
                let (falling, rising) = ((falling | queen) >> row.gap, (rising | queen) << row.gap);
                (free_cols ^ queen).compress(has_queen).store_slice(&mut output_cols[len..end]);
                falling.compress(has_queen).store_slice(&mut output_falling[len..end]);
                rising.compress(has_queen).store_slice(&mut output_rising[len..end]);
                if TRACE {
                    parents.compress(has_queen).store_slice(&mut output_parents[len..end]);
                }
                len += has_queen.to_bitmask().count_ones() as usize;
                safe ^= queen;
                if safe.simd_eq(zero).all_true() {
                    break;
                }
            }
            children.len = len;
            parents += lanes as u32;
        }
    }
}
