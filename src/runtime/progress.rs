//! The phases and methods of a job, their timer, and the callbacks that observe them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;

use crate::error::impl_names;

/// A stage of a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Phase {
    /// Opening the device, compiling shaders, allocating and planning.
    Setup,
    /// Building or copying the initial board.
    Start,
    /// Copying to or from the device.
    Transfer,
    /// Conflict removal: unassigning each row whose queen shares a line with an earlier one.
    Settle,
    /// Greedy assignment of free columns to unassigned rows.
    Deal,
    /// Ejection chains, which assign the remaining rows through swaps.
    Eject,
    /// Exact search.
    Exact,
    /// Counting conflicts or solutions.
    Count,
    /// The final check of a solution.
    Check,
    /// Running Metropolis chains.
    Sample,
}

impl_names!(Phase, "phase":
    Setup => "setup", Start => "start", Transfer => "transfer", Settle => "settle", Deal => "deal",
    Eject => "eject", Exact => "exact", Count => "count", Check => "check", Sample => "sample",
);

/// The progress of the current phase.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Progress {
    /// The current phase.
    pub phase: Phase,
    /// Units of work done, out of `total`.
    pub done: u64,
    /// Units of work in the phase.
    pub total: u64,
}

/// The state of a local search after one round. All but `elapsed_s` is the same on every backend.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct TracePoint {
    /// [`Phase::Settle`], [`Phase::Deal`] or [`Phase::Eject`].
    pub phase: Phase,
    /// The index of the round in its phase. It restarts at 0 with each attempt.
    pub round: u32,
    /// Rows without a conflict-free queen.
    pub unassigned_rows: u32,
    /// Seconds since the start of the job.
    pub elapsed_s: f64,
}

impl TracePoint {
    /// A trace holds the first this many rounds of a job.
    pub const MAX_COUNT: usize = 1 << 20;
}

/// A caller's callback. It is never called while the library holds a lock.
pub(crate) type Callback<T> = Option<Arc<dyn Fn(T) + Send + Sync>>;

/// Accumulates wall-clock time by phase.
#[derive(Clone)]
pub(crate) struct PhaseTimer {
    pub phase: Phase,
    phase_start: Instant,
    pub seconds: BTreeMap<Phase, f64>,
}

impl Default for PhaseTimer {
    fn default() -> Self {
        Self { phase: Phase::Setup, phase_start: Instant::now(), seconds: BTreeMap::new() }
    }
}

impl PhaseTimer {
    pub fn get_elapsed_s(&self) -> f64 {
        self.seconds.values().sum::<f64>() + self.phase_start.elapsed().as_secs_f64()
    }

    /// Ends the current phase and returns it.
    pub fn enter_phase(&mut self, phase: Phase) -> Phase {
        let previous_start = std::mem::replace(&mut self.phase_start, Instant::now());
        let elapsed = self.phase_start - previous_start;
        *self.seconds.entry(self.phase).or_default() += elapsed.as_secs_f64();
        std::mem::replace(&mut self.phase, phase)
    }
}

/// The method that found a solution, or proved that there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// A test of the given queens, and of each empty row and column on its own.
    Precheck,
    /// Each row in turn takes the first safe square.
    FirstFit,
    /// Greedy assignment and ejection chains.
    LocalSearch,
    /// Exhaustive search with forward checking.
    Backtracking,
    /// A matching of empty rows to free columns.
    Matching,
    /// The linear relaxation.
    Relaxation,
    /// A search that the linear relaxation guides and prunes.
    GuidedSearch,
    /// A search for the repair that moves the fewest queens.
    IterativeDeepening,
    /// Exhaustive search in the rows and columns that have few safe squares.
    NarrowSearch,
}

impl_names!(Method, "method":
    Precheck => "precheck", FirstFit => "first_fit", LocalSearch => "local_search",
    Backtracking => "backtracking", Matching => "matching", Relaxation => "relaxation",
    GuidedSearch => "guided_search", IterativeDeepening => "iterative_deepening",
    NarrowSearch => "narrow_search",
);
