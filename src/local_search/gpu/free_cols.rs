//! Runs `shaders/local_search/free_cols.wgsl`.

use super::DeviceState;
use crate::error::Result;
use crate::geometry::Line;
use crate::gpu::{Dispatch, Shader, Stream, include_shaders, shader_bindings, shader_struct};

shader_struct! {
    pub(super) struct Params {
        first_workgroup: u32,
        n: u32,
        residue_bits: u32,
        first_residue: u32,
        segment_residues: u32,
        first_col: u32,
        col_count: u32,
    }
}

shader_bindings! {
    struct Bindings { occupied_cols, free_cols }
}

pub(super) fn get_shader() -> Shader {
    Shader {
        name: "free_cols",
        source: include_shaders!(
            "shared/common",
            "shared/split",
            "local_search/tiling",
            "local_search/free_cols"
        ),
        constants: Vec::new(),
        kernels: &["mark_free_cols"],
        bindings: Bindings::NAMES,
        params_bytes: size_of::<Params>(),
    }
}

pub(super) fn mark_free_cols(stream: &mut Stream, state: &DeviceState) -> Result<()> {
    let program = state.device.get_program(&get_shader())?;
    for occupied in &state.occupied_lines[Line::Col as usize].segments {
        let segment_residues = occupied.items.len() as u32;
        let word_count = segment_residues * 2 * state.tiling.get_residue_words64(Line::Col);
        for free in &state.free_cols.segments {
            stream.dispatch(
                &program,
                // At worst every column of a word is free.
                Dispatch::for_invocations("mark_free_cols", word_count, 32),
                |first_workgroup| Params {
                    first_workgroup,
                    n: state.n,
                    residue_bits: state.tiling.residue_bits,
                    first_residue: occupied.items.start,
                    segment_residues,
                    first_col: free.items.start,
                    col_count: free.items.len() as u32,
                },
                Bindings { occupied_cols: &occupied.buffer, free_cols: &free.buffer },
            )?;
        }
    }
    Ok(())
}
