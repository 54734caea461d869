//! Runs `shaders/local_search/greedy.wgsl`.

use super::{DeviceState, SetParams};
use crate::device_board::BatchParams;
use crate::error::Result;
use crate::gpu::{Dispatch, Shader, Stream, build_shader, shader_struct};
use crate::local_search::tiling::GreedyPass;

const TILES_PER_WORKGROUP: u32 = 8;

/// The most rows of a tile in one dispatch. At 74 iterations each, they stay within Mesa's limit.
const MAX_BATCH_ROWS: u32 = 512;

shader_struct! {
    struct Params {
        rows: BatchParams,
        /// The bound segment of each set. Tiles with lines elsewhere are skipped.
        diags: SetParams,
        first_anti_residue: u32,
        first_col_residue: u32,
        /// The row residues of this dispatch.
        first_tile: u32,
        tile_count: u32,
        slope: u32,
        shift: u32,
        seed: u32,
    }
}

pub(super) fn get_shader() -> Shader {
    build_shader!(Params, ["local_search/tiling", "local_search/greedy"], TILES_PER_WORKGROUP)
        .with_accumulators(["ASSIGNED_ROWS"])
}

pub(super) fn run_pass(stream: &mut Stream, state: &DeviceState, pass: &GreedyPass) -> Result<()> {
    let (program, tiling) = (state.device.get_program(&get_shader())?, state.tiling);
    let [diags, antis, cols] = state.occupied_lines.each_ref().map(|lines| &lines.segments);
    let (&GreedyPass { ref row_residues, shift, seed }, slope) = (pass, tiling.slope());
    let (first_tile, tile_count) = (row_residues.start, row_residues.len() as u32);
    let mut params = Params { first_tile, tile_count, slope, shift, seed, ..Params::default() };
    for batch in state.board.iter_batches_of(MAX_BATCH_ROWS << tiling.residue_bits) {
        let work =
            u64::from(tile_count) * u64::from(batch.params.row_count.div_ceil(tiling.modulus()));
        let workgroups = tile_count.div_ceil(TILES_PER_WORKGROUP);
        let dispatch = Dispatch { kernel: "assign_greedy", workgroups, work };
        // On most adapters each set has one segment, and so there is one combination.
        for (diags, antis, cols) in itertools::iproduct!(diags, antis, cols) {
            (params.rows, params.diags) = (batch.params, state.get_set_params(diags));
            params.first_anti_residue = antis.items.start;
            params.first_col_residue = cols.items.start;
            let buffers = [batch.board, &diags.buffer, &antis.buffer, &cols.buffer];
            stream.dispatch(&program, dispatch, params, &buffers)?;
        }
    }
    Ok(())
}
