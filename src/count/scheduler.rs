//! Distributes a count's tasks to a backend's workers, and records their subtotals.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use super::checkpoint::{Checkpoint, CheckpointStore, LATEST_VERSION};
use super::plan::Plan;
use super::task::MAX_N;
use super::worker::{self, CountBackend, Workload};
use super::{CountOptions, Shard};
use crate::error::{CheckpointError, Result, check_invariant, check_range};
use crate::memory;
use crate::runtime::{Context, Phase, lock};

pub(crate) struct Subtotal {
    pub solutions: u128,
    pub tasks: u64,
    pub tasks_resumed: u64,
    pub checkpoint_error: Option<Arc<CheckpointError>>,
}

pub(crate) struct Scheduler<'a> {
    n: u32,
    shard: Shard,
    seed: u64,
    options: &'a CountOptions,
    state: OnceLock<State>,
}

struct State {
    plan: Plan,
    tasks_resumed: u64,
    progress: Mutex<(Checkpoint, Option<CheckpointStore>)>,
}

/// Validates `n`, and checks that the list of its tasks fits in memory.
pub(super) fn check_count_size(n: u32) -> Result<()> {
    check_range("N", n, 1..=MAX_N)?;
    memory::check_available_memory(1 << n)
}

impl<'a> Scheduler<'a> {
    pub fn new(n: u32, shard: Shard, seed: u64, options: &'a CountOptions) -> Result<Self> {
        check_count_size(n)?;
        check_range(
            "the checkpoint version",
            options.checkpoint_version.unwrap_or(1),
            1..=LATEST_VERSION,
        )?;
        Ok(Self { n, shard, seed, options, state: OnceLock::new() })
    }

    /// Runs the remaining tasks. After an error, another call continues with any backend.
    pub fn run(&self, context: &Context, backend: &dyn CountBackend) -> Result<Subtotal> {
        let state = match self.state.get() {
            Some(state) => state,
            None => self.load_state(context).map(|state| self.state.get_or_init(|| state))?,
        };
        let (task_count, tasks_resumed) = (state.plan.task_count, state.tasks_resumed);
        let next_position = AtomicU64::new(lock(&state.progress).0.tasks_done);
        context.enter_phase(Phase::Count);
        let worker_count = if next_position.load(Relaxed) < task_count {
            backend.get_worker_count(context)
        } else {
            0
        };
        let result = context.try_parallel_map(0..worker_count, |_| {
            let result = self.run_worker(context, backend, state, &next_position);
            // If this worker failed, the others stop too.
            next_position.store(task_count, Relaxed);
            result
        });
        let (checkpoint, store) = &mut *lock(&state.progress);
        let save_result = store.as_mut().map_or(Ok(()), |store| store.save(checkpoint));
        if let Err(error) = result {
            context.record_progress(checkpoint.tasks_done, task_count);
            return Err(save_result.map_or_else(Into::into, |()| error));
        }
        check_invariant("finished tasks", task_count, checkpoint.tasks_done)?;
        let checkpoint_error = save_result.err().map(Arc::new);
        Ok(Subtotal {
            solutions: checkpoint.subtotal(),
            tasks: task_count,
            tasks_resumed,
            checkpoint_error,
        })
    }

    fn load_state(&self, context: &Context) -> Result<State> {
        let (mut store, saved) = match &self.options.checkpoint {
            Some(path) => CheckpointStore::open(path).map(|(store, saved)| (Some(store), saved))?,
            None => (None, None),
        };
        let version = saved.as_ref().map(|saved| saved.version).or(self.options.checkpoint_version);
        let mut checkpoint = Checkpoint::new(
            self.n,
            self.options.unique,
            self.shard,
            version.unwrap_or(LATEST_VERSION),
        );
        let plan = Plan::new(context, self.n, self.shard, checkpoint.identity.fixed_rows)?;
        checkpoint.tasks = plan.task_count;
        if let Some(store) = &mut store {
            checkpoint = store.start(checkpoint, saved)?;
        }
        Ok(State {
            plan,
            tasks_resumed: checkpoint.tasks_done,
            progress: (checkpoint, store).into(),
        })
    }

    fn run_worker(
        &self,
        context: &Context,
        backend: &dyn CountBackend,
        state: &State,
        next_position: &AtomicU64,
    ) -> Result<()> {
        let mut worker =
            backend.create_worker(context, Workload::new(self.n, &state.plan, self.seed))?;
        let mut tasks = std::iter::repeat_with(|| next_position.fetch_add(1, Relaxed))
            .take_while(|&position| position < state.plan.task_count)
            .map(|position| (position, state.plan.get_task(position)));
        loop {
            let (positions, batch) = worker::take_batch(&*worker, &mut tasks);
            if batch.is_empty() {
                return Ok(());
            }
            let subtotals = worker::count_tasks(&mut *worker, &batch)?;
            let tasks_done = state.record_subtotals(positions.into_iter().zip(subtotals));
            context.report_progress(tasks_done, state.plan.task_count)?;
        }
    }
}

impl State {
    /// Returns the number of tasks that the checkpoint covers.
    fn record_subtotals(&self, subtotals: impl Iterator<Item = (u64, u64)>) -> u64 {
        let (checkpoint, store) = &mut *lock(&self.progress);
        subtotals.for_each(|(position, solutions)| checkpoint.record(position, solutions));
        if let Some(store) = store {
            store.save_if_due(checkpoint);
        }
        checkpoint.tasks_done
    }
}
