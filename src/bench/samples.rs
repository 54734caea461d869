//! The measurements of a benchmark.

use derive_more::Display;
use serde::{Deserialize, Serialize};

use crate::gpu::Adapter;
use crate::job::Outcome;
use crate::runtime::Phase;
use crate::solver::{Backend, Run};

/// A kind of job.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display,
)]
#[display(rename_all = "lowercase")]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Workload {
    /// Counting the conflicts of a random start.
    Conflicts,
    /// A whole solve from the paper's start.
    #[display("solve paper")]
    SolvePaper,
    /// A whole solve from a random start.
    #[display("solve random")]
    SolveRandom,
    /// Counting all solutions.
    Count,
    /// Drawing uniform solutions, whose swaps per second compare the backends' raw speed.
    Sample,
}

/// One run of one job. `setup_s`, `transfer_s`, `kernel_s` and `host_s` add up to `total_s`.
/// Exports of version 0.1.0 have none of the optional fields.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sample {
    /// The kind of job.
    pub workload: Workload,
    /// The size of the board.
    pub n: u32,
    /// The backend that ran the job.
    pub backend: Backend,
    /// Warm-up runs are excluded from the medians. The GPU's first opens the device.
    pub warm_up: bool,
    /// Seconds for the whole job.
    pub total_s: f64,
    /// Opening the device, compiling and allocating.
    pub setup_s: f64,
    /// Copying the board to and from the device.
    pub transfer_s: f64,
    /// Counting and searching, by the host's clock.
    pub kernel_s: f64,
    /// Building the start and checking the result, which the host does on either backend.
    pub host_s: f64,
    /// Placements and swaps evaluated.
    pub candidates: u64,
    /// Shader dispatches.
    pub dispatches: u64,
    /// Seconds in kernels by the device's clock, if it has timestamp queries.
    pub device_s: Option<f64>,
    /// The swaps among the candidates.
    pub swaps: Option<u64>,
    /// Bytes copied to and from the device.
    pub transferred_bytes: Option<u64>,
    /// The number of times that the host had to wait for the device.
    pub blocking_waits: Option<u64>,
    /// The number of boards of a [`Workload::Sample`].
    pub boards: Option<u64>,
}

impl Sample {
    pub(super) fn new(job: (Workload, u32), run: &Run, outcome: &Outcome, warm_up: bool) -> Self {
        let (candidates, swaps, boards) = match outcome {
            Outcome::Solution(_, effort) => (effort.candidates, effort.swaps, None),
            Outcome::Samples(boards, swaps) => (*swaps, *swaps, Some(boards.len() as u64)),
            _ => (0, 0, None),
        };
        let get_seconds = |phase| run.phases_s.get(&phase).copied().unwrap_or(0.0);
        let (setup_s, transfer_s) = (get_seconds(Phase::Setup), get_seconds(Phase::Transfer));
        let host_s = get_seconds(Phase::Start) + get_seconds(Phase::Check);
        Self {
            workload: job.0,
            n: job.1,
            backend: run.backend,
            warm_up,
            total_s: run.elapsed_s,
            setup_s,
            transfer_s,
            kernel_s: (run.elapsed_s - setup_s - transfer_s - host_s).max(0.0),
            host_s,
            candidates,
            dispatches: run.dispatches,
            device_s: run.kernel_s,
            swaps: Some(swaps),
            transferred_bytes: Some(run.transferred_bytes),
            blocking_waits: Some(run.blocking_waits),
            boards,
        }
    }

    /// The queens of all boards. The work of a count is not proportional to N, so it has none.
    pub(super) fn count_queens(&self) -> Option<u64> {
        let queen_count = self.boards.unwrap_or(1).saturating_mul(self.n.into());
        (self.workload != Workload::Count).then_some(queen_count)
    }

    /// Queens or counts per second, for a run of `seconds`.
    pub(super) fn get_throughput(&self, seconds: f64) -> f64 {
        self.count_queens().unwrap_or(1).max(1) as f64 / seconds
    }
}

/// Every sample, and the machine that produced it. It displays as a table that fits 100
/// characters, and with `{:#}` as one with every column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The version of this layout. Adding a field does not change it.
    pub format_version: u32,
    /// The version of the crate that ran the jobs.
    pub nqueens_version: String,
    /// When the benchmark started, in RFC 3339. Exports before 0.3.0 have neither this nor `os`.
    pub date: Option<String>,
    /// The operating system and the architecture.
    pub os: Option<String>,
    /// The seed of every job.
    pub seed: u64,
    /// The processor's name.
    pub cpu: String,
    /// The maximum number of host threads of a job.
    pub threads: usize,
    /// The adapter, if one ran.
    pub adapter: Option<Adapter>,
    /// The runs, in order.
    pub samples: Vec<Sample>,
}

impl Report {
    pub(super) const FORMAT_VERSION: u32 = 1;
}
