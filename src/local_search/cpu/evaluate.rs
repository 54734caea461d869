//! Selects the best move of each ejection chain, as `sample_swaps` and `evaluate_candidates` do in
//! `shaders/local_search/eject.wgsl`.
//!
//! Most accesses here miss the cache. So candidates pass through each stage in batches, and a
//! stage prefetches for the next.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::geometry::Line;
use crate::local_search::kernels::{CHAIN_GROUP_SIZE, EjectionStep};
use crate::memory::prefetch;
use crate::model::Board;
use crate::util::bitset;
use crate::util::random::{hash, reduce_range};

const GROUP_SIZE: usize = CHAIN_GROUP_SIZE as usize;
pub(super) const NO_SQUARE: Square = Square { row: Board::EMPTY, col: Board::EMPTY };

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Square {
    pub row: u32,
    pub col: u32,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Rank {
    Blocked,
    OtherHalfSwap,
    PreferredHalfSwap,
    FullSwap,
    DirectAssignment,
}

/// Any square but the first inserted one may be [`NO_SQUARE`].
pub(super) struct Move {
    pub chain_index: u32,
    /// The assigned queen that leaves its square.
    pub ejected: Square,
    pub inserted: [Square; 2],
    /// The row and column with which the chain continues.
    pub chain: Square,
}

impl Move {
    /// The square that the move empties, and then those that it fills.
    #[inline(always)]
    pub fn iter_squares(&self) -> impl Iterator<Item = Square> {
        let [first, second] = self.inserted;
        [self.ejected, first, second].into_iter().filter(|&square| square != NO_SQUARE)
    }
}

pub(super) struct Evaluator<'a> {
    pub n: u32,
    pub cols: &'a [u32],
    pub diags: &'a [u64],
    pub antis: &'a [u64],
    pub swap_rows: Option<&'a [u32]>,
    pub step: EjectionStep,
    pub prefers_row: bool,
}

/// The chains of one group that have both a row and a column, and their best candidates.
struct Group {
    len: usize,
    indices: [u32; GROUP_SIZE],
    chains: [Square; GROUP_SIZE],
    ranks: [Rank; GROUP_SIZE],
    ejected: [Square; GROUP_SIZE],
}

