//! Splits the board into small boards that share no row, column or diagonal.
//!
//! Take rows and lines modulo M, a power of two. The rows of residue `a` meet the columns of
//! residue `b` only on diagonals of residue `b - a` (shifted) and anti-diagonals of residue
//! `b + a`. That *tile* is an N/M-queens board of its own. With `b = 2ka + shift` for an odd k,
//! M/2 consecutive values of `a` give tiles that differ in all four residues.
//!
//! So one thread can fill a tile greedily, without atomics, in about a kilobyte of bits. A tile's
//! squares are M apart all over the board, so the result does not cluster as it would with blocks.

use std::ops::Range;

use crate::geometry::Line;
use crate::util::random::SeedStream;

/// Larger tiles leave fewer rows unassigned, and offer less parallelism.
pub(super) const MAX_TILE_SIZE: u32 = 2048;

#[derive(Clone, Copy)]
pub(super) struct Tiling {
    /// M is `1 << residue_bits`.
    pub residue_bits: u32,
    /// The number of rows of the largest tile.
    pub tile_size: u32,
}

/// Tiles that can be filled concurrently.
#[derive(Clone)]
pub(crate) struct GreedyPass {
    pub row_residues: Range<u32>,
    pub shift: u32,
    pub seed: u32,
}

impl Tiling {
    pub fn new(n: u32) -> Self {
        let residue_bits = n.div_ceil(MAX_TILE_SIZE).next_power_of_two().ilog2();
        Self { residue_bits, tile_size: n.div_ceil(1 << residue_bits) }
    }

    pub fn modulus(self) -> u32 {
        1 << self.residue_bits
    }

    /// The number of 64-bit words that hold the lines of one residue.
    pub fn get_residue_words64(self, kind: Line) -> u32 {
        self.tile_size.div_ceil(64) * if kind == Line::Col { 1 } else { 2 }
    }

    /// The difference between the column residues of adjacent rows: twice an odd number. It grows
    /// to a cache line of bits, or the lines of adjacent rows would all map to one cache set.
    pub fn slope(self) -> u32 {
        ((self.modulus() / 128).min(512) & !3) + 2
    }

    /// Two passes that pair every row residue with a different column residue.
    pub fn plan_round(self, round: u32, seeds: &mut SeedStream) -> [GreedyPass; 2] {
        // Rounds alternate in parity, since a strided start frees only every second column.
        let shift = (seeds.next_seed() << 1) | (round % 2);
        let (half, seed) = (self.modulus() / 2, seeds.next_seed());
        // An odd increment reaches the other half of the columns. This one also continues the first
        // pass's progressions of diagonal residues, so that few of them are used twice.
        let second_shift = shift.wrapping_add(self.slope().pow(2) - 1);
        let halves = [(0..half, shift), (half..self.modulus(), second_shift)];
        halves.map(|(row_residues, shift)| GreedyPass { row_residues, shift, seed })
    }

    #[inline(always)]
    pub fn get_col_residue(self, pass: &GreedyPass, row_residue: u32) -> u32 {
        self.slope().wrapping_mul(row_residue).wrapping_add(pass.shift) & (self.modulus() - 1)
    }
}
