//! The steps of the ejection chains. `shaders/local_search/eject.wgsl` is their GPU counterpart.
//!
//! A step selects each chain's best move in parallel, reserves the moves' rows and diagonals in
//! chain order, and commits in parallel the moves that hold all their reservations.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use fearless_simd::dispatch;

use super::evaluate::{Evaluator, Move, NO_SQUARE, Square, rotate_index};
use crate::error::{Result, check_invariant};
use crate::geometry::Line;
use crate::local_search::kernels::{CHAIN_GROUP_SIZE, EjectionStep, Round, RoundCounts};
use crate::memory::prefetch;
use crate::model::Board;
use crate::runtime::Context;
use crate::util::{bitset, chunk_ranges};

/// Candidates per parallel task.
const TASK_CANDIDATES: u32 = 4096;

/// How many moves ahead the lines to commit are prefetched.
const PREFETCH_DISTANCE: usize = 8;

/// The rows and columns of the active chains. One that has been assigned is [`Board::EMPTY`].
#[derive(Default)]
pub(super) struct EjectionChains {
    rows: Vec<u32>,
    cols: Vec<u32>,
    /// One bit for each slot of the reservation table.
    reserved_slots: Vec<u64>,
}

/// The moves of a range of chains. One thread reads all reservations, so those are kept apart.
struct Proposals {
    evaluated_chains: u64,
    moves: Vec<Move>,
    /// The slots of each move's ejected row and inserted diagonals. A smaller move repeats some.
    slots: Vec<[u32; 5]>,
    is_reserved: Vec<bool>,
}

impl EjectionChains {
    pub fn refill_from(&mut self, pending: &[Vec<u32>; 2], round: &Round) -> Result<()> {
        for (list, pending) in [&mut self.rows, &mut self.cols].into_iter().zip(pending) {
            // Branch-free, since `retain` would mispredict for a third of the entries.
            let mut len = 0;
            for index in 0..list.len() {
                list[len] = list[index];
                len += usize::from(list[len] != Board::EMPTY);
            }
            check_invariant("surviving chains", round.surviving_count, len as u64)?;
            list.truncate(len);
            let Range { start, end } = round.refill_ranks;
            list.extend(&pending[start as usize..end as usize]);
        }
        Ok(())
    }

    pub fn run_round(
        &mut self,
        context: &Context,
        (cols, [diags, antis]): (&mut [u32], [&mut [u64]; 2]),
        swap_rows: Option<&[u32]>,
        round: &Round,
    ) -> Result<RoundCounts> {
        let (n, mut counts) = (cols.len() as u32, RoundCounts::default());
        for (step_index, &step) in round.steps.iter().enumerate() {
            let prefers_row = step_index % 2 == 0;
            let evaluator = Evaluator { n, cols, diags, antis, swap_rows, step, prefers_row };
            let task_chains =
                (TASK_CANDIDATES / step.sample_count).max(1).next_multiple_of(CHAIN_GROUP_SIZE);
            let mut proposals = context.parallel_map(chunk_ranges(round.chain_count(), task_chains), |chains| {
                dispatch!(context.simd, _simd => {
                    let (moves, evaluated_chains) = evaluator.select_moves(&self.rows, &self.cols, chains);
                    let mut slots = Vec::with_capacity(moves.len());
                    for chosen in &moves {
                        slots.push(get_slots(n, step, round.slot_bits, chosen));
                    }
                    Proposals { evaluated_chains, moves, slots, is_reserved: Vec::new() }
                })
            })?;

            self.reserved_slots.clear();
            self.reserved_slots.resize((1usize << round.slot_bits).div_ceil(64), 0);
            for proposals in &mut proposals {
                counts.evaluated_chains += proposals.evaluated_chains;
                let reserve = |slots| reserve_slots(&mut self.reserved_slots, slots);
                proposals.is_reserved.extend(proposals.slots.iter().map(reserve));
            }

            let committer = Committer {
                n,
                column_rotation: step.column_rotation,
                cols: zerocopy::transmute_mut!(&mut *cols) as &mut [AtomicU32],
                diags: zerocopy::transmute_mut!(&mut *diags) as &mut [AtomicU64],
                antis: zerocopy::transmute_mut!(&mut *antis) as &mut [AtomicU64],
                chain_rows: zerocopy::transmute_mut!(&mut *self.rows) as &mut [AtomicU32],
                chain_cols: zerocopy::transmute_mut!(&mut *self.cols) as &mut [AtomicU32],
            };
            let finished =
                context.parallel_map(proposals, |proposals| committer.commit_moves(proposals))?;
            counts.finished_chains += finished.iter().sum::<u32>();
        }
        Ok(counts)
    }
}

