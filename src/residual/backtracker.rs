//! Backtracking that can pause, resume and split.
//!
//! Each depth has a grid of the squares that are still open. Placing a queen is one AND over the
//! grid, and is undone at once if a row or column then has no square. A square that has been tried
//! is removed from its grid, so the grids alone describe the rest of the search.

use std::ops::{Range, RangeInclusive};

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, u64x8};

use self::SearchStatus::{Satisfiable, Unknown, Unsatisfiable};
use super::Square;
use super::bipartite::BipartiteMatching;
use super::domains::{Domains, LANES};
use crate::error::Result;
use crate::memory::Array;
use crate::runtime::Context;

/// Grid words to visit between checks of the clock: milliseconds, even with matching.
const WORDS_PER_CHECK: usize = 1 << 17;

/// With more rows remaining than this, a lexicographic search also requires a matching. Taking the
/// first columns first leads to dead ends without one, which have huge subtrees.
const MATCHED_ABOVE: usize = 24;

/// With this many rows remaining, a lexicographic search first asks one in the other order whether
/// the subtree has a solution, for up to `PROBE_WORDS` grid words. That halves its time, unless it
/// [stops early](Backtracker::stop_at) for a frontier.
const PROBED_ROWS: RangeInclusive<usize> = 13..=64;
const PROBE_WORDS: u64 = 1 << 26;

/// The planes of a grid, and the words in each.
type Shape = (usize, usize);

/// Which square is tried next.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Order {
    /// The first of the first empty row, so that solutions come in lexicographic order.
    #[default]
    Lexicographic,
    /// One in the row or column with the smallest domain, which makes the tree far smaller.
    MostConstrained,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum SearchStatus {
    Satisfiable,
    Unsatisfiable,
    /// The node budget ran out.
    Unknown,
}

#[derive(Default)]
pub(crate) struct Backtracker {
    order: Order,
    grids: Array<u64>,
    /// The row and column of the queen at each depth.
    path: Vec<(usize, usize)>,
    depth: usize,
    /// The search does not backtrack above this depth.
    pub root_depth: usize,
    /// With nothing to place there is one solution, to be found once.
    has_started: bool,
    scratch: Vec<u64>,
    /// Whether the current node is new and awaits the probe.
    needs_probe: bool,
    probe: Option<Box<Self>>,
    /// Placements tried so far.
    pub node_count: u64,
}

impl Backtracker {
    pub fn new(domains: &Domains, order: Order) -> Result<Self> {
        let (queen_count, size) = (domains.get_queen_count(), domains.safe.len());
        let mut grids = Array::zeroed((queen_count + 1) * size)?;
        grids[..size].copy_from_slice(&domains.safe);
        let (path, scratch) = (vec![(0, 0); queen_count], vec![0; size]);
        Ok(Self { order, grids, path, scratch, ..Self::default() })
    }

    /// Accepts a node at `depth` as a solution, if every remaining line has a square.
    pub fn stop_at(mut self, depth: usize) -> Self {
        self.path.truncate(depth);
        self
    }

    /// The number of queens that a solution places.
    pub fn get_target_depth(&self) -> usize {
        self.path.len()
    }

    /// Before the search begins, restricts `row` to the square in `col`.
    pub fn restrict(&mut self, domains: &Domains, row: usize, col: usize) {
        for plane in 0..domains.plane_count {
            self.grids[plane * domains.height + row] &= u64::from(plane == col / 64) << (col % 64);
        }
    }

