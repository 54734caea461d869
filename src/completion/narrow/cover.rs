//! Gives each narrow line a queen, by backtracking on lists of squares.
//!
//! It branches on the line with the fewest squares for each of its failures so far (dom/wdeg, by
//! Boussemart et al., 2004), and restarts. So a few contradictory lines come to be tried first.
//! Matchings refute the pigeonhole cases, on which backtracking takes factorial time.

use std::collections::HashMap;

use super::lines::NarrowLine;
use crate::error::Result;
use crate::residual::{BipartiteMatching, SearchStatus};
use crate::runtime::Context;
use crate::util::random::SeedStream;

/// A square's row, column, diagonal and anti-diagonal, which are the *kinds* 0 to 3.
const KIND_COUNT: usize = 4;

struct Square {
    position: (u32, u32),
    lines: [usize; KIND_COUNT],
    is_open: bool,
}

#[derive(Default)]
struct LineState {
    kind: usize,
    squares: Vec<usize>,
    open_count: u64,
    has_queen: bool,
    failure_count: u64,
}

#[derive(Default)]
pub(super) struct CoverSearch {
    squares: Vec<Square>,
    lines: Vec<LineState>,
    /// The lines that must have a queen.
    required: Vec<usize>,
    /// The closed squares, in order.
    trail: Vec<usize>,
    /// Each queen's square, the length of the trail before it, and whether it had an alternative.
    path: Vec<(usize, usize, bool)>,
    failure_count: u64,
    step_count: u64,
}

impl CoverSearch {
    pub fn new(narrow_lines: Vec<NarrowLine>, seeds: &mut SeedStream) -> Self {
        let (mut search, mut line_indices) = (Self::default(), HashMap::new());
        // A queen attacks at most three squares of a line, so more than these change nothing.
        let max_squares = 3 * narrow_lines.len() + 1;
        let (mut positions, mut required_keys) = (Vec::new(), Vec::new());
        let get_keys = |(row, col): (u32, u32)| {
            let (row, col) = (i64::from(row), i64::from(col));
            [(0, row), (1, col), (2, row - col), (3, row + col)]
        };
        for NarrowLine { is_row, mut squares } in narrow_lines {
            required_keys.push(squares.first().map(|&first| get_keys(first)[usize::from(!is_row)]));
            seeds.shuffle(&mut squares);
            positions.extend(squares.into_iter().take(max_squares));
        }
        positions.sort_unstable();
        positions.dedup();
        let mut get_index = |key: (usize, i64), lines: &mut Vec<LineState>| {
            *line_indices.entry(key).or_insert_with(|| {
                lines.push(LineState { kind: key.0, ..LineState::default() });
                lines.len() - 1
            })
        };
        for (square, position) in positions.into_iter().enumerate() {
            let lines = get_keys(position).map(|key| get_index(key, &mut search.lines));
            for line in lines {
                search.lines[line].squares.push(square);
                search.lines[line].open_count += 1;
            }
            search.squares.push(Square { position, lines, is_open: true });
        }
        // A line without a square gets the key of row -1, which has none either.
        let keys = required_keys.into_iter().map(|key| key.unwrap_or((0, -1)));
        search.required = keys.map(|key| get_index(key, &mut search.lines)).collect();
        search
    }

    /// The row and column of each queen.
    pub fn iter_queens(&self) -> impl Iterator<Item = (u32, u32)> {
        self.path.iter().map(|&(square, ..)| self.squares[square].position)
    }

    /// Whether every solution has the queens that were found.
    pub fn is_forced(&self) -> bool {
        self.failure_count == 0 && self.path.iter().all(|&(.., has_alternative)| !has_alternative)
    }

