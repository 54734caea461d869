//! Estimates the time and the total of a count from a random sample of its work.
//!
//! A whole task is too large a sample: at N = 32 it takes a core seconds. So each sample is one dot
//! product of a random task. From N = 28 its two tables also have their first rows fixed to random
//! columns, and are scaled up by the number of choices. The tables are independent, so their product
//! is unbiased. Thousands of samples give the solutions, the leaves and the CPU's time. Meanwhile
//! each device runs real tasks, which gives its leaves per second.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::Shard;
use super::checkpoint::LATEST_VERSION;
use super::cpu::CpuCounter;
use super::gpu::GpuCounter;
use super::plan::Plan;
use super::pool::{LoadGpus, Processors, SharedJob, check_count_size};
use super::task::Task;
use crate::error::{Error, Result};
use crate::gpu::{Adapter, Gpu};
use crate::runtime::{Context, Phase, lock};
use crate::util::bitset::{iter_ones, low_bits};
use crate::util::random::SeedStream;

const MIN_TIME: Duration = Duration::from_secs(3);
const MAX_TIME: Duration = Duration::from_secs(8);
const DEVICE_DEADLINE: Duration = Duration::from_secs(9);

/// After `MIN_TIME`, sampling ends once both standard errors are below this fraction.
const TARGET_ERROR: f64 = 0.03;

/// With fewer samples, a standard error is itself too uncertain.
const MIN_SAMPLES: f64 = 30.0;

/// A small count needs no more samples than this for each task.
const MAX_SAMPLES_PER_TASK: f64 = 200.0;

/// A device's first dispatches are short, and its clock is still rising.
const WARM_UP_DISPATCHES: usize = 4;

pub(crate) struct Extrapolation {
    /// Each is a value and its standard error.
    pub seconds: (f64, f64),
    pub solutions: (f64, f64),
    pub leaves: f64,
    pub tasks: u64,
    pub tasks_sampled: u64,
}

/// The moments of a weighted sample.
#[derive(Clone, Copy, Default)]
struct Mean {
    count: f64,
    weight: f64,
    sum: f64,
    square_sum: f64,
}

impl Mean {
    fn add(&mut self, value: f64, weight: f64) {
        self.count += 1.0;
        self.weight += weight;
        self.sum += value * weight;
        self.square_sum += value * value * weight;
    }

    fn get_value(&self) -> f64 {
        self.sum / self.weight
    }

    /// The standard error, as a fraction of the mean.
    fn get_relative_error(&self) -> f64 {
        let relative_variance = self.square_sum * self.weight / self.sum.powi(2) - 1.0;
        (relative_variance.max(0.0) / (self.count - 1.0)).sqrt()
    }
}

/// Each sample's estimates for the whole count, on one thread.
#[derive(Clone, Copy, Default)]
struct Means {
    seconds: Mean,
    solutions: Mean,
    leaves: Mean,
}

struct Estimator<'a> {
    context: &'a Context,
    plan: Plan,
    seed: u64,
    start: Instant,
    samples: Mutex<Means>,
    is_cpu_finished: AtomicBool,
}

