//! Decides the *narrow* rows and columns, which have few safe squares, before the others.
//!
//! A random search almost never hits the squares of such a line, at any size. Its queen is easy to
//! find exactly, and the remaining puzzle is open. If the narrow lines alone cannot have a queen
//! each, the puzzle is impossible.

mod cover;
mod lines;

use cover::CoverSearch;

use super::problem::{
    Decision, MAX_BACKTRACKING_FIRST, Problem, Setup, Strategy, get_budget, return_proof,
};
use crate::error::{Error, Proof};
use crate::residual::{MAX_QUEENS, SearchStatus};
use crate::runtime::Method;
use crate::util::random::SeedStream;

pub(super) enum NarrowSearch {
    /// Examines the densely blocked lines in the first round, for less than it costs to read them.
    BlockedLines,
    /// Examines every line, which would slow an open board down, so it follows the local search.
    AllLines,
}

impl Strategy for NarrowSearch {
    fn run(&mut self, problem: &Problem, round: u32, seeds: &mut SeedStream) -> Decision {
        let Problem { setup: Setup { context, forbidden, .. }, given, empty_rows, .. } = *problem;
        let may_be_blocked =
            lines::is_densely_blocked(forbidden.squares().len(), empty_rows as usize);
        let word_budget = match self {
            _ if empty_rows <= MAX_BACKTRACKING_FIRST => return Ok(None),
            _ if round < problem.next_narrow_round.get() => return Ok(None),
            Self::BlockedLines if round == 0 && may_be_blocked => 0,
            Self::BlockedLines => return Ok(None),
            Self::AllLines => get_budget(round) / 8 + 16 * u64::from(given.n()),
        };
        let narrow_lines = lines::find_narrow_lines(context, problem.get_residual()?, word_budget)?;
        let line_count = narrow_lines.len() as u32;
        // Where many lines are narrow, the methods for the whole board prune better.
        if line_count == 0 || (empty_rows <= MAX_QUEENS && line_count > empty_rows / 2) {
            return Ok(None);
        }
        context.set_method(Method::NarrowSearch);
        let mut search = CoverSearch::new(narrow_lines, seeds);
        match search.run(context, get_budget(round), seeds)? {
            SearchStatus::Unknown => Ok(None),
            SearchStatus::Unsatisfiable => return_proof(Proof::NarrowLines { line_count }),
            SearchStatus::Satisfiable => {
                let board = problem.extend_given(search.iter_queens())?;
                if !search.is_forced() {
                    problem.next_narrow_round.set(round + 1);
                    return problem.try_extension(&board, round, seeds);
                }
                problem.next_narrow_round.set(u32::MAX);
                // The new puzzle is equivalent, but its proof may name lines that only it blocks.
                match problem.solve_extension(&board, problem.last_round, seeds) {
                    Err(Error::Impossible(_)) => return_proof(Proof::Exhausted),
                    decision => decision,
                }
            }
        }
    }
}
