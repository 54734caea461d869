//! The kernels of the search on the CPU.

mod eject;
mod evaluate;
mod greedy;
mod layout;
mod tile;
mod unassign;

use eject::EjectionChains;
use fearless_simd::dispatch;
use greedy::GreedyAssigner;

use super::kernels::{
    BLOCK_BITS, BlockOrder, Kernels, Round, RoundCounts, SearchBackend, SearchSetup,
};
use super::tiling::GreedyPass;
use crate::check::PendingSolution;
use crate::error::Result;
use crate::geometry::Line;
use crate::model::Board;
use crate::runtime::{Context, Cpu};
use crate::sweep;
use crate::util::bitset::{self, BitSet};
use crate::util::chunk_ranges;

const TASK_BLOCKS: u32 = 512;

impl SearchBackend for Cpu {
    fn create_kernels<'a>(&'a self, setup: SearchSetup<'a>) -> Result<Box<dyn Kernels + 'a>> {
        Ok(Box::new(CpuKernels {
            context: setup.context,
            board: setup.initial.build(setup.context)?,
            swap_rows: setup.swap_rows,
            unassigned_rows: BitSet::default(),
            occupied_lines: Default::default(),
            order: LineOrder::Index,
            pending: Default::default(),
            chains: EjectionChains::default(),
        }))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum LineOrder {
    Index,
    Residue,
}

struct CpuKernels<'a> {
    context: &'a Context,
    /// The entry of an unassigned row is stale until `list_pending`, and `EMPTY` from then on.
    board: Board,
    swap_rows: Option<&'a [u32]>,
    unassigned_rows: BitSet,
    /// The lines of the assigned queens, in the order of [`Line::ALL`].
    occupied_lines: [BitSet; 3],
    order: LineOrder,
    /// The unassigned rows and the free columns after greedy assignment, by rank.
    pending: [Vec<u32>; 2],
    chains: EjectionChains,
}

impl CpuKernels<'_> {
    /// The indices whose bit in `set` equals `value`, block by block in `order`.
    fn list_indices(&self, set: &BitSet, value: bool, order: BlockOrder) -> Result<Vec<u32>> {
        let (n, tasks) = (self.board.n(), chunk_ranges(order.position_mask + 1, TASK_BLOCKS));
        let lists = self.context.parallel_map(tasks, |positions| {
            let mut indices = Vec::new();
            dispatch!(self.context.simd, _simd => for position in positions {
                let start = order.get_block(position) * BLOCK_BITS;
                let block = start..n.min(start.saturating_add(BLOCK_BITS));
                set.append_indices(block, value, &mut indices);
            });
            indices
        })?;
        Ok(lists.concat())
    }

    fn set_line_order(&mut self, order: LineOrder) -> Result<()> {
        if std::mem::replace(&mut self.order, order) == order {
            return Ok(());
        }
        let n = self.board.n();
        for (kind, lines) in Line::ALL.into_iter().zip(&mut self.occupied_lines) {
            *lines = match order {
                LineOrder::Residue => layout::to_residue_order(self.context, n, kind, lines)?,
                LineOrder::Index => layout::to_index_order(self.context, n, kind, lines)?,
            };
        }
        Ok(())
    }
}

impl Kernels for CpuKernels<'_> {
    fn unassign_conflicts(&mut self, kinds: &[Line]) -> Result<u32> {
        (self.unassigned_rows, self.occupied_lines) =
            unassign::unassign_conflicts(self.context, self.board.cols(), kinds)?;
        Ok(self.unassigned_rows.count_ones(self.context)? as u32)
    }

    fn occupy_lines(&mut self, queen_count: u32) -> Result<u64> {
        self.unassigned_rows = BitSet::from_matches(self.context, self.board.cols(), Board::EMPTY)?;
        self.occupied_lines = sweep::find_occupied_lines(self.context, self.board.cols())?;
        let count_shared =
            |lines: &BitSet| Ok(u64::from(queen_count) - lines.count_ones(self.context)?);
        self.occupied_lines.iter().map(count_shared).sum()
    }

    fn assign_greedy(&mut self, passes: &[GreedyPass]) -> Result<u32> {
        self.set_line_order(LineOrder::Residue)?;
        let Self { board, unassigned_rows, occupied_lines, .. } = self;
        let assigner = GreedyAssigner::new(&mut board.cols, unassigned_rows, occupied_lines);
        passes.iter().map(|pass| assigner.run_pass(self.context, pass)).sum()
    }

    fn list_pending(&mut self, [row_order, col_order]: [BlockOrder; 2]) -> Result<u64> {
        self.set_line_order(LineOrder::Index)?;
        let tasks =
            self.board.cols.chunks_mut(64 << 14).zip(self.unassigned_rows.words.chunks(1 << 14));
        self.context.parallel_map(tasks, |(cols, words)| {
            for (cols, &word) in cols.chunks_mut(64).zip(words) {
                bitset::iter_ones(word).for_each(|row| cols[row as usize] = Board::EMPTY);
            }
        })?;
        let occupied_cols = &self.occupied_lines[Line::Col as usize];
        let rows = self.list_indices(&self.unassigned_rows, true, row_order)?;
        self.pending = [rows, self.list_indices(occupied_cols, false, col_order)?];
        Ok(self.pending.iter().map(|list| list.len() as u64).sum())
    }

    fn eject(&mut self, round: &Round) -> Result<RoundCounts> {
        self.chains.refill_from(&self.pending, round)?;
        let [diags, antis, _] = &mut self.occupied_lines;
        let state = (&mut self.board.cols[..], [&mut *diags.words, &mut *antis.words]);
        self.chains.run_round(self.context, state, self.swap_rows, round)
    }

    fn finish(self: Box<Self>) -> Result<PendingSolution> {
        Ok(PendingSolution::new(self.board))
    }
}
