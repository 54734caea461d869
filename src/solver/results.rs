//! What the solver's operations return.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::Backend;
use crate::count::WorkerStatistics;
use crate::error::CheckpointError;
use crate::gpu::Adapter;
use crate::model::Board;
use crate::runtime::{Context, History, Method, Phase, Progress, TracePoint};
use crate::verify::Conflicts;

/// Where a job ran, and for how long.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// [`Backend::Cpu`] or [`Backend::Gpu`].
    pub backend: Backend,
    /// The adapter, on the GPU backend. In a count, it is the one that finished the most tasks.
    #[serde(rename = "adapter_details")]
    pub adapter: Option<Adapter>,
    /// Why [`Backend::Auto`] selected this backend.
    pub backend_reason: Option<String>,
    /// Whether [`Backend::Auto`] looked for a GPU, as it does for a job that is long enough.
    #[serde(skip)]
    pub considered_gpu: bool,
    /// Whether the GPU failed, so that the CPU ran the job.
    pub fell_back: bool,
    /// In a count, each adapter that it selected, and the CPU.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub workers: Vec<Worker>,
    /// The number of host threads.
    pub threads: usize,
    /// The number of shader dispatches.
    pub dispatches: u64,
    /// The number of times that the host had to wait for the device.
    pub blocking_waits: u64,
    /// Bytes copied to and from the device.
    pub transferred_bytes: u64,
    /// Seconds in kernels by the device's clock, if it has timestamp queries.
    pub kernel_s: Option<f64>,
    /// Seconds in each phase.
    pub phases_s: BTreeMap<Phase, f64>,
    /// The sum of `phases_s`.
    pub elapsed_s: f64,
}

/// An adapter or the CPU, and its share of a count.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Worker {
    /// The name of the adapter, or `cpu`.
    pub name: String,
    /// The number of tasks whose result it gave.
    pub tasks: u64,
}

impl Run {
    pub(super) fn record_workers(&mut self, statistics: WorkerStatistics, is_auto: bool) {
        let WorkerStatistics { cpu_task_count, devices, device_error, .. } = statistics;
        let busiest = devices.iter().rev().max_by_key(|(_, tasks)| *tasks);
        let busiest = busiest.filter(|(_, tasks)| *tasks > 0 || cpu_task_count.is_none());
        self.adapter = busiest.map(|(adapter, _)| adapter.clone());
        let reason = device_error.unwrap_or_else(|| match busiest {
            Some(_) => "the CPU and every GPU share a count".to_owned(),
            None => "the CPU finished before a GPU was ready".to_owned(),
        });
        self.backend_reason = self.backend_reason.take().or(is_auto.then_some(reason));
        self.fell_back = statistics.has_failed_device && cpu_task_count.is_some();
        let names = devices.into_iter().map(|(adapter, tasks)| (adapter.name, tasks));
        let names = names.chain(cpu_task_count.map(|tasks| ("cpu".to_owned(), tasks)));
        self.workers = names.map(|(name, tasks)| Worker { name, tasks }).collect();
    }
}

/// The work of a job that has ended, with or without a result. See
/// [`Solver::on_job_end`](super::Solver::on_job_end).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct JobSummary {
    /// Where the job ran.
    pub run: Run,
    /// Placements and swaps evaluated.
    pub candidates: u64,
    /// The swaps among those candidates.
    pub swaps: u64,
    /// Restarts of the local search.
    pub restarts: u32,
    /// The last progress that the job reported.
    pub progress: Option<Progress>,
    /// The method that ran last in a completion or a repair.
    pub method: Option<Method>,
    /// The convergence of the local search.
    pub trace: Vec<TracePoint>,
}

impl JobSummary {
    /// The summary of a front end that spent `elapsed` on the host and started no job, as when its
    /// time limit expires while it waits for input.
    pub fn idle(elapsed: Duration) -> Self {
        let context = Context::new(Default::default(), None, 1);
        let mut summary = Self::new(&context, Run::default());
        summary.run.elapsed_s = elapsed.as_secs_f64();
        summary.run.phases_s = [(Phase::Setup, summary.run.elapsed_s)].into();
        summary
    }

