//! One tile's lines in the first-level cache, and the search of a window for [`greedy`](super::greedy).
//!
//! The arrays have fixed lengths. A remainder on an index has no effect, but proves it in range.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::prelude::*;
use fearless_simd::u32x8;

use crate::local_search::tiling::MAX_TILE_SIZE;
use crate::util::bitset::low_bits;

const WINDOW_WORDS: usize = 8;
const WINDOW_BITS: u32 = 32 * WINDOW_WORDS as u32;
const MAX_WINDOWS: usize = (MAX_TILE_SIZE / WINDOW_BITS) as usize;

/// The words of a tile's columns and of its diagonals, and the excess that a last window reads.
const COL_WORDS: usize = MAX_TILE_SIZE as usize / 32;
const DIAG_WORDS: usize = 2 * COL_WORDS;
const PADDING_WORDS: usize = WINDOW_WORDS + 1;

/// The words of a tile's diagonals, anti-diagonals and columns in the sets of the whole board.
type Lines<'a> = [&'a [AtomicU32]; 3];

/// The split of a tile's columns into equal windows.
#[derive(Clone, Copy)]
pub(super) struct Windows {
    pub count: u32,
    pub width: u32,
}

impl Windows {
    pub fn new(tile_size: u32) -> Self {
        let count = tile_size.div_ceil(WINDOW_BITS);
        Self { count, width: tile_size.div_ceil(count) }
    }
}

#[derive(bytemuck::Zeroable)]
#[repr(C, align(32))]
pub(super) struct Tile {
    /// Each window starts at a vector of its own, so it is read without a shift.
    free_cols: [[u32; WINDOW_WORDS]; MAX_WINDOWS],
    free_counts: [u16; MAX_WINDOWS],
    /// The indices, within their residues, of the lines through the tile's first square.
    pub first_diag: u32,
    pub first_anti: u32,
    pub col_residue: u32,
    diags: [u32; DIAG_WORDS + PADDING_WORDS],
    antis: [u32; DIAG_WORDS + PADDING_WORDS],
}

/// The safe squares of one row in one window.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
pub(super) struct SafeSquares {
    words: [u32; WINDOW_WORDS],
    /// One bit for each of `words` that is not zero.
    pub word_mask: u8,
    pub window: u32,
}

impl Tile {
    /// Copies the occupied lines of a tile whose first `len` columns are on the board.
    #[inline(always)]
    pub fn load_lines<S: Simd>(&mut self, simd: S, windows: Windows, len: u32, lines: Lines) {
        let mut occupied_cols = [0; COL_WORDS + PADDING_WORDS];
        let copies = [&mut self.diags[..], &mut self.antis, &mut occupied_cols];
        for (copy, words) in copies.into_iter().zip(lines) {
            copy.iter_mut().zip(words).for_each(|(copy, word)| *copy = word.load(Relaxed));
        }
        for window in 0..windows.count {
            let first_col = window * windows.width;
            let width = len.saturating_sub(first_col).min(windows.width);
            let get_word = |lane| low_bits(width.saturating_sub(32 * lane as u32)) as u32;
            let occupied = load_window::<_, COL_WORDS>(simd, &occupied_cols, first_col);
            let free = (u32x8::from_fn(simd, get_word) & !occupied).to_array();
            let count = free.iter().map(|word| word.count_ones() as u16).sum();
            (self.free_cols[window as usize], self.free_counts[window as usize]) = (free, count);
        }
    }

    /// Copies the occupied lines back. Columns that are off the board become occupied.
    #[inline(always)]
    pub fn store_lines(&self, windows: Windows, lines: Lines) {
        let mut occupied_cols = [!0; COL_WORDS + PADDING_WORDS];
        for (window, words) in (0..windows.count).zip(&self.free_cols) {
            let first_col = window * windows.width;
            for (index, &word) in (first_col as usize / 32..).zip(words) {
                let free = u64::from(word) << (first_col % 32);
                occupied_cols[index] &= !free as u32;
                occupied_cols[index + 1] &= !(free >> 32) as u32;
            }
        }
        for (copy, words) in [&self.diags[..], &self.antis, &occupied_cols].into_iter().zip(lines) {
            words.iter().zip(copy).for_each(|(word, &copy)| word.store(copy, Relaxed));
        }
    }

    pub fn has_free_cols(&self) -> bool {
        self.free_counts != [0; MAX_WINDOWS]
    }

    #[inline(always)]
    pub fn select_window(&self, [first, second]: [u32; 2]) -> u32 {
        let [first_count, second_count] =
            [first, second].map(|window| self.free_counts[window as usize % MAX_WINDOWS]);
        std::hint::select_unpredictable(second_count > first_count, second, first)
    }

    /// The safe squares of a row in `window`, which has `width` columns.
    #[inline(always)]
    pub fn find_squares<S: Simd>(&self, simd: S, width: u32, row: u32, window: u32) -> SafeSquares {
        let first_col = window * width;
        let (diag, anti) = (self.first_diag - row + first_col, self.first_anti + row + first_col);
        let attacked = load_window::<_, DIAG_WORDS>(simd, &self.diags, diag)
            | load_window::<_, DIAG_WORDS>(simd, &self.antis, anti);
        let free = u32x8::from_slice(simd, &self.free_cols[window as usize % MAX_WINDOWS]);
        let safe = free & !attacked;
        let word_mask = !safe.simd_eq(0).to_bitmask() as u8;
        SafeSquares { words: safe.to_array(), word_mask, window }
    }

    /// Places a queen at `offset` in `window`, and returns the index of its column in the tile.
    #[inline(always)]
    pub fn place_queen(&mut self, windows: Windows, row: u32, window: u32, offset: u32) -> u32 {
        let (col, window) = (window * windows.width + offset, window as usize % MAX_WINDOWS);
        toggle_bit::<WINDOW_WORDS>(&mut self.free_cols[window], offset);
        toggle_bit::<DIAG_WORDS>(&mut self.diags, self.first_diag - row + col);
        toggle_bit::<DIAG_WORDS>(&mut self.antis, self.first_anti + row + col);
        self.free_counts[window] -= 1;
        col
    }
}

impl SafeSquares {
    /// The first safe square from offset `start` on, cyclically over the words and within a word.
    #[inline(always)]
    pub fn select_offset(&self, start: u32) -> u32 {
        let index = (self.word_mask.rotate_right(start / 32).trailing_zeros() + start / 32) % 8;
        32 * index + (self.words[index as usize].rotate_right(start).trailing_zeros() + start) % 32
    }
}

/// The 256 bits from `first_bit` on.
#[inline(always)]
fn load_window<S: Simd, const WORDS: usize>(simd: S, words: &[u32], first_bit: u32) -> u32x8<S> {
    let (words, shift) =
        (&words[first_bit as usize / 32 % WORDS..][..PADDING_WORDS], first_bit % 32);
    u32x8::from_slice(simd, &words[..8]) >> shift
        | (u32x8::from_slice(simd, &words[1..]) << 1) << (31 - shift)
}

#[inline(always)]
fn toggle_bit<const WORDS: usize>(words: &mut [u32], bit: u32) {
    words[bit as usize / 32 % WORDS] ^= 1 << (bit % 32);
}
