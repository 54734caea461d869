//! Runs `shaders/local_search/greedy.wgsl`.

use super::DeviceState;
use crate::error::Result;
use crate::gpu::{Dispatch, Shader, Stream, include_shaders, shader_bindings, shader_struct};
use crate::local_search::tiling::GreedyPass;

pub(super) const TILES_PER_WORKGROUP: u32 = 8;
pub(super) const MAX_BATCH_ROWS: u32 = 512;

/// An accumulator.
pub(super) const ASSIGNED_ROWS: u32 = 0;

shader_struct! {
    pub(super) struct Params {
        first_workgroup: u32,
        n: u32,
        segment_first_row: u32,
        first_row: u32,
        row_count: u32,
        residue_bits: u32,
        segment_residues: u32,
        first_diag_residue: u32,
        first_anti_residue: u32,
        first_col_residue: u32,
        first_tile: u32,
        tile_count: u32,
        slope: u32,
        shift: u32,
        seed: u32,
    }
}

shader_bindings! {
    struct Bindings { board, diags, antis, cols }
}

pub(super) fn get_shader() -> Shader {
    Shader {
        name: "greedy",
        source: include_shaders!("shared/common", "local_search/tiling", "local_search/greedy"),
        constants: Vec::new(),
        kernels: &["assign_greedy"],
        bindings: Bindings::NAMES,
        params_bytes: size_of::<Params>(),
    }
}

pub(super) fn assign_greedy(
    stream: &mut Stream,
    state: &DeviceState,
    passes: &[GreedyPass],
) -> Result<u32> {
    let program = state.device.get_program(&get_shader())?;
    let [diag_segments, anti_segments, col_segments] =
        state.occupied_lines.each_ref().map(|lines| &lines.segments);
    // On most adapters each set has one segment, and so there is one combination.
    let segment_combinations = diag_segments.iter().flat_map(|diags| {
        anti_segments
            .iter()
            .flat_map(move |antis| col_segments.iter().map(move |cols| [diags, antis, cols]))
    });
    for pass in passes {
        for batch in state.board.iter_batches_of(MAX_BATCH_ROWS << state.tiling.residue_bits) {
            let tile_count = pass.row_residues.len() as u32;
            let rows_per_tile = (batch.rows.len() as u32).div_ceil(state.tiling.modulus());
            let dispatch = Dispatch {
                kernel: "assign_greedy",
                workgroups: tile_count.div_ceil(TILES_PER_WORKGROUP),
                work: u64::from(tile_count) * u64::from(rows_per_tile),
            };
            for [diags, antis, cols] in segment_combinations.clone() {
                let get_params = |first_workgroup| Params {
                    first_workgroup,
                    n: state.n,
                    segment_first_row: batch.segment_first_row,
                    first_row: batch.rows.start,
                    row_count: batch.rows.len() as u32,
                    residue_bits: state.tiling.residue_bits,
                    segment_residues: state.segment_residues,
                    first_diag_residue: diags.items.start,
                    first_anti_residue: antis.items.start,
                    first_col_residue: cols.items.start,
                    first_tile: pass.row_residues.start,
                    tile_count,
                    slope: state.tiling.slope(),
                    shift: pass.shift,
                    seed: pass.seed,
                };
                let bindings = Bindings {
                    board: batch.board,
                    diags: &diags.buffer,
                    antis: &antis.buffer,
                    cols: &cols.buffer,
                };
                stream.dispatch(&program, dispatch, get_params, bindings)?;
            }
        }
    }
    Ok(stream.read_accumulators()?[ASSIGNED_ROWS as usize] as u32)
}
