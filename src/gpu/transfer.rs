//! Transfers through fixed rings of staging buffers.
//!
//! `Queue::write_buffer` allocates a staging buffer for every call, and loses the device if that
//! fails. With a ring, the host fills or drains one buffer while the device copies another.

use std::collections::VecDeque;

use bytemuck::Pod;
use wgpu::{Buffer, BufferUsages};

use super::stream::to_driver_error;
use super::{Device, Stream};
use crate::error::Result;

const RING_LEN: usize = 3;

/// Bytes per parallel copy task. One thread reaches a fifth of the bandwidth of PCIe.
const TASK_BYTES: usize = 512 << 10;

/// A buffer, and an offset in words.
pub(super) type Position<'a> = (&'a Buffer, u32);

/// A staging buffer, and the submission that last used it.
type Staging = (Buffer, u32);

fn create_staging_buffer(device: &Device, bytes: u64, usage: BufferUsages) -> Result<Buffer> {
    let bytes = bytes.next_multiple_of(256);
    device.allocate_in_any_heap(bytes, || device.create_buffer("staging", bytes, usage))
}

pub(crate) struct Uploader {
    chunk_bytes: u64,
    /// The least recently used buffer first.
    ring: VecDeque<Staging>,
}

impl Uploader {
    /// Each upload may have up to `chunk_bytes`.
    pub fn new(chunk_bytes: u64) -> Self {
        Self { chunk_bytes, ring: VecDeque::new() }
    }

    /// Records a copy of `items` to the device.
    pub fn upload(&mut self, stream: &mut Stream, items: &[impl Pod], to: Position) -> Result<()> {
        self.upload_and_map(stream, bytemuck::cast_slice(items), to, |_, _| ()).map(drop)
    }

    /// As [`upload`](Self::upload). It also calls `map` with the offset and the items of each part
    /// while that is in the cache, and returns the results.
    pub fn upload_and_map<R: Send>(
        &mut self,
        stream: &mut Stream,
        items: &[u32],
        target: Position,
        map: impl Fn(usize, &[u32]) -> R + Sync,
    ) -> Result<Vec<R>> {
        let (bytes, part_len) = (size_of_val(items) as u64, TASK_BYTES / 4);
        if bytes == 0 {
            return Ok(Vec::new());
        }
        let usage = BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
        let is_full = self.ring.len() == RING_LEN;
        let buffer = match self.ring.pop_front_if(|_| is_full) {
            Some((buffer, serial)) => stream.wait_for_submission(serial).map(|()| buffer)?,
            None => create_staging_buffer(stream.device, self.chunk_bytes, usage)?,
        };
        let mut view = buffer.get_mapped_range_mut(..).map_err(to_driver_error)?;
        let mut remaining = view.slice(..);
        let split = |part| Some((remaining.split_off(..size_of_val(part))?, part));
        let tasks = items.chunks(part_len).filter_map(split).enumerate();
        let results = stream.context.parallel_map(tasks, |(index, (mut staging, part))| {
            let result = map(index * part_len, part);
            staging.copy_from_slice(bytemuck::cast_slice(part));
            result
        })?;
        drop(view);
        buffer.unmap();
        stream.copy((&buffer, 0), target, bytes);
        stream.context.counters.transferred_bytes.add(bytes);
        let serial = stream.map_on_completion(&buffer, wgpu::MapMode::Write);
        self.ring.push_back((buffer, serial));
        Ok(results)
    }
}

/// Downloads arrive in the order of their requests.
pub(crate) struct Downloader {
    chunk_bytes: u64,
    pending: VecDeque<Staging>,
    idle: Vec<Buffer>,
}

impl Downloader {
    /// Each download may have up to `chunk_bytes`.
    pub fn new(chunk_bytes: u64) -> Self {
        Self { chunk_bytes, pending: VecDeque::new(), idle: Vec::new() }
    }

    /// Whether a download must be received before the next request.
    pub fn is_full(&self) -> bool {
        self.pending.len() >= RING_LEN
    }

    /// Submits a copy of `len` words.
    pub fn request(&mut self, stream: &mut Stream, source: Position, len: u32) -> Result<()> {
        let (bytes, usage) = (4 * u64::from(len), BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let create_buffer = || create_staging_buffer(stream.device, self.chunk_bytes, usage);
        let buffer = self.idle.pop().map_or_else(create_buffer, Ok)?;
        stream.copy(source, (&buffer, 0), bytes);
        stream.context.counters.transferred_bytes.add(bytes);
        let serial = stream.map_on_completion(&buffer, wgpu::MapMode::Read);
        self.pending.push_back((buffer, serial));
        stream.submit()
    }

    /// Waits for the oldest request, and fills `output` from its start.
    pub fn receive<T: Pod>(&mut self, stream: &mut Stream, output: &mut [T]) -> Result<()> {
        let (buffer, serial) = self.pending.pop_front().expect("a download was requested");
        stream.wait_for_submission(serial)?;
        let view = buffer.get_mapped_range(..).map_err(to_driver_error)?;
        let targets = bytemuck::cast_slice_mut::<T, u8>(output).chunks_mut(TASK_BYTES);
        let tasks = targets.zip(view.chunks(TASK_BYTES));
        stream.context.parallel_map(tasks, |(to, from)| to.copy_from_slice(&from[..to.len()]))?;
        drop(view);
        buffer.unmap();
        self.idle.push(buffer);
        Ok(())
    }
}
