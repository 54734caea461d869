//! The [`Solver`]: its options here, and its operations in `operations`.

mod cost;
mod executor;
mod monitored;
mod operations;
mod results;
mod set_verifier;
mod solutions;

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use executor::Executor;
pub use monitored::Monitored;
pub use results::*;
pub use set_verifier::{BoardVerdict, PuzzleViolation, SetVerdict, SetVerifier};
pub use solutions::Solutions;

use crate::error::{Result, impl_names};
use crate::gpu::{Adapter, DeviceCache, adapters, find_adapter};
use crate::runtime::{CancelToken, Progress, lock};

/// Where a job runs. The result is the same on all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    /// A hardware GPU where that should be faster; otherwise, or if it fails, the CPU.
    #[default]
    Auto,
    /// The CPU. No driver is loaded.
    Cpu,
    /// An adapter, even a software one. It is an error if there is none, or if it fails.
    Gpu,
}

impl_names!(Backend, "backend": Auto => "auto", Cpu => "cpu", Gpu => "gpu");

/// Runs jobs. It opens its device and starts its threads when a job first needs them, and keeps
/// them for later jobs. Its clones share them.
///
/// ```
/// use std::time::Duration;
/// use nqueens::{Backend, CancelToken, Solver, Start};
///
/// let token = CancelToken::new(); // call `token.cancel()` from any thread
/// let solver = Solver::new()
///     .backend(Backend::Cpu)
///     .seed(7)
///     .time_limit(Duration::from_secs(30))
///     .cancel_token(token.clone())
///     .on_progress(|progress| eprintln!("{progress:?}"));
///
/// let solution = solver.solve(100_000, Start::Random)?;
/// assert!(solver.verify(&solution.board)?.conflicts.is_solution());
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Solver {
    pub(crate) seed: u64,
    executor: Executor,
}

impl Solver {
    /// Creates a solver with the `auto` backend, all cores, seed 0 and no time limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets where jobs run.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.executor.backend = backend;
        self
    }

    /// Selects the adapter by a case-insensitive part of its name, or by its index in
    /// [`adapters`].
    pub fn adapter(self, query: impl Into<String>) -> Self {
        self.adapters([query])
    }

    /// As [`adapter`](Self::adapter), for several. A count uses them all, and any other job the
    /// first. Without any, a count uses every hardware GPU.
    pub fn adapters(mut self, queries: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let queries = queries.into_iter().map(Into::into).collect();
        self.executor.devices = Arc::new(DeviceCache::new(queries, None));
        self
    }

    /// Sets the maximum number of host threads of a job, from 1 to 1,024.
    pub fn threads(mut self, threads: usize) -> Self {
        self.executor.max_threads = Some(threads);
        self.executor.pool = Arc::default();
        self
    }

    /// Sets the seed. Within one version of this crate, the same job and seed give the same board
    /// on every backend, adapter and thread count.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Ends each job with [`GaveUp`](crate::Error::GaveUp) once it has run for `limit`.
    pub fn time_limit(mut self, limit: Duration) -> Self {
        self.executor.interrupt.time_limit = Some(limit);
        self
    }

    /// Starts the [time limit](Self::time_limit) now, for all later jobs together.
    pub fn start_clock(mut self) -> Self {
        self.executor.interrupt.start_clock();
        self
    }

    /// Ends jobs with [`Cancelled`](crate::Error::Cancelled) once `token` is cancelled.
    pub fn cancel_token(mut self, token: CancelToken) -> Self {
        self.executor.interrupt.cancel_token = token;
        self
    }

    /// Calls `callback` as jobs advance: often, from any of their threads, and under no lock.
    pub fn on_progress(mut self, callback: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.executor.on_progress = Some(Arc::new(callback));
        self
    }

    /// Calls `callback` when a job ends. This gives the backend, time and work of a job that
    /// returns an error, such as a proof of impossibility or an expired time limit.
    pub fn on_job_end(mut self, callback: impl Fn(JobSummary) + Send + Sync + 'static) -> Self {
        self.executor.on_job_end = Some(Arc::new(callback));
        self
    }

    /// Calls `job` with a clone of this solver. Returns its result, which may be an error, together
    /// with the summary of the last job that the clone ran.
    ///
    /// ```
    /// let (result, summary) = nqueens::Solver::new().summarize(|it| it.solve(3, Default::default()));
    /// assert!(result.is_err() && summary.unwrap().run.threads == 1);
    /// ```
    pub fn summarize<T>(&self, job: impl FnOnce(Self) -> T) -> (T, Option<JobSummary>) {
        let (last, observer) = (Arc::new(Mutex::new(None)), self.executor.on_job_end.clone());
        let slot = last.clone();
        let result = job(self.clone().on_job_end(move |summary| {
            observer.iter().for_each(|observer| observer(summary.clone()));
            *lock(&slot) = Some(summary);
        }));
        (result, lock(&last).take())
    }

    /// Applies the cancel token and the time limit to work outside a job, such as reading a file.
    ///
    /// # Errors
    /// [`Cancelled`](crate::Error::Cancelled), or [`GaveUp`](crate::Error::GaveUp)
    /// if the time limit has expired since [`start_clock`](Self::start_clock).
    pub fn check_interrupt(&self) -> Result<()> {
        self.executor.interrupt.check()
    }

    /// The adapter that this solver would open.
    ///
    /// # Errors
    /// [`NoAdapter`](crate::Error::NoAdapter) if there is none, or none matches the query.
    pub fn find_adapter(&self) -> Result<Adapter> {
        self.executor.devices.find_adapter()
    }

    /// The adapters that [`adapters`](Self::adapters) names, or every adapter if it names none.
    pub fn list_selected_adapters(&self) -> Result<Vec<Adapter>> {
        let find = |query| Ok(find_adapter(Some(query))?.0.clone());
        match &self.executor.devices.adapter_queries[..] {
            [] => self.find_adapter().map(|_| adapters()),
            queries => queries.iter().map(find).collect(),
        }
    }

    /// Opens the adapter anew, with arrays in segments of at most `bytes`.
    pub(crate) fn max_segment_bytes(mut self, bytes: u64) -> Self {
        let queries = self.executor.devices.adapter_queries.clone();
        self.executor.devices = Arc::new(DeviceCache::new(queries, Some(bytes)));
        self
    }

    pub(crate) fn get_backend(&self) -> Backend {
        self.executor.backend
    }

    pub(crate) fn get_max_threads(&self) -> usize {
        self.executor.get_max_threads()
    }
}
