//! Runs `shaders/local_search/pending.wgsl`.

use std::sync::Arc;

use wgpu::Buffer;

use super::{DeviceState, free_cols};
use crate::error::Result;
use crate::gpu::{
    Dispatch, Program, SegmentedBuffer, Shader, Stream, include_shaders, shader_bindings,
    shader_struct,
};
use crate::local_search::kernels::{BlockOrder, EjectionRound};

/// An accumulator.
pub(super) const MEMBER_COUNT: u32 = 0;

shader_struct! {
    pub(super) struct Params {
        first_workgroup: u32,
        first_index: u32,
        index_count: u32,
        block_multiplier: u32,
        block_offset: u32,
        position_mask: u32,
        first_rank: u32,
        rank_count: u32,
        source_offset: u32,
        target_offset: u32,
    }
}

shader_bindings! {
    struct Bindings { values, bits, ranks }
}

pub(super) fn get_shader() -> Shader {
    Shader {
        name: "pending",
        source: include_shaders!(
            "shared/common",
            "shared/split",
            "shared/scan",
            "local_search/pending"
        ),
        constants: Vec::new(),
        kernels: &[
            "mark_unassigned_rows",
            "mark_active_chains",
            "count_blocks",
            "scan_blocks",
            "select_indices",
            "select_values",
        ],
        bindings: Bindings::NAMES,
        params_bytes: size_of::<Params>(),
    }
}

/// One segment of a bitset, with the ranks of the whole set.
#[derive(Clone, Copy)]
struct RankedSegment<'a> {
    params: Params,
    bindings: Bindings<'a>,
}

struct Recorder<'a> {
    state: &'a DeviceState<'a>,
    program: Arc<Program>,
}

pub(super) fn list_pending(
    stream: &mut Stream,
    state: &DeviceState,
    orders: [BlockOrder; 2],
) -> Result<u64> {
    let recorder = Recorder::new(state)?;
    let [row_segments, col_segments] =
        [0, 1].map(|list| recorder.get_pending_segments(list, orders[list]));
    for (&segment, board) in row_segments.iter().zip(&state.board.cols.segments) {
        recorder.record_marks(stream, "mark_unassigned_rows", segment, &board.buffer)?;
    }
    free_cols::mark_free_cols(stream, state)?;
    recorder.record_ranks(stream, &row_segments)?;
    recorder.record_ranks(stream, &col_segments)?;
    Ok(stream.read_accumulators()?[MEMBER_COUNT as usize])
}

/// Fills the lists of round `round_index` from the previous round's `previous_count` entries and
/// from the pending sets. It accumulates the number of surviving rows and columns.
pub(super) fn refill_chains(
    stream: &mut Stream,
    state: &DeviceState,
    orders: [BlockOrder; 2],
    round_index: u32,
    previous_count: u32,
    round: &EjectionRound,
) -> Result<()> {
    let recorder = Recorder::new(state)?;
    for (list, order) in orders.into_iter().enumerate() {
        let [source_offset, target_offset] =
            [round_index - 1, round_index].map(|index| state.get_list_offsets(index)[list]);
        if round.surviving_count > 0 {
            let params = Params {
                index_count: previous_count,
                rank_count: round.surviving_count,
                source_offset,
                target_offset,
                ..Recorder::get_params(BlockOrder::identity(previous_count))
            };
            let bindings =
                Bindings { values: &state.lists, bits: &state.chain_marks, ranks: &state.ranks[2] };
            let segment = RankedSegment { params, bindings };
            recorder.record_marks(stream, "mark_active_chains", segment, &state.lists)?;
            recorder.record_ranks(stream, &[segment])?;
            recorder.record(stream, "select_values", params.rank_count, segment)?;
        }
        for mut segment in recorder.get_pending_segments(list, order) {
            segment.params.first_rank = round.refill_ranks.start;
            segment.params.rank_count = round.refill_ranks.len() as u32;
            segment.params.target_offset = target_offset + round.surviving_count;
            recorder.record(stream, "select_indices", segment.params.rank_count, segment)?;
        }
    }
    Ok(())
}

impl<'a> Recorder<'a> {
    fn new(state: &'a DeviceState) -> Result<Self> {
        Ok(Self { state, program: state.device.get_program(&get_shader())? })
    }

    fn get_params(order: BlockOrder) -> Params {
        Params {
            block_multiplier: order.multiplier,
            block_offset: order.offset,
            position_mask: order.position_mask,
            ..Params::default()
        }
    }

    /// The segments of the pending rows for `list` 0, and of the pending columns for 1.
    fn get_pending_segments(&self, list: usize, order: BlockOrder) -> Vec<RankedSegment<'a>> {
        let set: &SegmentedBuffer = [&self.state.board.row_flags, &self.state.free_cols][list];
        let segments = set.segments.iter().map(|segment| RankedSegment {
            params: Params {
                first_index: segment.items.start,
                index_count: segment.items.len() as u32,
                ..Self::get_params(order)
            },
            bindings: Bindings {
                values: &self.state.lists,
                bits: &segment.buffer,
                ranks: &self.state.ranks[list],
            },
        });
        segments.collect()
    }

    fn record_marks(
        &self,
        stream: &mut Stream,
        kernel: &'static str,
        segment: RankedSegment,
        values: &Buffer,
    ) -> Result<()> {
        let bindings = Bindings { values, ..segment.bindings };
        let word_count = segment.params.index_count.div_ceil(32);
        self.record(stream, kernel, word_count, RankedSegment { bindings, ..segment })
    }

    fn record_ranks(&self, stream: &mut Stream, segments: &[RankedSegment]) -> Result<()> {
        for &segment in segments {
            self.record(stream, "count_blocks", segment.params.position_mask + 1, segment)?;
        }
        self.record(stream, "scan_blocks", 1, segments[0])
    }

    fn record(
        &self,
        stream: &mut Stream,
        kernel: &'static str,
        invocation_count: u32,
        segment: RankedSegment,
    ) -> Result<()> {
        // An invocation reads up to 128 consecutive words.
        let dispatch = Dispatch::for_invocations(kernel, invocation_count, 16);
        let get_params = |first_workgroup| Params { first_workgroup, ..segment.params };
        stream.dispatch(&self.program, dispatch, get_params, segment.bindings)
    }
}
