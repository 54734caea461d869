//! Device arrays of any length, split into segments that each fit one binding.

use std::ops::Range;

use super::Device;
use crate::util::chunk_ranges;

/// A kernel sees one segment at a time, and skips the items of the others.
pub(crate) struct SegmentedBuffer {
    pub segments: Vec<Segment>,
}

pub(crate) struct Segment {
    pub items: Range<u32>,
    pub buffer: wgpu::Buffer,
}

impl SegmentedBuffer {
    /// Creates an array of `len` items of `item_bits` each, with `segment_len` items per segment.
    pub fn new(device: &Device, label: &str, len: u32, segment_len: u32, item_bits: u32) -> Self {
        let create_segment = |items: Range<u32>| {
            let word_count = (items.len() as u64 * u64::from(item_bits)).div_ceil(32) as u32;
            Segment { items, buffer: device.create_storage_buffer(label, word_count) }
        };
        Self { segments: chunk_ranges(len, segment_len).map(create_segment).collect() }
    }
}
