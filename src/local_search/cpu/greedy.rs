//! Greedy assignment. `shaders/local_search/greedy.wgsl` is its GPU counterpart.
//!
//! A tile's columns are split into equal *windows* of at most 256, and one vector tests a row
//! against a whole window. Each unassigned row, in order, samples two windows and starts at the one
//! with more free columns (Azar et al., "Balanced Allocations", 1994). With a single choice the
//! central columns run out last, and the last rows cluster there. The row takes the first safe
//! square from a random offset on, and moves to the next window if there is none.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u32x8};

use crate::error::Result;
use crate::geometry::Line;
use crate::local_search::tiling::{GreedyPass, MAX_TILE_SIZE, Tiling};
use crate::memory::prefetch;
use crate::runtime::Context;
use crate::util::bitset::{self, BitSet, low_bits};
use crate::util::random::hash;

/// One thread fills this many adjacent tiles together, since their rows are adjacent in memory.
const GROUP_TILES: u32 = 32;

const WINDOW_BITS: u32 = 256;
const MAX_WINDOWS: usize = (MAX_TILE_SIZE / WINDOW_BITS) as usize;

/// The words of a tile's diagonals and columns. An array has 9 more, for a window at its end.
const DIAG_WORDS: usize = 2 * COL_WORDS;
const COL_WORDS: usize = MAX_TILE_SIZE as usize / 32;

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
    window_count: u32,
    window_width: u32,
}

/// A copy of one tile's lines. The fixed lengths remove the bounds checks from the inner loop.
struct Tile {
    diags: [u32; DIAG_WORDS + 9],
    antis: [u32; DIAG_WORDS + 9],
    /// Columns that are off the board count as occupied.
    cols: [u32; COL_WORDS + 9],
    free_counts: [u16; MAX_WINDOWS],
    /// The indices of the lines through the tile's first square, in the order of [`Line::ALL`].
    first_lines: [u64; 3],
    /// The same, within their residues.
    first_diag: u32,
    first_anti: u32,
    col_residue: u32,
}

impl<'a> GreedyAssigner<'a> {
    pub fn new(
        cols: &'a mut [u32],
        unassigned_rows: &'a mut BitSet,
        occupied_lines: &'a mut [BitSet],
    ) -> Self {
        let (n, tiling) = (cols.len() as u32, Tiling::new(cols.len() as u32));
        let window_count = tiling.tile_size.div_ceil(WINDOW_BITS);
        let share = |words: &'a mut [u32]| -> &'a [AtomicU32] {
            zerocopy::transmute_mut!(words) as &mut [AtomicU32]
        };
        let share_set = |set: &'a mut BitSet| share(bytemuck::cast_slice_mut(&mut set.words));
        Self {
            n,
            tiling,
            cols: share(cols),
            unassigned_rows: share_set(unassigned_rows),
            occupied_lines: occupied_lines.iter_mut().map(share_set).collect(),
            window_count,
            window_width: tiling.tile_size.div_ceil(window_count),
        }
    }

    /// Returns the number of rows that it assigned.
    pub fn run_pass(&self, context: &Context, pass: &GreedyPass) -> Result<u32> {
        let groups = pass.row_residues.clone().step_by(GROUP_TILES as usize);
        let fill_group = |first_residue| dispatch!(context.simd, simd => self.fill_group(simd, pass, first_residue));
        Ok(context.parallel_map(groups, fill_group)?.iter().sum())
    }

