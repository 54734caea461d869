//! Runs `shaders/count/enumerate.wgsl`.
//!
//! If the nodes of a batch exceed their buffers, it runs in several *waves*. Each keeps the nodes
//! of `WAVE_DEPTH` that have one value of a hash, and appends their half boards.

use super::batch::{Batch, Buffers, get_invocation_count};
use crate::error::Result;
use crate::gpu::{
    Device, Dispatch, Shader, Stream, include_shaders, shader_bindings, shader_struct,
};

pub(super) const LAST_ROWS: u32 = 4;
const MAX_WAVES: u32 = 1024;
const WAVE_DEPTH: u32 = 2;

shader_struct! {
    pub(super) struct Params {
        n: u32,
        list_count: u32,
        depth: u32,
        node_capacity: u32,
        half_capacity: u32,
        wave_mask: u32,
        wave: u32,
        invocation_count: u32,
    }
}

shader_bindings! {
    struct Bindings { lists, counters, parents, children, buckets }
}

pub(super) fn get_shader() -> Shader {
    Shader {
        name: "enumerate",
        source: include_shaders!("shared/common", "count/batch", "count/enumerate"),
        constants: Vec::new(),
        kernels: &["create_roots", "expand_nodes", "finish_halves"],
        bindings: Bindings::NAMES,
        params_bytes: size_of::<Params>(),
    }
}

/// The depth at which `finish_halves` runs.
fn get_last_depth(n: u32) -> u32 {
    (n / 2).checked_sub(LAST_ROWS).unwrap_or(n / 2)
}

pub(super) fn get_max_waves(n: u32) -> u32 {
    if get_last_depth(n) > WAVE_DEPTH { MAX_WAVES } else { 1 }
}

pub(super) fn record_enumeration(
    stream: &mut Stream,
    device: &Device,
    buffers: &Buffers,
    n: u32,
    batch: &Batch,
    wave_count: u32,
) -> Result<()> {
    let program = device.get_program(&get_shader())?;
    let (list_count, last_depth) = (batch.lists.len() as u32, get_last_depth(n));
    let Buffers { lists, counters, nodes, unsorted, buckets, node_capacity, half_capacity, .. } =
        buffers;
    for wave in 0..wave_count {
        let params = Params {
            n,
            list_count,
            node_capacity: *node_capacity,
            half_capacity: *half_capacity,
            wave,
            ..Params::default()
        };
        let bindings =
            Bindings { lists, counters, parents: &nodes[1], children: &nodes[0], buckets };
        stream.dispatch_whole(
            &program,
            Dispatch::for_invocations("create_roots", list_count, 1),
            &params,
            bindings,
        )?;
        for depth in 0..=last_depth {
            // The deepest level has about as many nodes as half boards, and each level above a third.
            let node_count = batch.unfiltered_half_count
                / f64::from(wave_count)
                / 3f64.powi((last_depth - depth) as i32);
            let invocation_count = get_invocation_count(node_count);
            let wave_mask = if depth == WAVE_DEPTH { wave_count - 1 } else { 0 };
            let (kernel, children) = if depth < last_depth {
                ("expand_nodes", &nodes[1 - depth as usize % 2])
            } else {
                ("finish_halves", unsorted)
            };
            let dispatch = Dispatch {
                work: node_count as u64,
                ..Dispatch::for_invocations(kernel, invocation_count, 0)
            };
            let bindings = Bindings { parents: &nodes[depth as usize % 2], children, ..bindings };
            stream.dispatch_whole(
                &program,
                dispatch,
                &Params { depth, wave_mask, invocation_count, ..params },
                bindings,
            )?;
        }
    }
    Ok(())
}
