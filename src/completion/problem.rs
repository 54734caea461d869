//! A puzzle, and what the methods of the portfolio share.

use std::cell::{Cell, OnceCell};

use crate::check::PendingSolution;
use crate::error::{Error, Proof, Result};
use crate::initial::InitialBoard;
use crate::local_search::SearchBackend;
use crate::model::{Board, Forbidden};
use crate::residual::ResidualProblem;
use crate::runtime::{Context, Phase};
use crate::util::random::SeedStream;
use crate::verify::{self, ConflictBackend};

/// With at most this many empty rows, backtracking runs first.
pub(super) const MAX_BACKTRACKING_FIRST: u32 = 64;

/// With this many rows left, a node of backtracking prunes almost as well as one of guided search,
/// at 1/1000 of the cost.
pub(super) const MAX_UNGUIDED_ROWS: usize = 24;

/// The less suitable of backtracking and guided search gets a round's budget divided by this.
pub(super) const SECONDARY_DIVISOR: u64 = 16;

/// A method's budget in `round`, in steps of about a nanosecond.
pub(super) fn get_budget(round: u32) -> u64 {
    1 << (21 + round.min(32))
}

/// `None` if the budget ends first, and [`Error::Impossible`] with a proof.
pub(super) type Decision = Result<Option<PendingSolution>>;

pub(super) fn return_proof(proof: Proof) -> Decision {
    Err(Error::Impossible(proof))
}

/// A member of the portfolio. It keeps its state from one round to the next.
pub(super) trait Strategy {
    fn run(&mut self, problem: &Problem, round: u32, seeds: &mut SeedStream) -> Decision;
}

/// A backend with the kernels that a completion needs.
pub(crate) trait CompletionBackend: SearchBackend + ConflictBackend {}

impl<T: SearchBackend + ConflictBackend> CompletionBackend for T {}

/// What a puzzle shares with its extensions.
#[derive(Clone, Copy)]
pub(super) struct Setup<'a> {
    pub context: &'a Context,
    pub backend: &'a dyn CompletionBackend,
    pub forbidden: &'a Forbidden,
    pub portfolio: fn(&Problem, &mut SeedStream) -> Decision,
}

pub(super) struct Problem<'a> {
    pub setup: Setup<'a>,
    pub given: &'a Board,
    pub empty_rows: u32,
    /// The portfolio gives up after this round.
    pub last_round: u32,
    /// The first round in which the narrow lines may start another portfolio. Two for one round
    /// would take time exponential in the depth of the nesting.
    pub next_narrow_round: Cell<u32>,
    residual: OnceCell<ResidualProblem<'a>>,
    square_count: OnceCell<u64>,
}

impl<'a> Problem<'a> {
    pub fn new(setup: Setup<'a>, given: &'a Board, last_round: u32) -> Result<Self> {
        let empty_rows = given.n() - verify::count_queens(setup.context, given)?;
        let (next_narrow_round, residual, square_count) = Default::default();
        Ok(Self { setup, given, empty_rows, last_round, next_narrow_round, residual, square_count })
    }

    /// Fails with a proof if two given queens attack each other.
    pub fn get_residual(&self) -> Result<&ResidualProblem<'a>> {
        if let Some(residual) = self.residual.get() {
            return Ok(residual);
        }
        let Setup { context, backend, forbidden, .. } = self.setup;
        backend.check_no_attack(context, self.given)?;
        context.enter_phase(Phase::Exact);
        let residual = ResidualProblem::new(context, self.given, forbidden)?;
        Ok(self.residual.get_or_init(|| residual))
    }

    pub fn estimate_square_count(&self) -> Result<u64> {
        let residual = self.get_residual()?;
        Ok(*self.square_count.get_or_init(|| residual.estimate_square_count()))
    }

    /// Whether the tree is too wide for backtracking alone, so that guidance is worth its cost.
    pub fn needs_guidance(&self) -> Result<bool> {
        let empty_rows = u64::from(self.empty_rows);
        Ok(empty_rows > MAX_UNGUIDED_ROWS as u64 && self.estimate_square_count()? > 12 * empty_rows)
    }

    /// The given board with `queens` added, each a row and a column.
    pub fn extend_given(&self, queens: impl IntoIterator<Item = (u32, u32)>) -> Result<Board> {
        let copy_given = || InitialBoard::from_board(self.given).build(self.setup.context);
        let mut board = self.setup.context.with_phase(Phase::Start, copy_given)?;
        queens.into_iter().for_each(|(row, col)| board.cols[row as usize] = col);
        Ok(board)
    }

    /// The solution that `queens` complete.
    pub fn accept_queens(&self, queens: impl IntoIterator<Item = (u32, u32)>) -> Decision {
        Ok(Some(PendingSolution::new(self.extend_given(queens)?)))
    }

    /// Runs the portfolio up to `round` on `board`, which extends the given one.
    pub fn solve_extension(&self, board: &Board, round: u32, seeds: &mut SeedStream) -> Decision {
        let Setup { context, portfolio, .. } = self.setup;
        let method = context.get_method();
        let decision = portfolio(&Problem::new(self.setup, board, round)?, seeds);
        method.into_iter().for_each(|method| context.set_method(method));
        decision
    }

    /// As [`solve_extension`](Self::solve_extension) with a share of the budget of `round`, for a
    /// guess, whose failure proves nothing.
    pub fn try_extension(&self, board: &Board, round: u32, seeds: &mut SeedStream) -> Decision {
        match self.solve_extension(board, round / 2, seeds) {
            Err(Error::Impossible(_)) => Ok(None),
            decision => decision,
        }
    }

    /// Completes `board`, a nearly full extension of the given one, as a smaller puzzle. That also
    /// frees other rows, at random. A failure proves nothing.
    pub fn finish_attempt(&self, mut board: Board, round: u32, seeds: &mut SeedStream) -> Decision {
        let (residual, missing_count) = (self.get_residual()?, board.n() - board.placed());
        let freed_count = u64::from(missing_count).max(32) << round.min(24);
        if freed_count + u64::from(missing_count) > u64::from(self.empty_rows) * 7 / 8 {
            return Ok(None);
        }
        for _ in 0..freed_count {
            let row = residual.rows[seeds.sample_below(self.empty_rows) as usize];
            board.cols[row as usize] = Board::EMPTY;
        }
        self.try_extension(&board, round, seeds)
    }
}
