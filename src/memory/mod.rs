//! Large allocations, the check that they fit, and cache hints.

mod allocation;
mod available;
mod cgroup;

pub(crate) use allocation::{Array, allocate_zeroed, grow, push, reserve_huge_pages};
pub(crate) use available::check_available_memory;

/// Starts loading `items[index]` into the cache. An out-of-range `index` has no effect.
///
/// On Zen 5 this reduces a random access to a 32 MB bitset from 14.6 ns to 6.6 ns.
#[inline(always)]
pub(crate) fn prefetch<T>(items: &[T], index: usize) {
    prefetch_address(items.as_ptr().wrapping_add(index));
}

/// As [`prefetch`], for memory that is borrowed elsewhere.
#[inline(always)]
pub(crate) fn prefetch_address<T>(_address: *const T) {
    // SAFETY: a prefetch reads nothing and cannot fault, and SSE is part of x86-64.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}
