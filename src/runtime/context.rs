//! The state that every function of a running job receives.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use fearless_simd::Level;
use rayon::prelude::*;

use super::progress::PhaseTimer;
use super::{Callback, CancelToken, Interrupt, Method, Phase, Progress, TracePoint, lock};
use crate::error::{Error, Result};

type OnProgress = Callback<Progress>;

/// One running job.
pub(crate) struct Context {
    interrupt: Interrupt,
    on_progress: OnProgress,
    /// Above one, the job must run inside a rayon pool of this size.
    pub thread_count: usize,
    /// The instruction set of every vectorised loop.
    pub simd: Level,
    pub counters: Counters,
    /// Ends the current attempt as a cancellation does, so that another backend can take over.
    pub preemption: CancelToken,
    history: Mutex<History>,
}

/// The course of a job so far.
#[derive(Clone, Default)]
pub(crate) struct History {
    pub trace: Vec<TracePoint>,
    pub timer: PhaseTimer,
    pub progress: Option<Progress>,
    pub method: Option<Method>,
}

/// The work that a job has done. It is reported whether or not the job succeeds.
#[derive(Default)]
pub(crate) struct Counters {
    pub dispatches: Counter,
    pub blocking_waits: Counter,
    pub transferred_bytes: Counter,
    /// From timestamp queries, and zero without them.
    pub kernel_ns: Counter,
    pub swaps: Counter,
    pub candidates: Counter,
    pub restarts: Counter,
}

#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub fn add(&self, amount: impl Into<u64>) {
        self.0.fetch_add(amount.into(), Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    pub fn reset(&self) {
        self.0.store(0, Relaxed);
    }
}

impl Context {
    pub fn new(mut interrupt: Interrupt, on_progress: OnProgress, thread_count: usize) -> Self {
        interrupt.start_clock();
        let (simd, (counters, preemption, history)) = (Level::new(), Default::default());
        Self { interrupt, on_progress, thread_count, simd, counters, preemption, history }
    }

    /// Fails if the job is cancelled or preempted, or its time limit has expired.
    pub fn check_interrupt(&self) -> Result<()> {
        self.interrupt.check()?;
        if self.preemption.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Discards the search's counters and trace, before the job restarts on another backend.
    pub fn reset_work(&self) {
        let Counters { candidates, swaps, restarts, .. } = &self.counters;
        [candidates, swaps, restarts].into_iter().for_each(Counter::reset);
        lock(&self.history).trace.clear();
    }

    pub fn record_trace(&self, phase: Phase, round: u32, unassigned_rows: u32) {
        let History { trace, timer, .. } = &mut *lock(&self.history);
        let point = TracePoint { phase, round, unassigned_rows, elapsed_s: timer.get_elapsed_s() };
        log::trace!("{point:?}");
        trace.extend((trace.len() < TracePoint::MAX_COUNT).then_some(point));
    }

    /// Records the method that is running, which is the one that decides if the job now ends.
    pub fn set_method(&self, method: Method) {
        lock(&self.history).method = Some(method);
    }

    pub fn get_method(&self) -> Option<Method> {
        lock(&self.history).method
    }

    /// The history, with the time of the current phase so far.
    pub fn get_history(&self) -> History {
        let mut history = lock(&self.history).clone();
        history.timer.enter_phase(history.timer.phase);
        history
    }

    /// Sets the progress that the job's summary has if the job ends now.
    pub fn record_progress(&self, done: u64, total: u64) -> Progress {
        let history = &mut *lock(&self.history);
        *history.progress.insert(Progress { phase: history.timer.phase, done, total })
    }

    /// Calls the progress callback, and then [`check_interrupt`](Self::check_interrupt).
    pub fn report_progress(&self, done: u64, total: u64) -> Result<()> {
        let progress = self.record_progress(done, total);
        if let Some(on_progress) = &self.on_progress {
            on_progress(progress);
        }
        self.check_interrupt()
    }

    /// Attributes the time from now on to `phase`, and returns the previous phase.
    pub fn enter_phase(&self, phase: Phase) -> Phase {
        lock(&self.history).timer.enter_phase(phase)
    }

    /// Attributes the time of `work` to `phase`, and returns to the current phase.
    pub fn with_phase<R>(&self, phase: Phase, work: impl FnOnce() -> R) -> R {
        let outer_phase = self.enter_phase(phase);
        let result = work();
        self.enter_phase(outer_phase);
        result
    }

    /// Maps `items` in order on the job's threads, and checks for an interrupt before each.
    pub fn parallel_map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        map: impl Fn(T) -> R + Sync,
    ) -> Result<Vec<R>> {
        self.try_parallel_map(items, |item| Ok(map(item)))
    }

    /// As [`parallel_map`](Self::parallel_map), and stops at the first error.
    pub fn try_parallel_map<T: Send, R: Send>(
        &self,
        items: impl IntoIterator<Item = T>,
        map: impl Fn(T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let checked_map = |item| self.check_interrupt().and_then(|()| map(item));
        // A count's device threads are outside the pool.
        if self.thread_count == 1 || rayon::current_thread_index().is_none() {
            return items.into_iter().map(checked_map).collect();
        }
        // One item per rayon job, so that a descheduled thread delays only one item.
        Vec::from_iter(items).into_par_iter().with_max_len(1).map(checked_map).collect()
    }
}

#[cfg(test)]
impl Context {
    pub fn for_test() -> Self {
        Self::new(Interrupt::default(), None, 1)
    }

    /// One single-threaded context for each SIMD level that the host supports.
    pub fn for_each_simd_level() -> impl Iterator<Item = Self> {
        let native = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let levels = [
            native.as_sse2().map(Level::Sse2),
            native.as_sse4_2().map(Level::Sse4_2),
            native.as_avx2().map(Level::Avx2),
            native.as_avx512().map(Level::Avx512),
        ];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
        let levels = [Some(native)];
        levels.into_iter().flatten().map(|simd| Self { simd, ..Self::for_test() })
    }
}
