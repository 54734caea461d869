//! Runs a job: selects its threads and backend, and falls back to the CPU if the GPU fails.
//!
//! Under `auto`, a long job starts on the CPU while the device opens and is probed. If the GPU
//! should then finish first, the CPU attempt is preempted and the job restarts there. So neither a
//! slow adapter nor a slow shader compiler delays a job.

use std::sync::{Arc, Mutex};
use std::time::Instant;

use rayon::ThreadPool;

use super::cost::CostEstimate;
use super::{Backend, JobSummary, Run};
use crate::completion::CompletionBackend;
use crate::count::{Processors, SharedJob, WorkerStatistics};
use crate::error::{Error, GpuError, Result, check_range};
use crate::gpu::{DeviceCache, Gpu, ShaderList};
use crate::metropolis::ChainBackend;
use crate::runtime::{Callback, Context, Cpu, Interrupt, Progress, count_cores, lock};

const MAX_THREADS: u64 = 1024;

/// The kernels of every algorithm. This trait is the only way in which a job reaches a backend.
pub(super) trait Processor: ChainBackend + CompletionBackend {}

impl Processor for Cpu {}
impl Processor for Gpu {}

type Summarized<T> = Result<(T, JobSummary)>;

/// A job that any backend can run.
pub(super) trait BackendJob<T>: Fn(&Context, &dyn Processor) -> Result<T> + Sync {}

impl<T, F: Fn(&Context, &dyn Processor) -> Result<T> + Sync> BackendJob<T> for F {}

/// The options that decide how jobs run, and the resources that they share.
#[derive(Clone, derive_more::Debug, Default)]
#[debug("{{ backend: {backend:?}, adapters: {:?}, threads: {max_threads:?}, .. }}", devices.adapter_queries)]
pub(super) struct Executor {
    pub backend: Backend,
    pub max_threads: Option<usize>,
    pub interrupt: Interrupt,
    pub on_progress: Callback<Progress>,
    pub on_job_end: Callback<JobSummary>,
    pub devices: Arc<DeviceCache>,
    pub pool: Arc<Mutex<Option<Arc<ThreadPool>>>>,
}

impl Executor {
    pub fn get_max_threads(&self) -> usize {
        self.max_threads.unwrap_or_else(count_cores)
    }

    pub fn create_context(&self, thread_count: usize) -> Context {
        Context::new(self.interrupt.clone(), self.on_progress.clone(), thread_count)
    }

    /// Runs `job` on the configured backend, which compiles `shaders` if it is a GPU. Under `auto`,
    /// the job may start up to three times.
    pub fn run<T: Send>(
        &self,
        cost: CostEstimate,
        shaders: impl ShaderList,
        job: impl BackendJob<T>,
    ) -> Summarized<T> {
        self.run_in_pool(cost, |context, run| match self.backend {
            Backend::Cpu => job(context, &Cpu),
            Backend::Gpu => {
                Self::run_on_gpu(context, &self.devices.load(shaders, None)?, run, &job)
            }
            Backend::Auto => self.run_auto(context, cost, shaders, run, &job),
        })
    }

    /// Runs a job whose tasks the CPU and every selected adapter share.
    pub fn run_on_all<T: Send>(
        &self,
        cost: CostEstimate,
        shaders: impl ShaderList + Clone + Sync,
        job: impl FnOnce(SharedJob) -> Result<T> + Send,
    ) -> Summarized<T> {
        self.run_in_pool(cost, |context, run| {
            let is_auto = self.backend == Backend::Auto;
            let exclusion_reason = self.rule_out_gpu(context, cost).filter(|_| is_auto);
            let load_gpus = || self.devices.load_all(context, shaders.clone(), is_auto);
            let uses_gpus = self.backend != Backend::Cpu && exclusion_reason.is_none();
            let load_gpus = uses_gpus.then_some(&load_gpus as _);
            let processors = Processors { uses_cpu: self.backend != Backend::Gpu, load_gpus };
            let mut statistics = WorkerStatistics::default();
            let result = job(SharedJob { context, processors, statistics: &mut statistics });
            run.backend_reason = exclusion_reason.map(str::to_owned);
            run.considered_gpu = is_auto && uses_gpus;
            run.record_workers(statistics, is_auto);
            result
        })
    }

    /// Runs a job that has no shader.
    pub fn run_on_host<T: Send>(
        &self,
        cost: CostEstimate,
        job: impl FnOnce(&Context) -> Result<T> + Send,
    ) -> Summarized<T> {
        self.run_in_pool(cost, |context, _| job(context))
    }

    fn run_in_pool<T: Send>(
        &self,
        cost: CostEstimate,
        job: impl FnOnce(&Context, &mut Run) -> Result<T> + Send,
    ) -> Summarized<T> {
        check_range("the thread count", self.max_threads.unwrap_or(1) as u64, 1..=MAX_THREADS)?;
        let thread_count = if cost.benefits_from_threads() { self.get_max_threads() } else { 1 };
        let (context, mut run) = (self.create_context(thread_count), Run::default());
        let result = match thread_count {
            1 => job(&context, &mut run),
            _ => self.get_pool(thread_count)?.install(|| job(&context, &mut run)),
        };
        let summary = JobSummary::new(&context, run);
        summary.run.backend_reason.iter().for_each(|reason| log::info!("auto: {reason}"));
        log::debug!("job ended: {:?}", summary.run);
        if let Some(on_job_end) = &self.on_job_end {
            on_job_end(summary.clone());
        }
        Ok((result?, summary))
    }