    /// Continues to the next solution, for at most `budget` placements.
    pub fn resume(
        &mut self,
        context: &Context,
        domains: &Domains,
        budget: u64,
    ) -> Result<SearchStatus> {
        if self.path.is_empty() {
            let is_repeat = std::mem::replace(&mut self.has_started, true);
            return Ok(if is_repeat { Unsatisfiable } else { Satisfiable });
        }
        let end = self.node_count.saturating_add(budget);
        let nodes_per_check = (WORDS_PER_CHECK >> domains.safe.len().ilog2()) as u64;
        while self.node_count < end {
            let until = end.min((self.node_count | (nodes_per_check - 1)) + 1);
            // A literal lets the compiler drop the loops over planes.
            let first_node = self.node_count;
            let step = dispatch!(context.simd, simd => match domains.plane_count {
                1 => self.explore(simd, domains, 1, until),
                plane_count => self.explore(simd, domains, plane_count, until),
            });
            context.counters.candidates.add(self.node_count - first_node);
            if step != Unknown {
                return Ok(step);
            }
            if std::mem::take(&mut self.needs_probe) && self.is_dead_end(context, domains)? {
                self.depth -= 1;
            }
            context.check_interrupt()?;
        }
        Ok(Unknown)
    }

    /// Whether the probe proves that the current node has no solution.
    fn is_dead_end(&mut self, context: &Context, domains: &Domains) -> Result<bool> {
        let create_probe = || Self::new(domains, Order::MostConstrained).map(Box::new);
        let mut probe = self.probe.take().map_or_else(create_probe, Ok)?;
        probe.start_from(self, self.depth);
        let probe = self.probe.insert(probe);
        let status = probe.resume(context, domains, PROBE_WORDS / domains.get_word_count())?;
        Ok(status == Unsatisfiable)
    }

    /// Makes the node of `source` at `depth` the root of this search.
    fn start_from(&mut self, source: &Self, depth: usize) {
        let grid = depth * self.scratch.len()..(depth + 1) * self.scratch.len();
        self.grids[grid.clone()].copy_from_slice(&source.grids[grid]);
        (self.depth, self.root_depth) = (depth, depth);
    }

    /// Moves the untried squares of the root to a new search, unless this one is at its root.
    pub fn split(&mut self, domains: &Domains) -> Result<Option<Self>> {
        if self.depth == self.root_depth {
            return Ok(None);
        }
        let mut other = Self::new(domains, self.order)?;
        other.start_from(self, self.root_depth);
        other.path.clone_from(&self.path);
        self.root_depth += 1;
        Ok(Some(other))
    }

    /// The row and column on the board of each queen of the last solution.
    pub fn iter_queens(&self, domains: &Domains) -> impl Iterator<Item = (u32, u32)> {
        self.path.iter().map(|&(row, col)| (domains.rows[row], domains.cols[col]))
    }

    #[inline(always)]
    fn explore<S: Simd>(
        &mut self,
        simd: S,
        domains: &Domains,
        planes: usize,
        end: u64,
    ) -> SearchStatus {
        let (queen_count, height) = (domains.get_queen_count(), domains.height);
        let (shape, size) = ((planes, height), planes * height);
        let grids = &mut *self.grids;
        while self.node_count < end {
            let (grid, child) = grids[self.depth * size..][..2 * size].split_at_mut(size);
            let remaining_rows = queen_count - self.depth;
            let square = match self.order {
                Order::Lexicographic => find_first_in_row(grid, shape, self.depth),
                Order::MostConstrained => find_most_constrained(grid, shape, remaining_rows),
            };
            let Some((row, col)) = square else {
                if self.depth == self.root_depth {
                    return Unsatisfiable;
                }
                self.depth -= 1;
                continue;
            };
            let unattacked = if planes == 1 {
                &domains.unattacked_table[(row * queen_count + col) * size..][..size]
            } else {
                domains.write_unattacked((row, col), &mut self.scratch);
                &self.scratch
            };
            let is_viable = forward_check(simd, [grid, unattacked], child, shape)
                == 2 * (remaining_rows - 1)
                && (self.order != Order::Lexicographic
                    || remaining_rows <= MATCHED_ABOVE
                    || has_matching(child, height, self.depth + 1..queen_count));
            grid[col / 64 * height + row] &= !(1 << (col % 64));
            self.path[self.depth] = (row, col);
            self.node_count += 1;
            if is_viable && self.depth + 1 == self.path.len() {
                return Satisfiable;
            }
            self.depth += usize::from(is_viable);
            let is_probed = self.order == Order::Lexicographic && self.path.len() == queen_count;
            if is_probed && is_viable && PROBED_ROWS.contains(&(remaining_rows - 1)) {
                self.needs_probe = true;
                break;
            }
        }
        Unknown
    }
}

