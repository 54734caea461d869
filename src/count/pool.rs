//! Runs a shard on a pool of workers: the CPU's threads, and one thread for each device.
//!
//! All take tasks from one [queue](TaskQueue::claim_tasks), so nothing predicts their speed. The
//! first worker to see the count finished preempts the others, also one that waits for its device.
//!
//! A device that fails leaves the pool. If a check shows that one has given a wrong result,
//! its other results are suspect too, so the count returns to where this process found it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread::Builder;
use std::time::{Duration, Instant};

use super::checkpoint::{Checkpoint, CheckpointStore, LATEST_VERSION, get_max_n};
use super::cpu::CpuCounter;
use super::gpu::GpuCounter;
use super::plan::Plan;
use super::queue::TaskQueue;
use super::{CountOptions, Shard, halves};
use crate::error::{CheckpointError, Error, GpuError, Result, check_invariant, check_range};
use crate::gpu::{Adapter, Gpu};
use crate::memory;
use crate::runtime::{Context, Phase, lock};
use crate::util::random::SeedStream;

/// A CPU worker claims tasks for about this long, so that workers seldom meet at the lock.
const CLAIM_TIME: Duration = Duration::from_millis(1);
const MAX_CLAIM_LEN: u64 = 256;

const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// Above the memory of a plan and of one CPU worker.
const WORKER_BYTES: u64 = 2 << 20;

/// Finds the devices of a count, and starts to open them.
pub(crate) type LoadGpus<'a> = &'a (dyn Fn() -> Result<Vec<(Adapter, Gpu)>> + Sync);

/// Where a count may run.
#[derive(Clone, Copy)]
pub(crate) struct Processors<'a> {
    /// Otherwise the CPU only recounts samples, and the count fails with its last device.
    pub uses_cpu: bool,
    pub load_gpus: Option<LoadGpus<'a>>,
}

/// A job whose tasks several workers share.
pub(crate) struct SharedJob<'a> {
    pub context: &'a Context,
    pub processors: Processors<'a>,
    pub statistics: &'a mut WorkerStatistics,
}

/// What each worker has contributed.
#[derive(Default)]
pub(crate) struct WorkerStatistics {
    pub cpu_task_count: Option<u64>,
    pub devices: Vec<(Adapter, u64)>,
    /// Why there is no device, or why the first one left.
    pub device_error: Option<String>,
    pub has_failed_device: bool,
}

pub(crate) struct Subtotal {
    pub solutions: u128,
    pub tasks: u64,
    pub tasks_resumed: u64,
    pub checkpoint_error: Option<Arc<CheckpointError>>,
}

enum Algorithm {
    Color(Plan),
    Halves(halves::Plan),
}

type CountPosition<'a> = Box<dyn FnMut(u64) -> Result<u128> + 'a>;

struct Pool<'a> {
    context: &'a Context,
    processors: Processors<'a>,
    algorithm: Algorithm,
    queue: Mutex<TaskQueue>,
    gpus: OnceLock<Vec<(Adapter, Gpu)>>,
    /// Each device that has left and its error, or without a device why none was found.
    failures: Mutex<Vec<(Option<usize>, Error)>>,
    has_wrong_result: AtomicBool,
}

/// Stops the other workers if this one panics, since the panic can only propagate after they end.
struct PreemptOnPanic<'a>(&'a Context);

impl Drop for PreemptOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.preemption.set(true);
        }
    }
}

pub(super) fn check_count_size(context: &Context, n: u32, version: u32) -> Result<()> {
    check_range("N", n, 1..=get_max_n(version))?;
    let plan_bytes = if version < LATEST_VERSION { 1 << n } else { WORKER_BYTES };
    memory::check_available_memory(plan_bytes + WORKER_BYTES * context.thread_count as u64)
}

/// An N, and a shard of its count.
pub(crate) type Part = (u32, Shard);

