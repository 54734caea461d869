//! Every completion of a board, in batches.
//!
//! Most of a search tree is in its last rows. On a board that fits a 32-bit lane, backtracking
//! stops short of them and a [`Frontier`] fills them, ten times as fast.

use fearless_simd::dispatch;

use crate::error::Result;
use crate::geometry::Line;
use crate::model::{Board, Puzzle};
use crate::residual::frontier::{Frontier, Row};
use crate::residual::{Backtracker, Domains, Order, SearchStatus};
use crate::runtime::Context;
use crate::util::bitset::low_bits;

/// Enough for full vectors, and few enough that the frontiers stay in the cache.
const LAST_ROWS: usize = 11;

pub(crate) struct CompletionBatches {
    pub search: Backtracker,
    /// The given queens, and those that `search` has placed.
    cols: Vec<u32>,
    /// The rows that `search` leaves, and a frontier before and after each.
    last_rows: Vec<u32>,
    frontiers: Vec<Frontier>,
    /// With last rows, the forbidden columns of each row of the board.
    forbidden_cols: Vec<u64>,
}

impl CompletionBatches {
    /// With [`Order::Lexicographic`], each batch comes wholly before the next.
    pub fn new(domains: &Domains, (given, forbidden): Puzzle, order: Order) -> Result<Self> {
        let last_row_count =
            if given.n() <= u32::BITS { domains.get_queen_count().min(LAST_ROWS) } else { 0 };
        let depth = domains.get_queen_count() - last_row_count;
        let order = if last_row_count > 0 { Order::Lexicographic } else { order };
        let search = Backtracker::new(domains, order)?.stop_at(depth);
        let frontiers = (0..=last_row_count).map(|_| Frontier::default()).collect();
        let get_forbidden_cols =
            |row| (0..given.n()).map(|col| u64::from(forbidden.contains(row, col)) << col).sum();
        let row_count = if last_row_count > 0 { given.n() } else { 0 };
        let forbidden_cols = (0..row_count).map(get_forbidden_cols).collect();
        let (cols, last_rows) = (given.cols().to_vec(), domains.rows[depth..].to_vec());
        Ok(Self { search, cols, last_rows, frontiers, forbidden_cols })
    }

    /// Moves to the next batch, and returns its size, which may be zero.
    pub fn next_batch(&mut self, context: &Context, domains: &Domains) -> Result<Option<usize>> {
        if self.search.resume(context, domains, u64::MAX)? != SearchStatus::Satisfiable {
            return Ok(None);
        }
        self.search.iter_queens(domains).for_each(|(row, col)| self.cols[row as usize] = col);
        context.check_interrupt()?;
        if self.last_rows.is_empty() {
            return Ok(Some(1));
        }
        self.last_rows.iter().for_each(|&row| self.cols[row as usize] = Board::EMPTY);
        let n = self.cols.len() as u32;
        let mut occupied = [0u64; 3];
        for (row, &col) in (0..).zip(&self.cols).filter(|&(_, &col)| col != Board::EMPTY) {
            for kind in Line::ALL {
                occupied[kind as usize] |= 1 << kind.index(n, row, col);
            }
        }
        let rows = self.last_rows.iter().enumerate().map(|(index, &row)| {
            let [diags, antis, cols] =
                Line::ALL.map(|it| occupied[it as usize] >> it.offset(n, row));
            let gap = self.last_rows.get(index + 1).map_or(0, |next| next - row);
            (!(self.forbidden_cols[row as usize] | diags | antis | cols) as u32, gap)
        });
        let rows = Row::from_open_cols(rows);

        let frontiers = &mut self.frontiers;
        frontiers[0].reset([(!occupied[Line::Col as usize] & low_bits(n)) as u32, 0, 0]);
        dispatch!(context.simd, simd => for (index, &row) in rows.iter().enumerate() {
            let (filled, later) = frontiers.split_at_mut(index + 1);
            filled[index].add_row::<_, true>(simd, row, &mut later[0]);
        });
        Ok(Some(frontiers[rows.len()].len))
    }

    /// The completions of the current batch, in descending order. Each is the columns of the last rows,
    /// five bits apiece.
    pub fn pack_batch(&self) -> Vec<u64> {
        let size =
            if self.last_rows.is_empty() { 1 } else { self.frontiers[self.last_rows.len()].len };
        let (mut batch, mut boards) = (vec![0; size], Vec::from_iter(0..size));
        for (index, pair) in self.frontiers.windows(2).rev().enumerate() {
            for (packed, board) in batch.iter_mut().zip(&mut boards) {
                let parent = pair[1].parents[*board] as usize;
                let col = (pair[0].free_cols[parent] ^ pair[1].free_cols[*board]).trailing_zeros();
                *packed |= u64::from(col) << (5 * index);
                *board = parent;
            }
        }
        batch.sort_unstable_by_key(|&packed| std::cmp::Reverse(packed));
        batch
    }

    /// The columns of one completion from the current [batch](Self::pack_batch).
    pub fn unpack(&mut self, packed: u64) -> &[u32] {
        for (index, &row) in self.last_rows.iter().rev().enumerate() {
            self.cols[row as usize] = (packed >> (5 * index)) as u32 % 32;
        }
        &self.cols
    }
}
