//! Exact conflict counts on either backend.

mod batch;
mod counters;
mod cpu;
pub(crate) mod gpu;

pub(crate) use batch::count_batch_pairs;
pub(crate) use counters::LineCounters;

use crate::error::{Error, Proof, Result, check_invariant};
use crate::geometry::Attack;
use crate::model::{self, Board};
use crate::runtime::{Context, Phase};
use crate::util::bitset::BitSet;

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

/// A backend that counts conflicts.
pub(crate) trait ConflictBackend: Sync {
    /// Counts all but the empty rows, of a board with `placed` queens.
    fn count_attacks(&self, context: &Context, board: &Board, placed: u32) -> Result<Conflicts>;

    fn count_conflicts(&self, context: &Context, board: &Board) -> Result<Conflicts> {
        context.enter_phase(Phase::Count);
        let queen_count = count_queens(context, board)?;
        let conflicts = self.count_attacks(context, board, queen_count)?;
        Ok(Conflicts { empty_rows: board.n() - queen_count, ..conflicts })
    }

    /// Returns [`Error::Impossible`] if two queens of `given` attack each other.
    fn check_no_attack(&self, context: &Context, given: &Board) -> Result<()> {
        let attack = self.count_conflicts(context, given)?.first_attack;
        attack.map_or(Ok(()), |attack| Err(Error::Impossible(Proof::Attack(attack))))
    }
}

pub(crate) fn count_queens(context: &Context, board: &Board) -> Result<u32> {
    Ok(context.parallel_map(board.cols().chunks(1 << 20), model::count_queens)?.iter().sum())
}

fn build_conflicts(
    context: &Context,
    board: &Board,
    attacking_pairs: u64,
    attacked_rows: &BitSet,
) -> Result<Conflicts> {
    let first_attack = attacked_rows.iter_ones(0..board.n()).next().and_then(|row| {
        let queen = (row, board.col(row)?);
        board.queens().filter(|&other| other != queen).find_map(|it| Attack::between(queen, it))
    });
    let quantity = "attackers found for the first attacked queen";
    check_invariant(quantity, attacking_pairs > 0, first_attack.is_some())?;
    let attacked_queens = attacked_rows.count_ones(context)? as u32;
    Ok(Conflicts { attacking_pairs, attacked_queens, first_attack, ..Conflicts::default() })
}
