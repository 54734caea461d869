//! A board in device memory, and its transfers. `shaders/shared/board.wgsl` is the device's side.

use std::ops::Range;

use fearless_simd::dispatch;
use wgpu::Buffer;

use crate::check::PendingSolution;
use crate::error::{Result, check_invariant};
use crate::gpu::{Device, Dispatch, Downloader, SegmentedBuffer, Stream, Uploader, shader_struct};
use crate::runtime::Phase;
use crate::util::bitset::BitSet;
use crate::util::chunk_ranges;

pub(crate) const ROWS_PER_INVOCATION: u32 = 8;

/// Segments and batches are multiples of this many rows.
const ROW_ALIGNMENT: u32 = 4096;

/// Staging memory takes time to allocate, so a batch is about this fraction of a large board.
const TARGET_BATCH_COUNT: u32 = 48;
const MIN_BATCH_ROWS: u32 = 1 << 21;

pub(crate) struct DeviceBoard {
    pub cols: SegmentedBuffer,
    /// One bit for each row, with the same segments.
    pub row_flags: SegmentedBuffer,
    n: u32,
    batch_rows: u32,
}

shader_struct! {
    pub(crate) struct BatchParams { n: u32, segment_first_row: u32, first_row: u32, row_count: u32 }
}

/// Consecutive rows of one segment.
#[derive(Clone, Copy)]
pub(crate) struct RowBatch<'a> {
    pub params: BatchParams,
    pub board: &'a Buffer,
    pub row_flags: &'a Buffer,
}

impl RowBatch<'_> {
    pub fn get_rows(&self) -> Range<u32> {
        self.params.first_row..self.params.first_row + self.params.row_count
    }

    /// A dispatch of a kernel that makes about one scattered access for each row.
    pub fn get_dispatch(&self, kernel: &'static str) -> Dispatch {
        let invocation_count = self.params.row_count.div_ceil(ROWS_PER_INVOCATION);
        Dispatch::for_invocations(kernel, invocation_count, ROWS_PER_INVOCATION)
    }

    fn get_offset(&self) -> u32 {
        self.params.first_row - self.params.segment_first_row
    }
}

impl DeviceBoard {
    pub fn get_bytes(n: u32) -> u64 {
        u64::from(n) * 33 / 8
    }

    /// Creates an array with an item for each row, and with the segments of a board.
    pub fn create_array(device: &Device, label: &str, n: u32, item_bits: u32) -> SegmentedBuffer {
        let segment_rows = (device.max_segment_bytes / 4) as u32 / ROW_ALIGNMENT * ROW_ALIGNMENT;
        SegmentedBuffer::new(device, label, n, segment_rows, item_bits)
    }

    pub fn new(device: &Device, n: u32) -> Self {
        let batch_rows = (n / TARGET_BATCH_COUNT).next_power_of_two();
        Self {
            cols: Self::create_array(device, "board", n, 32),
            row_flags: Self::create_array(device, "row flags", n, 1),
            n,
            batch_rows: batch_rows.clamp(MIN_BATCH_ROWS, device.get_batch_len()),
        }
    }

    /// All rows in order, in the batches of a transfer.
    pub fn iter_batches(&self) -> impl Iterator<Item = RowBatch<'_>> {
        self.iter_batches_of(self.batch_rows)
    }

    pub fn iter_batches_of(&self, max_rows: u32) -> impl Iterator<Item = RowBatch<'_>> {
        self.cols.segments.iter().zip(&self.row_flags.segments).flat_map(move |(cols, flags)| {
            let (n, segment_first_row) = (self.n, cols.items.start);
            chunk_ranges(cols.items.len() as u32, max_rows).map(move |rows| {
                let (first_row, row_count) = (segment_first_row + rows.start, rows.len() as u32);
                let params = BatchParams { n, segment_first_row, first_row, row_count };
                RowBatch { params, board: &cols.buffer, row_flags: &flags.buffer }
            })
        })
    }

    fn get_batch_bytes(&self) -> u64 {
        4 * u64::from(self.batch_rows.min(self.n))
    }

    pub fn clear_flags(&self, stream: &mut Stream) {
        for segment in &self.row_flags.segments {
            stream.clear(&segment.buffer, segment.items.len().div_ceil(32) as u32);
        }
    }

    /// Overwrites `solution` with this board. The host checks each batch while the device copies
    /// the next ones.
    pub fn download(&self, stream: &mut Stream, solution: &mut PendingSolution) -> Result<()> {
        let (context, mut downloader) = (stream.context, Downloader::new(self.get_batch_bytes()));
        context.enter_phase(Phase::Transfer);
        let mut unrequested = self.iter_batches();
        for rows in self.iter_batches().map(|batch| batch.get_rows()) {
            while !downloader.is_full()
                && let Some(next) = unrequested.next()
            {
                let source = (next.board, next.get_offset());
                downloader.request(stream, source, next.params.row_count)?;
            }
            solution
                .overwrite_next_rows(context, rows.len(), |it| downloader.receive(stream, it))?;
            context.report_progress(rows.end.into(), self.n.into())?;
        }
        Ok(())
    }

    pub fn download_flags(&self, stream: &mut Stream) -> Result<BitSet> {
        stream.context.enter_phase(Phase::Transfer);
        let mut flags = BitSet::new(self.n.into())?;
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut flags.words);
        let mut downloader = Downloader::new(self.get_batch_bytes());
        for batch in self.iter_batches_of(self.batch_rows.saturating_mul(8)) {
            let (first, len) = (batch.params.first_row / 32, batch.params.row_count.div_ceil(32));
            downloader.request(stream, (batch.row_flags, batch.get_offset() / 32), len)?;
            downloader.receive(stream, &mut words[first as usize..][..len as usize])?;
        }
        Ok(flags)
    }
}

/// Uploads a board, and computes the checksum that the kernel `compute_checksum` must reproduce.
pub(crate) struct BoardUploader {
    uploader: Uploader,
    checksum: u32,
}

impl BoardUploader {
    pub fn new(board: &DeviceBoard) -> Self {
        Self { uploader: Uploader::new(board.get_batch_bytes()), checksum: 0 }
    }

    /// Uploads the rows of `batch` in `cols`.
    pub fn upload(&mut self, stream: &mut Stream, batch: &RowBatch, cols: &[u32]) -> Result<()> {
        let (context, Range { start, end }) = (stream.context, batch.get_rows());
        let (cols, target) =
            (&cols[start as usize..end as usize], (batch.board, batch.get_offset()));
        let sum_part = |offset, cols: &_| dispatch!(context.simd, _simd => compute_checksum(start + offset as u32, cols));
        let upload = || self.uploader.upload_and_map(stream, cols, target, sum_part);
        let checksums = context.with_phase(Phase::Transfer, upload)?;
        self.checksum = checksums.into_iter().fold(self.checksum, u32::wrapping_add);
        context.check_interrupt()
    }

    /// As [`Stream::read_accumulators`], and checks the first, which is the device's checksum.
    pub fn finish(self, stream: &mut Stream) -> Result<[u64; 4]> {
        let accumulators = stream.read_accumulators()?;
        let found = accumulators[0] as u32;
        check_invariant("checksum of the uploaded board", self.checksum, found)
            .map(|()| accumulators)
    }
}

#[inline(always)]
fn compute_checksum(first_row: u32, cols: &[u32]) -> u32 {
    let (mut sum, mut multiplier) = (0u32, first_row << 1 | 1);
    for col in cols {
        sum = sum.wrapping_add(col.wrapping_add(1).wrapping_mul(multiplier));
        multiplier = multiplier.wrapping_add(2);
    }
    sum
}
