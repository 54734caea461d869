//! The kernels of the search on a GPU. The board, the sets of lines and the ejection chains stay on
//! the device, and the host reads only counts until the solution is downloaded.

mod eject;
mod free_cols;
mod greedy;
mod pending;
mod unassign;

use wgpu::Buffer;

use super::kernels::{
    BlockOrder, EjectionCounts, EjectionRound, Kernels, SearchBackend, SearchSetup, get_slot_bits,
};
use super::tiling::{GreedyPass, Tiling};
use crate::check::PendingSolution;
use crate::device_board::DeviceBoard;
use crate::error::Result;
use crate::geometry::Line;
use crate::gpu::{Device, Gpu, SegmentedBuffer, Shader, Stream};
use crate::initial::BoardBuilder;
use crate::runtime::{Context, Phase};

/// The rows that the host builds between two checks of whether the device is ready.
const BUILD_STEP_ROWS: u32 = 1 << 24;

pub(crate) fn get_shaders(_: &Device) -> Vec<Shader> {
    vec![
        unassign::get_shader(),
        greedy::get_shader(),
        free_cols::get_shader(),
        pending::get_shader(),
        eject::get_shader(),
    ]
}

impl SearchBackend for Gpu {
    fn create_kernels<'a>(
        &'a self,
        context: &'a Context,
        setup: SearchSetup<'a>,
    ) -> Result<Box<dyn Kernels + 'a>> {
        let mut builder = BoardBuilder::new(setup.initial)?;
        while self.try_get_device().is_none() && builder.built_rows() < setup.initial.n {
            builder.build_until(context, builder.built_rows().saturating_add(BUILD_STEP_ROWS))?;
        }
        context.enter_phase(Phase::Setup);
        let device = self.wait_for_device(context)?;
        let state = DeviceState::new(device, setup)?;
        log::trace!("allocated the device buffers");
        let stream = Stream::new(device, context)?;
        Ok(Box::new(GpuKernels {
            context,
            stream,
            state,
            builder,
            is_modified: false,
            orders: [BlockOrder::identity(1); 2],
            chain_count: 0,
            round_count: 0,
        }))
    }
}

/// The buffers of a search.
struct DeviceState<'a> {
    device: &'a Device,
    setup: SearchSetup<'a>,
    n: u32,
    tiling: Tiling,
    /// Its row flags mark the rejected rows, and later the pending rows.
    board: DeviceBoard,
    /// In residue order, and in the order of [`Line::ALL`].
    occupied_lines: [SegmentedBuffer; 3],
    segment_residues: u32,
    /// One bit for each column, segmented as the board is.
    free_cols: SegmentedBuffer,
    /// The hash table of conflict removal, and later the reservation table.
    table: Buffer,
    slot_filter: Buffer,
    /// The block ranks of the pending rows, the pending columns and a list of the chains.
    ranks: [Buffer; 3],
    chain_marks: Buffer,
    /// The swap rows, and then two copies of the chains' rows and columns, which rounds alternate.
    lists: Buffer,
    candidates: Buffer,
    chain_states: Buffer,
}

