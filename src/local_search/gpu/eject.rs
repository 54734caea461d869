//! Runs `shaders/local_search/eject.wgsl`.

use super::{DeviceState, SetParams};
use crate::error::{Result, check_invariant};
use crate::gpu::{Dispatch, Shader, Stream, build_shader, shader_struct};
use crate::local_search::kernels::{CHAIN_GROUP_SIZE, EjectionStep, Round, RoundCounts};

pub(super) const CANDIDATE_WORDS: u32 = 2;
pub(super) const CHAIN_STATE_WORDS: u32 = 6;

shader_struct! {
    struct Params {
        n: u32,
        segment_first_row: u32,
        segment_row_count: u32,
        lines: SetParams,
        /// `lists` starts with the rows that chains may swap with. Zero means all rows.
        swap_row_count: u32,
        /// The offsets of the chains' rows and columns in `lists`.
        rows_offset: u32,
        cols_offset: u32,
        chain_count: u32,
        step_index: u32,
        step: EjectionStep,
        slot_bits: u32,
    }
}

pub(super) fn get_shader() -> Shader {
    build_shader!(Params, ["local_search/tiling", "local_search/eject"], CHAIN_GROUP_SIZE)
        .with_accumulators(["MEMBER_COUNT", "EVALUATED_CHAINS", "FINISHED_CHAINS"])
}

pub fn run_round(stream: &mut Stream, state: &DeviceState, round: &Round) -> Result<RoundCounts> {
    let DeviceState { n, swap_row_count, ref lists, ref candidates, ref states, ref table, .. } =
        *state;
    let (program, boards) = (state.device.get_program(&get_shader())?, &state.board.cols.segments);
    let [diags, antis, _] = state.occupied_lines.each_ref().map(|lines| &lines.segments);
    let [rows_offset, cols_offset] = state.get_list_offsets(state.round_count);
    let (chain_count, slot_bits) = (round.chain_count(), round.slot_bits);
    let params = Params { n, swap_row_count, chain_count, slot_bits, ..Params::default() };
    stream.clear(table, 1 << slot_bits);
    for (step_index, step) in (0..).zip(round.steps) {
        // Dispatch `i` of a kernel binds segment `i` of each array. Past the last segment of an
        // array, its range is empty.
        let mut record = |kernel, segment_count, invocation_count, accesses| {
            (0..segment_count).try_for_each(|index: usize| {
                let (board, set) =
                    (&boards[index.min(boards.len() - 1)], index.min(diags.len() - 1));
                let mut params = Params { rows_offset, cols_offset, step_index, step, ..params };
                params.segment_first_row = board.items.start;
                params.segment_row_count = boards.get(index).map_or(0, |it| it.items.len() as u32);
                params.lines = state.get_set_params(&diags[set]);
                params.lines.segment_residues *= u32::from(index == set);
                let (diags, antis) = (&diags[set].buffer, &antis[set].buffer);
                let buffers = [&board.buffer, diags, antis, lists, candidates, states, table];
                let dispatch = Dispatch::for_invocations(kernel, invocation_count, accesses);
                stream.dispatch(&program, dispatch, params, &buffers)
            })
        };
        let candidate_count = chain_count * step.sample_count;
        if step.sample_count > 1 {
            record("sample_swaps", boards.len(), candidate_count, 1)?;
        }
        record("evaluate_candidates", diags.len(), candidate_count, 3)?;
        record("reserve_slots", 1, chain_count, 1)?;
        record("check_reservations", 1, chain_count, 1)?;
        record("commit_moves", boards.len().max(diags.len()), chain_count, 1)?;
    }
    let [found, evaluated_chains, finished_chains, _] = stream.read_accumulators()?;
    check_invariant("surviving rows plus columns", 2 * u64::from(round.surviving_count), found)?;
    Ok(RoundCounts { evaluated_chains, finished_chains: finished_chains as u32 })
}