    fn rule_out_gpu(&self, context: &Context, cost: CostEstimate) -> Option<&'static str> {
        cost.rule_out_gpu(context.thread_count, self.devices.get_open_device().is_some())
    }

    fn run_auto<T>(
        &self,
        context: &Context,
        cost: CostEstimate,
        shaders: impl ShaderList,
        run: &mut Run,
        job: &impl BackendJob<T>,
    ) -> Result<T> {
        let thread_count = context.thread_count;
        if let Some(reason) = self.rule_out_gpu(context, cost) {
            run.backend_reason = Some(reason.to_owned());
            return job(context, &Cpu);
        }
        run.considered_gpu = true;
        let (start, preemption) = (Instant::now(), context.preemption.clone());
        let on_probed = move |access_rate| {
            if cost.is_gpu_faster(thread_count, access_rate, start.elapsed().as_secs_f64()) {
                preemption.set(true);
            }
        };
        let gpu = self.devices.load(shaders, Some(Box::new(on_probed)))?;
        let result = context.check_interrupt().and_then(|()| job(context, &Cpu));
        let was_preempted =
            matches!(result, Err(Error::Cancelled)) && context.preemption.set(false);
        if !was_preempted {
            run.backend_reason = Some(match gpu.try_get_device() {
                None => "the CPU finished before a GPU was ready".to_owned(),
                Some(Ok(device)) => format!("the CPU should finish before {}", device.adapter),
                Some(Err(error)) => error.to_string(),
            });
            return result;
        }

        context.reset_work();
        run.backend_reason = Some("the GPU should be faster for this job".to_owned());
        let error = match Self::run_on_gpu(context, &gpu, run, job) {
            Err(error @ (Error::OutOfGpuMemory { .. } | Error::OutOfMemory { .. })) => error,
            Err(error @ Error::GpuFailed(_)) => error,
            result => return result,
        };
        log::warn!("falling back to the CPU: {error}");
        (run.adapter, run.fell_back) = (None, true);
        run.backend_reason = Some(error.to_string());
        context.reset_work();
        job(context, &Cpu)
    }

    fn run_on_gpu<T>(
        context: &Context,
        gpu: &Gpu,
        run: &mut Run,
        job: &impl BackendJob<T>,
    ) -> Result<T> {
        let result = job(context, gpu).map_err(|error| match error {
            Error::CheckFailed(violation) => GpuError::InvalidResult(violation).into(),
            other => other,
        });
        // A job that never used the device must still fail if there is none.
        let adapter = gpu.wait_for_device(context).map(|device| device.adapter.clone());
        if matches!(result, Err(Error::GpuFailed(_) | Error::OutOfGpuMemory { .. })) {
            gpu.discard_device();
        }
        run.adapter = Some(adapter?);
        result
    }

    fn get_pool(&self, thread_count: usize) -> Result<Arc<ThreadPool>> {
        let describe =
            |it| std::io::Error::other(format!("cannot start {thread_count} threads: {it}"));
        let builder = rayon::ThreadPoolBuilder::new().num_threads(thread_count);
        Ok(match &mut *lock(&self.pool) {
            Some(pool) => pool.clone(),
            empty => empty.insert(Arc::new(builder.build().map_err(describe)?)).clone(),
        })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    use super::*;
    use crate::initial::{InitialBoard, Start};
    use crate::local_search::{list_shaders, solve_with_restarts};
    use crate::model::Board;
    use crate::runtime::Phase;
    use crate::util::random::SeedStream;

    /// Solves under `auto`, with a cost that favors any GPU. The CPU's attempt searches until it is
    /// preempted. With `fails`, the GPU's attempt returns a corrupted board.
    fn solve(executor: &Executor, fails: bool) -> (Board, JobSummary, u32) {
        let (cost, attempt_count) =
            (CostEstimate { cpu_s: 1e6, host_s: 0.0, kernel_s: 0.0 }, AtomicU32::new(0));
        let shaders = |_: &_| list_shaders();
        let result = executor.run(cost, shaders, |context, processor| {
            let attempt = attempt_count.fetch_add(1, Relaxed);
            loop {
                let get_initial =
                    |_, seeds: &mut _| InitialBoard::new(Start::Random, 50_000, seeds);
                let (solution, _) =
                    solve_with_restarts(context, processor, &mut SeedStream::new(5), get_initial)?;
                let mut board = solution.check(context)?;
                if fails && attempt == 1 {
                    board.cols[0] = board.cols[1];
                }
                if attempt > 0 || executor.backend == Backend::Cpu {
                    return crate::check::PendingSolution::new(board).check(context);
                }
            }
        });
        let (board, summary) = result.unwrap();
        (board, summary, attempt_count.into_inner())
    }

    #[test]
    #[ignore = "needs an adapter"]
    fn auto_gives_the_cpu_result_after_a_preemption_and_after_a_fallback() {
        let (expected_board, expected, _) =
            solve(&Executor { backend: Backend::Cpu, ..Executor::default() }, false);
        let get_work = |summary: &JobSummary| {
            let trace = summary.trace.iter().map(|point| (point.phase, point.unassigned_rows));
            (summary.candidates, summary.swaps, trace.collect::<Vec<(Phase, u32)>>())
        };
        for (fails, backend, attempt_count) in [(false, Backend::Gpu, 2), (true, Backend::Cpu, 3)] {
            let devices = Arc::new(DeviceCache::with_simulated_card(1e9));
            let (board, summary, attempts) =
                solve(&Executor { devices, ..Executor::default() }, fails);
            assert_eq!((summary.run.backend, summary.run.fell_back), (backend, fails));
            assert_eq!(attempts, attempt_count);
            assert!(board == expected_board);
            assert_eq!(get_work(&summary), get_work(&expected));
        }
    }
}
