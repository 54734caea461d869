//! A board in device memory, and its transfers. `shaders/shared/board.wgsl` is the device's side.

use std::ops::Range;

use fearless_simd::dispatch;
use wgpu::Buffer;

use crate::check::PendingSolution;
use crate::error::{Result, check_invariant};
use crate::gpu::{Device, Dispatch, Downloader, SegmentedBuffer, Stream, Uploader};
use crate::runtime::{Context, Phase};
use crate::util::bitset::BitSet;

pub(crate) const ROWS_PER_INVOCATION: u32 = 8;

/// An accumulator.
pub(crate) const CHECKSUM: u32 = 3;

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

/// Consecutive rows of one segment.
pub(crate) struct RowBatch<'a> {
    pub rows: Range<u32>,
    pub segment_first_row: u32,
    pub board: &'a Buffer,
    pub row_flags: &'a Buffer,
}

impl RowBatch<'_> {
    /// A dispatch of a kernel that makes about one scattered access for each row.
    pub fn get_dispatch(&self, kernel: &'static str) -> Dispatch {
        Dispatch::for_invocations(
            kernel,
            (self.rows.len() as u32).div_ceil(ROWS_PER_INVOCATION),
            ROWS_PER_INVOCATION,
        )
    }

    fn get_offset(&self) -> u32 {
        self.rows.start - self.segment_first_row
    }
}

impl DeviceBoard {
    pub fn get_bytes(n: u32) -> u64 {
        u64::from(n) * 33 / 8
    }

    pub fn get_segment_rows(device: &Device) -> u32 {
        (device.max_segment_bytes / 4) as u32 / ROW_ALIGNMENT * ROW_ALIGNMENT
    }

    pub fn new(device: &Device, n: u32) -> Self {
        let segment_rows = Self::get_segment_rows(device);
        Self {
            cols: SegmentedBuffer::new(device, "board", n, segment_rows, 32),
            row_flags: SegmentedBuffer::new(device, "row flags", n, segment_rows, 1),
            n,
            batch_rows: (n / TARGET_BATCH_COUNT)
                .next_power_of_two()
                .clamp(MIN_BATCH_ROWS, device.get_batch_len()),
        }
    }

    /// All rows in order, in the batches of a transfer.
    pub fn iter_batches(&self) -> impl Iterator<Item = RowBatch<'_>> {
        self.iter_batches_of(self.batch_rows)
    }

    pub fn iter_batches_of(&self, max_rows: u32) -> impl Iterator<Item = RowBatch<'_>> {
        self.cols.iter_batches(max_rows).map(|(segment, rows)| RowBatch {
            rows,
            segment_first_row: self.cols.segments[segment].items.start,
            board: &self.cols.segments[segment].buffer,
            row_flags: &self.row_flags.segments[segment].buffer,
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
    pub fn download(
        &self,
        context: &Context,
        stream: &mut Stream,
        solution: &mut PendingSolution,
    ) -> Result<()> {
        context.enter_phase(Phase::Transfer);
        let mut downloader = Downloader::new(self.get_batch_bytes());
        let mut unrequested = self.iter_batches();
        for batch in self.iter_batches() {
            while !downloader.is_full()
                && let Some(next) = unrequested.next()
            {
                downloader.request(
                    stream,
                    next.board,
                    next.get_offset(),
                    next.rows.len() as u32,
                )?;
            }
            solution.overwrite_next_rows(context, batch.rows.len(), |cols| {
                downloader.receive(stream, cols)
            })?;
            context.report_progress(batch.rows.end.into(), self.n.into())?;
        }
        Ok(())
    }

    pub(crate) fn download_flags(&self, context: &Context, stream: &mut Stream) -> Result<BitSet> {
        context.enter_phase(Phase::Transfer);
        let mut flags = BitSet::new(self.n.into())?;
        let words: &mut [u32] = bytemuck::cast_slice_mut(&mut flags.words);
        let mut downloader = Downloader::new(self.get_batch_bytes());
        for batch in self.iter_batches_of(self.batch_rows.saturating_mul(8)) {
            let words =
                &mut words[batch.rows.start as usize / 32..batch.rows.end.div_ceil(32) as usize];
            downloader.request(
                stream,
                batch.row_flags,
                batch.get_offset() / 32,
                words.len() as u32,
            )?;
            downloader.receive(stream, words)?;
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

    /// Uploads `cols[batch.rows]`.
    pub fn upload(
        &mut self,
        context: &Context,
        stream: &mut Stream,
        batch: &RowBatch,
        cols: &[u32],
    ) -> Result<()> {
        let cols = &cols[batch.rows.start as usize..batch.rows.end as usize];
        let checksums = context.with_phase(Phase::Transfer, || {
            self.uploader.upload_and_map(stream, cols, batch.board, batch.get_offset(), |offset, cols| {
                dispatch!(context.simd, _simd => compute_checksum(batch.rows.start + offset as u32, cols))
            })
        })?;
        self.checksum = checksums.into_iter().fold(self.checksum, u32::wrapping_add);
        context.check_interrupt()
    }

    pub fn checksum(&self) -> u32 {
        self.checksum
    }

    pub fn check_checksum(expected: u32, accumulators: &[u64]) -> Result<()> {
        check_invariant(
            "checksum of the uploaded board",
            expected,
            accumulators[CHECKSUM as usize] as u32,
        )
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
