//! Runs chains on the CPU: the counterpart of `shaders/metropolis/chain.wgsl`.

mod pivot;
mod vacancy;

use fearless_simd::dispatch;

use super::chains::{Chain, Moves};
use super::{ChainBackend, Chains, MAX_DELTA, MAX_WINDOW_LEN, ProposalCounter, Stage, StageSums};
use crate::error::Result;
use crate::runtime::{Context, Cpu};
use crate::util::chunk_ranges;
use crate::util::random::{hash, reduce_range};

/// The proposals of one thread in a batch, which a time limit discards.
const BATCH_PROPOSALS: u32 = 1 << 22;

/// The proposals between two checks for an interrupt.
const INTERRUPT_INTERVAL: u32 = 1 << 18;

const LANE_COUNT: usize = MAX_WINDOW_LEN as usize;

/// For each change of the energy, modulo 256, the largest random number that accepts it.
struct Thresholds([u32; 256]);

impl Thresholds {
    fn new(weight: u32) -> Self {
        let mut thresholds = [u32::MAX; 256];
        for delta in 1..=MAX_DELTA as usize {
            thresholds[delta] = reduce_range(thresholds[delta - 1], weight);
        }
        let last_threshold = thresholds[MAX_DELTA as usize];
        thresholds[MAX_DELTA as usize..128].fill(last_threshold);
        Self(thresholds)
    }

    #[inline(always)]
    fn is_accepted(&self, delta: i32, random_number: u32) -> bool {
        random_number <= self.0[usize::from(delta as u8)]
    }
}

impl ChainBackend for Cpu {
    fn get_batch_len(&self, context: &Context, n: u32, stages: &[Stage]) -> u32 {
        // A short chain counts as a longer one, which bounds the memory of a batch.
        let sweep_count = super::count_sweeps(stages).max(256);
        context.thread_count as u32 * BATCH_PROPOSALS.div_ceil(n.saturating_mul(sweep_count))
    }

    fn advance_chains(
        &self,
        context: &Context,
        chains: &mut Chains,
        stages: &[Stage],
        proposals: &ProposalCounter,
    ) -> Result<Vec<StageSums>> {
        let (moves, on_proposals) = (chains.moves, |count| proposals.add(count));
        let sums = context.try_parallel_map(chains.iter_mut(), |chain| {
            advance_chain(context, chain, moves, stages, on_proposals)
        })?;
        Ok(sums.concat())
    }
}

/// Returns the sums of each stage. An error of `on_proposals` ends the chain.
pub(super) fn advance_chain(
    context: &Context,
    mut chain: Chain,
    moves: Moves,
    stages: &[Stage],
    on_proposals: impl Fn(u64) -> Result<()>,
) -> Result<Vec<StageSums>> {
    let n = chain.cols.len() as u32;
    let mut filter = (moves == Moves::Pivot).then(|| pivot::Filter::new(&chain)).transpose()?;
    let (mut sums, mut proposal_count) = (vec![StageSums::default(); stages.len()], 0);
    for (Stage { sweeps, weight }, sums) in stages.iter().zip(&mut sums) {
        let thresholds = &Thresholds::new(*weight);
        for chunk in chunk_ranges(sweeps.len() as u32, INTERRUPT_INTERVAL.div_ceil(n)) {
            let sweeps = sweeps.start + chunk.start..sweeps.start + chunk.end;
            // A local copy stays in registers, since no store to a counter can alias it.
            let Chain { seed, energy, cols, counters } = &mut chain;
            let local = Chain { seed, energy, cols, counters };
            match &mut filter {
                Some(filter) => dispatch!(context.simd, simd => {
                    pivot::run_sweeps(simd, &mut { local }, filter, thresholds, sweeps)
                }),
                None => dispatch!(context.simd, _simd => {
                    vacancy::run_sweeps(&mut { local }, thresholds, sweeps, sums)
                }),
            }
            proposal_count += n * chunk.len() as u32;
            if proposal_count >= INTERRUPT_INTERVAL {
                on_proposals(std::mem::take(&mut proposal_count).into())?;
            }
        }
    }
    on_proposals(proposal_count.into()).map(|()| sums)
}

/// One random number for each lane of the window with `key`.
#[inline(always)]
fn generate_random_numbers(key: u32, first_index: u32) -> [u32; LANE_COUNT] {
    let mut numbers = [0; _];
    for (number, index) in numbers.iter_mut().zip(first_index..) {
        *number = hash(key, index);
    }
    numbers
}
