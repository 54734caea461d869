//! Counter-based random numbers: each is a hash of a seed and an index, so none depends on the
//! order of evaluation. `shaders/shared/common.wgsl` has the same `mix`, `hash` and `reduce_range`.

use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_pcg::Pcg32;

/// The seeds of a job's steps, all derived from the job's seed.
pub(crate) struct SeedStream(Pcg32);

impl SeedStream {
    pub fn new(seed: u64) -> Self {
        Self(Pcg32::seed_from_u64(seed))
    }

    pub fn next_seed(&mut self) -> u32 {
        self.0.next_u32()
    }

    /// Samples a value in `0..bound`.
    pub fn sample_below(&mut self, bound: u32) -> u32 {
        reduce_range(self.next_seed(), bound)
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        items.shuffle(&mut self.0);
    }
}

/// MurmurHash3's finaliser, a bijection.
#[inline(always)]
pub(crate) fn mix(mut x: u32) -> u32 {
    x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
    x = (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35);
    x ^ (x >> 16)
}

#[inline(always)]
pub(crate) fn hash(seed: u32, index: u32) -> u32 {
    mix(index.wrapping_mul(0x9e37_79b9) ^ seed)
}

/// Scales a hash to `0..bound`.
#[inline(always)]
pub(crate) fn reduce_range(hash: u32, bound: u32) -> u32 {
    ((u64::from(hash) * u64::from(bound)) >> 32) as u32
}

/// A stride that visits all of `0..len` modulo `len` with low discrepancy: it is near the golden
/// section of `len`, and coprime to it.
pub(crate) fn get_scatter_stride(len: u64) -> u64 {
    let golden = ((u128::from(len) * 0x9e37_79b9_7f4a_7c15) >> 64) as u64;
    (golden..len).find(|&stride| num_integer::gcd(stride, len) == 1).unwrap_or(0)
}