    #[inline(always)]
    fn fill_group<S: Simd>(&self, simd: S, pass: &GreedyPass, first_residue: u32) -> u32 {
        let mut tiles = Vec::with_capacity(GROUP_TILES as usize);
        let mut active_tile_mask = 0u32;
        let window_mask = u32x8::from_fn(simd, |lane| {
            low_bits(self.window_width.saturating_sub(32 * lane as u32)) as u32
        });
        for row_residue in first_residue..pass.row_residues.end.min(first_residue + GROUP_TILES) {
            let tile = self.load_tile(window_mask, pass, row_residue);
            active_tile_mask |= u32::from(tile.free_counts != [0; MAX_WINDOWS]) << tiles.len();
            tiles.push(tile);
        }

        let Self { cols, unassigned_rows, window_count, window_width, .. } = *self;
        let (modulus, residue_bits) = (self.tiling.modulus() as usize, self.tiling.residue_bits);
        let (mut assigned_count, mut choices) = (0, [Choice::default(); GROUP_TILES as usize]);
        for (row_index, first_row) in (0..).zip((first_residue..self.n).step_by(modulus)) {
            let (word, shift) = (&unassigned_rows[first_row as usize / 32], first_row % 32);
            let unassigned = word.load(Relaxed);
            let later_row = first_row as usize + PREFETCH_DISTANCE * modulus;
            prefetch(unassigned_rows, later_row / 32);
            if unassigned.count_ones() > 2 {
                [0, 16, 31].into_iter().for_each(|offset| prefetch(cols, later_row + offset));
            }
            // Three loops over the tiles. A search takes about 50 cycles from start to end, and only
            // without branches and scattered stores do the searches of different tiles overlap.
            let (selected, mut assigned) = (unassigned >> shift & active_tile_mask, 0u32);
            if selected == 0 {
                continue;
            }
            let samples = RowSamples::new(pass.seed, first_row, window_count, window_width);
            for tile_index in bitset::iter_ones(selected.into()).map(|index| index as usize % 32) {
                let tile = &tiles[tile_index];
                let window = tile.select_window([
                    samples.first_windows[tile_index],
                    samples.second_windows[tile_index],
                ]);
                let is_safe;
                (choices[tile_index], is_safe) = tile.search_window(
                    window_mask,
                    window_width,
                    row_index,
                    window,
                    samples.starts[tile_index],
                );
                assigned |= u32::from(is_safe) << tile_index;
            }
            for tile_index in
                bitset::iter_ones((selected ^ assigned).into()).map(|index| index as usize % 32)
            {
                let mut window = choices[tile_index].window;
                for _ in 1..window_count {
                    window = if window + 1 == window_count { 0 } else { window + 1 };
                    let (choice, is_safe) = tiles[tile_index].search_window(
                        window_mask,
                        window_width,
                        row_index,
                        window,
                        samples.starts[tile_index],
                    );
                    if is_safe {
                        (choices[tile_index], assigned) = (choice, assigned | 1 << tile_index);
                        break;
                    }
                }
            }
            for tile_index in bitset::iter_ones(assigned.into()) {
                let (tile, choice) =
                    (&mut tiles[tile_index as usize], choices[tile_index as usize % 32]);
                tile.place_queen(row_index, choice);
                cols[(first_row + tile_index) as usize]
                    .store(choice.col_index << residue_bits | tile.col_residue, Relaxed);
            }
            if assigned != 0 {
                word.store(unassigned ^ assigned << shift, Relaxed);
            }
            assigned_count += assigned.count_ones();
        }
        tiles.iter().for_each(|tile| self.store_tile(tile));
        assigned_count
    }

    /// The words that hold the residue of `first_lines[kind]`.
    #[inline(always)]
    fn get_residue(&self, kind: Line, first_lines: [u64; 3]) -> &[AtomicU32] {
        let residue = (first_lines[kind as usize] & u64::from(self.tiling.modulus() - 1)) as usize;
        let word_count = 2 * self.tiling.get_residue_words64(kind) as usize;
        &self.occupied_lines[kind as usize][residue * word_count..][..word_count]
    }

    #[inline(always)]
    fn load_tile<S: Simd>(
        &self,
        window_mask: u32x8<S>,
        pass: &GreedyPass,
        row_residue: u32,
    ) -> Tile {
        let col_residue = self.tiling.get_col_residue(pass, row_residue);
        let first_lines = Line::ALL.map(|kind| kind.index(self.n, row_residue, col_residue));
        let [first_diag, first_anti, _] =
            first_lines.map(|line| (line >> self.tiling.residue_bits) as u32);
        let mut tile = Tile {
            diags: [0; _],
            antis: [0; _],
            cols: [0; _],
            free_counts: [0; _],
            first_lines,
            first_diag,
            first_anti,
            col_residue,
        };
        for (kind, copy) in
            Line::ALL.into_iter().zip([&mut tile.diags[..], &mut tile.antis, &mut tile.cols])
        {
            copy.iter_mut()
                .zip(self.get_residue(kind, first_lines))
                .for_each(|(copy, word)| *copy = word.load(Relaxed));
        }
        let col_count = ((self.n - 1 - col_residue) >> self.tiling.residue_bits) + 1;
        tile.cols[col_count as usize / 32] |= !0 << (col_count % 32);
        tile.cols[col_count as usize / 32 + 1..].fill(!0);
        for window in 0..self.window_count {
            let occupied = load_window::<_, COL_WORDS>(
                window_mask.simd,
                &tile.cols,
                window * self.window_width,
            );
            let free_cols = (window_mask & !occupied).to_array();
            tile.free_counts[window as usize] =
                free_cols.iter().map(|word| word.count_ones() as u16).sum();
        }
        tile
    }