#[inline(always)]
fn get_slots(n: u32, step: EjectionStep, slot_bits: u32, chosen: &Move) -> [u32; 5] {
    let get_slot = |kind: u32, index: u32| {
        index.wrapping_add(step.seed << kind).wrapping_mul(step.seed | 1) >> (32 - slot_bits)
    };
    let get_line_slot =
        |kind: Line, it: Square| get_slot(kind as u32, kind.index(n, it.row, it.col) as u32);
    let [first, second] = chosen.inserted;
    let second = if second == NO_SQUARE { first } else { second };
    let row = if chosen.ejected == NO_SQUARE { first.row } else { chosen.ejected.row };
    let [diags, antis] =
        [Line::Diag, Line::Anti].map(|kind| [first, second].map(|it| get_line_slot(kind, it)));
    [get_slot(2, row), diags[0], antis[0], diags[1], antis[1]]
}

/// Moves arrive in chain order, so the lowest index wins each slot, as with the shader's atomics.
#[inline(always)]
fn reserve_slots(reserved_slots: &mut [u64], slots: &[u32; 5]) -> bool {
    let is_contended =
        slots.iter().fold(false, |any, &slot| any | bitset::get_bit(reserved_slots, slot.into()));
    slots.iter().for_each(|&slot| bitset::set_bit(reserved_slots, slot.into()));
    !is_contended
}

/// Commits moves that share no row or line, so their order does not matter.
struct Committer<'a> {
    n: u32,
    column_rotation: u32,
    cols: &'a [AtomicU32],
    diags: &'a [AtomicU64],
    antis: &'a [AtomicU64],
    chain_rows: &'a [AtomicU32],
    chain_cols: &'a [AtomicU32],
}

impl Committer<'_> {
    /// Returns the number of chains that finished.
    fn commit_moves(&self, Proposals { mut moves, is_reserved, .. }: Proposals) -> u32 {
        let mut is_reserved = is_reserved.into_iter();
        moves.retain(|_| is_reserved.next() == Some(true));
        // An atomic update waits for earlier stores, so the stores that miss the cache come last.
        for (position, chosen) in moves.iter().enumerate() {
            let later = moves.get(position + PREFETCH_DISTANCE);
            for square in later.into_iter().flat_map(Move::iter_squares) {
                let lines = self.get_lines(square);
                lines.iter().for_each(|(words, line)| prefetch(words, (line / 64) as usize));
                prefetch(self.cols, square.row as usize);
            }
            // The lines of an ejected queen are set, and those of an inserted queen are clear.
            for (words, line) in chosen.iter_squares().flat_map(|square| self.get_lines(square)) {
                words[(line / 64) as usize].fetch_xor(1 << (line % 64), Relaxed);
            }
        }
        let mut finished_count = 0;
        for chosen in &moves {
            for square in chosen.iter_squares() {
                let col = if square == chosen.ejected { Board::EMPTY } else { square.col };
                self.cols[square.row as usize].store(col, Relaxed);
            }
            let len = self.chain_cols.len();
            let col_index = rotate_index(chosen.chain_index, self.column_rotation, len);
            self.chain_rows[chosen.chain_index as usize].store(chosen.chain.row, Relaxed);
            self.chain_cols[col_index].store(chosen.chain.col, Relaxed);
            finished_count += u32::from(chosen.chain == NO_SQUARE);
        }
        finished_count
    }

    #[inline(always)]
    fn get_lines(&self, Square { row, col }: Square) -> [(&[AtomicU64], u64); 2] {
        let [diag, anti] = [Line::Diag, Line::Anti].map(|kind| kind.index(self.n, row, col));
        [(self.diags, diag), (self.antis, anti)]
    }
}
