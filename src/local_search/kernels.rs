//! The interface between the search loop and a backend.

use std::ops::Range;

use super::tiling::GreedyPass;
use crate::check::PendingSolution;
use crate::error::Result;
use crate::geometry::Line;
use crate::gpu::shader_struct;
use crate::initial::InitialBoard;
use crate::runtime::Context;

/// Ejection steps per round. A GPU reports to the host once per round.
pub(super) const STEPS_PER_ROUND: usize = 8;

/// Chains with the same index divided by this sample their swaps from the same range of rows.
pub(super) const CHAIN_GROUP_SIZE: u32 = 256;

/// The pending rows and columns are taken in blocks of this many indices.
pub(super) const BLOCK_BITS: u32 = 4096;

/// A backend that runs the kernels of the local search.
pub(crate) trait SearchBackend: Sync {
    fn create_kernels<'a>(&'a self, setup: SearchSetup<'a>) -> Result<Box<dyn Kernels + 'a>>;
}

#[derive(Clone, Copy)]
pub(crate) struct SearchSetup<'a> {
    pub context: &'a Context,
    pub initial: &'a InitialBoard<'a>,
    /// The rows that chains may swap with, or `None` for all rows.
    pub swap_rows: Option<&'a [u32]>,
    pub max_active_chains: u32,
    /// The maximum of the active chains times the samples per chain.
    pub max_candidates: u32,
}

/// The steps of the search, on a board that the backend holds until `finish`. The driver calls
/// them in this order, and only one of the first two.
pub(crate) trait Kernels {
    /// Removes the conflicts on each kind of line in `kinds`, which is a prefix of [`Line::ALL`].
    /// The other kinds must have none. Returns the number of unassigned rows.
    fn unassign_conflicts(&mut self, kinds: &[Line]) -> Result<u32>;

    /// Records the lines of a partial board. Returns the number of queens, over all kinds of line,
    /// that are not the first on their line.
    fn occupy_lines(&mut self, queen_count: u32) -> Result<u64>;

    /// Returns the number of rows that it assigned.
    fn assign_greedy(&mut self, passes: &[GreedyPass]) -> Result<u32>;

    /// Orders the unassigned rows and the free columns, and returns their total number.
    fn list_pending(&mut self, orders: [BlockOrder; 2]) -> Result<u64>;

    fn eject(&mut self, round: &Round) -> Result<RoundCounts>;

    fn finish(self: Box<Self>) -> Result<PendingSolution>;
}

shader_struct! {
    /// A permutation of the blocks of a bitset. Chains then come from all over the board, and
    /// adjacent chains still share cache lines.
    pub(crate) struct BlockOrder {
        multiplier: u32,
        offset: u32,
        /// One less than the number of positions, a power of two. Blocks past the end are empty.
        position_mask: u32,
    }
}

impl BlockOrder {
    pub fn identity(len: u32) -> Self {
        let position_mask = len.div_ceil(BLOCK_BITS).next_power_of_two() - 1;
        Self { multiplier: 1, offset: 0, position_mask }
    }

    pub fn get_block(self, position: u32) -> u32 {
        position.wrapping_mul(self.multiplier).wrapping_add(self.offset) & self.position_mask
    }
}

/// A round first removes the assigned rows and columns from the chains' two lists, keeping their
/// order, and appends pending ones. Then it runs its steps.
pub(crate) struct Round {
    /// The length of each list after the removal.
    pub surviving_count: u32,
    /// The ranks of the pending rows and columns to append.
    pub refill_ranks: Range<u32>,
    pub steps: [EjectionStep; STEPS_PER_ROUND],
    /// The reservation table has `1 << slot_bits` slots.
    pub slot_bits: u32,
}

impl Round {
    pub fn chain_count(&self) -> u32 {
        self.surviving_count + self.refill_ranks.len() as u32
    }
}

shader_struct! {
    /// Even steps prefer a half swap that assigns the chain's row, and odd steps its column.
    /// Otherwise the few safe squares of a constrained row or column would be passed over.
    pub(crate) struct EjectionStep {
        seed: u32,
        /// Chain `i` has the row at index `i` and the column at `i + column_rotation`, wrapping.
        column_rotation: u32,
        /// A chain evaluates its own square and `sample_count - 1` swaps. It is constant in a round.
        sample_count: u32,
    }
}

#[derive(Default)]
pub(crate) struct RoundCounts {
    /// The sum, over the steps, of the chains that had both a row and a column.
    pub evaluated_chains: u64,
    pub finished_chains: u32,
}

/// The size of the reservation table. About one move in seven loses a slot to a hash collision.
pub(super) fn get_slot_bits(chain_count: u32) -> u32 {
    (32 * chain_count).next_power_of_two().ilog2()
}
