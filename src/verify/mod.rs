//! Exact conflict counts on either backend.

mod batch;
mod counters;
mod cpu;
pub(crate) mod gpu;

pub(crate) use batch::count_attacking_pairs;
pub(crate) use counters::LineCounters;

use crate::error::{Result, check_invariant};
use crate::geometry::Attack;
use crate::model::{self, Board};
use crate::runtime::{Context, Phase};

/// The exact conflicts of a board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Conflicts {
    /// Rows without a queen.
    pub empty_rows: u32,
    /// Pairs of queens on one line, whether or not others stand between them.
    pub attacking_pairs: u64,
    /// Queens that are in at least one such pair.
    pub attacked_queens: u32,
    /// The first queen that is attacked from another row, and the first such attacker.
    pub first_attack: Option<Attack>,
    /// The first row with several queens.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_shared_row: Option<u32>,
}

impl Conflicts {
    /// Whether the board is a solution: full, and with no queen attacked.
    pub fn is_solution(&self) -> bool {
        self.empty_rows == 0 && self.attacking_pairs == 0
    }
}

/// The result of a backend's conflict kernels.
#[derive(Default)]
pub(crate) struct ConflictCounts {
    attacking_pairs: u64,
    attacked_queens: u32,
    first_attacked_row: Option<u32>,
}

/// A backend that counts conflicts.
pub(crate) trait ConflictBackend: Sync {
    fn count_attacks(
        &self,
        context: &Context,
        board: &Board,
        queen_count: u32,
    ) -> Result<ConflictCounts>;
}

pub(crate) fn count_conflicts(
    context: &Context,
    backend: &dyn ConflictBackend,
    board: &Board,
) -> Result<Conflicts> {
    context.enter_phase(Phase::Count);
    let queen_count = count_queens(context, board)?;
    let ConflictCounts { attacking_pairs, attacked_queens, first_attacked_row } =
        backend.count_attacks(context, board, queen_count)?;
    let first_attack = first_attacked_row.and_then(|row| find_attack(board, row));
    let quantity = "attackers found for the first attacked queen";
    check_invariant(quantity, attacking_pairs > 0, first_attack.is_some())?;
    let empty_rows = board.n() - queen_count;
    Ok(Conflicts {
        empty_rows,
        attacking_pairs,
        attacked_queens,
        first_attack,
        first_shared_row: None,
    })
}

pub(crate) fn count_queens(context: &Context, board: &Board) -> Result<u32> {
    Ok(context.parallel_map(board.cols().chunks(1 << 20), model::count_queens)?.iter().sum())
}

fn find_attack(board: &Board, row: u32) -> Option<Attack> {
    let queen = (row, board.col(row)?);
    board.queens().filter(|&other| other != queen).find_map(|other| Attack::between(queen, other))
}
