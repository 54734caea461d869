//! Metropolis chains on permutations, which give uniform solutions and estimates of their number.
//!
//! The energy of a permutation is its number of attacking pairs, and its stationary probability is
//! proportional to `weight` to that power. So all solutions are equally likely at every weight.
//! Each proposal and its random number are hashes of the chain's seed and the proposal's index,
//! and the kernels use only integers, so every backend runs exactly the same chain.

mod chains;
mod cpu;
mod estimate;
pub(crate) mod gpu;
mod sample;
#[cfg(test)]
mod tests;

use std::ops::Range;

use chains::Chains;
pub(crate) use chains::Moves;
pub(crate) use estimate::{Schedule, estimate_log_solutions};
pub use sample::SampleOptions;
pub(crate) use sample::Sampler;

use crate::error::Result;
use crate::runtime::Context;

/// The most proposals in a window, and the size of a workgroup.
const MAX_WINDOW_LEN: u32 = 32;

/// A larger increase of the energy is accepted as often as this one. It needs as many queens on
/// four diagonals, which has a probability below 10^-16 in a random permutation.
const MAX_DELTA: u32 = 31;

/// The proposals between two reports of progress.
const PROGRESS_INTERVAL: u64 = 1 << 22;

/// Consecutive sweeps at one temperature.
#[derive(Clone, Debug)]
pub(crate) struct Stage {
    sweeps: Range<u32>,
    /// The Boltzmann factor of one attacking pair, in units of 2^-32.
    weight: u32,
}

/// Sums over the states of one chain after each window of one stage. Only chains with
/// [`Moves::Vacancy`] take them.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct StageSums {
    energy: u64,
    solution_count: u64,
}

/// A backend that runs chains.
pub(crate) trait ChainBackend: Sync {
    /// The number of chains that keeps this backend busy through `stages`.
    fn get_batch_len(&self, context: &Context, n: u32, stages: &[Stage]) -> u32;

    /// Runs every chain through `stages`, and returns the sums of each chain and stage in turn.
    fn advance_chains(
        &self,
        context: &Context,
        chains: &mut Chains,
        stages: &[Stage],
        proposals: &ProposalCounter,
    ) -> Result<Vec<StageSums>>;
}

/// Counts the proposals of a job, and reports them as its progress.
pub(crate) struct ProposalCounter<'a> {
    context: &'a Context,
    expected_count: f64,
}

impl ProposalCounter<'_> {
    /// Fails if the job is interrupted.
    fn add(&self, count: u64) -> Result<()> {
        let counters = &self.context.counters;
        counters.swaps.add(count);
        counters.candidates.add(count);
        let (done, total) = (counters.swaps.get(), self.expected_count as u64);
        if done % PROGRESS_INTERVAL < count {
            return self.context.report_progress(done.min(total), total);
        }
        self.context.check_interrupt()
    }
}

fn count_sweeps(stages: &[Stage]) -> u32 {
    stages.iter().map(|stage| stage.sweeps.len() as u32).sum()
}

/// The windows of a sweep, which has N proposals.
fn get_window_count(n: u32) -> u32 {
    n.div_ceil(get_window_len(n))
}

fn get_window_len(n: u32) -> u32 {
    n.div_ceil(n.div_ceil(MAX_WINDOW_LEN))
}

/// The weight at which chains are inspected for solutions. A chain is on a solution for about
/// exp(-2.6 N weight) of its time. Small boards have few swaps between solutions, so they need a
/// larger weight to mix.
fn get_final_weight(n: u32) -> u32 {
    ((32 << 32) / (u64::from(n) * u64::from(32 + n.min(480)))) as u32
}
