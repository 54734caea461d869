//! The operations that return one board.

use crate::check::PendingSolution;
use crate::error::{InputError, Result, check_invariant, check_range};
use crate::initial::{self, InitialBoard, Start};
use crate::local_search::{self, list_shaders, solve_with_restarts};
use crate::model::{Board, Forbidden, Placement, check_board_size};
use crate::runtime::Context;
use crate::solver::cost::CostEstimate;
use crate::solver::executor::Processor;
use crate::solver::{Effort, JobSummary, Solution, Solver};
use crate::util::random::SeedStream;
use crate::{check, completion, enumerate, memory, repair};

impl Solver {
    /// Finds one solution for `n` queens.
    ///
    /// # Errors
    /// [`Impossible`](crate::Error::Impossible) for 2 and 3, [`InvalidInput`](crate::Error::InvalidInput) for 0 or a P outside `1..=n`.
    pub fn solve(&self, n: u32, start: Start) -> Result<Solution> {
        self.run_search(CostEstimate::for_solve(n, start), n, |context, processor, seeds| {
            let mut start = start;
            let (solution, start_conflicts) =
                solve_with_restarts(context, processor, seeds, |restart_count, seeds| {
                    if restart_count > 0 {
                        start = start.resample(n, seeds);
                    }
                    let initial = InitialBoard::new(start, n, seeds)?;
                    enumerate::check_solvable(context, n).map(|()| initial)
                })?;
            Ok((solution, Effort { p: start.p(n), start_conflicts, ..Effort::default() }))
        })
    }

    /// Turns any full board into a solution, and leaves most unattacked queens where they are.
    /// If few queens conflict, it moves as few as possible. A solution is returned unchanged.
    ///
    /// ```
    /// let in_one_column = nqueens::Board::new(vec![0; 100])?;
    /// let solution = nqueens::Solver::new().repair(&in_one_column)?;
    /// assert!(solution.effort.moved >= Some(99));
    /// # Ok::<(), nqueens::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`InvalidInput`](crate::Error::InvalidInput) if a row is empty, and otherwise as [`solve`](Self::solve).
    pub fn repair(&self, given: &Board) -> Result<Solution> {
        let (n, empty_rows) = (given.n(), given.n() - given.placed());
        if empty_rows > 0 {
            return Err(InputError::EmptyRows { empty_rows, n }.into());
        }
        self.repair_queens(given, &[])
    }

    /// As [`repair`](Self::repair), for any queens: rows may be empty or have several. A queen
    /// counts as moved unless its square has one in the solution.
    pub fn repair_placement(&self, given: &Placement) -> Result<Solution> {
        self.repair_queens(&given.board, &given.extra_queens)
    }

    /// As [`repair_placement`](Self::repair_placement), and refuses a partial board without a
    /// conflict, which is a puzzle for [`complete`](Self::complete). This is what the command does.
    pub fn repair_conflicts(&self, given: &Placement) -> Result<Solution> {
        let is_puzzle = given.board.placed() < given.board.n()
            && self.verify_placement(given)?.conflicts.attacking_pairs == 0;
        if is_puzzle { self.repair(&given.board) } else { self.repair_placement(given) }
    }

    fn repair_queens(&self, given: &Board, extra_queens: &[(u32, u32)]) -> Result<Solution> {
        let n = given.n();
        self.run_search(CostEstimate::for_search(n), n, |context, processor, seeds| {
            let (solution, start_conflicts, minimal) =
                repair::repair(context, processor, given, extra_queens, seeds)?;
            let is_moved = |&&(row, col): &&_| solution.board().col(row) != Some(col);
            let moved = check::count_moved_queens(context, given, solution.board())?;
            let moved = moved + extra_queens.iter().filter(is_moved).count() as u32;
            let start_conflicts = start_conflicts.unwrap_or(moved);
            let (minimal, moved) = (Some(minimal || moved == 0), Some(moved));
            Ok((solution, Effort { moved, start_conflicts, minimal, ..Effort::default() }))
        })
    }

