//! Greedy assignment. `shaders/local_search/greedy.wgsl` is its GPU counterpart.
//!
//! A tile's columns are split into equal *windows* of at most 256, and one vector tests a row
//! against a whole window. Each unassigned row, in order, samples two windows and starts at the one
//! with more free columns (Azar et al., "Balanced Allocations", 1994). With a single choice the
//! central columns run out last, and the last rows cluster there. The row takes the first safe
//! square from a random offset on, and moves to the next window if there is none.
//!
//! One row is a dependency chain of about 70 cycles. So a *group* of tiles advances together, one
//! short stage at a time, and the chains of its tiles overlap.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::tile::{SafeSquares, Tile, Windows};
use crate::error::Result;
use crate::geometry::Line;
use crate::local_search::tiling::{GreedyPass, Tiling};
use crate::memory::prefetch;
use crate::runtime::Context;
use crate::util::bitset::{self, BitSet};
use crate::util::random::hash;

/// The tiles of a group are adjacent, so their rows are adjacent in memory.
const GROUP_TILES: usize = 32;

/// How many rows of a tile ahead the board is prefetched.
const PREFETCH_DISTANCE: usize = 4;

/// The state that the threads of a pass share. Each word belongs to one group of tiles, so relaxed
/// loads and stores, which compile to plain ones, are enough.
pub(super) struct GreedyAssigner<'a> {
    n: u32,
    tiling: Tiling,
    cols: &'a [AtomicU32],
    unassigned_rows: &'a [AtomicU32],
    /// In residue order, and in the order of [`Line::ALL`].
    occupied_lines: Vec<&'a [AtomicU32]>,
    windows: Windows,
}

impl<'a> GreedyAssigner<'a> {
    pub fn new(cols: &'a mut [u32], unassigned: &'a mut BitSet, lines: &'a mut [BitSet]) -> Self {
        let (n, tiling) = (cols.len() as u32, Tiling::new(cols.len() as u32));
        let share = |it: &'a mut [u32]| &*(zerocopy::transmute_mut!(it) as &mut [AtomicU32]);
        let share_set = |set: &'a mut BitSet| share(bytemuck::cast_slice_mut(&mut set.words));
        let occupied_lines = lines.iter_mut().map(share_set).collect();
        let (unassigned_rows, windows) = (share_set(unassigned), Windows::new(tiling.tile_size));
        Self { n, tiling, cols: share(cols), unassigned_rows, occupied_lines, windows }
    }

    /// Returns the number of rows that it assigned.
    pub fn run_pass(&self, context: &Context, pass: &GreedyPass) -> Result<u32> {
        let groups = pass.row_residues.clone().step_by(GROUP_TILES);
        let fill_group = |first_residue| dispatch!(context.simd, simd => self.fill_group(simd, pass, first_residue));
        Ok(context.parallel_map(groups, fill_group)?.iter().sum())
    }

    #[inline(always)]
    fn fill_group<S: Simd>(&self, simd: S, pass: &GreedyPass, first_residue: u32) -> u32 {
        let row_residues =
            first_residue..pass.row_residues.end.min(first_residue + GROUP_TILES as u32);
        for row_residue in row_residues.clone() {
            for words in self.get_residues(pass, row_residue) {
                (0..words.len()).step_by(16).for_each(|index| prefetch(words, index));
            }
        }
        let tiles = &mut <[Tile; GROUP_TILES] as bytemuck::Zeroable>::zeroed();
        let mut active_tiles = 0u32;
        for (index, (tile, row_residue)) in tiles.iter_mut().zip(row_residues.clone()).enumerate() {
            self.load_tile(simd, tile, pass, row_residue);
            active_tiles |= u32::from(tile.has_free_cols()) << index;
        }

        let Self { cols, unassigned_rows, windows, .. } = *self;
        let (modulus, residue_bits) = (self.tiling.modulus() as usize, self.tiling.residue_bits);
        let (mut assigned_count, mut safe_squares) = (0, [SafeSquares::default(); GROUP_TILES]);
        for (row_index, first_row) in (0..).zip((first_residue..self.n).step_by(modulus)) {
            let (word, shift) = (&unassigned_rows[first_row as usize / 32], first_row % 32);
            let unassigned = word.load(Relaxed);
            let later_row = first_row as usize + PREFETCH_DISTANCE * modulus;
            prefetch(unassigned_rows, later_row / 32);
            if unassigned.count_ones() > 2 {
                [0, 16, 31].into_iter().for_each(|offset| prefetch(cols, later_row + offset));
            }
            let (selected, mut assigned) = (unassigned >> shift & active_tiles, 0u32);
            if selected == 0 {
                continue;
            }
            let samples = RowSamples::new(pass.seed, first_row, windows);
            for index in iter_tiles(selected) {
                let (tile, safe) = (&tiles[index], &mut safe_squares[index]);
                let choices = [samples.first_windows[index], samples.second_windows[index]];
                let window = tile.select_window(choices);
                *safe = tile.find_squares(simd, windows.width, row_index, window);
                assigned |= u32::from(safe.word_mask != 0) << index;
            }
            // Each turn tries one more window in every tile that has no square yet.
            for _ in 1..windows.count {
                if assigned == selected {
                    break;
                }
                for index in iter_tiles(selected ^ assigned) {
                    let (tile, safe) = (&tiles[index], &mut safe_squares[index]);
                    let window = if safe.window + 1 == windows.count { 0 } else { safe.window + 1 };
                    *safe = tile.find_squares(simd, windows.width, row_index, window);
                    assigned |= u32::from(safe.word_mask != 0) << index;
                }
            }
            let mut offsets = [0; GROUP_TILES];
            for index in iter_tiles(assigned) {
                offsets[index] = safe_squares[index].select_offset(samples.starts[index]);
            }
            for index in iter_tiles(assigned) {
                let (tile, window) = (&mut tiles[index], safe_squares[index].window);
                let col_index = tile.place_queen(windows, row_index, window, offsets[index]);
                let col = col_index << residue_bits | tile.col_residue;
                cols[first_row as usize + index].store(col, Relaxed);
            }
            if assigned != 0 {
                word.store(unassigned ^ assigned << shift, Relaxed);
            }
            assigned_count += assigned.count_ones();
        }
        for (tile, row_residue) in tiles.iter().zip(row_residues) {
            tile.store_lines(windows, self.get_residues(pass, row_residue));
        }
        assigned_count
    }

