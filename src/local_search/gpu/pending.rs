//! Runs `shaders/local_search/pending.wgsl`.

use wgpu::Buffer;

use super::{DeviceState, free_cols};
use crate::error::Result;
use crate::gpu::{Dispatch, Program, Shader, Stream, build_shader, shader_struct};
use crate::local_search::kernels::{BLOCK_BITS, BlockOrder, Round};

const BLOCK_WORDS: u32 = BLOCK_BITS / 32;

shader_struct! {
    struct Params {
        /// The indices that `bits` covers.
        first_index: u32,
        index_count: u32,
        order: BlockOrder,
        /// The selected ranks, and the offsets of their values and of the output in `values`.
        first_rank: u32,
        rank_count: u32,
        source_offset: u32,
        target_offset: u32,
    }
}

pub(super) fn get_shader() -> Shader {
    build_shader!(Params, ["local_search/pending"], BLOCK_WORDS).with_accumulators(["MEMBER_COUNT"])
}

/// One segment of a bitset, with the ranks of the whole set.
#[derive(Clone, Copy)]
struct RankedSegment<'a> {
    program: &'a Program,
    params: Params,
    /// The values, the bits and the ranks.
    buffers: [&'a Buffer; 3],
}

impl RankedSegment<'_> {
    fn record(&self, stream: &mut Stream, kernel: &'static str, count: u32) -> Result<()> {
        // An invocation reads up to 128 consecutive words.
        let dispatch = Dispatch::for_invocations(kernel, count, 16);
        stream.dispatch(self.program, dispatch, self.params, &self.buffers)
    }
}

/// The segments of the pending rows for `list` 0, and of the pending columns for 1.
fn list_segments<'a>(
    state: &'a DeviceState,
    program: &'a Program,
    list: usize,
) -> Vec<RankedSegment<'a>> {
    let (set, order) = ([&state.board.row_flags, &state.free_cols][list], state.orders[list]);
    let segments = set.segments.iter().map(|segment| {
        let (first_index, index_count) = (segment.items.start, segment.items.len() as u32);
        let params = Params { first_index, index_count, order, ..Params::default() };
        let buffers = [&state.lists, &segment.buffer, &state.ranks[list]];
        RankedSegment { program, params, buffers }
    });
    segments.collect()
}

fn record_ranks(stream: &mut Stream, segments: &[RankedSegment]) -> Result<()> {
    for segment in segments {
        segment.record(stream, "count_blocks", segment.params.order.position_mask + 1)?;
    }
    segments[0].record(stream, "scan_blocks", 1)
}

pub(super) fn list_pending(stream: &mut Stream, state: &DeviceState) -> Result<u64> {
    let program = state.device.get_program(&get_shader())?;
    let [rows, cols] = [0, 1].map(|list| list_segments(state, &program, list));
    for (mut segment, board) in rows.iter().copied().zip(&state.board.cols.segments) {
        segment.buffers[0] = &board.buffer;
        segment.record(stream, "mark_unassigned_rows", segment.params.index_count.div_ceil(32))?;
    }
    free_cols::mark_free_cols(stream, state)?;
    record_ranks(stream, &rows)?;
    record_ranks(stream, &cols)?;
    Ok(stream.read_accumulators()?[0])
}

/// Fills the lists of the current round from those of the previous one, and from the pending sets.
/// It accumulates the number of surviving rows and columns.
pub fn refill_chains(stream: &mut Stream, state: &DeviceState, round: &Round) -> Result<()> {
    let program = &*state.device.get_program(&get_shader())?;
    for list in 0..2 {
        let [source_offset, target_offset] =
            [1, 0].map(|age| state.get_list_offsets(state.round_count - age)[list]);
        if round.surviving_count > 0 {
            let (index_count, rank_count) = (state.chain_count, round.surviving_count);
            let order = BlockOrder::identity(index_count);
            let params = Params { index_count, order, rank_count, ..Params::default() };
            let params = Params { source_offset, target_offset, ..params };
            let buffers = [&state.lists, &state.chain_marks, &state.ranks[2]];
            let segment = RankedSegment { program, params, buffers };
            segment.record(stream, "mark_active_chains", index_count.div_ceil(32))?;
            record_ranks(stream, &[segment])?;
            segment.record(stream, "select_values", rank_count)?;
        }
        for mut segment in list_segments(state, program, list) {
            segment.params.first_rank = round.refill_ranks.start;
            segment.params.rank_count = round.refill_ranks.len() as u32;
            segment.params.target_offset = target_offset + round.surviving_count;
            segment.record(stream, "select_indices", segment.params.rank_count)?;
        }
    }
    Ok(())
}