pub(crate) fn estimate_count(job: SharedJob, n: u32, seed: u64) -> Result<Extrapolation> {
    let SharedJob { context, processors: Processors { uses_cpu, load_gpus }, statistics } = job;
    check_count_size(context, n, LATEST_VERSION)?;
    context.enter_phase(Phase::Count);
    context.record_progress(0, 1000);
    let (plan, start, (samples, is_cpu_finished)) =
        (Plan::new(n, Shard::WHOLE), Instant::now(), Default::default());
    let estimator = &Estimator { context, plan, seed, start, samples, is_cpu_finished };
    let (cpu_result, devices) = std::thread::scope(|scope| {
        let devices = scope.spawn(|| estimator.measure_devices(load_gpus));
        let threads = 0..context.thread_count as u64;
        let result = context.try_parallel_map(threads, |thread| estimator.sample_on_cpu(thread));
        estimator.is_cpu_finished.store(true, Relaxed);
        // A device that does not open must not delay an estimate that can do without it.
        while uses_cpu && !devices.is_finished() && start.elapsed() < DEVICE_DEADLINE {
            std::thread::sleep(Duration::from_millis(1));
        }
        context.preemption.set(uses_cpu);
        (result, join_thread(devices))
    });
    context.preemption.set(false);
    let Means { seconds, solutions, leaves } = *lock(&estimator.samples);
    match cpu_result {
        Err(Error::GaveUp(_)) if solutions.count >= MIN_SAMPLES => {}
        result => drop(result?),
    }

    // Each worker's whole counts per second, and the error of that.
    let cpu_rate = context.thread_count as f64 / seconds.get_value();
    let mut rates = Vec::from_iter(uses_cpu.then_some((cpu_rate, seconds.get_relative_error())));
    let mut first_error = None;
    for (adapter, leaf_rate) in devices.map_err(|it| first_error = Some(it)).unwrap_or_default() {
        match leaf_rate {
            Ok(leaf_rate) => {
                let error = leaf_rate.get_relative_error().hypot(leaves.get_relative_error());
                rates.push((leaf_rate.get_value() / leaves.get_value(), error));
                statistics.devices.push((adapter, leaf_rate.count as u64));
            }
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    statistics.cpu_task_count = uses_cpu.then_some(solutions.count as u64);
    let device_error = first_error.as_ref().filter(|error| !matches!(error, Error::Cancelled));
    statistics.device_error = device_error.map(Error::to_string);
    if let Some(error) = first_error.filter(|_| rates.is_empty()) {
        return Err(error);
    }
    let rate: f64 = rates.iter().map(|(rate, _)| rate).sum();
    let rate_error = rates.iter().map(|(rate, error)| rate * error).sum::<f64>() / rate;
    // A count without tasks, or without solutions, has no relative error.
    let attach_error = |value: f64, error: f64| (value.max(0.0), (value * error).max(0.0));
    Ok(Extrapolation {
        seconds: attach_error(1.0 / rate, rate_error),
        solutions: attach_error(solutions.get_value(), solutions.get_relative_error()),
        leaves: leaves.get_value(),
        tasks: estimator.plan.order.task_count,
        tasks_sampled: solutions.count as u64,
    })
}

/// This keeps a sample to about half a millisecond.
fn get_fixed_row_count(n: u32) -> usize {
    n.saturating_sub(27).div_ceil(2) as usize
}

fn join_thread<T>(thread: std::thread::ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

impl Estimator<'_> {
    /// A random position, and its task unless that is empty.
    fn sample_task(&self, seeds: &mut SeedStream) -> (u64, Option<Task>) {
        let task_count = self.plan.order.task_count;
        let position =
            (u64::from(seeds.next_seed()) << 32 | u64::from(seeds.next_seed())) % task_count.max(1);
        (position, (task_count > 0).then(|| self.plan.get_task(position)).flatten())
    }

    fn sample_on_cpu(&self, thread: u64) -> Result<()> {
        let mut counter = CpuCounter::new(self.context, &self.plan.catalog);
        let (mut seeds, task_count) =
            (SeedStream::new(self.seed ^ thread << 48), self.plan.order.task_count as f64);
        loop {
            let (task, seed) = (self.sample_task(&mut seeds).1, seeds.next_seed());
            let sample = task.map(|task| self.sample_product(&mut counter, task, seed));
            let [seconds, solutions, leaves] = sample.transpose()?.unwrap_or_default();
            let mut samples = lock(&self.samples);
            samples.seconds.add(seconds * task_count, 1.0);
            samples.solutions.add(solutions * task_count, 1.0);
            samples.leaves.add(leaves * task_count, 1.0);
            let (Means { seconds, solutions, .. }, elapsed) = (*samples, self.start.elapsed());
            drop(samples);
            let is_precise =
                seconds.get_relative_error().max(solutions.get_relative_error()) <= TARGET_ERROR;
            let is_exhaustive = solutions.count >= MAX_SAMPLES_PER_TASK * task_count.max(1.0);
            if elapsed >= MAX_TIME || is_precise && elapsed >= MIN_TIME || is_exhaustive {
                return Ok(());
            }
            self.context
                .report_progress((1000.0 * elapsed.div_duration_f64(MAX_TIME)) as u64, 1000)?;
        }
    }

    /// Estimates the seconds, the solutions and the leaves of `task` from one of its dot products.
    fn sample_product(&self, counter: &mut CpuCounter, task: Task, seed: u32) -> Result<[f64; 3]> {
        let mut seeds = SeedStream::new(seed.into());
        let mut sample_below = |bound: usize| seeds.sample_below(bound as u32) as usize;
        let is_large = get_fixed_row_count(self.plan.catalog.n) > 0;
        let mut batches =
            task.list_batches(if is_large { 1 } else { counter.get_subtable_count() });
        let (batch_count, table_count) = (batches.len(), task.chain.len());
        let batch = batches.nth(sample_below(batch_count)).expect("the index is below the count");
        let step = 1 + sample_below(table_count - 1);
        let other = task.chain[..step].iter().rfind(|table| table.side != task.chain[step].side);

        let (mut seconds, mut leaves, mut scale) = (0.0, 0.0, f64::from(task.weight));
        for &table in other.into_iter().chain([&task.chain[step]]) {
            let start = Instant::now();
            // The first outer rows take random columns.
            let (catalog, mut rows) = (&self.plan.catalog, counter.list_rows(&table));
            let flipped = u64::from(table.side) * low_bits(catalog.get_col_counts()[0]);
            let mut cols = u64::from(catalog.col_sets[batch.col_sets.start].cols) ^ flipped;
            let mut choice_count = 1.0;
            for row in rows[0].iter_mut().take(get_fixed_row_count(catalog.n)) {
                let col = iter_ones(cols).nth(sample_below(cols.count_ones() as usize));
                choice_count *= f64::from(cols.count_ones());
                row.open_cols = col.map_or(0, |col| 1 << col);
                cols ^= u64::from(row.open_cols);
            }
            counter.fill_table(&batch, table.side, &rows)?;
            seconds += start.elapsed().as_secs_f64() * choice_count;
            leaves += counter.count_leaves(&batch, table.side) as f64 * choice_count;
            scale *= choice_count;
        }
        let (start, product) = (Instant::now(), counter.multiply_tables(&batch));
        let (product_count, pair_count) =
            ((batch_count * (table_count - 1)) as f64, (batch_count * table_count) as f64 / 2.0);
        let seconds = seconds * pair_count + start.elapsed().as_secs_f64() * product_count;
        Ok([seconds, product as f64 * scale * product_count, leaves * pair_count])
    }

    fn measure_devices(&self, load_gpus: Option<LoadGpus>) -> Result<Vec<(Adapter, Result<Mean>)>> {
        let gpus = load_gpus.map_or(Ok(Vec::new()), |load_gpus| load_gpus())?;
        let rates: Vec<_> = std::thread::scope(|scope| {
            let threads = gpus.iter().map(|(_, gpu)| scope.spawn(|| self.measure_device(gpu)));
            Vec::from_iter(threads).into_iter().map(join_thread).collect()
        });
        Ok(gpus.into_iter().map(|(adapter, _)| adapter).zip(rates).collect())
    }

    /// The leaves per second of each dispatch, weighted by its time.
    fn measure_device(&self, gpu: &Gpu) -> Result<Mean> {
        let mut counter =
            GpuCounter::new(self.context, gpu.poll_device(self.context)?, &self.plan.catalog)?;
        let (mut seeds, mut leaf_rate) = (SeedStream::new(!self.seed), Mean::default());
        let mut refill = |counter: &mut GpuCounter| {
            for _ in 0..counter.get_missing_item_count().div_ceil(2) {
                if let (position, Some(task)) = self.sample_task(&mut seeds) {
                    counter.push_task(position, task);
                }
            }
        };
        for dispatch_index in 0.. {
            let start = Instant::now();
            if counter.is_idle() {
                refill(&mut counter);
            }
            let leaf_count = match counter.run_dispatch(&mut refill) {
                Err(Error::GaveUp(_)) if leaf_rate.count > 1.0 => break,
                result => result?.leaf_count,
            };
            let seconds = start.elapsed().as_secs_f64();
            if dispatch_index >= WARM_UP_DISPATCHES {
                leaf_rate.add(leaf_count as f64 / seconds, seconds);
            }
            let has_enough_samples = leaf_rate.count >= MIN_SAMPLES
                || leaf_rate.count > 1.0 && self.start.elapsed() >= MAX_TIME;
            if has_enough_samples && self.is_cpu_finished.load(Relaxed) {
                break;
            }
        }
        Ok(leaf_rate)
    }
}