impl Evaluator<'_> {
    /// Returns the move of each chain in `range` that has one, and the number of chains evaluated.
    /// A chain's move is its first candidate of the highest rank.
    #[inline(always)]
    pub fn select_moves(&self, rows: &[u32], cols: &[u32], range: Range<u32>) -> (Vec<Move>, u64) {
        let (mut moves, mut evaluated_count) = (Vec::with_capacity(range.len() / 2), 0);
        let (squares, ranks) = ([NO_SQUARE; GROUP_SIZE], [Rank::Blocked; GROUP_SIZE]);
        let mut group = Group { len: 0, indices: [0; _], chains: squares, ranks, ejected: squares };
        for first_index in range.clone().step_by(GROUP_SIZE) {
            group.len = 0;
            for index in first_index..range.end.min(first_index + CHAIN_GROUP_SIZE) {
                let col = cols[rotate_index(index, self.step.column_rotation, cols.len())];
                let chain = Square { row: rows[index as usize], col };
                (group.indices[group.len % GROUP_SIZE], group.chains[group.len % GROUP_SIZE]) =
                    (index, chain);
                group.len += usize::from((chain.row != Board::EMPTY) & (chain.col != Board::EMPTY));
            }
            for (rank, &chain) in group.ranks.iter_mut().zip(&group.chains[..group.len]) {
                *rank =
                    [Rank::DirectAssignment, Rank::Blocked][usize::from(self.is_blocked(chain))];
            }
            if self.step.sample_count > 1 && group.len > 0 {
                self.evaluate_swaps(&mut group, first_index / CHAIN_GROUP_SIZE);
            }
            evaluated_count += group.len as u64;
            self.append_moves(&group, &mut moves);
        }
        (moves, evaluated_count)
    }

    #[inline(always)]
    fn evaluate_swaps(&self, group: &mut Group, group_index: u32) {
        let (len, sample_count) = (group.len, self.step.sample_count);
        let (indices, chains) = (&group.indices[..len], &group.chains[..len]);
        let samples_per_batch = (GROUP_SIZE / len) as u32;
        let mut batch = [NO_SQUARE; GROUP_SIZE];
        for first_sample in (1..sample_count).step_by(samples_per_batch as usize) {
            let samples = first_sample..sample_count.min(first_sample + samples_per_batch);
            let batch = &mut batch[..samples.len() * len];
            for (sample_index, candidates) in samples.zip(batch.chunks_exact_mut(len)) {
                let random = hash(self.step.seed, group_index * sample_count + sample_index);
                for (ejected, &chain_index) in candidates.iter_mut().zip(indices) {
                    ejected.row = self.sample_swap_row(chain_index, random);
                    prefetch(self.cols, ejected.row as usize);
                }
            }
            for candidates in batch.chunks_exact_mut(len) {
                for (ejected, chain) in candidates.iter_mut().zip(chains) {
                    ejected.col = self.cols[ejected.row as usize];
                    self.prefetch_lines(Square { row: chain.row, col: ejected.col });
                    self.prefetch_lines(Square { row: ejected.row, col: chain.col });
                }
            }
            for candidates in batch.chunks_exact(len) {
                let best = group.ranks.iter_mut().zip(&mut group.ejected);
                for ((&ejected, &chain), best) in candidates.iter().zip(chains).zip(best) {
                    if ejected.col != Board::EMPTY {
                        let (old, new) =
                            ((*best.0, *best.1), (self.rank_swap(chain, ejected), ejected));
                        (*best.0, *best.1) = select_unpredictable(new.0 > old.0, new, old);
                    }
                }
            }
        }
    }

    /// A group samples from one short range of rows, which keeps its accesses close in memory.
    #[inline(always)]
    fn sample_swap_row(&self, chain_index: u32, random: u32) -> u32 {
        let count = self.swap_rows.map_or(self.n, |rows| rows.len() as u32);
        let offset =
            chain_index.wrapping_mul(random | 1).wrapping_add(random >> 8) % CHAIN_GROUP_SIZE;
        let index = reduce_range(random, count).wrapping_add(offset);
        let index = if index < count { index } else { index % count };
        self.swap_rows.map_or(index, |rows| rows[index as usize])
    }

    #[inline(always)]
    fn prefetch_lines(&self, Square { row, col }: Square) {
        prefetch(self.diags, (Line::Diag.index(self.n, row, col) / 64) as usize);
        prefetch(self.antis, (Line::Anti.index(self.n, row, col) / 64) as usize);
    }

    #[inline(always)]
    fn is_blocked(&self, Square { row, col }: Square) -> bool {
        bitset::get_bit(self.diags, Line::Diag.index(self.n, row, col))
            | bitset::get_bit(self.antis, Line::Anti.index(self.n, row, col))
    }

    #[inline(always)]
    fn rank_swap(&self, chain: Square, ejected: Square) -> Rank {
        let is_row_safe = !self.is_blocked(Square { row: chain.row, col: ejected.col });
        let is_col_safe = !self.is_blocked(Square { row: ejected.row, col: chain.col });
        let (preferred, other) =
            if self.prefers_row { (is_row_safe, is_col_safe) } else { (is_col_safe, is_row_safe) };
        // Both queens cannot be inserted if they would attack each other.
        let are_compatible = chain.row.abs_diff(ejected.row) != chain.col.abs_diff(ejected.col);
        let other = other & (are_compatible | !preferred);
        [Rank::Blocked, Rank::OtherHalfSwap, Rank::PreferredHalfSwap, Rank::FullSwap]
            [2 * usize::from(preferred) + usize::from(other)]
    }

    #[inline(always)]
    fn append_moves(&self, group: &Group, moves: &mut Vec<Move>) {
        let (mut positions, mut count) = ([0u8; GROUP_SIZE], 0);
        for (position, &rank) in group.ranks[..group.len].iter().enumerate() {
            positions[count % GROUP_SIZE] = position as u8;
            count += usize::from(rank != Rank::Blocked);
        }
        for position in positions[..count].iter().map(|&position| usize::from(position)) {
            let (chain, ejected, rank) =
                (group.chains[position], group.ejected[position], group.ranks[position]);
            let in_row = Square { row: chain.row, col: ejected.col };
            let in_col = Square { row: ejected.row, col: chain.col };
            let assigns_row = (rank == Rank::PreferredHalfSwap) == self.prefers_row;
            let (inserted, displaced) =
                select_unpredictable(assigns_row, (in_row, in_col), (in_col, in_row));
            let (ejected, inserted, chain) = match rank {
                Rank::DirectAssignment => (NO_SQUARE, [chain, NO_SQUARE], NO_SQUARE),
                Rank::FullSwap => (ejected, [in_row, in_col], NO_SQUARE),
                _ => (ejected, [inserted, NO_SQUARE], displaced),
            };
            moves.push(Move { chain_index: group.indices[position], ejected, inserted, chain });
        }
    }
}

/// `(index + rotation) % len`, for an `index` and a `rotation` below `len`.
#[inline(always)]
pub(super) fn rotate_index(index: u32, rotation: u32, len: usize) -> usize {
    let sum = (index + rotation) as usize;
    sum.min(sum.wrapping_sub(len))
}
