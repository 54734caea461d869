//! Runs `shaders/local_search/eject.wgsl`.

use super::{DeviceState, pending};
use crate::error::{Result, check_invariant};
use crate::gpu::{
    Dispatch, Shader, Stream, Uploader, include_shaders, shader_bindings, shader_struct,
};
use crate::local_search::kernels::{EjectionCounts, EjectionRound};

pub(super) const CANDIDATE_WORDS: u32 = 2;
pub(super) const CHAIN_STATE_WORDS: u32 = 6;

/// Accumulators.
pub(super) const EVALUATED_CHAINS: u32 = 1;
pub(super) const FINISHED_CHAINS: u32 = 2;

shader_struct! {
    pub(super) struct Params {
        first_workgroup: u32,
        n: u32,
        segment_first_row: u32,
        segment_row_count: u32,
        residue_bits: u32,
        segment_residues: u32,
        first_residue: u32,
        swap_row_count: u32,
        rows_offset: u32,
        cols_offset: u32,
        chain_count: u32,
        step: u32,
        seed: u32,
        column_rotation: u32,
        sample_count: u32,
        slot_bits: u32,
    }
}

shader_bindings! {
    struct Bindings { board, diags, antis, lists, candidates, states, table }
}

pub(super) fn get_shader() -> Shader {
    Shader {
        name: "eject",
        source: include_shaders!(
            "shared/common",
            "shared/split",
            "local_search/tiling",
            "local_search/eject"
        ),
        constants: Vec::new(),
        kernels: &[
            "sample_swaps",
            "evaluate_candidates",
            "reserve_slots",
            "check_reservations",
            "commit_moves",
        ],
        bindings: Bindings::NAMES,
        params_bytes: size_of::<Params>(),
    }
}

pub(super) fn upload_swap_rows(stream: &mut Stream, state: &DeviceState) -> Result<()> {
    let rows = state.setup.swap_rows.unwrap_or_default();
    Uploader::new(size_of_val(rows) as u64).upload(stream, rows, &state.lists, 0)
}

pub(super) fn run_round(
    stream: &mut Stream,
    state: &DeviceState,
    round_index: u32,
    round: &EjectionRound,
) -> Result<EjectionCounts> {
    let program = state.device.get_program(&get_shader())?;
    let board_segments = &state.board.cols.segments;
    let [diag_segments, anti_segments, _] =
        state.occupied_lines.each_ref().map(|lines| &lines.segments);
    let [rows_offset, cols_offset] = state.get_list_offsets(round_index);
    let chain_count = round.chain_count();
    stream.clear(&state.table, 1 << round.slot_bits);
    for (step_index, step) in (0..).zip(round.steps) {
        // Dispatch `i` of a kernel binds segment `i` of each array. Past the last segment of an
        // array, its range is empty.
        let mut record = |kernel, segment_count, invocation_count, accesses| {
            (0..segment_count).try_for_each(|index: usize| {
                let board = &board_segments[index.min(board_segments.len() - 1)];
                let line_index = index.min(diag_segments.len() - 1);
                let get_params = |first_workgroup| Params {
                    first_workgroup,
                    n: state.n,
                    segment_first_row: board.items.start,
                    segment_row_count: if index < board_segments.len() {
                        board.items.len() as u32
                    } else {
                        0
                    },
                    residue_bits: state.tiling.residue_bits,
                    segment_residues: if index == line_index { state.segment_residues } else { 0 },
                    first_residue: diag_segments[line_index].items.start,
                    swap_row_count: state.setup.swap_rows.map_or(0, |rows| rows.len() as u32),
                    rows_offset,
                    cols_offset,
                    chain_count,
                    step: step_index,
                    seed: step.seed,
                    column_rotation: step.column_rotation,
                    sample_count: step.sample_count,
                    slot_bits: round.slot_bits,
                };
                let bindings = Bindings {
                    board: &board.buffer,
                    diags: &diag_segments[line_index].buffer,
                    antis: &anti_segments[line_index].buffer,
                    lists: &state.lists,
                    candidates: &state.candidates,
                    states: &state.chain_states,
                    table: &state.table,
                };
                stream.dispatch(
                    &program,
                    Dispatch::for_invocations(kernel, invocation_count, accesses),
                    get_params,
                    bindings,
                )
            })
        };
        let candidate_count = chain_count * step.sample_count;
        if step.sample_count > 1 {
            record("sample_swaps", board_segments.len(), candidate_count, 1)?;
        }
        record("evaluate_candidates", diag_segments.len(), candidate_count, 3)?;
        record("reserve_slots", 1, chain_count, 1)?;
        record("check_reservations", 1, chain_count, 1)?;
        record("commit_moves", board_segments.len().max(diag_segments.len()), chain_count, 1)?;
    }
    let accumulators = stream.read_accumulators()?;
    let surviving_count = accumulators[pending::MEMBER_COUNT as usize];
    check_invariant(
        "surviving rows plus columns",
        2 * u64::from(round.surviving_count),
        surviving_count,
    )?;
    Ok(EjectionCounts {
        evaluated_chains: accumulators[EVALUATED_CHAINS as usize],
        finished_chains: accumulators[FINISHED_CHAINS as usize] as u32,
    })
}
