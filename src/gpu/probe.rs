//! A short measurement of a device's speed, which `auto` compares with the CPU.

use std::time::{Duration, Instant};

use super::{Device, Dispatch, Shader, Stream, WORKGROUP_SIZE, build_shader, shader_struct};
use crate::error::{Error, Result};
use crate::runtime::Context;

/// 512 MiB, which is four times the largest cache of a GPU. The table is halved until it fits.
const MAX_TABLE_WORDS: u64 = 1 << 27;
const MIN_TABLE_WORDS: u32 = 1 << 22;

/// A card takes some milliseconds to leave its idle clocks, so only the fastest run counts.
const PROBE_TIME: Duration = Duration::from_millis(15);

/// The number of accesses doubles within this range while a run takes less than `MIN_RUN_S`.
const ACCESS_COUNTS: std::ops::RangeInclusive<u32> = 1 << 18..=1 << 26;
const MIN_RUN_S: f64 = 0.001;

shader_struct! {
    struct Params { seed: u32, index_mask: u32 }
}

fn get_shader() -> Shader {
    build_shader!(Params, ["gpu/probe"])
}

/// Scattered atomic updates per second. The first call for a device takes about 20 ms.
pub(super) fn measure_access_rate(device: &Device) -> Result<f64> {
    if let Some(&rate) = device.access_rate.get() {
        return Ok(rate);
    }

    let context = Context::new(Default::default(), Default::default(), 1);
    let program = device.get_program(&get_shader())?;
    let mut table_words = 1u32 << MAX_TABLE_WORDS.min(device.max_segment_bytes / 4).ilog2();
    let [table] = loop {
        match device.allocate_buffers([("probe", table_words)]) {
            Err(Error::OutOfGpuMemory { .. }) if table_words > MIN_TABLE_WORDS => table_words /= 2,
            result => break result?,
        }
    };
    let mut stream = Stream::new(device, &context)?;
    let mut time_accesses = |count: u32, seed: u32| -> Result<f64> {
        let start = Instant::now();
        context.counters.kernel_ns.reset();
        let dispatch = Dispatch::for_invocations("update_scattered", count, 1);
        let params = Params { seed, index_mask: table_words - 1 };
        stream.dispatch(&program, dispatch, params, &[&table])?;
        stream.read_accumulators()?;
        Ok(match context.counters.kernel_ns.get() {
            0 => start.elapsed().as_secs_f64(),
            nanoseconds => nanoseconds as f64 / 1e9,
        })
    };
    // The first use of the table also zeroes it.
    time_accesses(WORKGROUP_SIZE, 0)?;
    let (start, mut count, mut best_rate) = (Instant::now(), *ACCESS_COUNTS.start(), 0.0);
    for seed in (1..).take_while(|_| start.elapsed() < PROBE_TIME) {
        let seconds = time_accesses(count, seed)?;
        best_rate = f64::max(best_rate, f64::from(count) / seconds);
        if seconds < MIN_RUN_S && count < *ACCESS_COUNTS.end() {
            count *= 2;
        }
    }
    log::debug!("probe: {:.2} billion scattered updates per second", best_rate / 1e9);
    Ok(*device.access_rate.get_or_init(|| best_rate))
}

#[test]
fn shader_is_portable() {
    super::reflection::assert_portable(&get_shader());
}