    /// The indices of the lines through a tile's first square, in the order of [`Line::ALL`].
    #[inline(always)]
    fn get_first_lines(&self, pass: &GreedyPass, row_residue: u32) -> [u64; 3] {
        let col_residue = self.tiling.get_col_residue(pass, row_residue);
        Line::ALL.map(|kind| kind.index(self.n, row_residue, col_residue))
    }

    /// The words that hold a tile's lines of each kind.
    #[inline(always)]
    fn get_residues(&self, pass: &GreedyPass, row_residue: u32) -> [&[AtomicU32]; 3] {
        let first_lines = self.get_first_lines(pass, row_residue);
        Line::ALL.map(|kind| {
            let residue =
                (first_lines[kind as usize] & u64::from(self.tiling.modulus() - 1)) as usize;
            let word_count = 2 * self.tiling.get_residue_words64(kind) as usize;
            &self.occupied_lines[kind as usize][residue * word_count..][..word_count]
        })
    }

    #[inline(always)]
    fn load_tile<S: Simd>(&self, simd: S, tile: &mut Tile, pass: &GreedyPass, row_residue: u32) {
        let (lines, residue_bits) =
            (self.get_first_lines(pass, row_residue), self.tiling.residue_bits);
        [tile.first_diag, tile.first_anti, _] = lines.map(|line| (line >> residue_bits) as u32);
        tile.col_residue = lines[Line::Col as usize] as u32;
        let col_count = ((self.n - 1 - tile.col_residue) >> residue_bits) + 1;
        tile.load_lines(simd, self.windows, col_count, self.get_residues(pass, row_residue));
    }
}

/// The indices of the set bits of `mask`. The remainder has no effect, but proves them in range.
#[inline(always)]
fn iter_tiles(mask: u32) -> impl Iterator<Item = usize> {
    bitset::iter_ones(mask.into()).map(|index| index as usize % GROUP_TILES)
}

/// The random choices of a group's rows.
///
/// | Bits of a row's hash | Select |
/// |---|---|
/// | 0 to 9, and 10 to 19 | The two windows |
/// | 20 to 31 | The offset in a window |
struct RowSamples {
    first_windows: [u32; GROUP_TILES],
    second_windows: [u32; GROUP_TILES],
    starts: [u32; GROUP_TILES],
}

impl RowSamples {
    #[inline(always)]
    fn new(seed: u32, first_row: u32, windows: Windows) -> Self {
        let mut samples = Self { first_windows: [0; _], second_windows: [0; _], starts: [0; _] };
        for index in 0..GROUP_TILES {
            let random = hash(seed, first_row.wrapping_add(index as u32));
            samples.first_windows[index] = ((random & 1023) * windows.count) >> 10;
            samples.second_windows[index] = ((random >> 10 & 1023) * windows.count) >> 10;
            samples.starts[index] = ((random >> 20) * windows.width) >> 12;
        }
        samples
    }
}
