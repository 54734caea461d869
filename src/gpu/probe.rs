//! A short measurement of a device's speed, which `auto` compares with the CPU.

use std::time::Instant;

use super::{
    Device, Dispatch, Shader, Stream, WORKGROUP_SIZE, include_shaders, shader_bindings,
    shader_struct,
};
use crate::error::{Error, GpuError, Result};
use crate::runtime::Context;

/// 64 MiB, which exceeds the cache of most GPUs.
const TABLE_WORDS: u32 = 1 << 24;

/// The number of accesses doubles within this range until a run takes `MIN_SECONDS`.
const ACCESS_COUNT_BITS: std::ops::RangeInclusive<u32> = 19..=23;
const MIN_SECONDS: f64 = 0.004;

shader_struct! {
    struct Params { index_mask: u32 }
}

shader_bindings! {
    struct Bindings { table }
}

fn get_shader() -> Shader {
    Shader {
        name: "probe",
        source: include_shaders!("shared/common", "gpu/probe"),
        constants: Vec::new(),
        kernels: &["update_scattered"],
        bindings: Bindings::NAMES,
        params_bytes: size_of::<Params>(),
    }
}

/// Scattered atomic updates per second. The first call for a device takes about 10 ms.
pub(super) fn measure_access_rate(device: &Device) -> Result<f64, GpuError> {
    if let Some(&rate) = device.access_rate.get() {
        return Ok(rate);
    }
    let rate = run_probe(device).map_err(|error| match error {
        Error::GpuFailed(error) => error,
        other => GpuError::Driver { message: other.to_string() },
    })?;
    log::debug!("probe: {:.2} billion scattered updates per second", rate / 1e9);
    Ok(*device.access_rate.get_or_init(|| rate))
}

fn run_probe(device: &Device) -> Result<f64> {
    let context = Context::new(Default::default(), Default::default(), 1);
    let program = device.get_program(&get_shader())?;
    let table = device.allocate(4 * u64::from(TABLE_WORDS), || {
        device.create_storage_buffer("probe", TABLE_WORDS)
    })?;
    let mut stream = Stream::new(device, &context)?;
    let mut time_accesses = |count: u32| -> Result<f64> {
        let start = Instant::now();
        context.counters.kernel_ns.reset();
        let dispatch =
            Dispatch { kernel: "update_scattered", workgroups: count / WORKGROUP_SIZE, work: 0 };
        stream.dispatch(
            &program,
            dispatch,
            &Params { index_mask: TABLE_WORDS - 1 },
            Bindings { table: &table },
        )?;
        stream.read_accumulators()?;
        Ok(match context.counters.kernel_ns.get() {
            0 => start.elapsed().as_secs_f64(),
            nanoseconds => nanoseconds as f64 / 1e9,
        })
    };
    // The first use of the table also zeroes it.
    time_accesses(WORKGROUP_SIZE)?;
    let mut rate = 0.0;
    for count in ACCESS_COUNT_BITS.map(|bits| 1 << bits) {
        let seconds = time_accesses(count)?;
        rate = f64::from(count) / seconds;
        if seconds >= MIN_SECONDS {
            break;
        }
    }
    Ok(rate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shader_matches_host() {
        crate::gpu::reflection::assert_matches_host(&get_shader(), &[Params::LAYOUT], &[]);
    }
}
