//! Fallible allocation, in huge pages where the size allows.
//!
//! Huge pages are faulted in three times as fast as small ones, and remove most TLB misses from
//! random accesses.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
use memmap2::MmapMut;

use super::available::{check_available_memory, out_of_memory_error};
use crate::error::Result;

const HUGE_PAGE_BYTES: usize = 2 << 20;

/// A zeroed working array. From 1 MiB it is a memory map of whole huge pages.
pub(crate) enum Array<T> {
    Heap(Vec<T>),
    Mapped { pages: MmapMut, bytes: usize },
}

impl<T> Default for Array<T> {
    fn default() -> Self {
        Self::Heap(Vec::new())
    }
}

impl<T: Pod> Array<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>());
        if bytes < HUGE_PAGE_BYTES / 2 {
            return allocate_zeroed(len).map(Self::Heap);
        }
        let pages = bytes
            .checked_next_multiple_of(HUGE_PAGE_BYTES)
            .and_then(|bytes| MmapMut::map_anon(bytes).ok())
            .ok_or_else(|| out_of_memory_error(bytes as u64))?;
        // A kernel without huge pages rejects the advice, and small pages work too.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        Ok(Self::Mapped { pages, bytes })
    }
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap(items) => items,
            Self::Mapped { pages, bytes } => bytemuck::cast_slice(&pages[..*bytes]),
        }
    }
}

impl<T: Pod> DerefMut for Array<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap(items) => items,
            Self::Mapped { pages, bytes } => bytemuck::cast_slice_mut(&mut pages[..*bytes]),
        }
    }
}

/// Allocates a zeroed vector, whose pages stay untouched until they are written.
pub(crate) fn allocate_zeroed<T: Pod>(len: usize) -> Result<Vec<T>> {
    let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
    check_available_memory(bytes)?;
    let mut items = bytemuck::try_zeroed_vec(len).map_err(|()| out_of_memory_error(bytes))?;
    advise_huge_pages(&mut items);
    Ok(items)
}

/// Reserves capacity for `additional` items, with an error where `Vec::reserve` would abort.
fn reserve<T>(items: &mut Vec<T>, additional: usize) -> Result<()> {
    let bytes = (additional as u64).saturating_mul(size_of::<T>() as u64);
    check_available_memory(bytes)?;
    items.try_reserve_exact(additional).map_err(|_| out_of_memory_error(bytes))
}

/// Makes room for `additional` items. A large vector grows by an eighth, so that one which just
/// fits in memory is not refused.
#[inline(always)]
pub(crate) fn grow<T>(items: &mut Vec<T>, additional: usize) -> Result<()> {
    if items.capacity() - items.len() >= additional {
        return Ok(());
    }
    reserve(items, additional.max(items.len() / 8).max(items.len().clamp(8, 1 << 12)))
}

/// As `Vec::push`, with an error where that would abort.
#[inline(always)]
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    grow(items, 1).map(|()| items.push(item))
}

/// As [`reserve`], in huge pages. A later reallocation of `items` would copy it.
pub(crate) fn reserve_huge_pages<T>(items: &mut Vec<T>, additional: usize) -> Result<()> {
    reserve(items, additional)?;
    advise_huge_pages(items.spare_capacity_mut());
    Ok(())
}

/// On Zen 3 this reduces the time to read 400 MB of `.npy` from 0.38 s to 0.17 s.
fn advise_huge_pages<T>(_items: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        let (bytes, start) = (size_of_val(_items), _items.as_mut_ptr().cast::<u8>());
        let offset = start.align_offset(HUGE_PAGE_BYTES);
        let aligned_bytes = bytes.saturating_sub(offset) / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
        if aligned_bytes > 0 {
            let (first, advice) = (start.wrapping_add(offset), rustix::mm::Advice::LinuxHugepage);
            // SAFETY: the range lies inside `_items`, and this advice changes neither the
            // contents of memory nor its protection.
            let _ = unsafe { rustix::mm::madvise(first.cast(), aligned_bytes, advice) };
        }
    }
}
