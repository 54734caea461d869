//! Draws uniform solutions, each from a chain of its own.

use std::ops::Range;

use super::{ChainBackend, Chains, Stage, get_final_weight, get_mixing_sweeps};
use crate::error::{Result, check_range};
use crate::model::Board;
use crate::runtime::{Context, Phase};
use crate::util::chunk_ranges;
use crate::verify::PendingSolution;

const MAX_N: u32 = 10_000_000;
const MAX_SWEEPS: u32 = 10_000_000;

/// Options for [`Solver::sample`](crate::Solver::sample).
#[derive(Clone, Debug)]
pub struct SampleOptions {
    pub(crate) board_count: u32,
    first_index: u64,
    sweeps: Option<u32>,
}

impl Default for SampleOptions {
    fn default() -> Self {
        Self { board_count: 1, first_index: 0, sweeps: None }
    }
}

impl SampleOptions {
    /// One board, from a chain of the default length.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of boards.
    #[must_use]
    pub fn boards(self, board_count: u32) -> Self {
        Self { board_count, ..self }
    }

    /// Skips the first `first_index` boards of the seed at no cost, to draw a large set in parts.
    #[must_use]
    pub fn first_index(self, first_index: u64) -> Self {
        Self { first_index, ..self }
    }

    /// Sets the length of each chain, in sweeps of N proposals. The default is 200 + 20 log2(N),
    /// and much shorter chains are not uniform.
    #[must_use]
    pub fn sweeps(self, sweeps: u32) -> Self {
        Self { sweeps: Some(sweeps), ..self }
    }

    pub(crate) fn get_sweeps(&self, n: u32) -> u32 {
        self.sweeps.unwrap_or_else(|| get_mixing_sweeps(n))
    }

    pub(crate) fn check(&self, n: u32) -> Result<()> {
        check_range("N", n, 1..=MAX_N)?;
        check_range("the number of boards", self.board_count, 1..=u32::MAX)?;
        check_range("the first index", self.first_index, 0..=u64::MAX / 2)?;
        check_range("the number of sweeps", self.get_sweeps(n), 1..=MAX_SWEEPS)
    }
}

pub(crate) fn sample_solutions(
    context: &Context,
    backend: &dyn ChainBackend,
    n: u32,
    seed: u64,
    options: &SampleOptions,
) -> Result<Vec<Board>> {
    let mut boards = Vec::new();
    let batch_len = backend.get_batch_len(context, n, options.get_sweeps(n));
    for Range { start, end } in chunk_ranges(options.board_count, batch_len) {
        context.enter_phase(Phase::Sample);
        context.report_progress(start.into(), options.board_count.into())?;
        let [start, end] = [start, end].map(|index| options.first_index + u64::from(index));
        let chains = Chains::new(context, n, seed, start..end)?;
        for cols in run_until_solved(context, backend, chains, options.get_sweeps(n))? {
            boards.push(PendingSolution::new(Board { cols }).check(context)?);
        }
    }
    Ok(boards)
}

/// Inspects each chain after `sweep_count` sweeps, and after each further half of that, until it is
/// on a solution. The first solution that a chain reaches would be biased toward accessible ones.
fn run_until_solved(
    context: &Context,
    backend: &dyn ChainBackend,
    mut chains: Chains,
    sweep_count: u32,
) -> Result<Vec<Vec<u32>>> {
    let mut solutions = vec![Vec::new(); chains.len() as usize];
    let mut stage = Stage { sweeps: 0..sweep_count, weight: get_final_weight(chains.n) };
    while chains.len() > 0 {
        backend.advance_chains(context, &mut chains, std::slice::from_ref(&stage))?;
        let proposal_count = stage.sweeps.len() as u64 * u64::from(chains.n * chains.len());
        context.counters.swaps.add(proposal_count);
        context.counters.candidates.add(proposal_count);
        let unsolved = solutions.iter_mut().filter(|cols| cols.is_empty());
        for (cols, chain) in unsolved.zip(chains.iter_mut()) {
            if *chain.energy == 0 {
                *cols = chain.cols.to_vec();
            }
        }
        chains.remove_solved();
        stage.sweeps = stage.sweeps.end..stage.sweeps.end + sweep_count.div_ceil(2);
    }
    Ok(solutions)
}
