//! Extrapolates the time and the total of a count from a random sample of its tasks.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::Shard;
use super::plan::Plan;
use super::scheduler::check_count_size;
use super::worker::{self, CountBackend, Workload};
use crate::error::Result;
use crate::runtime::{Context, Phase};
use crate::util::random::{SeedStream, hash, reduce_range};

const SAMPLING_TIME: Duration = Duration::from_secs(3);

/// With fewer tasks or batches, a standard error is itself too uncertain.
const MIN_TASKS: u32 = 16;
const MIN_BATCHES: usize = 2;

/// A task of N = 28 takes a CPU core minutes, so after this long a smaller sample must do.
const LONG_SAMPLING_TIME: Duration = Duration::from_secs(30);
const MIN_LONG_TASKS: u32 = 4;

pub(crate) struct Extrapolation {
    /// Each is a value and its standard error.
    pub seconds: (f64, f64),
    pub solutions: (f64, f64),
    pub probes: f64,
    pub tasks: u64,
    pub tasks_sampled: u64,
}

struct Batch {
    seconds: f64,
    counts: Vec<u64>,
}

pub(crate) fn estimate_count(
    context: &Context,
    backend: &dyn CountBackend,
    n: u32,
    seed: u64,
) -> Result<Extrapolation> {
    check_count_size(n)?;
    let plan = Plan::new(context, n, Shard::WHOLE, 0)?;
    let (sample_seed, next_sample) = (SeedStream::new(seed).next_seed(), AtomicU32::new(0));
    let (worker_count, task_count) = (backend.get_worker_count(context), plan.task_count as f64);
    context.enter_phase(Phase::Count);
    context.record_progress(0, 1000);
    context.counters.probes.reset();
    let batches = context.try_parallel_map(0..worker_count, |_| {
        let mut worker = backend.create_worker(context, Workload::new(n, &plan, seed))?;
        let sample_position =
            |index| u64::from(reduce_range(hash(sample_seed, index), plan.task_count as u32));
        let positions =
            std::iter::repeat_with(|| sample_position(next_sample.fetch_add(1, Relaxed)));
        let mut tasks = positions.map(|position| (position, plan.get_task(position)));
        let (start, mut batches) = (Instant::now(), Vec::new());
        loop {
            let batch_start = Instant::now();
            let (_, batch) = worker::take_batch(&*worker, &mut tasks);
            let counts = worker::count_tasks(&mut *worker, &batch)?;
            batches.push(Batch { seconds: batch_start.elapsed().as_secs_f64(), counts });
            let sampled = next_sample.load(Relaxed);
            // A sample need not be larger than the count.
            let time_fraction = start
                .elapsed()
                .div_duration_f64(SAMPLING_TIME)
                .max(f64::from(sampled) / task_count);
            let min_tasks =
                if start.elapsed() < LONG_SAMPLING_TIME { MIN_TASKS } else { MIN_LONG_TASKS };
            let fraction = time_fraction.min(f64::from(sampled) / f64::from(min_tasks)).min(1.0);
            context.report_progress((1000.0 * fraction) as u64, 1000)?;
            if fraction == 1.0 && batches.len() * worker_count >= MIN_BATCHES {
                return Ok(batches);
            }
        }
    })?;

    let batches: Vec<_> = batches.into_iter().flatten().collect();
    let times: Vec<_> = batches
        .iter()
        .map(|batch| (batch.seconds / worker_count as f64, batch.counts.len() as f64))
        .collect();
    let counts: Vec<_> =
        batches.iter().flat_map(|batch| &batch.counts).map(|&count| (count as f64, 1.0)).collect();
    Ok(Extrapolation {
        seconds: extrapolate(&times, task_count),
        solutions: extrapolate(&counts, task_count),
        probes: context.counters.probes.get() as f64 * task_count / counts.len() as f64,
        tasks: plan.task_count,
        tasks_sampled: counts.len() as u64,
    })
}

/// The ratio estimator of a total over `population` tasks, and its standard error. Each sample is
/// the sum over some tasks, and their number.
fn extrapolate(samples: &[(f64, f64)], population: f64) -> (f64, f64) {
    let (sum, size) =
        samples.iter().fold((0.0, 0.0), |(sum, size), sample| (sum + sample.0, size + sample.1));
    let (mean, count) = (sum / size, samples.len() as f64);
    let squared_residuals: f64 =
        samples.iter().map(|(sum, size)| (sum - mean * size).powi(2)).sum();
    (mean * population, (squared_residuals * count / (count - 1.0)).sqrt() / size * population)
}
