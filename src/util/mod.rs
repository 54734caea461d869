//! General data structures and arithmetic.

pub(crate) mod bitset;
pub(crate) mod counting_sort;
pub(crate) mod permutation;
pub(crate) mod random;
pub(crate) mod text;

use std::ops::Range;

/// Splits `0..len` into consecutive ranges of at most `chunk_len`.
pub(crate) fn chunk_ranges(len: u32, chunk_len: u32) -> impl Iterator<Item = Range<u32>> + Clone {
    (0..len).step_by(chunk_len as usize).map(move |it| it..len.min(it.saturating_add(chunk_len)))
}