    pub fn run(
        &mut self,
        context: &Context,
        steps: u64,
        seeds: &mut SeedStream,
    ) -> Result<SearchStatus> {
        if !self.has_matchings(context)? {
            return Ok(SearchStatus::Unsatisfiable);
        }
        // The budget excludes the steps of a search that never backtracks.
        let (step_budget, mut next_restart) = (steps + (self.required.len() as u64).pow(2), 16);
        while self.step_count < step_budget {
            context.check_interrupt()?;
            let Some(line) = self.select_line() else { return Ok(SearchStatus::Satisfiable) };
            if self.lines[line].open_count > 0 {
                context.counters.candidates.add(1u32);
                self.place_queen(line, seeds);
                continue;
            }
            self.lines[line].failure_count += 1;
            self.failure_count += 1;
            let depth = self.path.iter().rposition(|&(.., has_alternative)| has_alternative);
            let Some(depth) = depth else { return Ok(SearchStatus::Unsatisfiable) };
            let refuted_square = self.path[depth].0;
            self.backtrack_to(depth);
            self.close_square(refuted_square);
            if self.failure_count == next_restart {
                self.backtrack_to(0);
                next_restart += next_restart / 4;
            }
        }
        Ok(SearchStatus::Unknown)
    }

    /// Whether the required rows, and likewise the columns, can have different lines of each kind.
    fn has_matchings(&self, context: &Context) -> Result<bool> {
        for (kind, other_kind) in itertools::iproduct!(0..2, 0..KIND_COUNT) {
            let mut matching = BipartiteMatching::new(self.lines.len());
            let iter_neighbors = |line: usize| {
                let squares = self.lines[line].squares.iter();
                let neighbors = squares.map(move |&square| self.squares[square].lines[other_kind]);
                neighbors.map(|neighbor| (neighbor / 64, 1 << (neighbor % 64)))
            };
            for &line in self.required.iter().filter(|&&line| self.lines[line].kind == kind) {
                context.check_interrupt()?;
                if !matching.augment(line, iter_neighbors) {
                    return Ok(false);
                }
            }
        }
        Ok(true)
    }

    /// A line with at most one square comes first.
    fn select_line(&mut self) -> Option<usize> {
        self.step_count += self.required.len() as u64;
        let get_priority = |&line: &usize| match self.lines[line] {
            LineState { open_count: count @ 0..=1, .. } => count as f64 - 2.0,
            ref state => state.open_count as f64 / (state.failure_count + 1) as f64,
        };
        let pending = self.required.iter().copied().filter(|&line| !self.lines[line].has_queen);
        pending.min_by(|a, b| get_priority(a).total_cmp(&get_priority(b)))
    }

    /// Places a queen on a random open square of `line`, and closes the squares that it attacks.
    fn place_queen(&mut self, line: usize, seeds: &mut SeedStream) {
        let LineState { ref squares, open_count, .. } = self.lines[line];
        let mut open_squares = squares.iter().filter(|&&square| self.squares[square].is_open);
        let rank = seeds.sample_below(open_count as u32) as usize;
        let queen = *open_squares.nth(rank).expect("open_count counts the open squares");
        self.path.push((queen, self.trail.len(), open_count > 1));
        for line in self.squares[queen].lines {
            self.lines[line].has_queen = true;
            (0..self.lines[line].squares.len())
                .for_each(|index| self.close_square(self.lines[line].squares[index]));
        }
    }

    fn close_square(&mut self, square: usize) {
        self.step_count += 4;
        if std::mem::take(&mut self.squares[square].is_open) {
            self.squares[square].lines.iter().for_each(|&line| self.lines[line].open_count -= 1);
            self.trail.push(square);
        }
    }

    /// Removes the queens from `depth` on.
    fn backtrack_to(&mut self, depth: usize) {
        for (queen, trail_len, _) in self.path.drain(depth..).rev() {
            self.squares[queen].lines.iter().for_each(|&line| self.lines[line].has_queen = false);
            for square in self.trail.drain(trail_len..) {
                self.squares[square].is_open = true;
                self.squares[square].lines.iter().for_each(|&it| self.lines[it].open_count += 1);
            }
        }
    }
}