pub fn run_shard(
    job: SharedJob,
    part: Part,
    seed: u64,
    options: &CountOptions,
) -> Result<Subtotal> {
    let (SharedJob { context, mut processors, statistics }, (n, shard)) = (job, part);
    let version = options.checkpoint_version.unwrap_or(LATEST_VERSION);
    check_range("the checkpoint version", version, 1..=LATEST_VERSION)?;
    check_range("N", n, 1..=get_max_n(LATEST_VERSION))?;
    let mut store = options.checkpoint.as_deref().map(CheckpointStore::open).transpose()?;
    let saved = store.as_ref().and_then(|store| store.saved.as_ref());
    let version = saved.filter(|saved| saved.identity.n == n).map_or(version, |it| it.version);
    check_count_size(context, n, version)?;
    let mut checkpoint = Checkpoint::new(n, options.unique, shard, version);
    let algorithm = if checkpoint.identity.is_by_color {
        let plan = Plan::new(n, shard);
        checkpoint.tasks = plan.order.task_count;
        Algorithm::Color(plan)
    } else {
        let plan = halves::Plan::new(context, n, shard, checkpoint.identity.fixed_rows)?;
        checkpoint.tasks = plan.order.task_count;
        processors = Processors { uses_cpu: true, load_gpus: None };
        let reason = format!("checkpoint version {version} counts on the CPU only");
        statistics.device_error = Some(reason);
        Algorithm::Halves(plan)
    };
    if let Some(store) = &mut store {
        checkpoint = store.start(checkpoint)?;
    }

    context.enter_phase(Phase::Count);
    let queue = TaskQueue::new(checkpoint, store, SeedStream::new(seed).next_seed()).into();
    let (gpus, failures, has_wrong_result) = Default::default();
    let pool = Pool { context, processors, algorithm, queue, gpus, failures, has_wrong_result };
    let result = pool.run();
    pool.describe_workers(statistics);
    let queue = &mut *lock(&pool.queue);
    let (save_result, Checkpoint { tasks, tasks_done, .. }) = (queue.save(), &queue.checkpoint);
    if let Err(error) = result {
        context.record_progress(*tasks_done, *tasks);
        return Err(save_result.map_or_else(Into::into, |()| error));
    }
    check_invariant("finished tasks", *tasks, *tasks_done)?;
    let (solutions, tasks_resumed) = (queue.checkpoint.get_subtotal(), queue.initial.tasks_done);
    let checkpoint_error = save_result.err().map(Arc::new);
    Ok(Subtotal { solutions, tasks: *tasks, tasks_resumed, checkpoint_error })
}

