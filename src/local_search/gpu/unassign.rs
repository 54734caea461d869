//! Uploads the initial board, and runs `shaders/local_search/unassign.wgsl` on it.

use std::sync::Arc;

use super::DeviceState;
use crate::device_board::{BoardUploader, RowBatch};
use crate::error::{Result, check_invariant};
use crate::geometry::Line;
use crate::gpu::{Program, Shader, Stream, include_shaders, shader_bindings, shader_struct};
use crate::initial::BoardBuilder;
use crate::runtime::{Context, Phase};

/// Accumulators.
pub(super) const UNASSIGNED_ROWS: u32 = 0;
pub(super) const SHARED_LINES: u32 = 1;

shader_struct! {
    pub(super) struct Params {
        first_workgroup: u32,
        n: u32,
        segment_first_row: u32,
        first_row: u32,
        row_count: u32,
        residue_bits: u32,
        segment_residues: u32,
        first_residue: u32,
        kind: u32,
        slot_mask: u32,
    }
}

shader_bindings! {
    struct Bindings { board, row_flags, lines, table, slot_filter }
}

pub(super) fn get_shader() -> Shader {
    Shader {
        name: "unassign",
        source: include_shaders!(
            "shared/common",
            "shared/split",
            "shared/board",
            "local_search/tiling",
            "local_search/unassign"
        ),
        constants: Vec::new(),
        kernels: &[
            "compute_checksum",
            "test_lines",
            "claim_lines",
            "resolve_ties",
            "release_lines",
            "unassign_rows",
            "occupy_lines",
        ],
        bindings: Bindings::NAMES,
        params_bytes: size_of::<Params>(),
    }
}

/// The hash table stays at most half full, even if every row of a batch enters it.
pub(super) fn get_slot_count(row_count: u32) -> u32 {
    2 * row_count.next_power_of_two()
}

pub(super) fn unassign_conflicts(
    context: &Context,
    stream: &mut Stream,
    state: &DeviceState,
    builder: &mut BoardBuilder,
    kinds: &[Line],
) -> Result<u32> {
    let recorder = Recorder { state, program: state.device.get_program(&get_shader())? };
    let mut checksum = 0;
    for (kind_index, kind) in Line::ALL.into_iter().enumerate() {
        if !kinds.contains(&kind) {
            recorder.record_for_all_rows(stream, "occupy_lines", kind)?;
            continue;
        }
        if kind_index == 0 {
            // The device works on each batch while the host builds and copies the next.
            checksum = recorder.upload_board(context, stream, builder, |stream, batch| {
                recorder.record_claims(stream, kind, batch)
            })?;
        } else {
            state
                .board
                .iter_batches()
                .try_for_each(|batch| recorder.record_claims(stream, kind, &batch))?;
        }
        for earlier_kind in &kinds[..kind_index] {
            recorder.record_for_all_rows(stream, "release_lines", *earlier_kind)?;
        }
        for batch in state.board.iter_batches() {
            recorder.record_once(stream, "unassign_rows", kind, &batch)?;
        }
        state.board.clear_flags(stream);
        context.report_progress(kind_index as u64 + 1, kinds.len() as u64)?;
    }
    let accumulators = stream.read_accumulators()?;
    BoardUploader::check_checksum(checksum, &accumulators)?;
    check_invariant("shared columns in a permutation", 0u32, accumulators[SHARED_LINES as usize])?;
    Ok(accumulators[UNASSIGNED_ROWS as usize] as u32)
}

pub(super) fn occupy_lines(
    context: &Context,
    stream: &mut Stream,
    state: &DeviceState,
    builder: &mut BoardBuilder,
) -> Result<u64> {
    let recorder = Recorder { state, program: state.device.get_program(&get_shader())? };
    let checksum = recorder.upload_board(context, stream, builder, |stream, batch| {
        Line::ALL
            .into_iter()
            .try_for_each(|kind| recorder.record_for_all_lines(stream, "occupy_lines", kind, batch))
    })?;
    let accumulators = stream.read_accumulators()?;
    BoardUploader::check_checksum(checksum, &accumulators)?;
    Ok(accumulators[SHARED_LINES as usize])
}

struct Recorder<'a> {
    state: &'a DeviceState<'a>,
    program: Arc<Program>,
}

impl Recorder<'_> {
    /// Calls `record_batch` after the upload of each batch, and returns the board's checksum.
    fn upload_board(
        &self,
        context: &Context,
        stream: &mut Stream,
        builder: &mut BoardBuilder,
        record_batch: impl Fn(&mut Stream, &RowBatch) -> Result<()>,
    ) -> Result<u32> {
        let mut uploader = BoardUploader::new(&self.state.board);
        for batch in self.state.board.iter_batches() {
            let cols = context
                .with_phase(Phase::Start, || builder.build_until(context, batch.rows.end))?;
            uploader.upload(context, stream, &batch, cols)?;
            self.record_once(stream, "compute_checksum", Line::Col, &batch)?;
            record_batch(stream, &batch)?;
            stream.submit()?;
        }
        log::trace!("uploaded the board");
        Ok(uploader.checksum())
    }

    fn record_claims(&self, stream: &mut Stream, kind: Line, batch: &RowBatch) -> Result<()> {
        let slot_count = get_slot_count(batch.rows.len() as u32);
        stream.clear(&self.state.table, slot_count);
        stream.clear(&self.state.slot_filter, slot_count.div_ceil(32));
        if batch.rows.start > 0 {
            self.record_for_all_lines(stream, "test_lines", kind, batch)?;
        }
        self.record_for_all_lines(stream, "claim_lines", kind, batch)?;
        self.record_once(stream, "resolve_ties", kind, batch)
    }

    fn record_for_all_rows(
        &self,
        stream: &mut Stream,
        kernel: &'static str,
        kind: Line,
    ) -> Result<()> {
        self.state
            .board
            .iter_batches()
            .try_for_each(|batch| self.record_for_all_lines(stream, kernel, kind, &batch))
    }

    fn record_for_all_lines(
        &self,
        stream: &mut Stream,
        kernel: &'static str,
        kind: Line,
        batch: &RowBatch,
    ) -> Result<()> {
        let segment_count = self.state.occupied_lines[kind as usize].segments.len();
        (0..segment_count).try_for_each(|segment| self.record(stream, kernel, kind, batch, segment))
    }

    /// For a kernel that does not access the lines.
    fn record_once(
        &self,
        stream: &mut Stream,
        kernel: &'static str,
        kind: Line,
        batch: &RowBatch,
    ) -> Result<()> {
        self.record(stream, kernel, kind, batch, 0)
    }

    fn record(
        &self,
        stream: &mut Stream,
        kernel: &'static str,
        kind: Line,
        batch: &RowBatch,
        line_segment: usize,
    ) -> Result<()> {
        let state = self.state;
        let lines = &state.occupied_lines[kind as usize].segments[line_segment];
        let get_params = |first_workgroup| Params {
            first_workgroup,
            n: state.n,
            segment_first_row: batch.segment_first_row,
            first_row: batch.rows.start,
            row_count: batch.rows.len() as u32,
            residue_bits: state.tiling.residue_bits,
            segment_residues: state.segment_residues,
            first_residue: lines.items.start,
            kind: kind as u32,
            slot_mask: get_slot_count(batch.rows.len() as u32) - 1,
        };
        let bindings = Bindings {
            board: batch.board,
            row_flags: batch.row_flags,
            lines: &lines.buffer,
            table: &state.table,
            slot_filter: &state.slot_filter,
        };
        stream.dispatch(&self.program, batch.get_dispatch(kernel), get_params, bindings)
    }
}
