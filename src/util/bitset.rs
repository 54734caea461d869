//! A fixed-size bitset, and operations on slices of words.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use fearless_simd::dispatch;

use crate::error::Result;
use crate::geometry::Line;
use crate::memory::Array;
use crate::runtime::Context;

/// Words per parallel task: one huge page.
const TASK_WORDS: usize = 1 << 18;

#[derive(Default)]
pub(crate) struct BitSet {
    /// Ends with a padding word, so that [`load_unaligned`] can start at any bit.
    pub words: Array<u64>,
}

impl BitSet {
    pub fn new(len: u64) -> Result<Self> {
        Ok(Self { words: Array::zeroed(len.div_ceil(64) as usize + 1)? })
    }

    /// An empty set for each kind of line on a board of `n`, in the order of [`Line::ALL`].
    pub fn for_lines(n: u32) -> Result<[Self; 3]> {
        let [diags, antis, cols] = Line::ALL.map(|kind| Self::new(kind.count(n)));
        Ok([diags?, antis?, cols?])
    }

    /// The set of the indices at which `values` equals `target`.
    pub fn from_matches(context: &Context, values: &[u32], target: u32) -> Result<Self> {
        let mut set = Self::new(values.len() as u64)?;
        let chunks = values.chunks(64 << 12).zip(set.words.chunks_mut(1 << 12));
        context.parallel_map(chunks, |(values, words)| {
            dispatch!(context.simd, _simd => for (values, word) in values.chunks(64).zip(words) {
                let mut matches = 0;
                for (bit, &value) in values.iter().enumerate() {
                    matches |= u64::from(value == target) << bit;
                }
                *word = matches;
            });
        })?;
        Ok(set)
    }

    pub fn count_ones(&self, context: &Context) -> Result<u64> {
        let count = |words| dispatch!(context.simd, _simd => count_ones(words));
        Ok(context.parallel_map(self.words.chunks(TASK_WORDS), count)?.iter().sum())
    }

    /// Adds the members of `other`. Unchanged words are not written, so the pages of a sparse set
    /// stay untouched.
    pub fn union_with(&mut self, context: &Context, other: &Self) -> Result<()> {
        let chunks = self.words.chunks_mut(TASK_WORDS).zip(other.words.chunks(TASK_WORDS));
        context.parallel_map(chunks, |(words, other_words)| {
            let pairs = words.iter_mut().zip(other_words).filter(|(_, other)| **other != 0);
            pairs.for_each(|(word, other)| *word |= other);
        })?;
        Ok(())
    }

    /// The members in `range`, in ascending order. `range.start` must be a multiple of 64.
    pub fn iter_ones(&self, range: Range<u32>) -> impl Iterator<Item = u32> {
        self.iter_words(range, true).flat_map(iter_indices)
    }

    /// Appends the indices in `range` whose bit equals `value`, in ascending order. `range.start`
    /// must be a multiple of 64.
    #[inline(always)]
    pub fn append_indices(&self, range: Range<u32>, value: bool, output: &mut Vec<u32>) {
        for word in self.iter_words(range, value) {
            output.extend(iter_indices(word));
        }
    }

    /// For each word in `range`, the index of its first bit, and its bits that equal `value`.
    #[inline(always)]
    fn iter_words(&self, range: Range<u32>, value: bool) -> impl Iterator<Item = (u32, u64)> {
        let (words, end, inversion) = (&*self.words, range.end, if value { 0 } else { !0 });
        let get_word = move |first: u32| words[first as usize / 64] ^ inversion;
        range.step_by(64).map(move |first| (first, get_word(first) & low_bits(end - first)))
    }

    /// A view of the words that threads can share.
    pub fn as_atomic(&mut self) -> &[AtomicU64] {
        zerocopy::transmute_mut!(&mut *self.words) as &mut [AtomicU64]
    }
}

#[inline(always)]
pub(crate) fn get_bit(words: &[u64], bit: u64) -> bool {
    words[(bit / 64) as usize] >> (bit % 64) & 1 != 0
}

#[inline(always)]
pub(crate) fn set_bit(words: &mut [u64], bit: u64) {
    words[(bit / 64) as usize] |= 1 << (bit % 64);
}

#[inline(always)]
pub(crate) fn clear_bit(words: &mut [u64], bit: u64) {
    words[(bit / 64) as usize] &= !(1 << (bit % 64));
}

#[inline(always)]
pub(crate) fn count_ones(words: &[u64]) -> u64 {
    words.iter().map(|word| u64::from(word.count_ones())).sum()
}

/// The 64 bits that start at `bit`.
#[inline(always)]
pub(crate) fn load_unaligned(words: &[u64], bit: u64) -> u64 {
    let index = (bit / 64) as usize;
    ((u128::from(words[index + 1]) << 64 | u128::from(words[index])) >> (bit % 64)) as u64
}

/// The indices of the set bits of `word`, in ascending order.
#[inline(always)]
pub(crate) fn iter_ones(mut word: u64) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros());
        word &= word.wrapping_sub(1);
        bit
    })
}

/// A word with its lowest `count` bits set, or all 64 if `count` is larger.
#[inline(always)]
pub(crate) fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

#[inline(always)]
fn iter_indices((first, word): (u32, u64)) -> impl Iterator<Item = u32> {
    iter_ones(word).map(move |bit| first + bit)
}

/// Transposes a 64 by 64 bit matrix by swapping blocks of decreasing size across the diagonal.
#[inline(always)]
pub(crate) fn transpose(matrix: &mut [u64; 64]) {
    #[inline(always)]
    fn swap_blocks<const SIZE: usize>(matrix: &mut [u64; 64]) {
        let low_halves = u64::MAX / ((1 << SIZE) + 1);
        for rows in matrix.chunks_exact_mut(2 * SIZE) {
            for row in 0..SIZE {
                let difference = (rows[row] >> SIZE ^ rows[row + SIZE]) & low_halves;
                rows[row] ^= difference << SIZE;
                rows[row + SIZE] ^= difference;
            }
        }
    }
    swap_blocks::<32>(matrix);
    swap_blocks::<16>(matrix);
    swap_blocks::<8>(matrix);
    swap_blocks::<4>(matrix);
    swap_blocks::<2>(matrix);
    swap_blocks::<1>(matrix);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::random::hash;

    #[test]
    fn transpose_swaps_rows_and_columns() {
        let get_row =
            |row: usize| u64::from(hash(1, row as u32)) << 32 | u64::from(hash(2, row as u32));
        let mut matrix = std::array::from_fn(get_row);
        transpose(&mut matrix);
        for (row, transposed) in matrix.iter().enumerate() {
            for col in 0..64 {
                assert_eq!(transposed >> col & 1, get_row(col) >> row & 1);
            }
        }
    }
}
