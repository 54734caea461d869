//! Runs `shaders/count/partition.wgsl`.

use super::batch::{BLOCK_LEN, Batch, Buffers, get_invocation_count};
use crate::error::Result;
use crate::gpu::{
    Device, Dispatch, MAX_WORKGROUPS, Shader, Stream, WORKGROUP_SIZE, include_shaders,
    shader_bindings, shader_struct,
};

shader_struct! {
    pub(super) struct Params {
        half_capacity: u32,
        item_capacity: u32,
        invocation_count: u32,
        planners_per_list: u32,
        has_classes: u32,
    }
}

shader_bindings! {
    struct Bindings { lists, counters, unsorted, buckets, sorted, items }
}

pub(super) fn get_shader() -> Shader {
    Shader {
        name: "partition",
        source: include_shaders!("shared/scan", "count/batch", "count/partition"),
        constants: Vec::new(),
        kernels: &["scan_buckets", "scatter_halves", "checksum_halves", "plan_items"],
        bindings: Bindings::NAMES,
        params_bytes: size_of::<Params>(),
    }
}

pub(super) fn record_partition(
    stream: &mut Stream,
    device: &Device,
    buffers: &Buffers,
    n: u32,
    batch: &Batch,
) -> Result<()> {
    let program = device.get_program(&get_shader())?;
    let Buffers { lists, counters, unsorted, buckets, sorted, items, .. } = buffers;
    let list_count = batch.lists.len() as u32;
    let planners_per_list = (batch.max_list_len / f64::from(4 * BLOCK_LEN * WORKGROUP_SIZE)) as u32;
    let params = Params {
        half_capacity: buffers.half_capacity,
        item_capacity: buffers.item_capacity,
        invocation_count: get_invocation_count(batch.half_count),
        planners_per_list: planners_per_list.clamp(1, MAX_WORKGROUPS / list_count),
        has_classes: n.is_multiple_of(2).into(),
    };
    let striding_workgroups = params.invocation_count / WORKGROUP_SIZE;
    for (kernel, workgroups) in [
        ("scan_buckets", list_count),
        ("scatter_halves", striding_workgroups),
        ("checksum_halves", striding_workgroups),
        ("plan_items", list_count * params.planners_per_list),
    ] {
        let dispatch = Dispatch { kernel, workgroups, work: batch.half_count as u64 / 4 };
        stream.dispatch_whole(
            &program,
            dispatch,
            &params,
            Bindings { lists, counters, unsorted, buckets, sorted, items },
        )?;
    }
    Ok(())
}
