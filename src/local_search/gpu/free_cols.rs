//! Runs `shaders/local_search/free_cols.wgsl`.

use super::{DeviceState, SetParams};
use crate::error::Result;
use crate::geometry::Line;
use crate::gpu::{Dispatch, Shader, Stream, build_shader, shader_struct};

shader_struct! {
    /// `occupied_cols` covers the residues of `lines`, and `free_cols` the given columns.
    struct Params { n: u32, lines: SetParams, first_col: u32, col_count: u32 }
}

pub(super) fn get_shader() -> Shader {
    build_shader!(Params, ["local_search/tiling", "local_search/free_cols"])
}

pub(super) fn mark_free_cols(stream: &mut Stream, state: &DeviceState) -> Result<()> {
    let program = state.device.get_program(&get_shader())?;
    for occupied in &state.occupied_lines[Line::Col as usize].segments {
        let segment_residues = occupied.items.len() as u32;
        let lines = SetParams { segment_residues, ..state.get_set_params(occupied) };
        let word_count = segment_residues * 2 * state.tiling.get_residue_words64(Line::Col);
        // At worst every column of a word is free.
        let dispatch = Dispatch::for_invocations("mark_free_cols", word_count, 32);
        for free in &state.free_cols.segments {
            let (first_col, col_count) = (free.items.start, free.items.len() as u32);
            let params = Params { n: state.n, lines, first_col, col_count };
            stream.dispatch(&program, dispatch, params, &[&occupied.buffer, &free.buffer])?;
        }
    }
    Ok(())
}
