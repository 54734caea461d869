//! The local search, with the given queens pinned.

use super::problem::{Decision, MAX_BACKTRACKING_FIRST, Problem, Setup, Strategy};
use crate::error::check_invariant;
use crate::local_search::{Completion, complete_board};
use crate::model::Board;
use crate::runtime::Method;
use crate::util::random::SeedStream;

pub(super) struct LocalSearch;

impl Strategy for LocalSearch {
    /// The kernels know no forbidden squares. The queens that land on one are placed again.
    fn run(&mut self, problem: &Problem, round: u32, seeds: &mut SeedStream) -> Decision {
        let Problem { setup: Setup { context, backend, forbidden, .. }, given, empty_rows, .. } =
            *problem;
        if !forbidden.is_empty() && empty_rows <= MAX_BACKTRACKING_FIRST {
            return Ok(None);
        }
        context.set_method(Method::LocalSearch);
        let solution = match complete_board(context, backend, given, empty_rows, round, seeds)? {
            Completion::Solved(solution) => *solution,
            Completion::Stalled => return Ok(None),
            Completion::GivenQueensAttack => {
                context.set_method(Method::Precheck);
                backend.check_no_attack(context, given)?;
                let quantity = "attacks found by the conflict count";
                return check_invariant(quantity, true, false).map(|()| None);
            }
        };
        let violations = forbidden.find_violations(solution.board().cols());
        if violations.is_empty() {
            return Ok(Some(solution));
        }
        let mut attempt = solution.check(context)?;
        violations.into_iter().for_each(|row| attempt.cols[row as usize] = Board::EMPTY);
        problem.finish_attempt(attempt, round, seeds)
    }
}