impl Pool<'_> {
    fn run(&self) -> Result<()> {
        if let Processors { uses_cpu: false, load_gpus: Some(load_gpus) } = self.processors {
            // Without an adapter, even a count that has no task left must fail.
            _ = self.gpus.set(self.context.with_phase(Phase::Setup, load_gpus)?);
        }
        while !lock(&self.queue).is_finished() {
            let result = self.run_workers().and_then(|()| {
                let mut count_position = self.create_cpu_counter();
                while self.recount_sample(&mut count_position)? {}
                Ok(())
            });
            if self.has_wrong_result.swap(false, Relaxed) {
                self.context.preemption.set(false);
                lock(&self.queue).roll_back()?;
            }
            result?;
            let is_finished = lock(&self.queue).is_finished();
            let (failures, gpus) = (&mut *lock(&self.failures), self.gpus.get());
            let has_failed = |index| failures.iter().any(|failure| failure.0 == Some(index));
            let has_worker =
                self.processors.uses_cpu || !(0..gpus.map_or(0, Vec::len)).all(has_failed);
            if !is_finished && !has_worker {
                return Err(failures.swap_remove(0).1);
            }
        }
        Ok(())
    }

    /// Runs every worker until one preempts the others.
    fn run_workers(&self) -> Result<()> {
        let Self { context, processors: Processors { uses_cpu, load_gpus }, .. } = *self;
        let result = std::thread::scope(|scope| {
            if let Some(load_gpus) = load_gpus {
                Builder::new().spawn_scoped(scope, move || self.run_devices(load_gpus))?;
            }
            let run = |_| self.run_cpu_worker().inspect_err(|_| _ = context.preemption.set(true));
            let result =
                context.try_parallel_map(0..if uses_cpu { context.thread_count } else { 1 }, run);
            context.preemption.set(true);
            result
        });
        context.preemption.set(false);
        match result {
            Err(Error::Cancelled) if lock(&self.queue).is_finished() => Ok(()),
            Err(Error::Cancelled) => context.check_interrupt(),
            result => result.map(drop),
        }
    }

    fn create_cpu_counter(&self) -> CountPosition<'_> {
        match &self.algorithm {
            Algorithm::Color(plan) => {
                let mut counter = CpuCounter::new(self.context, &plan.catalog);
                Box::new(move |it| plan.get_task(it).map_or(Ok(0), |it| counter.count_task(&it)))
            }
            Algorithm::Halves(plan) => Box::new(|it| plan.count_position(self.context, it)),
        }
    }

    /// Ends only with an error, which after a preemption is [`Error::Cancelled`].
    fn run_cpu_worker(&self) -> Result<()> {
        let _guard = PreemptOnPanic(self.context);
        let (mut count_position, mut claim_len) = (self.create_cpu_counter(), 1);
        loop {
            self.context.check_interrupt()?;
            if self.recount_sample(&mut count_position)? {
                continue;
            } else if !self.processors.uses_cpu {
                std::thread::sleep(POLL_INTERVAL);
                continue;
            }
            let (start, positions) = (Instant::now(), lock(&self.queue).claim_tasks(claim_len));
            let results = positions.map(|position| Ok((position, count_position(position)?)));
            let results = results.collect::<Result<Vec<_>>>()?;
            let is_short = start.elapsed() < CLAIM_TIME;
            claim_len =
                MAX_CLAIM_LEN.min(if is_short { 2 * claim_len } else { claim_len.div_ceil(2) });
            self.record_results(None, &results)?;
        }
    }

    /// Returns whether there was a sample to recount.
    fn recount_sample(&self, count_position: &mut CountPosition) -> Result<bool> {
        let sample = lock(&self.queue).samples.pop();
        let Some(sample) = sample.filter(|_| !self.has_wrong_result.load(Relaxed)) else {
            return Ok(false);
        };
        let (start, expected) = (Instant::now(), count_position(sample.position));
        lock(&self.queue).end_recount(sample, expected.is_ok().then(|| start.elapsed()));
        let quantity = "solutions of a task that the CPU recounted";
        let result = check_invariant(quantity, expected? as u64, sample.solutions as u64);
        result.unwrap_or_else(|error| self.record_failure(Some(sample.device), error));
        Ok(true)
    }

    fn record_results(&self, device: Option<usize>, results: &[(u64, u128)]) -> Result<()> {
        let mut queue = lock(&self.queue);
        queue.record_results(device, results);
        let Checkpoint { tasks_done, tasks, .. } = queue.checkpoint;
        drop(queue);
        if tasks_done == tasks {
            self.context.preemption.set(true);
        }
        self.context.report_progress(tasks_done, tasks)
    }

    fn record_failure(&self, device: Option<usize>, error: Error) {
        let error = match error {
            Error::Cancelled | Error::GaveUp(_) => return,
            Error::CheckFailed(violation) => {
                log::error!(
                    "a GPU failed a check, so every result of this run is discarded: {violation}"
                );
                self.has_wrong_result.store(true, Relaxed);
                self.context.preemption.set(true);
                GpuError::InvalidResult(violation).into()
            }
            other => other,
        };
        if let Some((adapter, gpu)) = device.and_then(|index| self.gpus.get()?.get(index)) {
            log::warn!("removing {adapter} from the pool: {error}");
            gpu.discard_device();
        }
        lock(&self.queue).rewind_queue();
        lock(&self.failures).push((device, error));
    }

    /// Runs a thread for each device that has not failed.
    fn run_devices(&self, load_gpus: LoadGpus) {
        if self.gpus.get().is_none() {
            let result = load_gpus().map(|gpus| _ = self.gpus.set(gpus));
            result.unwrap_or_else(|error| self.record_failure(None, error));
        }
        std::thread::scope(|scope| {
            for (index, (_, gpu)) in self.gpus.get().into_iter().flatten().enumerate() {
                let record_failure = move |error| self.record_failure(Some(index), error);
                if lock(&self.failures).iter().all(|failure| failure.0 != Some(index)) {
                    let run = move || self.run_device(index, gpu).unwrap_or_else(record_failure);
                    let thread = Builder::new().spawn_scoped(scope, run);
                    _ = thread.map_err(|error| record_failure(error.into()));
                }
            }
        });
        if !self.processors.uses_cpu {
            self.context.preemption.set(true);
        }
    }

    /// Ends only with an error, as [`run_cpu_worker`](Self::run_cpu_worker) does.
    fn run_device(&self, index: usize, gpu: &Gpu) -> Result<()> {
        let _guard = PreemptOnPanic(self.context);
        let Algorithm::Color(plan) = &self.algorithm else { return Ok(()) };
        let mut counter =
            GpuCounter::new(self.context, gpu.poll_device(self.context)?, &plan.catalog)?;
        let refill = |counter: &mut GpuCounter| {
            while let item_count @ 1.. = counter.get_missing_item_count() {
                let positions = lock(&self.queue).claim_tasks(item_count.div_ceil(4) as u64);
                let mut empty_tasks = Vec::new();
                for position in positions.clone() {
                    match plan.get_task(position) {
                        Some(task) => counter.push_task(position, task),
                        None => empty_tasks.push((position, 0)),
                    }
                }
                lock(&self.queue).record_results(Some(index), &empty_tasks);
                if positions.is_empty() {
                    break;
                }
            }
        };
        loop {
            if counter.is_idle() {
                refill(&mut counter);
            }
            let results = counter.run_dispatch(refill)?.results;
            // The sample must be pending before these results can finish the count.
            lock(&self.queue).sample_results(index, results.clone());
            self.record_results(Some(index), &results)?;
        }
    }

    fn describe_workers(&self, statistics: &mut WorkerStatistics) {
        let (queue, failures) = (lock(&self.queue), lock(&self.failures));
        let adapters = self.gpus.get().into_iter().flatten().map(|(adapter, _)| adapter.clone());
        statistics.devices =
            adapters.zip((0..).map(|it| queue.get_device_task_count(it))).collect();
        statistics.cpu_task_count = self.processors.uses_cpu.then_some(queue.cpu_task_count);
        statistics.has_failed_device = failures.iter().any(|failure| failure.0.is_some());
        let first_error = failures.first().map(|(_, error)| error.to_string());
        statistics.device_error = first_error.or(statistics.device_error.take());
    }
}