    /// Fills the empty rows of a board, and leaves its queens where they are.
    ///
    /// ```
    /// use nqueens::{Board, Error, Solver};
    /// const E: u32 = Board::EMPTY;
    ///
    /// let solution = Solver::new().complete(&Board::new(vec![1, E, E, E])?)?;
    /// assert_eq!(solution.board.cols(), [1, 3, 0, 2]);
    ///
    /// let in_the_corner = Solver::new().complete(&Board::new(vec![0, E, E, E])?);
    /// assert!(matches!(in_the_corner, Err(Error::Impossible(_))));
    /// # Ok::<(), Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Impossible`](crate::Error::Impossible) with its proof. A hard board can take
    /// exponential time, so set a [`time_limit`](Self::time_limit) for untrusted input.
    pub fn complete(&self, given: &Board) -> Result<Solution> {
        self.complete_avoiding(given, &Forbidden::new())
    }

    /// As [`complete`](Self::complete), with no queen on a forbidden square.
    pub fn complete_avoiding(&self, given: &Board, forbidden: &Forbidden) -> Result<Solution> {
        let n = given.n();
        self.run_search(CostEstimate::for_completion(n), n, |context, processor, seeds| {
            let (solution, start_conflicts) =
                completion::complete(context, processor, (given, forbidden), seeds)?;
            check::check_forbidden(solution.board().cols(), forbidden)?;
            let moved = check::count_moved_queens(context, given, solution.board())?;
            check_invariant("given queens moved by the completion", 0u32, moved)?;
            Ok((solution, Effort { start_conflicts, ..Effort::default() }))
        })
    }

    /// Builds the initial board of [`solve`](Self::solve), without a search.
    ///
    /// # Errors
    /// As [`solve`](Self::solve), though 2 and 3 have a paper's start and a random one.
    pub fn start(&self, n: u32, start: Start) -> Result<Board> {
        let initial = InitialBoard::new(start, n, &mut SeedStream::new(self.seed))?;
        let cost = CostEstimate::for_pass(n);
        Ok(self.executor.run_on_host(cost, |context| initial.build(context))?.0)
    }

    /// Retains `count` rows of `board`, sampled with the solver's seed, and sets the others to
    /// [`Board::EMPTY`]. Applied to a solution, this gives a solvable puzzle for
    /// [`complete`](Self::complete).
    ///
    /// # Errors
    /// [`InvalidInput`](crate::Error::InvalidInput) if `count` exceeds the number of rows.
    pub fn keep(&self, mut board: Board, count: u32) -> Result<Board> {
        check_range("the number of queens to keep", count, 0..=board.n())?;
        let cost = CostEstimate::for_pass(board.n());
        let retain = |context: &_| initial::retain_rows(context, &mut board, count, self.seed);
        self.executor.run_on_host(cost, retain).map(|_| board)
    }

    /// Runs a search for `n` queens, and withholds its board unless that passes the final check.
    fn run_search(
        &self,
        cost: CostEstimate,
        n: u32,
        search: impl Fn(&Context, &dyn Processor, &mut SeedStream) -> Result<(PendingSolution, Effort)>
        + Sync,
    ) -> Result<Solution> {
        check_board_size(n.into())?;
        memory::check_available_memory(4 * u64::from(n) + local_search::get_working_bytes(n))?;
        let job = |context: &Context, processor: &dyn Processor| {
            let (solution, effort) = search(context, processor, &mut SeedStream::new(self.seed))?;
            Ok((solution.check(context)?, effort))
        };
        let ((board, effort), summary) = self.executor.run(cost, |_: &_| list_shaders(), job)?;
        let JobSummary { run, candidates, swaps, restarts, method, .. } = summary;
        let effort = Effort { candidates, swaps, restarts, method, ..effort };
        Ok(Solution { board, effort, run })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Error;

    #[test]
    fn corrupted_board_is_withheld() {
        for n in [10, 5000] {
            let solver = Solver::new();
            let mut corrupted = solver.solve(n, Start::Random).unwrap().board;
            corrupted.cols[3] = corrupted.cols[7];
            let search = |_: &_, _: &dyn Processor, _: &mut _| {
                Ok((PendingSolution::new(corrupted.clone()), Effort::default()))
            };
            let error = solver.run_search(CostEstimate::for_search(n), n, search).unwrap_err();
            let Error::CheckFailed(violation) = error else { panic!("{error}") };
            assert_eq!((violation.expected, violation.found), (n.into(), u64::from(n) - 1));
        }
    }
}
