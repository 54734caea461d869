//! The repair that moves the fewest queens, by iterative deepening on their number.
//!
//! A search first removes a queen of each attacking pair. It then fills the empty rows, and removes
//! every queen that a new one attacks, until the limit on removals is reached.

use itertools::Itertools;

use crate::error::Result;
use crate::geometry::Line;
use crate::memory::{self, Array};
use crate::model::Board;
use crate::runtime::Context;

/// The owners of the lines take 20 bytes per row.
const MAX_N: u32 = 1 << 24;
const MAX_ATTACKING_PAIRS: usize = 32;
const MAX_MOVES: usize = 24;

/// Each limit on moves may examine this many squares, and four per row.
const STEPS_PER_LIMIT: u64 = 1 << 20;

/// Selecting a row costs as much as examining this many squares.
const STEPS_PER_ROW: u64 = 32;

/// The search ends after this many limits whose steps ran out.
const MAX_UNFINISHED_LIMITS: u32 = 3;

/// A queen's index: its row, or N and more for the extra queens.
type Queen = u32;
type Position = (u32, u32);

struct Search<'a> {
    context: &'a Context,
    board: &'a Board,
    extra_queens: &'a [Position],
    /// For each line in the order of [`Line::ALL`], its first queen plus one, or zero.
    owners: Vec<Array<u32>>,
    attacking_pairs: Vec<[Queen; 2]>,
    /// The queens on a line that has an earlier owner.
    later_queens: Vec<Queen>,
    empty_rows: Vec<u32>,
    free_cols: Vec<u32>,
    removed: Vec<Queen>,
    placed: Vec<Position>,
    max_removed: usize,
    remaining_steps: u64,
}

/// A solution and whether it is proved minimal, or `None` if too many queens must move.
type Repair = Option<(Board, bool)>;

pub fn find_repair(context: &Context, board: &Board, extra_queens: &[Position]) -> Result<Repair> {
    let Some(mut search) = Search::new(context, board, extra_queens)? else { return Ok(None) };
    let mut unfinished_count = 0;
    for max_removed in 0..=MAX_MOVES + extra_queens.len() {
        let step_budget = STEPS_PER_LIMIT + 4 * u64::from(board.n());
        (search.max_removed, search.remaining_steps) = (max_removed, step_budget);
        let is_found = search.remove_attackers(0)?;
        context.counters.candidates.add(step_budget - search.remaining_steps);
        if is_found {
            let mut board = board.clone();
            let extras =
                (board.n()..).zip(extra_queens).filter(|it| !search.removed.contains(&it.0));
            for &(row, col) in extras.map(|(_, position)| position).chain(&search.placed) {
                board.cols[row as usize] = col;
            }
            return Ok(Some((board, unfinished_count == 0)));
        }
        unfinished_count += u32::from(search.remaining_steps == 0);
        if unfinished_count == MAX_UNFINISHED_LIMITS {
            break;
        }
    }
    Ok(None)
}

fn is_attack(a: Position, b: Position) -> bool {
    a.0 == b.0 || a.1 == b.1 || a.0.abs_diff(b.0) == a.1.abs_diff(b.1)
}

impl<'a> Search<'a> {
    fn new(context: &'a Context, board: &'a Board, extras: &'a [Position]) -> Result<Option<Self>> {
        let n = board.n();
        if n > MAX_N {
            return Ok(None);
        }
        memory::check_available_memory(20 * u64::from(n))?;
        let claims = context.try_parallel_map(Line::ALL, |kind| {
            let (mut owners, mut involved) = (Array::zeroed(kind.count(n) as usize)?, Vec::new());
            let (entries, queens): (&mut [u32], _) =
                (&mut owners, board.queens().map(|it| (it.0, it)));
            for (queen, (row, col)) in queens.chain((n..).zip(extras.iter().copied())) {
                match &mut entries[kind.index(n, row, col) as usize] {
                    owner @ 0 => *owner = queen + 1,
                    _ if involved.len() > MAX_ATTACKING_PAIRS => break,
                    owner => involved.push([*owner - 1, queen]),
                }
            }
            Ok((owners, involved))
        })?;
        let (owners, pairs): (Vec<_>, Vec<_>) = claims.into_iter().unzip();
        let mut pairs = pairs.concat();
        let later_queens = pairs.iter().map(|pair| pair[1]).collect();
        let shared_rows = (n..).zip(extras).map(|(queen, position)| [position.0, queen]);
        pairs.extend(shared_rows.take(MAX_ATTACKING_PAIRS + 1));
        let empty_rows = (0..n).filter(|&row| board.col(row).is_none());
        let empty_rows = Vec::from_iter(empty_rows.take(MAX_MOVES + 1));
        if pairs.len() > MAX_ATTACKING_PAIRS || empty_rows.len() > MAX_MOVES {
            return Ok(None);
        }
        let col_owners = owners[Line::Col as usize].iter().take(n as usize);
        let free_cols = col_owners.positions(|&owner| owner == 0).map(|col| col as u32).collect();
        let (attacking_pairs, removed, placed, max_removed, remaining_steps) = Default::default();
        let mut search = Self {
            context,
            board,
            extra_queens: extras,
            owners,
            attacking_pairs,
            later_queens,
            empty_rows,
            free_cols,
            removed,
            placed,
            max_removed,
            remaining_steps,
        };
        let involved = pairs.concat().into_iter().sorted_unstable().dedup();
        let pairs = involved.array_combinations().map(|[earlier, later]| [later, earlier]);
        let attacks =
            pairs.filter(|&[a, b]| is_attack(search.get_position(a), search.get_position(b)));
        search.attacking_pairs = attacks.sorted_unstable().collect();
        Ok(Some(search))
    }