impl<'a> DeviceState<'a> {
    fn new(device: &'a Device, setup: SearchSetup<'a>) -> Result<Self> {
        let (n, max_chains) = (setup.initial.n, setup.max_active_chains);
        let tiling = Tiling::new(n);
        let residue_bytes = |kind| 8 * u64::from(tiling.get_residue_words64(kind));
        let segment_residues = (device.max_segment_bytes / residue_bytes(Line::Diag))
            .min(tiling.modulus().into()) as u32;
        let table_len = (1 << get_slot_bits(max_chains))
            .max(unassign::get_slot_count(n.min(device.get_batch_len())));
        let position_count = BlockOrder::identity(n).position_mask + 1;
        let words = [
            ("table", table_len),
            ("slot filter", table_len / 32),
            ("row ranks", position_count),
            ("column ranks", position_count),
            ("chain ranks", BlockOrder::identity(max_chains).position_mask + 1),
            ("chain marks", max_chains.div_ceil(32)),
            ("lists", setup.swap_rows.map_or(0, <[u32]>::len) as u32 + 4 * max_chains),
            ("candidates", eject::CANDIDATE_WORDS * setup.max_candidates),
            ("chain states", eject::CHAIN_STATE_WORDS * max_chains),
        ];
        let line_bytes =
            u64::from(tiling.modulus()) * Line::ALL.map(residue_bytes).iter().sum::<u64>();
        let other_bytes: u64 = words.iter().map(|&(_, count)| 4 * u64::from(count)).sum();
        device.allocate(
            DeviceBoard::get_bytes(n) + u64::from(n / 8) + line_bytes + other_bytes,
            || {
                let [
                    table,
                    slot_filter,
                    row_ranks,
                    col_ranks,
                    chain_ranks,
                    chain_marks,
                    lists,
                    candidates,
                    chain_states,
                ] = words.map(|(label, count)| device.create_storage_buffer(label, count));
                let create_lines = |kind| {
                    SegmentedBuffer::new(
                        device,
                        "lines",
                        tiling.modulus(),
                        segment_residues,
                        64 * tiling.get_residue_words64(kind),
                    )
                };
                Self {
                    device,
                    setup,
                    n,
                    tiling,
                    board: DeviceBoard::new(device, n),
                    occupied_lines: Line::ALL.map(create_lines),
                    segment_residues,
                    free_cols: SegmentedBuffer::new(
                        device,
                        "free columns",
                        n,
                        DeviceBoard::get_segment_rows(device),
                        1,
                    ),
                    table,
                    slot_filter,
                    ranks: [row_ranks, col_ranks, chain_ranks],
                    chain_marks,
                    lists,
                    candidates,
                    chain_states,
                }
            },
        )
    }

    /// The offsets of the chains' rows and columns in `lists` during round `round_index`.
    fn get_list_offsets(&self, round_index: u32) -> [u32; 2] {
        let (first, len) =
            (self.setup.swap_rows.map_or(0, <[u32]>::len) as u32, self.setup.max_active_chains);
        [0, 1].map(|list| first + (2 * (round_index % 2) + list) * len)
    }
}

struct GpuKernels<'a> {
    context: &'a Context,
    stream: Stream<'a>,
    state: DeviceState<'a>,
    /// The host's board: the initial one, and in the end the solution.
    builder: BoardBuilder<'a>,
    /// Whether the device's board differs from the host's.
    is_modified: bool,
    orders: [BlockOrder; 2],
    /// The length of the chains' lists in the last round, and the number of rounds so far.
    chain_count: u32,
    round_count: u32,
}

impl Kernels for GpuKernels<'_> {
    fn unassign_conflicts(&mut self, kinds: &[Line]) -> Result<u32> {
        unassign::unassign_conflicts(
            self.context,
            &mut self.stream,
            &self.state,
            &mut self.builder,
            kinds,
        )
    }

    fn occupy_lines(&mut self, _queen_count: u32) -> Result<u64> {
        unassign::occupy_lines(self.context, &mut self.stream, &self.state, &mut self.builder)
    }

    fn assign_greedy(&mut self, passes: &[GreedyPass]) -> Result<u32> {
        self.is_modified = true;
        greedy::assign_greedy(&mut self.stream, &self.state, passes)
    }

    fn list_pending(&mut self, orders: [BlockOrder; 2]) -> Result<u64> {
        (self.is_modified, self.orders) = (true, orders);
        eject::upload_swap_rows(&mut self.stream, &self.state)?;
        pending::list_pending(&mut self.stream, &self.state, orders)
    }

    fn eject(&mut self, round: &EjectionRound) -> Result<EjectionCounts> {
        let previous_count = std::mem::replace(&mut self.chain_count, round.chain_count());
        self.round_count += 1;
        pending::refill_chains(
            &mut self.stream,
            &self.state,
            self.orders,
            self.round_count,
            previous_count,
            round,
        )?;
        eject::run_round(&mut self.stream, &self.state, self.round_count, round)
    }

    fn finish(mut self: Box<Self>) -> Result<PendingSolution> {
        let mut solution = PendingSolution::new(self.builder.finish(self.context)?);
        if self.is_modified {
            self.state.board.download(self.context, &mut self.stream, &mut solution)?;
        }
        Ok(solution)
    }
}

#[cfg(test)]
mod tests;
