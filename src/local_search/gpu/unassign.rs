//! Uploads the initial board, and runs `shaders/local_search/unassign.wgsl` on it.

use std::sync::Arc;

use super::{DeviceState, SetParams};
use crate::device_board::{BatchParams, BoardUploader, ROWS_PER_INVOCATION, RowBatch};
use crate::error::{Result, check_invariant};
use crate::geometry::Line;
use crate::gpu::{Program, Shader, Stream, build_shader, shader_struct};
use crate::initial::BoardBuilder;
use crate::runtime::Phase;

type Kernel = &'static str;

/// Every segment of a set of lines.
const ALL: usize = usize::MAX;

shader_struct! {
    struct Params { rows: BatchParams, lines: SetParams, kind: u32, slot_mask: u32 }
}

pub(super) fn get_shader() -> Shader {
    build_shader!(Params, ["shared/board", "local_search/tiling", "local_search/unassign"])
        .with_constant("ROWS_PER_INVOCATION", ROWS_PER_INVOCATION)
        .with_accumulators(["CHECKSUM", "UNASSIGNED_ROWS", "SHARED_LINES"])
}

/// The hash table stays at most half full, even if every row of a batch enters it.
pub(super) fn get_slot_count(row_count: u32) -> u32 {
    2 * row_count.next_power_of_two()
}

pub(super) struct Recorder<'a, 'b> {
    stream: &'a mut Stream<'b>,
    state: &'a DeviceState<'b>,
    program: Arc<Program>,
    uploader: BoardUploader,
}

impl<'a, 'b> Recorder<'a, 'b> {
    pub fn new(stream: &'a mut Stream<'b>, state: &'a DeviceState<'b>) -> Result<Self> {
        let program = state.device.get_program(&get_shader())?;
        Ok(Self { stream, state, program, uploader: BoardUploader::new(&state.board) })
    }

    pub fn unassign_conflicts(mut self, builder: &mut BoardBuilder, kinds: &[Line]) -> Result<u32> {
        let board = &self.state.board;
        for (index, &kind) in kinds.iter().enumerate() {
            for batch in board.iter_batches() {
                // The device works on each batch while the host builds and copies the next.
                if index == 0 {
                    self.upload_batch(builder, &batch)?;
                }
                self.record_claims(kind, &batch)?;
                if index == 0 {
                    self.stream.submit()?;
                }
            }
            kinds[..index].iter().try_for_each(|&kind| self.record_all("release_lines", kind))?;
            board.iter_batches().try_for_each(|it| self.record("unassign_rows", kind, &it, 1))?;
            board.clear_flags(self.stream);
            self.stream.context.report_progress(index as u64 + 1, kinds.len() as u64)?;
        }
        Line::ALL[kinds.len()..].iter().try_for_each(|&it| self.record_all("occupy_lines", it))?;
        let [_, unassigned_count, shared_count, _] = self.uploader.finish(self.stream)?;
        check_invariant("shared columns in a permutation", 0u32, shared_count)?;
        Ok(unassigned_count as u32)
    }

    pub fn occupy_lines(mut self, builder: &mut BoardBuilder) -> Result<u64> {
        for batch in self.state.board.iter_batches() {
            self.upload_batch(builder, &batch)?;
            Line::ALL.iter().try_for_each(|&it| self.record("occupy_lines", it, &batch, ALL))?;
            self.stream.submit()?;
        }
        self.uploader.finish(self.stream).map(|[_, _, shared_count, _]| shared_count)
    }

    fn upload_batch(&mut self, builder: &mut BoardBuilder, batch: &RowBatch) -> Result<()> {
        let (context, end) = (self.stream.context, batch.get_rows().end);
        let cols = context.with_phase(Phase::Start, || builder.build_until(context, end))?;
        self.uploader.upload(self.stream, batch, cols)?;
        self.record("compute_checksum", Line::Col, batch, 1)
    }

    fn record_claims(&mut self, kind: Line, batch: &RowBatch) -> Result<()> {
        let slot_count = get_slot_count(batch.params.row_count);
        self.stream.clear(&self.state.table, slot_count);
        self.stream.clear(&self.state.slot_filter, slot_count.div_ceil(32));
        if batch.params.first_row > 0 {
            self.record("test_lines", kind, batch, ALL)?;
        }
        self.record("claim_lines", kind, batch, ALL)?;
        self.record("resolve_ties", kind, batch, 1)
    }

    fn record_all(&mut self, kernel: Kernel, kind: Line) -> Result<()> {
        self.state.board.iter_batches().try_for_each(|batch| self.record(kernel, kind, &batch, ALL))
    }

    /// Runs `kernel` for the first `count` segments of the lines: one if it does not access them.
    fn record(&mut self, kernel: Kernel, kind: Line, batch: &RowBatch, count: usize) -> Result<()> {
        let DeviceState { occupied_lines, table, slot_filter, .. } = self.state;
        let (rows, slot_mask) = (batch.params, get_slot_count(batch.params.row_count) - 1);
        occupied_lines[kind as usize].segments.iter().take(count).try_for_each(|segment| {
            let lines = self.state.get_set_params(segment);
            let params = Params { rows, lines, kind: kind as u32, slot_mask };
            let buffers = [batch.board, batch.row_flags, &segment.buffer, table, slot_filter];
            self.stream.dispatch(&self.program, batch.get_dispatch(kernel), params, &buffers)
        })
    }
}
