//! Runs `shaders/count/join.wgsl`.

use super::batch::{Batch, Buffers};
use crate::count::task::{count_crossings, get_long_diagonals};
use crate::error::Result;
use crate::gpu::{
    Device, Dispatch, Shader, Stream, include_shaders, shader_bindings, shader_struct,
};

/// The workgroup memory of the kernel beside its tables.
const OTHER_WORKGROUP_BYTES: u32 = 7 << 10;

/// A probe costs about a quarter of a scattered access.
const PROBES_PER_WORK_UNIT: f64 = 4.0;

/// An item has about this many probes if its list has so many.
const MAX_ITEM_PROBES: f64 = 32_768.0;

shader_struct! {
    pub(super) struct Params { first_item: u32 }
}

shader_bindings! {
    struct Bindings { lists, counters, buckets, sorted, items }
}

/// The variant with the fewest lookups whose tables fit `max_workgroup_bytes`.
pub(super) fn get_shader(n: u32, max_workgroup_bytes: u32) -> Shader {
    let field_bits = count_crossings(n) - u32::from(get_long_diagonals(n) != 0);
    let chunk_bits = field_bits.div_ceil(4).max(4);
    let fits = (128 << chunk_bits) + OTHER_WORKGROUP_BYTES <= max_workgroup_bytes;
    let (chunk_bits, rounds) = if fits { (chunk_bits, 1) } else { (4, 2) };
    Shader {
        name: "join",
        source: include_shaders!("shared/scan", "count/batch", "count/join"),
        constants: vec![("CHUNK_BITS", chunk_bits), ("ROUNDS", rounds)],
        kernels: &["join_halves"],
        bindings: Bindings::NAMES,
        params_bytes: size_of::<Params>(),
    }
}

pub(super) fn record_join(
    stream: &mut Stream,
    device: &Device,
    buffers: &Buffers,
    n: u32,
    batch: &Batch,
    item_count: u32,
) -> Result<()> {
    let program = device.get_program(&get_shader(n, device.get_max_workgroup_bytes()))?;
    let Buffers { lists, counters, buckets, sorted, items, .. } = buffers;
    let item_work =
        ((batch.max_list_len / 8.0).clamp(1024.0, MAX_ITEM_PROBES) / PROBES_PER_WORK_UNIT) as u64;
    let work = u64::from(item_count) * item_work;
    stream.dispatch(
        &program,
        Dispatch { kernel: "join_halves", workgroups: item_count, work },
        |first_item| Params { first_item },
        Bindings { lists, counters, buckets, sorted, items },
    )
}
