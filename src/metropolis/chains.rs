//! The state of a batch of chains, in the layout that both backends use.

use std::ops::Range;

use crate::error::{Result, check_invariant};
use crate::memory::allocate_zeroed;
use crate::runtime::Context;
use crate::util::random::SeedStream;

/// A chain's seed and its energy.
pub(super) const HEADER_WORDS: u32 = 2;

/// The swaps that a chain proposes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Moves {
    /// A window swaps one random row, its *pivot*, with each of consecutive rows.
    Pivot,
    /// Row 0 is the pivot of random rows, and its queen is in neither the counters nor the energy.
    /// So its column is vacant. A move needs one free square and not two, which makes the energy
    /// decorrelate four times as fast, but a board without energy is seldom a solution.
    Vacancy,
}

/// For each chain: the header, N columns, and N words that hold one byte for each line.
pub(crate) struct Chains {
    pub(super) n: u32,
    pub(super) moves: Moves,
    pub(super) words: Vec<u32>,
}

pub(super) struct Chain<'a> {
    pub seed: &'a mut u32,
    pub energy: &'a mut u32,
    pub cols: &'a mut [u32],
    /// The queens on each diagonal, and from index 2N on each anti-diagonal.
    pub counters: &'a mut [u8],
}

pub(super) fn get_chain_words(n: u32) -> u32 {
    HEADER_WORDS + 2 * n
}

/// The indices of the counters of a square's two lines.
#[inline(always)]
pub(super) fn get_lines(n: u32, row: u32, col: u32) -> [usize; 2] {
    [(n - 1 + row - col) as usize, (2 * n + row + col) as usize]
}

impl Chains {
    /// Starts each chain at a uniform permutation that depends only on `seed` and its index.
    pub(super) fn new(
        context: &Context,
        n: u32,
        moves: Moves,
        seed: u64,
        indices: Range<u64>,
    ) -> Result<Self> {
        let word_count = (indices.end - indices.start) * u64::from(get_chain_words(n));
        let mut chains = Self { n, moves, words: allocate_zeroed(word_count as usize)? };
        context.try_parallel_map(indices.zip(chains.iter_mut()), |(index, mut chain)| {
            // The multiplier keeps the chains of nearby seeds apart.
            let mut seeds =
                SeedStream::new(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(index));
            chain.cols.iter_mut().zip(0..).for_each(|(col, row)| *col = row);
            seeds.shuffle(chain.cols);
            *chain.seed = seeds.next_seed();
            chain.recompute_counters(moves)
        })?;
        Ok(chains)
    }

    pub(super) fn len(&self) -> u32 {
        (self.words.len() / get_chain_words(self.n) as usize) as u32
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = Chain<'_>> {
        let n = self.n;
        self.words.chunks_exact_mut(get_chain_words(n) as usize).map(move |words| {
            let [seed, energy, arrays @ ..] = words else { unreachable!("a chain has a header") };
            let (cols, counters) = arrays.split_at_mut(n as usize);
            Chain { seed, energy, cols, counters: bytemuck::cast_slice_mut(counters) }
        })
    }

    pub(super) fn copy_last_chain(&self) -> Self {
        let start = self.words.len() - get_chain_words(self.n) as usize;
        Self { words: self.words[start..].to_vec(), ..*self }
    }

    /// Removes the chains whose energy is zero.
    pub(super) fn remove_solved_chains(&mut self) {
        let (chain_words, mut kept_words) = (get_chain_words(self.n) as usize, 0);
        for start in (0..self.words.len()).step_by(chain_words) {
            if self.words[start + 1] > 0 {
                self.words.copy_within(start..start + chain_words, kept_words);
                kept_words += chain_words;
            }
        }
        self.words.truncate(kept_words);
    }

    /// Fails unless the energy that each chain has tracked is that of its columns.
    pub(super) fn check_energies(&mut self, context: &Context) -> Result<()> {
        let moves = self.moves;
        let check_chain = |mut chain: Chain| {
            let tracked_energy = *chain.energy;
            chain.recompute_counters(moves)?;
            check_invariant("energy of a chain", *chain.energy, tracked_energy)
        };
        context.try_parallel_map(self.iter_mut(), check_chain).map(drop)
    }
}

impl Chain<'_> {
    /// The queens on the two lines of a square.
    #[inline(always)]
    pub fn count_queens(&self, row: u32, col: u32) -> i32 {
        let [diagonal, anti_diagonal] = get_lines(self.cols.len() as u32, row, col);
        i32::from(self.counters[diagonal]) + i32::from(self.counters[anti_diagonal])
    }

    /// The queens that attack the one in `row`.
    #[inline(always)]
    pub fn count_attacks(&self, row: u32) -> i32 {
        self.count_queens(row, self.cols[row as usize]) - 2
    }

    /// Takes the queen of `row` off its lines, and returns its column. The energy is not updated.
    #[inline(always)]
    pub fn remove_queen(&mut self, row: u32) -> u32 {
        let col = self.cols[row as usize];
        let lines = get_lines(self.cols.len() as u32, row, col);
        lines.into_iter().for_each(|line| self.counters[line] -= 1);
        col
    }

    #[inline(always)]
    pub fn add_queen(&mut self, row: u32, col: u32) {
        self.cols[row as usize] = col;
        let lines = get_lines(self.cols.len() as u32, row, col);
        lines.into_iter().for_each(|line| self.counters[line] += 1);
    }

    /// Computes the counters and the energy from the columns.
    pub fn recompute_counters(&mut self, moves: Moves) -> Result<()> {
        let n = self.cols.len() as u32;
        let max_col = self.cols.iter().copied().max().unwrap_or(0);
        check_invariant("largest column of a chain", n - 1, max_col)?;
        self.counters.fill(0);
        *self.energy = 0;
        let queens = (0..).zip(&*self.cols).skip(usize::from(moves == Moves::Vacancy));
        for line in queens.flat_map(|(row, &col)| get_lines(n, row, col)) {
            *self.energy += u32::from(self.counters[line]);
            self.counters[line] = self.counters[line].saturating_add(1);
        }
        Ok(())
    }
}
