//! Excludes pairs of half boards by recursive partitioning. `shaders/count/partition.wgsl` does the
//! same job with one key for a whole task.
//!
//! One side supplies the *members* of the join's blocks, and the other the *probes*. The members
//! that occupy a diagonal need only the probes that do not. Each level selects the diagonal that
//! excludes the most pairs in its branch, until the members fit one block.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};

use super::join::{BLOCK_LEN, CHUNK_BITS, Joiner};
use super::task::{Task, get_long_diagonals};
use crate::error::Result;
use crate::runtime::Context;
use crate::util::bitset::{iter_ones, low_bits, transpose};

/// A list that keeps its storage, with room past its end for a whole vector.
#[derive(Default)]
struct SignatureList {
    storage: Vec<u64>,
    len: usize,
}

/// The probes that count once, and those that count twice.
type Probes = [SignatureList; 2];

#[derive(Default)]
pub(super) struct JoinPartitioner {
    members: SignatureList,
    /// The probes of each level of the recursion.
    levels: Vec<Probes>,
    scratch: [SignatureList; 2],
    joiner: Joiner,
}

impl JoinPartitioner {
    /// The weighted number of compatible pairs, before the task's own weight.
    pub fn count_pairs(
        &mut self,
        context: &Context,
        task: &Task,
        signatures: &mut [Vec<u64>; 2],
    ) -> Result<u64> {
        let packing = Packing::new(task);
        signatures.iter_mut().for_each(|signatures| packing.apply(context.simd, signatures));
        let long_bits = if get_long_diagonals(task.n) == 0 { 0 } else { LONG_BITS };
        self.levels.resize_with(64, Probes::default);
        let mut total = 0;
        // The members have no long diagonal. Pairs with none at all are counted from the top only.
        for side in 0..if long_bits == 0 { 1 } else { 2 } {
            let [single, double] = &mut self.levels[0];
            let other_side = &signatures[1 - side];
            self.members.filter_from(context.simd, &signatures[side], long_bits, 0..=0);
            single.filter_from(
                context.simd,
                other_side,
                long_bits,
                (side as u64 * LONG_BIT)..=2 * LONG_BIT,
            );
            double.filter_from(
                context.simd,
                if long_bits == 0 { &[] } else { other_side },
                long_bits,
                LONG_BITS..=LONG_BITS,
            );
            let mut recursion = Recursion {
                context,
                chunk_count: packing.chunk_count,
                scratch: &mut self.scratch,
                joiner: &mut self.joiner,
            };
            total += recursion
                .count_pairs(&mut self.members.storage[..self.members.len], &mut self.levels)?;
        }
        Ok(total)
    }
}

/// In a packed signature, the two long diagonals are the top bits.
const LONG_BIT: u64 = 1 << 62;
const LONG_BITS: u64 = 3 * LONG_BIT;

/// Moves the signature bits on which the sides can conflict into as few chunks as possible.
struct Packing {
    chunk_count: usize,
    kept_bits: u64,
    /// Each entry selects bits with its mask, and rotates them left.
    moves: Vec<(u64, u32)>,
}

impl Packing {
    fn new(task: &Task) -> Self {
        let ([top_bits, bottom_bits], long_bits) =
            (task.get_reachable_bits(), get_long_diagonals(task.n));
        let relevant_bits = top_bits & bottom_bits & !long_bits;
        let chunk_count = (relevant_bits.count_ones() as usize).div_ceil(CHUNK_BITS).max(4);
        let target_bits = low_bits((chunk_count * CHUNK_BITS) as u32);
        let (mut sources, mut holes) = (relevant_bits & !target_bits, target_bits & !relevant_bits);
        let mut moves = Vec::new();
        while sources != 0 {
            // The rotation that fills the most holes.
            let rotation = (1..64)
                .max_by_key(|&rotation| (sources.rotate_left(rotation) & holes).count_ones())
                .unwrap_or(0);
            let mask = sources & holes.rotate_right(rotation);
            (sources, holes) = (sources ^ mask, holes ^ mask.rotate_left(rotation));
            moves.push((mask, rotation));
        }
        moves.extend(
            iter_ones(long_bits).zip(62..).map(|(source, target)| (1 << source, target - source)),
        );
        Self { chunk_count, kept_bits: relevant_bits & target_bits, moves }
    }

    fn apply(&self, simd: Level, signatures: &mut [u64]) {
        dispatch!(simd, _simd => {
            let (chunks, remainder) = signatures.as_chunks_mut::<16>();
            for chunk in chunks {
                self.apply_to(chunk);
            }
            for signature in remainder {
                self.apply_to(std::array::from_mut(signature));
            }
        });
    }

    #[inline(always)]
    fn apply_to<const LEN: usize>(&self, signatures: &mut [u64; LEN]) {
        let original = *signatures;
        signatures.iter_mut().for_each(|signature| *signature &= self.kept_bits);
        for &(mask, rotation) in &self.moves {
            for (packed, original) in signatures.iter_mut().zip(&original) {
                *packed |= (original & mask).rotate_left(rotation);
            }
        }
    }
}

