//! Completion of a puzzle, which is NP-complete (Gent, Jefferson and Nightingale, 2017).
//!
//! No method is best on every puzzle, so a portfolio runs them in rounds. Budgets are in steps, and
//! double each round, so the result is the same on every machine.

mod backtracking;
mod certificate;
mod first_fit;
mod guided;
mod local;
mod matching;
mod narrow;
mod problem;
mod relaxation;
#[cfg(test)]
mod tests;

pub(crate) use problem::CompletionBackend;
use problem::{Decision, MAX_BACKTRACKING_FIRST, Problem, Setup, Strategy, return_proof};

use crate::check::PendingSolution;
use crate::error::Result;
use crate::model::Puzzle;
use crate::residual::check_not_forbidden;
use crate::runtime::{Context, Method, Phase};
use crate::util::random::SeedStream;

/// Returns a completion of `given`, and the number of rows that it filled.
pub(crate) fn complete(
    context: &Context,
    backend: &dyn CompletionBackend,
    (given, forbidden): Puzzle,
    seeds: &mut SeedStream,
) -> Result<(PendingSolution, u32)> {
    let setup = Setup { context, backend, forbidden, portfolio: run_portfolio };
    let problem = Problem::new(setup, given, u32::MAX)?;
    let solution = run_portfolio(&problem, seeds)?;
    Ok((solution.expect("budgets double, so no search reaches the last round"), problem.empty_rows))
}

fn run_portfolio(problem: &Problem, seeds: &mut SeedStream) -> Decision {
    let Problem { setup: Setup { context, forbidden, .. }, given, empty_rows, .. } = *problem;
    context.set_method(Method::Precheck);
    check_not_forbidden(given, forbidden)?;
    // A queen attacks at most three squares of a row or column, so fewer than N/3 block none.
    let may_block =
        3 * u64::from(given.n() - empty_rows) >= given.n().into() || !forbidden.is_empty();
    if may_block || empty_rows <= matching::MAX_MATCHED {
        problem.get_residual()?.find_blocked_line(context)?.map_or(Ok(None), return_proof)?;
    }
    let mut portfolio: [Box<dyn Strategy>; 7] = [
        Box::new(first_fit::FirstFit),
        Box::new(narrow::NarrowSearch::BlockedLines),
        Box::new(local::LocalSearch),
        Box::new(narrow::NarrowSearch::AllLines),
        Box::new(matching::Matching),
        Box::new(guided::GuidedSearch::default()),
        Box::new(backtracking::Backtracking::default()),
    ];
    portfolio.rotate_right(usize::from(empty_rows <= MAX_BACKTRACKING_FIRST));
    for round in 0..=problem.last_round {
        for strategy in &mut portfolio {
            context.enter_phase(Phase::Exact);
            if let Some(solution) = strategy.run(problem, round, seeds)? {
                return Ok(Some(solution));
            }
        }
    }
    Ok(None)
}
