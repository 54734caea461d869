//! Kernel times from timestamp queries, on adapters that have them.

use std::collections::BTreeMap;
use std::time::Duration;

use wgpu::{Buffer, BufferUsages, CommandEncoder};

use super::Device;

/// The most compute passes in one submission. macOS freezes on several hundred.
pub(super) const MAX_PASSES: usize = 64;

/// A submission's report has its status at offset 0, and its timestamps from here.
const TIMESTAMP_OFFSET: u64 = 256;
pub(super) const REPORT_BYTES: u64 = TIMESTAMP_OFFSET + 16 * MAX_PASSES as u64;

pub(super) struct PassTimer {
    queries: wgpu::QuerySet,
    resolved: Buffer,
    nanoseconds_per_tick: f64,
    /// The time by the first kernel of each pass.
    totals: BTreeMap<&'static str, Duration>,
}

impl PassTimer {
    pub fn new(device: &Device) -> Option<Self> {
        let usage = BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC;
        device.device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| Self {
            queries: device.device.create_query_set(&wgpu::QuerySetDescriptor {
                label: Some("timestamps"),
                ty: wgpu::QueryType::Timestamp,
                count: 2 * MAX_PASSES as u32,
            }),
            resolved: device.create_buffer("timestamps", REPORT_BYTES, usage),
            nanoseconds_per_tick: device.queue.get_timestamp_period().into(),
            totals: BTreeMap::new(),
        })
    }

    pub fn get_writes(&self, pass_index: usize) -> wgpu::ComputePassTimestampWrites<'_> {
        wgpu::ComputePassTimestampWrites {
            query_set: &self.queries,
            beginning_of_pass_write_index: Some(2 * pass_index as u32),
            end_of_pass_write_index: Some(2 * pass_index as u32 + 1),
        }
    }

    /// Copies the timestamps of `pass_count` passes to `report`.
    pub fn resolve(&self, encoder: &mut CommandEncoder, pass_count: usize, report: &Buffer) {
        encoder.resolve_query_set(&self.queries, 0..2 * pass_count as u32, &self.resolved, 0);
        let bytes = 16 * pass_count as u64;
        encoder.copy_buffer_to_buffer(&self.resolved, 0, report, TIMESTAMP_OFFSET, bytes);
    }

    /// Returns the total time of `passes` in `report`, or `None` if a timestamp is zero or does not
    /// advance. macOS 26 offers timestamp queries and writes zeros.
    pub fn record_passes(&mut self, passes: &[&'static str], report: &[u8]) -> Option<Duration> {
        let timestamps = &report[TIMESTAMP_OFFSET as usize..];
        let record_pass = |(&kernel, bytes): (_, &[u8])| {
            let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(bytes);
            let nanoseconds = end.checked_sub(start)? as f64 * self.nanoseconds_per_tick;
            let time = Duration::from_nanos(nanoseconds.ceil() as u64);
            (start > 0 && !time.is_zero()).then(|| {
                *self.totals.entry(kernel).or_default() += time;
                time
            })
        };
        passes.iter().zip(timestamps.chunks_exact(16)).map(record_pass).sum()
    }
}

impl Drop for PassTimer {
    fn drop(&mut self) {
        for (kernel, time) in &self.totals {
            log::trace!("kernel {kernel}: {time:.3?}");
        }
    }
}