impl SignatureList {
    fn as_slice(&self) -> &[u64] {
        &self.storage[..self.len]
    }

    /// Replaces the list with the signatures whose bits under `mask` have a value in `range`.
    fn filter_from(
        &mut self,
        simd: Level,
        source: &[u64],
        mask: u64,
        range: std::ops::RangeInclusive<u64>,
    ) {
        const MAX_LANES: usize = 8;
        if self.storage.len() < source.len() + MAX_LANES {
            self.storage = vec![0; (source.len() + MAX_LANES) * 9 / 8];
        }
        let (start, width) = (*range.start(), range.end() - range.start());
        self.len = dispatch!(simd, simd => filter_signatures(simd, source, mask, start, width, &mut self.storage));
    }
}

#[inline(always)]
fn filter_signatures<S: Simd>(
    simd: S,
    source: &[u64],
    mask: u64,
    start: u64,
    width: u64,
    output: &mut [u64],
) -> usize {
    let (lanes, mut len) = (S::u64s::LEN, 0);
    let chunks = source.chunks_exact(lanes);
    let remainder = chunks.remainder();
    for chunk in chunks {
        let signatures = S::u64s::from_slice(simd, chunk);
        let is_kept = if width == 0 {
            (signatures & mask).simd_eq(start)
        } else {
            ((signatures & mask) - start).simd_le(width)
        };
        signatures.compress(is_kept).store_slice(&mut output[len..len + lanes]);
        len += is_kept.to_bitmask().count_ones() as usize;
    }
    for &signature in remainder {
        output[len] = signature;
        len += usize::from((signature & mask).wrapping_sub(start) <= width);
    }
    len
}

struct Recursion<'a> {
    context: &'a Context,
    chunk_count: usize,
    scratch: &'a mut [SignatureList; 2],
    joiner: &'a mut Joiner,
}

impl Recursion<'_> {
    /// Joins `members` with the probes in `levels[0]`. The later levels are scratch space.
    fn count_pairs(&mut self, mut members: &mut [u64], levels: &mut [Probes]) -> Result<u64> {
        let simd = self.context.simd;
        let (probes, deeper_levels) =
            levels.split_first_mut().expect("each level uses another of the 64 bits");
        let probes = probes.each_ref().map(SignatureList::as_slice);
        let mut total = 0;
        while members.len() > BLOCK_LEN && !probes[0].is_empty() {
            let bit = select_bit(simd, members, probes[0]);
            let [with_bit, without_bit] = &mut *self.scratch;
            with_bit.filter_from(simd, members, bit, bit..=bit);
            // Members with the bit may stay in the other branch, so the split adds no block.
            let slack = members.len().next_multiple_of(BLOCK_LEN) - members.len();
            let split_len = with_bit.len.min((with_bit.len + slack) / BLOCK_LEN * BLOCK_LEN);
            if bit == 0 || split_len == 0 {
                break;
            }
            without_bit.filter_from(simd, members, bit, 0..=0);
            members[..with_bit.len].copy_from_slice(with_bit.as_slice());
            members[with_bit.len..].copy_from_slice(without_bit.as_slice());
            for (filtered, probes) in deeper_levels[0].iter_mut().zip(probes) {
                filtered.filter_from(simd, probes, bit, 0..=0);
            }
            let branch;
            (branch, members) = members.split_at_mut(split_len);
            total += self.count_pairs(branch, deeper_levels)?;
        }
        for block in
            members.chunks(BLOCK_LEN).filter(|_| probes.iter().any(|probes| !probes.is_empty()))
        {
            self.context.check_interrupt()?;
            total += self.joiner.join_block(simd, self.chunk_count, block, probes);
        }
        #[cfg(test)]
        self.context
            .counters
            .probes
            .add((members.len().div_ceil(BLOCK_LEN) * (probes[0].len() + probes[1].len())) as u64);
        Ok(total)
    }
}

/// The bit that saves the most probes, as estimated from 64 members and 64 probes, or zero.
fn select_bit(simd: Level, members: &[u64], probes: &[u64]) -> u64 {
    dispatch!(simd, _simd => {
        let [member_samples, probe_samples] = [sample_transposed(members), sample_transposed(probes)];
        let slack = members.len().next_multiple_of(BLOCK_LEN) - members.len();
        let mut best = (0, 0);
        for bit in 0..62 {
            // A margin for the sampling error, or the split would often find too few members.
            let member_count = (member_samples[bit].count_ones() as usize).saturating_sub(2) * members.len() / 64;
            let savings = (member_count + slack) / BLOCK_LEN * probe_samples[bit].count_ones() as usize;
            best = best.max((savings * 128 + member_samples[bit].count_ones() as usize, 1 << bit));
        }
        if best.0 >= 128 { best.1 } else { 0 }
    })
}

/// For each bit, which of 64 evenly spaced signatures have it.
#[inline(always)]
fn sample_transposed(signatures: &[u64]) -> [u64; 64] {
    let mut samples = [0; 64];
    for (index, sample) in samples.iter_mut().enumerate() {
        *sample = signatures[index * signatures.len() / 64];
    }
    transpose(&mut samples);
    samples
}
