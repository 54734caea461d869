//! Completion of a puzzle, which is NP-complete (Gent, Jefferson and Nightingale, 2017).
//!
//! No method is best on every puzzle, so a portfolio runs them in rounds. Budgets are in steps, and
//! double each round, so the result is the same on every machine.

mod exhaustive;
mod heuristic;
mod repair;

use std::cell::OnceCell;

pub(crate) use repair::repair;

use crate::error::{Error, Proof, Result};
use crate::exact::{self, ResidualProblem};
use crate::initial::InitialBoard;
use crate::local_search::SearchBackend;
use crate::model::{Board, Forbidden};
use crate::runtime::{Context, Method, Phase};
use crate::util::random::SeedStream;
use crate::verify::{self, ConflictBackend, PendingSolution};

/// With at most this many empty rows, backtracking runs first.
const MAX_BACKTRACKING_FIRST: u32 = 64;

/// A method's budget in the first round, in steps of about a nanosecond.
const FIRST_BUDGET: u64 = 1 << 21;

#[derive(Clone, Copy)]
pub(crate) struct Backends<'a> {
    pub search: &'a dyn SearchBackend,
    pub conflicts: &'a dyn ConflictBackend,
}

/// A puzzle, and what its methods share.
struct Problem<'a> {
    context: &'a Context,
    backends: Backends<'a>,
    given: &'a Board,
    forbidden: &'a Forbidden,
    empty_rows: u32,
    residual: OnceCell<ResidualProblem<'a>>,
    square_count: OnceCell<u64>,
}

/// A member of the portfolio. It keeps its state from one round to the next.
trait Strategy {
    /// Returns `None` if the budget of `round` ends first, and [`Error::Impossible`] with a proof.
    fn run(
        &mut self,
        problem: &Problem,
        round: u32,
        seeds: &mut SeedStream,
    ) -> Result<Option<PendingSolution>>;
}

fn get_budget(round: u32) -> u64 {
    FIRST_BUDGET << round.min(32)
}

/// Returns a completion of `given`, and the number of rows that it filled.
pub(crate) fn complete(
    context: &Context,
    backends: Backends,
    given: &Board,
    forbidden: &Forbidden,
    seeds: &mut SeedStream,
) -> Result<(PendingSolution, u32)> {
    let problem = Problem::new(context, backends, given, forbidden)?;
    let solution = problem.run_portfolio(u32::MAX, seeds)?;
    Ok((solution.expect("budgets double, so no search reaches the last round"), problem.empty_rows))
}

impl<'a> Problem<'a> {
    fn new(
        context: &'a Context,
        backends: Backends<'a>,
        given: &'a Board,
        forbidden: &'a Forbidden,
    ) -> Result<Self> {
        let empty_rows = given.n() - verify::count_queens(context, given)?;
        let (residual, square_count) = Default::default();
        Ok(Self { context, backends, given, forbidden, empty_rows, residual, square_count })
    }

    fn run_portfolio(
        &self,
        last_round: u32,
        seeds: &mut SeedStream,
    ) -> Result<Option<PendingSolution>> {
        self.context.set_method(Method::Precheck);
        exact::check_not_forbidden(self.given, self.forbidden)?;
        // A queen attacks at most three squares of a row or column, so fewer than N/3 block none.
        let may_block = 3 * u64::from(self.given.n() - self.empty_rows) >= self.given.n().into()
            || !self.forbidden.is_empty();
        if may_block || self.empty_rows <= exact::MAX_MATCHED {
            let proof = self.get_residual()?.find_blocked_line(self.context)?;
            proof.map_or(Ok(()), refute)?;
        }
        let mut portfolio: [Box<dyn Strategy>; 5] = [
            Box::new(heuristic::FirstFit),
            Box::new(heuristic::LocalSearch),
            Box::new(exhaustive::Matching),
            Box::new(exhaustive::GuidedSearch::default()),
            Box::new(exhaustive::Backtracking::default()),
        ];
        portfolio.rotate_right(usize::from(self.empty_rows <= MAX_BACKTRACKING_FIRST));
        for round in 0..=last_round {
            for strategy in &mut portfolio {
                self.context.enter_phase(Phase::Exact);
                if let Some(solution) = strategy.run(self, round, seeds)? {
                    return Ok(Some(solution));
                }
            }
        }
        Ok(None)
    }

    /// Fails with a proof if two given queens attack each other.
    fn get_residual(&self) -> Result<&ResidualProblem<'a>> {
        if let Some(residual) = self.residual.get() {
            return Ok(residual);
        }
        exact::check_no_attack(self.context, self.backends.conflicts, self.given)?;
        self.context.enter_phase(Phase::Exact);
        let residual = ResidualProblem::new(self.context, self.given, self.forbidden)?;
        Ok(self.residual.get_or_init(|| residual))
    }

    fn estimate_square_count(&self) -> Result<u64> {
        let residual = self.get_residual()?;
        Ok(*self.square_count.get_or_init(|| residual.estimate_square_count()))
    }

    fn copy_given(&self) -> Result<Board> {
        self.context
            .with_phase(Phase::Start, || InitialBoard::from_board(self.given).build(self.context))
    }

    /// Completes `attempt`, a nearly full extension of the given board, as a smaller puzzle. That
    /// also frees other rows, at random. A failure proves nothing.
    fn finish_attempt(
        &self,
        mut attempt: Board,
        round: u32,
        seeds: &mut SeedStream,
    ) -> Result<Option<PendingSolution>> {
        let (residual, missing_count) = (self.get_residual()?, attempt.n() - attempt.placed());
        let freed_count = u64::from(missing_count).max(32) << round.min(24);
        if freed_count + u64::from(missing_count) > u64::from(self.empty_rows) * 7 / 8 {
            return Ok(None);
        }
        for _ in 0..freed_count {
            let index = seeds.sample_below(self.empty_rows) as usize;
            attempt.cols[residual.get_position((index, 0)).0 as usize] = Board::EMPTY;
        }
        let method = self.context.get_method();
        let result = Problem::new(self.context, self.backends, &attempt, self.forbidden)?
            .run_portfolio(round / 2, seeds);
        method.into_iter().for_each(|method| self.context.set_method(method));
        match result {
            Err(Error::Impossible(_)) => Ok(None),
            result => result,
        }
    }
}

fn refute<T>(proof: Proof) -> Result<T> {
    Err(Error::Impossible(proof))
}
