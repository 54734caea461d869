//! A seeded permutation of `0..n` that computes each element independently.
//!
//! Fisher-Yates misses the cache once per element and cannot be split between threads. A Feistel
//! network is a bijection that needs only arithmetic. It permutes a rectangle slightly larger than
//! `n`, and is applied again to each value that is out of range (cycle walking; Black and Rogaway,
//! "Ciphers with Arbitrary Finite Domains", 2002).

use fearless_simd::{Level, dispatch};

use super::random::SeedStream;

#[derive(Clone, Copy)]
pub(crate) struct FeistelPermutation {
    n: u32,
    /// A value is `high << low_bits | low`, with `high` below `high_count`.
    low_bits: u32,
    high_count: u32,
    round_keys: [[u32; 2]; 3],
}

impl FeistelPermutation {
    pub fn new(n: u32, seeds: &mut SeedStream) -> Self {
        let low_bits = (u32::BITS - n.leading_zeros()).div_ceil(2);
        let round_keys = std::array::from_fn(|_| [seeds.next_seed(), seeds.next_seed()]);
        Self { n, low_bits, high_count: n.div_ceil(1 << low_bits), round_keys }
    }

    /// Writes the elements from `first_index` on to `output`.
    pub fn fill(self, simd: Level, first_index: u32, output: &mut [u32]) {
        dispatch!(simd, _simd => self.fill_inline(first_index, output));
    }

    #[inline(always)]
    fn fill_inline(self, mut index: u32, output: &mut [u32]) {
        // Few values are out of range. A second loop handles them, so that the first vectorises.
        for chunk in output.chunks_mut(256) {
            let mut max_value = 0;
            for value in chunk.iter_mut() {
                *value = self.permute(index);
                max_value = max_value.max(*value);
                index += 1;
            }
            if max_value >= self.n {
                for value in chunk {
                    while *value >= self.n {
                        *value = self.permute(*value);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn permute(self, value: u32) -> u32 {
        let low_mask = (1 << self.low_bits) - 1;
        let (mut high, mut low) = (value >> self.low_bits, value & low_mask);
        for [low_key, high_key] in self.round_keys {
            low ^= hash_half(high, low_key) & low_mask;
            high += (hash_half(low, high_key) * self.high_count) >> 16;
            high = high.min(high.wrapping_sub(self.high_count));
        }
        high << self.low_bits | low
    }
}

/// The round function, with 16 bits of output.
#[inline(always)]
fn hash_half(half: u32, key: u32) -> u32 {
    let x = (half ^ key).wrapping_mul(0x85eb_ca6b);
    (x ^ (x >> 15)).wrapping_mul(0xc2b2_ae35) >> 16
}

#[test]
fn elements_are_distinct_and_spread_for_the_largest_n() {
    let n = u32::MAX;
    let mut values = vec![0; 100_000];
    let permutation = FeistelPermutation::new(n, &mut SeedStream::new(0));
    permutation.fill(Level::new(), n - 100_000, &mut values);
    values.sort_unstable();
    assert!(values.is_sorted_by(|a, b| a < b) && values[99_999] < n);
    assert!(values[50_000].abs_diff(n / 2) < n / 100);
}