    /// `run` says where the job ran, and receives its times and counters.
    pub(super) fn new(context: &Context, run: Run) -> Self {
        let History { trace, timer, progress, method } = context.get_history();
        let (counters, phases_s) = (&context.counters, timer.seconds);
        let run = Run {
            backend: if run.adapter.is_some() { Backend::Gpu } else { Backend::Cpu },
            threads: context.thread_count,
            dispatches: counters.dispatches.get(),
            blocking_waits: counters.blocking_waits.get(),
            transferred_bytes: counters.transferred_bytes.get(),
            kernel_s: Some(counters.kernel_ns.get() as f64 / 1e9).filter(|&seconds| seconds > 0.0),
            elapsed_s: phases_s.values().sum(),
            phases_s,
            ..run
        };
        let [candidates, swaps] = [&counters.candidates, &counters.swaps].map(|it| it.get());
        let restarts = counters.restarts.get() as u32;
        Self { run, candidates, swaps, restarts, progress, method, trace }
    }
}

/// A solution that passed the final check, and how it was found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Solution {
    /// The solution.
    pub board: Board,
    /// The work of the search.
    pub effort: Effort,
    /// Where the search ran.
    pub run: Run,
}

/// The work of a search. It is the same on every backend.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Effort {
    /// The paper's P in the start that was solved.
    pub p: Option<u32>,
    /// Rows of that start which were empty or had to be reassigned: 0 if it was a solution.
    pub start_conflicts: u32,
    /// Placements and swaps evaluated.
    pub candidates: u64,
    /// The swaps among those candidates.
    pub swaps: u64,
    /// Restarts after a stall.
    pub restarts: u32,
    /// Rows whose column [`Solver::repair`](super::Solver::repair) changed.
    pub moved: Option<u32>,
    /// Whether it is proved that no repair moves fewer queens.
    pub minimal: Option<bool>,
    /// The method that found a completion or a repair.
    pub method: Option<Method>,
}

/// The result of verifying a board.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// The board's conflicts.
    pub conflicts: Conflicts,
    /// Where they were counted.
    pub run: Run,
}

/// A finished count.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Count {
    /// The total.
    pub solutions: u128,
    /// The number of tasks that the count was split into.
    pub tasks: u64,
    /// The number of those tasks that a checkpoint supplied.
    pub tasks_resumed: u64,
    /// Why the finished checkpoint could not be written. The result is valid all the same.
    pub checkpoint_error: Option<Arc<CheckpointError>>,
    /// Where the count ran.
    pub run: Run,
}

/// A finished shard of a count.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShardCount {
    /// This shard's term in the count of all solutions. It is not a total.
    pub subtotal: u128,
    /// The number of tasks in the shard.
    pub tasks: u64,
    /// The number of those tasks that a checkpoint supplied.
    pub tasks_resumed: u64,
    /// Why the finished checkpoint could not be written. The result is valid all the same.
    pub checkpoint_error: Option<Arc<CheckpointError>>,
    /// Where the shard ran.
    pub run: Run,
}

/// An extrapolation from a sample of a count's tasks. It is never exact.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Estimate {
    /// Seconds for the whole count on the same backend and threads.
    pub estimated_s: f64,
    /// The standard error of `estimated_s`.
    pub estimated_s_standard_error: f64,
    /// The number of solutions.
    pub estimated_solutions: f64,
    /// The standard error of `estimated_solutions`.
    pub estimated_solutions_standard_error: f64,
    /// The number of leaves, which are the placements on one color that the count enumerates.
    pub estimated_probes: f64,
    /// The number of tasks in the count.
    pub tasks: u64,
    /// The number of tasks in the sample.
    pub tasks_sampled: u64,
    /// Where the sample ran.
    #[serde(skip)]
    pub run: Run,
}

/// The total of a count that ran in shards.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Merged {
    /// The size of the board.
    pub n: u32,
    /// Whether the count is up to rotation and reflection.
    pub unique: bool,
    /// The total.
    pub count: Count,
}

/// Independent, uniformly random solutions.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Samples {
    /// The boards, which have passed the final check.
    pub boards: Vec<Board>,
    /// The swaps that the chains proposed.
    pub swaps: u64,
    /// Where the job ran.
    pub run: Run,
}

/// A Monte Carlo estimate of the number of solutions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SolutionEstimate {
    /// The natural logarithm of the number of solutions.
    pub log_solutions: f64,
    /// The standard error of that logarithm.
    pub log_solutions_standard_error: f64,
    /// The number of independent chains.
    pub chains: u64,
    /// Whether the time limit expired before the requested precision was reached.
    pub timed_out: bool,
    /// The swaps that the chains proposed.
    #[serde(skip)]
    pub swaps: u64,
    /// Where the job ran.
    #[serde(skip)]
    pub run: Run,
}
