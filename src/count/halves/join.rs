//! Counts the pairs of a *member* and a *probe* with disjoint signatures, by two ideas from Evgeny
//! Kluev's N-Queens-Count-Sol.
//!
//! The members that occupy a diagonal need only the probes that do not, so they are partitioned
//! until they fit a block. A block is transposed, so that one vector says which members leave a
//! diagonal free. For each chunk of a signature, a table holds the AND of those vectors for every
//! pattern of its bits (the method of Four Russians), and a probe takes one lookup for each chunk.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u64x8};

use crate::error::Result;
use crate::runtime::Context;
use crate::util::bitset::{low_bits, transpose};

const BLOCK_LEN: usize = 512;

/// Each word of a signature has at most 27 bits.
const CHUNK_SHIFTS: [usize; 8] = [0, 7, 14, 21, 32, 39, 46, 53];
const CHUNK_BITS: usize = 7;

/// One bit for each member of a block.
type BlockMask = [u64; BLOCK_LEN / 64];

pub(super) struct Joiner<'a> {
    context: &'a Context,
    tables: Box<[[BlockMask; 1 << CHUNK_BITS]; CHUNK_SHIFTS.len()]>,
}

impl<'a> Joiner<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, tables: bytemuck::zeroed_box() }
    }

    pub fn count_pairs(&mut self, members: &mut [u64], probes: &mut [u64]) -> Result<u64> {
        self.context.check_interrupt()?;
        if probes.is_empty() {
            return Ok(0);
        }
        let Some(bit) = select_bit(members, probes) else {
            let blocks = members.chunks(BLOCK_LEN);
            return Ok(blocks.map(|block| self.join_block(block, probes)).sum());
        };
        let (with_bit, others) = partition(members, |member| member & bit != 0);
        let count = self.count_pairs(with_bit, partition(probes, |probe| probe & bit == 0).0)?;
        Ok(count + self.count_pairs(others, probes)?)
    }

    fn join_block(&mut self, block: &[u64], probes: &[u64]) -> u64 {
        dispatch!(self.context.simd, simd => {
            let (mut free_masks, mut present) = ([BlockMask::default(); 64], BlockMask::default());
            for (word, members) in block.chunks(64).enumerate() {
                let mut matrix = [0; 64];
                matrix[..members.len()].copy_from_slice(members);
                transpose(&mut matrix);
                free_masks.iter_mut().zip(matrix).for_each(|(free, bits)| free[word] = !bits);
                present[word] = low_bits(members.len() as u32);
            }
            for (table, shift) in self.tables.iter_mut().zip(CHUNK_SHIFTS) {
                table[0] = present;
                for pattern in 1..table.len() {
                    let free = &free_masks[shift + pattern.trailing_zeros() as usize];
                    let rest = u64x8::from_slice(simd, &table[pattern & (pattern - 1)]);
                    table[pattern] = (rest & u64x8::from_slice(simd, free)).to_array();
                }
            }
            let mut counts = u64x8::splat(simd, 0);
            for probe in probes {
                let mut mask = u64x8::splat(simd, !0);
                for (table, shift) in self.tables.iter().zip(CHUNK_SHIFTS) {
                    mask &= u64x8::from_slice(simd, &table[(probe >> shift) as usize % table.len()]);
                }
                counts += mask.count_ones();
            }
            counts.reduce_sum()
        })
    }
}

/// Moves the signatures that satisfy `predicate` to the front without a branch, and splits there.
pub fn partition(items: &mut [u64], predicate: impl Fn(u64) -> bool) -> (&mut [u64], &mut [u64]) {
    let mut len = 0;
    for index in 0..items.len() {
        items.swap(index, len);
        len += usize::from(predicate(items[len]));
    }
    items.split_at_mut(len)
}

/// The bit that excludes the most pairs among 64 members and 64 probes, if a split is worthwhile.
fn select_bit(members: &[u64], probes: &[u64]) -> Option<u64> {
    let count_bits = |signatures: &[u64]| {
        let mut samples = std::array::from_fn(|index| signatures[index * signatures.len() / 64]);
        transpose(&mut samples);
        samples.map(u64::count_ones)
    };
    let [members, probes] =
        (members.len() > BLOCK_LEN).then(|| [members, probes].map(count_bits))?;
    let (score, bit) = (0..64).map(|bit| (members[bit] * probes[bit], bit)).max()?;
    (score > 0).then_some(1 << bit)
}
