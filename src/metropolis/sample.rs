//! Draws uniform solutions, each from a chain of its own.

use super::{ChainBackend, Chains, Moves, ProposalCounter, Stage, get_final_weight};
use crate::check::PendingSolution;
use crate::error::{Result, check_range};
use crate::model::Board;
use crate::runtime::{Context, Phase};

const MAX_N: u32 = 10_000_000;
const MAX_SWEEPS: u32 = 10_000_000;

/// Options for [`Solver::sample`](crate::Solver::sample).
#[derive(Clone, Debug)]
pub struct SampleOptions {
    pub(crate) board_count: u64,
    sweeps: Option<u32>,
}

impl Default for SampleOptions {
    fn default() -> Self {
        Self { board_count: 1, sweeps: None }
    }
}

impl SampleOptions {
    /// One board, from a chain of the default length.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of boards.
    #[must_use]
    pub fn boards(self, board_count: u64) -> Self {
        Self { board_count, ..self }
    }

    /// Sets the length of each chain, in sweeps of N proposals. The default is 200 + 20 log2(N),
    /// and much shorter chains are not uniform.
    #[must_use]
    pub fn sweeps(self, sweeps: u32) -> Self {
        Self { sweeps: Some(sweeps), ..self }
    }

    pub(crate) fn get_sweeps(&self, n: u32) -> u32 {
        self.sweeps.unwrap_or_else(|| 200 + 20 * n.ilog2())
    }

    pub(crate) fn check(&self, n: u32) -> Result<()> {
        check_range("N", n, 1..=MAX_N)?;
        check_range("the number of boards", self.board_count, 1..=u64::MAX / 2)?;
        check_range("the number of sweeps", self.get_sweeps(n), 1..=MAX_SWEEPS)
    }
}

/// Passes each board to `on_board` once, also if the job restarts on another backend.
pub(crate) struct Sampler<F> {
    n: u32,
    seed: u64,
    options: SampleOptions,
    on_board: F,
    /// The boards that `on_board` has received, and the proposals of their chains.
    finished_boards: u64,
    finished_proposals: u64,
}

impl<F: FnMut(Board) -> Result<()>> Sampler<F> {
    pub fn new(n: u32, seed: u64, options: &SampleOptions, on_board: F) -> Self {
        let options = options.clone();
        Self { n, seed, options, on_board, finished_boards: 0, finished_proposals: 0 }
    }

    pub fn draw_remaining_boards(
        &mut self,
        context: &Context,
        backend: &dyn ChainBackend,
    ) -> Result<()> {
        let (n, board_count) = (self.n, self.options.board_count);
        let stage = Stage { sweeps: 0..self.options.get_sweeps(n), weight: get_final_weight(n) };
        // Each inspection that finds no solution adds half of the first stage.
        let inspection_count = (2.6 * f64::from(n) * f64::from(stage.weight) / 2f64.powi(32)).exp();
        let chain_proposals =
            f64::from(n) * f64::from(stage.sweeps.end) * (1.0 + inspection_count) / 2.0;
        let proposals =
            ProposalCounter { context, expected_count: chain_proposals * board_count as f64 };
        proposals.add(self.finished_proposals)?;
        let batch_len = backend.get_batch_len(context, n, std::slice::from_ref(&stage));
        while self.finished_boards < board_count {
            context.enter_phase(Phase::Sample);
            let end = board_count.min(self.finished_boards + u64::from(batch_len));
            let chains =
                Chains::new(context, n, Moves::Pivot, self.seed, self.finished_boards..end)?;
            let boards = run_until_solved(context, backend, chains, stage.clone(), &proposals)?
                .into_iter()
                .map(|cols| PendingSolution::new(Board { cols }).check(context))
                .collect::<Result<Vec<_>>>()?;
            context.enter_phase(Phase::Sample);
            boards.into_iter().try_for_each(&mut self.on_board)?;
            (self.finished_boards, self.finished_proposals) = (end, context.counters.swaps.get());
        }
        Ok(())
    }
}

/// Inspects each chain after `stage`, and after each further half of its sweeps, until it is
/// on a solution. The first solution that a chain reaches would be biased toward accessible ones.
fn run_until_solved(
    context: &Context,
    backend: &dyn ChainBackend,
    mut chains: Chains,
    mut stage: Stage,
    proposals: &ProposalCounter,
) -> Result<Vec<Vec<u32>>> {
    let mut solutions = vec![Vec::new(); chains.len() as usize];
    let retry_sweeps = stage.sweeps.end.div_ceil(2);
    while chains.len() > 0 {
        backend.advance_chains(context, &mut chains, std::slice::from_ref(&stage), proposals)?;
        let unsolved = solutions.iter_mut().filter(|cols| cols.is_empty());
        for (cols, chain) in unsolved.zip(chains.iter_mut()) {
            if *chain.energy == 0 {
                *cols = chain.cols.to_vec();
            }
        }
        chains.remove_solved_chains();
        stage.sweeps = stage.sweeps.end..stage.sweeps.end + retry_sweeps;
    }
    Ok(solutions)
}
