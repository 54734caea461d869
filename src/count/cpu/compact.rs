//! Stream compaction of one vector.

use fearless_simd::prelude::*;

/// Moves the lanes of `mask` to the front. Unlike `compress` it leaves the other lanes undefined,
/// which saves a count 5% on Zen 3.
#[inline(always)]
pub(super) fn compact<S: Simd>(simd: S, values: S::u32s, mask: S::mask32s) -> S::u32s {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2().filter(|_| S::u32s::LEN == 8) {
        let values = fearless_simd::u32x8::from_slice(avx2, values.as_slice());
        let compacted = x86::compact(avx2, values, mask.to_bitmask() as u8);
        return S::u32s::from_slice(simd, compacted.as_slice());
    }
    _ = simd;
    values.compress(mask)
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::_mm256_permutevar8x32_epi32;

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx2, kernel, u32x8};

    /// For each mask, the indices of its set bits.
    static PERMUTATIONS: [[u32; 8]; 256] = {
        let (mut table, mut entry) = ([[0; _]; _], 0);
        while entry < 256 * 8 {
            let (mask, lane): (usize, usize) = (entry / 8, entry % 8);
            table[mask][(mask % (1 << lane)).count_ones() as usize] = lane as u32;
            entry += 1;
        }
        table
    };

    kernel!(
        #[inline(always)]
        pub(super) fn compact(avx2: Avx2, values: u32x8<Avx2>, mask: u8) -> u32x8<Avx2> {
            let indices = u32x8::from_slice(avx2, &PERMUTATIONS[usize::from(mask)]);
            _mm256_permutevar8x32_epi32(values.into(), indices.into()).simd_into(avx2)
        }
    );
}
