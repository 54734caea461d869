//! Completion as a matching of empty rows to free columns.
//!
//! When few queens are left on a large board they seldom meet on a diagonal, and the difficulty is
//! to give every row a column of its own. On a stair-step board that can leave so little slack
//! that both a random walk and backtracking take exponentially long. Augmenting paths do not.
//! With no full matching there is no completion. With one, queens that do share a diagonal are
//! sent to other squares one at a time, which may fail and then proves nothing.

use std::collections::HashMap;

use super::problem::{Decision, Problem, Strategy, return_proof};
use crate::error::{Proof, Result};
use crate::geometry::Line;
use crate::memory;
use crate::residual::{BipartiteMatching, ResidualProblem};
use crate::runtime::{Context, Method};
use crate::util::bitset;
use crate::util::random::SeedStream;

/// The safe squares of this many rows take 128 MiB.
pub(super) const MAX_MATCHED: u32 = 1 << 15;

/// Rows and columns are indices into those of `residual`.
struct Matcher<'a> {
    context: &'a Context,
    residual: &'a ResidualProblem<'a>,
    seeds: &'a mut SeedStream,
    /// Words for each row in `open`.
    width: usize,
    /// The squares that a row may take.
    open: Vec<u64>,
    pairs: BipartiteMatching,
}

pub(super) struct Matching;

impl Strategy for Matching {
    fn run(&mut self, problem: &Problem, _: u32, seeds: &mut SeedStream) -> Decision {
        if problem.empty_rows > MAX_MATCHED {
            return Ok(None);
        }
        let residual = problem.get_residual()?;
        problem.setup.context.set_method(Method::Matching);
        let mut matcher = Matcher::new(problem, seeds)?;
        // Rows with few squares go first, while their paths are short.
        let mut rows: Vec<_> = (0..residual.rows.len()).collect();
        rows.sort_by_cached_key(|&row| bitset::count_ones(matcher.get_squares(row)));
        for row in rows {
            if !matcher.augment(row)? {
                let row_count = matcher.pairs.violator_len as u32;
                return return_proof(Proof::NoMatching { row_count });
            }
        }
        if !matcher.resolve_diagonal_conflicts()? {
            return Ok(None);
        }
        let squares = matcher.pairs.col_of.into_iter().enumerate();
        problem.accept_queens(squares.map(|square| residual.get_position(square)))
    }
}

impl<'a> Matcher<'a> {
    fn new(problem: &'a Problem, seeds: &'a mut SeedStream) -> Result<Self> {
        let (context, residual) = (problem.setup.context, problem.get_residual()?);
        let queens = residual.rows.len();
        let width = queens.div_ceil(64).max(1);
        let mut open = memory::allocate_zeroed(queens * width)?;
        context.parallel_map(open.chunks_mut(64 * width).enumerate(), |(task, open)| {
            for (squares, row) in open.chunks_mut(width).zip(64 * task..) {
                residual.iter_safe_cols(row).for_each(|col| bitset::set_bit(squares, col as u64));
            }
        })?;
        Ok(Self { context, residual, seeds, width, open, pairs: BipartiteMatching::new(queens) })
    }

    fn get_squares(&self, row: usize) -> &[u64] {
        &self.open[row * self.width..][..self.width]
    }

    fn augment(&mut self, row: usize) -> Result<bool> {
        self.context.check_interrupt()?;
        let first_word = self.seeds.sample_below(self.width as u32) as usize;
        let (open, width) = (&self.open, self.width);
        let words = (first_word..width).chain(0..first_word);
        let iter_words = |row| words.clone().map(move |word| (word, open[row * width + word]));
        Ok(self.pairs.augment(row, iter_words))
    }

    /// Closes a row's square and finds it another. If there is none, nothing changes.
    fn rematch_row(&mut self, row: usize) -> Result<bool> {
        let col = self.pairs.unmatch(row);
        let square = (64 * row * self.width + col) as u64;
        bitset::clear_bit(&mut self.open, square);
        if self.augment(row)? {
            return Ok(true);
        }
        bitset::set_bit(&mut self.open, square);
        self.pairs.assign(row, col);
        Ok(false)
    }

    /// Returns whether it ended with no two queens on one diagonal.
    fn resolve_diagonal_conflicts(&mut self) -> Result<bool> {
        // Where diagonal conflicts are common this does not converge, and local search does better.
        for _ in 0..64 {
            let conflicts = self.find_conflicts();
            if conflicts.is_empty() {
                return Ok(true);
            }
            for mut pair in conflicts {
                self.seeds.shuffle(&mut pair);
                let is_current = pair.iter().all(|&(row, col)| self.pairs.col_of[row] == col);
                if is_current && !self.rematch_row(pair[0].0)? && !self.rematch_row(pair[1].0)? {
                    return Ok(false);
                }
            }
        }
        Ok(false)
    }

    /// Pairs of queens, each a row and a column, that share a diagonal.
    fn find_conflicts(&self) -> Vec<[(usize, usize); 2]> {
        let ResidualProblem { n, rows, cols, .. } = self.residual;
        let (mut owners, mut conflicts) = (HashMap::new(), Vec::new());
        for (row, &col) in self.pairs.col_of.iter().enumerate() {
            for kind in [Line::Diag, Line::Anti] {
                let owner = owners.insert((kind, kind.index(*n, rows[row], cols[col])), (row, col));
                conflicts.extend(owner.map(|owner| [owner, (row, col)]));
            }
        }
        conflicts
    }
}