    fn get_position(&self, queen: Queen) -> Position {
        match queen.checked_sub(self.board.n()) {
            Some(index) => self.extra_queens[index as usize],
            None => (queen, self.board.cols()[queen as usize]),
        }
    }

    fn take_step(&mut self) -> Result<bool> {
        if self.remaining_steps.is_multiple_of(1 << 12) {
            self.context.check_interrupt()?;
        }
        self.remaining_steps = self.remaining_steps.saturating_sub(1);
        Ok(self.remaining_steps > 0)
    }

    /// Breaks the pairs from index `first_pair` on, and returns whether a repair was found.
    /// If not, the state is unchanged.
    fn remove_attackers(&mut self, first_pair: usize) -> Result<bool> {
        let is_intact = |pair: &[Queen; 2]| !pair.iter().any(|queen| self.removed.contains(queen));
        let offset = self.attacking_pairs[first_pair..].iter().position(is_intact);
        let scanned_count = offset.unwrap_or(self.attacking_pairs.len() - first_pair);
        self.remaining_steps = self.remaining_steps.saturating_sub(scanned_count as u64);
        let Some(index) = offset.map(|offset| first_pair + offset) else {
            return self.fill_next_row();
        };
        let pair = self.attacking_pairs[index];
        for queen in pair {
            if self.removed.len() < self.max_removed && self.take_step()? {
                self.removed.push(queen);
                if self.remove_attackers(index + 1)? {
                    return Ok(true);
                }
                self.removed.pop();
            }
        }
        Ok(false)
    }

    fn is_row_empty(&self, row: u32) -> bool {
        let Self { board, extra_queens, .. } = *self;
        let extras = (board.n()..).zip(extra_queens).filter(|(_, position)| position.0 == row);
        let mut queens = extras.map(|(queen, _)| queen).chain(board.col(row).map(|_| row));
        queens.all(|queen| self.removed.contains(&queen))
            && self.placed.iter().all(|position| position.0 != row)
    }

    /// As [`remove_attackers`](Self::remove_attackers).
    fn fill_next_row(&mut self) -> Result<bool> {
        self.remaining_steps = self.remaining_steps.saturating_sub(STEPS_PER_ROW);
        let vacated = || self.removed.iter().map(|&queen| self.get_position(queen));
        let mut rows = self.empty_rows.iter().copied().chain(vacated().map(|position| position.0));
        let Some(row) = rows.find(|&row| self.is_row_empty(row)) else { return Ok(true) };
        // Without a further removal, only a column that is free already can be taken.
        let free_cols = self.free_cols.iter().copied().chain(vacated().map(|position| position.1));
        let free_cols = Vec::from_iter(free_cols.sorted_unstable().dedup());
        let (removed_count, n) = (self.removed.len(), self.board.n());
        let other_cols = (0..if removed_count < self.max_removed { n } else { 0 })
            .filter(|col| free_cols.binary_search(col).is_err());
        for col in free_cols.iter().copied().chain(other_cols) {
            if !self.take_step()? {
                break;
            }
            if self.remove_attacked((row, col)) {
                self.placed.push((row, col));
                if self.fill_next_row()? {
                    return Ok(true);
                }
                self.placed.pop();
            }
            self.removed.truncate(removed_count);
        }
        Ok(false)
    }

    /// Removes the given queens that attack `position`, and returns whether a queen may stand there.
    fn remove_attacked(&mut self, position @ (row, col): Position) -> bool {
        for kind in Line::ALL {
            let owner = self.owners[kind as usize][kind.index(self.board.n(), row, col) as usize];
            if owner != 0 && !self.removed.contains(&(owner - 1)) {
                self.removed.push(owner - 1);
            }
        }
        let is_attacked = || self.placed.iter().any(|&other| is_attack(position, other));
        if self.removed.len() > self.max_removed || is_attacked() {
            return false;
        }
        for index in 0..self.later_queens.len() {
            let queen = self.later_queens[index];
            if is_attack(position, self.get_position(queen)) && !self.removed.contains(&queen) {
                self.removed.push(queen);
            }
        }
        self.removed.len() <= self.max_removed
    }
}

/// Whether the first rows alone have too many conflicts, which spares a large board the owners.
pub(super) fn has_early_conflicts(board: &Board) -> bool {
    let n = board.n();
    [Line::Diag, Line::Col].into_iter().any(|kind| {
        let queens = board.queens().take(32 * n.isqrt() as usize);
        let mut lines: Vec<_> = queens.map(|(row, col)| kind.index(n, row, col)).collect();
        lines.sort_unstable();
        lines.windows(2).filter(|pair| pair[0] == pair[1]).count() > MAX_ATTACKING_PAIRS
    })
}