    #[inline(always)]
    fn store_tile(&self, tile: &Tile) {
        for (kind, copy) in Line::ALL.into_iter().zip([&tile.diags[..], &tile.antis, &tile.cols]) {
            self.get_residue(kind, tile.first_lines)
                .iter()
                .zip(copy)
                .for_each(|(word, &copy)| word.store(copy, Relaxed));
        }
    }
}

/// The random choices of a group's rows.
///
/// | Bits of a row's hash | Select |
/// |---|---|
/// | 0 to 9, and 10 to 19 | The two windows |
/// | 20 to 31 | The offset in a window |
struct RowSamples {
    first_windows: [u32; GROUP_TILES as usize],
    second_windows: [u32; GROUP_TILES as usize],
    starts: [u32; GROUP_TILES as usize],
}

impl RowSamples {
    #[inline(always)]
    fn new(seed: u32, first_row: u32, window_count: u32, window_width: u32) -> Self {
        let mut samples = Self { first_windows: [0; _], second_windows: [0; _], starts: [0; _] };
        for index in 0..GROUP_TILES as usize {
            let random = hash(seed, first_row.wrapping_add(index as u32));
            samples.first_windows[index] = ((random & 1023) * window_count) >> 10;
            samples.second_windows[index] = ((random >> 10 & 1023) * window_count) >> 10;
            samples.starts[index] = ((random >> 20) * window_width) >> 12;
        }
        samples
    }
}

#[derive(Clone, Copy, Default)]
struct Choice {
    window: u32,
    col_index: u32,
}

impl Tile {
    #[inline(always)]
    fn select_window(&self, [first, second]: [u32; 2]) -> u32 {
        let [first_count, second_count] =
            [first, second].map(|window| self.free_counts[window as usize % MAX_WINDOWS]);
        std::hint::select_unpredictable(second_count > first_count, second, first)
    }

    /// The first safe square of a window from offset `start` on, and whether there is one. The
    /// search is cyclic over the window's words, and within a word.
    #[inline(always)]
    fn search_window<S: Simd>(
        &self,
        window_mask: u32x8<S>,
        window_width: u32,
        row_index: u32,
        window: u32,
        start: u32,
    ) -> (Choice, bool) {
        let (simd, first_col) = (window_mask.simd, window * window_width);
        let blocked = load_window::<_, COL_WORDS>(simd, &self.cols, first_col)
            | load_window::<_, DIAG_WORDS>(
                simd,
                &self.diags,
                self.first_diag - row_index + first_col,
            )
            | load_window::<_, DIAG_WORDS>(
                simd,
                &self.antis,
                self.first_anti + row_index + first_col,
            );
        let safe = window_mask & !blocked;
        let safe_lanes = !safe.simd_eq(0).to_bitmask() as u8;
        let lane = (safe_lanes.rotate_right(start / 32).trailing_zeros() + start / 32) % 8;
        let bit =
            (safe.to_array()[lane as usize].rotate_right(start).trailing_zeros() + start) % 32;
        (Choice { window, col_index: first_col + 32 * lane + bit }, safe_lanes != 0)
    }

    #[inline(always)]
    fn place_queen(&mut self, row_index: u32, Choice { window, col_index }: Choice) {
        set_bit::<COL_WORDS>(&mut self.cols, col_index);
        set_bit::<DIAG_WORDS>(&mut self.diags, self.first_diag - row_index + col_index);
        set_bit::<DIAG_WORDS>(&mut self.antis, self.first_anti + row_index + col_index);
        self.free_counts[window as usize % MAX_WINDOWS] -= 1;
    }
}

/// The 256 bits from `first_bit` on. The remainder has no effect, but proves the index in range.
#[inline(always)]
fn load_window<S: Simd, const WORDS: usize>(simd: S, words: &[u32], first_bit: u32) -> u32x8<S> {
    let (words, shift) = (&words[first_bit as usize / 32 % WORDS..][..9], first_bit % 32);
    u32x8::from_slice(simd, &words[..8]) >> shift
        | (u32x8::from_slice(simd, &words[1..]) << 1) << (31 - shift)
}

#[inline(always)]
fn set_bit<const WORDS: usize>(words: &mut [u32], bit: u32) {
    words[bit as usize / 32 % WORDS] |= 1 << (bit % 32);
}