/// Sets `child` to the intersection of `masks`, and returns how many rows and columns have a square in it.
#[inline(always)]
fn forward_check<S: Simd>(simd: S, masks: [&[u64]; 2], child: &mut [u64], shape: Shape) -> usize {
    let ([grid, mask], (plane_count, height), mut open_lines) = (masks, shape, 0);
    for first_row in (0..height).step_by(LANES) {
        let mut in_rows = u64x8::splat(simd, 0);
        for plane in 0..plane_count {
            let range = plane * height + first_row..plane * height + first_row + LANES;
            let open = u64x8::from_slice(simd, &grid[range.clone()])
                & u64x8::from_slice(simd, &mask[range.clone()]);
            open.store_slice(&mut child[range]);
            in_rows |= open;
        }
        open_lines += in_rows.simd_ne(0).to_bitmask().count_ones();
    }
    for plane in 0..plane_count {
        let mut in_cols = u64x8::splat(simd, 0);
        for rows in child[plane * height..][..height].as_chunks::<LANES>().0 {
            in_cols |= u64x8::from_slice(simd, rows);
        }
        open_lines += in_cols.to_array().into_iter().fold(0, |all, word| all | word).count_ones();
    }
    open_lines as usize
}

fn has_matching(grid: &[u64], height: usize, mut rows: Range<usize>) -> bool {
    let mut pairs = BipartiteMatching::new(rows.end);
    rows.all(|row| {
        pairs.augment(row, |row| grid[row..].iter().step_by(height).copied().enumerate())
    })
}

#[inline(always)]
fn find_first_in_row(grid: &[u64], (plane_count, height): Shape, row: usize) -> Option<Square> {
    let plane = (0..plane_count).find(|plane| grid[plane * height + row] != 0)?;
    Some((row, 64 * plane + grid[plane * height + row].trailing_zeros() as usize))
}

/// `None` if fewer than `remaining_rows` rows or columns have a square.
#[inline(always)]
fn find_most_constrained(grid: &[u64], shape: Shape, remaining_rows: usize) -> Option<Square> {
    let (plane_count, height) = shape;
    let (mut open_rows, mut min_domain_key) = (0, u32::MAX);
    for row in 0..height {
        let squares: u32 =
            (0..plane_count).map(|plane| grid[plane * height + row].count_ones()).sum();
        open_rows += usize::from(squares > 0);
        // An empty row wraps to the largest key.
        min_domain_key = min_domain_key.min(squares.wrapping_sub(1) << 16 | row as u32);
    }
    if open_rows < remaining_rows {
        return None;
    }
    let (mut min_size, row) = ((min_domain_key >> 16) + 1, (min_domain_key & 0xffff) as usize);
    let mut square = find_first_in_row(grid, shape, row);
    if min_size == 1 {
        return square;
    }
    let mut open_cols = 0;
    for (plane, rows) in grid.chunks(height).enumerate() {
        // The columns that have at least one, two and three squares.
        let add_row =
            |[one, two, three]: [u64; 3], row| [one | row, two | one & row, three | two & row];
        let [one, two, three] = rows.iter().fold([0; 3], add_row);
        open_cols += one.count_ones() as usize;
        for (squares, cols) in [(1, one & !two), (2, two & !three)] {
            if cols != 0 && squares < min_size {
                let bit = cols.trailing_zeros() as usize;
                min_size = squares;
                let row = rows.iter().position(|row| row >> bit & 1 != 0);
                square = row.map(|row| (row, 64 * plane + bit));
            }
        }
    }
    square.filter(|_| open_cols == remaining_rows)
}
