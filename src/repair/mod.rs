//! Turns any queens into a solution: exactly if few must move, and otherwise by local search.

mod deepening;

use std::borrow::Cow;

use crate::check::{PendingSolution, check_solution};
use crate::enumerate::check_solvable;
use crate::error::Result;
use crate::initial::InitialBoard;
use crate::local_search::{SearchBackend, solve_with_restarts};
use crate::model::Board;
use crate::runtime::{Context, Method, Phase};
use crate::util::random::SeedStream;
use crate::verify;

/// Returns the solution, the rows that a local search had to reassign, and whether the repair is
/// proved minimal.
pub(crate) fn repair(
    context: &Context,
    backend: &dyn SearchBackend,
    given: &Board,
    extra_queens: &[(u32, u32)],
    seeds: &mut SeedStream,
) -> Result<(PendingSolution, Option<u32>, bool)> {
    check_solvable(context, given.n())?;
    context.enter_phase(Phase::Exact);
    if !deepening::has_early_conflicts(given) {
        // For a large solution, the final check is far cheaper than the search's tables.
        if extra_queens.is_empty() && check_solution(context, given.cols()).is_ok() {
            context.set_method(Method::Precheck);
            let board = InitialBoard::from_board(given).build(context)?;
            return Ok((PendingSolution::new(board), None, true));
        }
        if let Some((board, is_minimal)) = deepening::find_repair(context, given, extra_queens)? {
            context.set_method(Method::IterativeDeepening);
            return Ok((PendingSolution::new(board), None, is_minimal));
        }
    }
    context.set_method(Method::LocalSearch);
    let mut full = Cow::Borrowed(given);
    if verify::count_queens(context, given)? < given.n() {
        // A queen in the column of the one above is in conflict, so conflict removal unassigns it.
        let mut previous_col = 0;
        for col in &mut full.to_mut().cols {
            previous_col = if *col == Board::EMPTY { previous_col } else { *col };
            *col = previous_col;
        }
    }
    // Every second restart perturbs one more row.
    let get_initial = |restart_count, seeds: &mut _| {
        Ok(InitialBoard::from_board(&full).perturb(restart_count / 2, seeds))
    };
    let (solution, start_conflicts) = solve_with_restarts(context, backend, seeds, get_initial)?;
    Ok((solution, Some(start_conflicts), false))
}
