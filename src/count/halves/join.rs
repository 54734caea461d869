//! Counts the pairs without a common diagonal. `shaders/count/join.wgsl` is its GPU counterpart.
//!
//! A block of 512 half boards is transposed, so that one vector says which of them leave a diagonal
//! free. For each chunk of a signature, a table holds the AND of those vectors for every pattern of
//! its bits (the method of Four Russians). A probe then meets all 512 with one lookup per chunk.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u64x8};

use crate::util::bitset::{low_bits, transpose};

pub(super) const BLOCK_LEN: usize = 512;

/// Six tables of this many bits take 24 KiB, and stay in the first-level cache.
pub(super) const CHUNK_BITS: usize = 6;
const MAX_CHUNKS: usize = 9;

/// One bit for each member of a block.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct BlockMask([u64; 8]);

type Table = [BlockMask; 1 << CHUNK_BITS];

pub(super) struct Joiner {
    tables: Box<[Table; MAX_CHUNKS]>,
}

impl Default for Joiner {
    fn default() -> Self {
        Self { tables: Box::new([[BlockMask([0; 8]); _]; _]) }
    }
}

impl Joiner {
    /// The compatible pairs with the first list of `probes`, plus twice those with the second.
    pub fn join_block(
        &mut self,
        simd: Level,
        chunk_count: usize,
        block: &[u64],
        probes: [&[u64]; 2],
    ) -> u64 {
        dispatch!(simd, simd => build_tables(simd, block, &mut self.tables[..chunk_count]));
        let count_pairs = match chunk_count {
            4 => count_pairs::<4>,
            5 => count_pairs::<5>,
            6 => count_pairs::<6>,
            7 => count_pairs::<7>,
            8 => count_pairs::<8>,
            _ => count_pairs::<MAX_CHUNKS>,
        };
        count_pairs(simd, &self.tables, probes[0]) + 2 * count_pairs(simd, &self.tables, probes[1])
    }
}

#[inline(always)]
fn build_tables<S: Simd>(simd: S, block: &[u64], tables: &mut [Table]) {
    let mut free_masks = [BlockMask([0; 8]); 64];
    let mut present = BlockMask([0; 8]);
    for (word, members) in block.chunks(64).enumerate() {
        let mut matrix = [0; 64];
        matrix[..members.len()].copy_from_slice(members);
        transpose(&mut matrix);
        for (free_mask, occupied) in free_masks[..tables.len() * CHUNK_BITS].iter_mut().zip(matrix)
        {
            free_mask.0[word] = !occupied;
        }
        present.0[word] = low_bits(members.len() as u32);
    }
    for (table, free_masks) in tables.iter_mut().zip(free_masks.as_chunks::<CHUNK_BITS>().0) {
        table[0] = present;
        for (bit, free_mask) in free_masks.iter().enumerate() {
            let free_mask = u64x8::from_slice(simd, &free_mask.0);
            for pattern in 0..1 << bit {
                table[pattern | 1 << bit].0 =
                    (u64x8::from_slice(simd, &table[pattern].0) & free_mask).to_array();
            }
        }
    }
}

/// Carry-save adders (Harley and Seal) leave one population count per four probes.
fn count_pairs<const CHUNKS: usize>(
    simd: Level,
    tables: &[Table; MAX_CHUNKS],
    probes: &[u64],
) -> u64 {
    dispatch!(simd, simd => {
        let zero = u64x8::splat(simd, 0);
        let (mut ones, mut twos, mut four_counts) = (zero, zero, zero);
        let (quads, remainder) = probes.as_chunks::<4>();
        for &[a, b, c, d] in quads {
            let first_carry = add_carry_save(&mut ones, look_up::<_, CHUNKS>(simd, tables, a), look_up::<_, CHUNKS>(simd, tables, b));
            let second_carry = add_carry_save(&mut ones, look_up::<_, CHUNKS>(simd, tables, c), look_up::<_, CHUNKS>(simd, tables, d));
            four_counts += add_carry_save(&mut twos, first_carry, second_carry).count_ones();
        }
        let mut counts = (four_counts << 2) + (twos.count_ones() << 1) + ones.count_ones();
        for &probe in remainder {
            counts += look_up::<_, CHUNKS>(simd, tables, probe).count_ones();
        }
        counts.reduce_sum()
    })
}

/// The members that are compatible with `probe`.
#[inline(always)]
fn look_up<S: Simd, const CHUNKS: usize>(
    simd: S,
    tables: &[Table; MAX_CHUNKS],
    probe: u64,
) -> u64x8<S> {
    let mut compatible_mask = u64x8::splat(simd, !0);
    for (chunk, table) in tables[..CHUNKS].iter().enumerate() {
        compatible_mask &= u64x8::from_slice(
            simd,
            &table[(probe >> (chunk * CHUNK_BITS)) as usize % table.len()].0,
        );
    }
    compatible_mask
}

/// Adds `a` and `b` to `sum` in each bit, and returns the carries.
#[inline(always)]
fn add_carry_save<S: Simd>(sum: &mut u64x8<S>, a: u64x8<S>, b: u64x8<S>) -> u64x8<S> {
    let partial = a ^ b;
    let carry = a & b | partial & *sum;
    *sum ^= partial;
    carry
}
