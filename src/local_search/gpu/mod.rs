//! The kernels of the search on a GPU. The board, the sets of lines and the ejection chains stay on
//! the device, and the host reads only counts until the solution is downloaded.

mod eject;
mod free_cols;
mod greedy;
mod pending;
mod unassign;

use wgpu::Buffer;

use self::unassign::Recorder;
use super::kernels::{
    BlockOrder, Kernels, Round, RoundCounts, SearchBackend, SearchSetup, get_slot_bits,
};
use super::tiling::{GreedyPass, Tiling};
use crate::check::PendingSolution;
use crate::device_board::DeviceBoard;
use crate::error::Result;
use crate::geometry::Line;
use crate::gpu::{Device, Gpu, Segment, SegmentedBuffer, Shader, Stream, Uploader, shader_struct};
use crate::initial::BoardBuilder;
use crate::runtime::Phase;

/// The rows that the host builds between two checks of whether the device is ready.
const BUILD_STEP_ROWS: u32 = 1 << 24;

pub(crate) fn list_shaders() -> Vec<Shader> {
    let first = [unassign::get_shader(), greedy::get_shader(), free_cols::get_shader()];
    first.into_iter().chain([pending::get_shader(), eject::get_shader()]).collect()
}

shader_struct! {
    /// A segment of a set of lines, which has the residues from `first_residue` on.
    struct SetParams { residue_bits: u32, segment_residues: u32, first_residue: u32 }
}

impl SearchBackend for Gpu {
    fn create_kernels<'a>(&'a self, setup: SearchSetup<'a>) -> Result<Box<dyn Kernels + 'a>> {
        let (context, mut builder) = (setup.context, BoardBuilder::new(setup.initial)?);
        while self.try_get_device().is_none() && builder.built_rows < setup.initial.n {
            builder.build_until(context, builder.built_rows.saturating_add(BUILD_STEP_ROWS))?;
        }
        context.enter_phase(Phase::Setup);
        let device = self.wait_for_device(context)?;
        let state = DeviceState::new(device, setup)?;
        log::trace!("allocated the device buffers");
        let stream = Stream::new(device, context)?;
        Ok(Box::new(GpuKernels { stream, state, builder, is_modified: false }))
    }
}

/// The buffers of a search.
struct DeviceState<'a> {
    device: &'a Device,
    setup: SearchSetup<'a>,
    n: u32,
    swap_row_count: u32,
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
    states: Buffer,
    orders: [BlockOrder; 2],
    /// The length of the chains' lists in the previous round, and the number of rounds so far.
    chain_count: u32,
    round_count: u32,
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
        let swap_row_count = setup.swap_rows.map_or(0, <[u32]>::len) as u32;
        let words = [
            ("table", table_len),
            ("slot filter", table_len / 32),
            ("row ranks", position_count),
            ("column ranks", position_count),
            ("chain ranks", BlockOrder::identity(max_chains).position_mask + 1),
            ("chain marks", max_chains.div_ceil(32)),
            ("lists", swap_row_count + 4 * max_chains),
            ("candidates", eject::CANDIDATE_WORDS * setup.max_candidates),
            ("chain states", eject::CHAIN_STATE_WORDS * max_chains),
        ];
        let line_bytes =
            u64::from(tiling.modulus()) * Line::ALL.map(residue_bytes).iter().sum::<u64>();
        let other_bytes: u64 = words.iter().map(|&(_, count)| 4 * u64::from(count)).sum();
        let bytes = DeviceBoard::get_bytes(n) + u64::from(n / 8) + line_bytes + other_bytes;
        let create_lines = |kind| {
            let bits = 8 * residue_bytes(kind) as u32;
            SegmentedBuffer::new(device, "lines", tiling.modulus(), segment_residues, bits)
        };
        device.allocate(bytes, || {
            let [table, slot_filter, ranks @ .., chain_marks, lists, candidates, states] =
                words.map(|(label, count)| device.create_storage_buffer(label, count));
            Self {
                device,
                setup,
                n,
                swap_row_count,
                tiling,
                board: DeviceBoard::new(device, n),
                occupied_lines: Line::ALL.map(create_lines),
                segment_residues,
                free_cols: DeviceBoard::create_array(device, "free columns", n, 1),
                table,
                slot_filter,
                ranks,
                chain_marks,
                lists,
                candidates,
                states,
                orders: Default::default(),
                chain_count: 0,
                round_count: 0,
            }
        })
    }

    fn get_set_params(&self, segment: &Segment) -> SetParams {
        let (residue_bits, segment_residues) = (self.tiling.residue_bits, self.segment_residues);
        SetParams { residue_bits, segment_residues, first_residue: segment.items.start }
    }

    /// The offsets of the chains' rows and columns in `lists` during round `round_index`.
    fn get_list_offsets(&self, round_index: u32) -> [u32; 2] {
        let len = self.setup.max_active_chains;
        [0, 1].map(|list| self.swap_row_count + (2 * (round_index % 2) + list) * len)
    }
}

struct GpuKernels<'a> {
    stream: Stream<'a>,
    state: DeviceState<'a>,
    /// The host's board: the initial one, and in the end the solution.
    builder: BoardBuilder<'a>,
    /// Whether the device's board differs from the host's.
    is_modified: bool,
}

impl Kernels for GpuKernels<'_> {
    fn unassign_conflicts(&mut self, kinds: &[Line]) -> Result<u32> {
        Recorder::new(&mut self.stream, &self.state)?.unassign_conflicts(&mut self.builder, kinds)
    }

    fn occupy_lines(&mut self, _queen_count: u32) -> Result<u64> {
        Recorder::new(&mut self.stream, &self.state)?.occupy_lines(&mut self.builder)
    }

    fn assign_greedy(&mut self, passes: &[GreedyPass]) -> Result<u32> {
        self.is_modified = true;
        passes.iter().try_for_each(|pass| greedy::run_pass(&mut self.stream, &self.state, pass))?;
        Ok(self.stream.read_accumulators()?[0] as u32)
    }

    fn list_pending(&mut self, orders: [BlockOrder; 2]) -> Result<u64> {
        (self.is_modified, self.state.orders) = (true, orders);
        let (rows, target) =
            (self.state.setup.swap_rows.unwrap_or_default(), (&self.state.lists, 0));
        Uploader::new(size_of_val(rows) as u64).upload(&mut self.stream, rows, target)?;
        pending::list_pending(&mut self.stream, &self.state)
    }

    fn eject(&mut self, round: &Round) -> Result<RoundCounts> {
        self.state.round_count += 1;
        pending::refill_chains(&mut self.stream, &self.state, round)?;
        self.state.chain_count = round.chain_count();
        eject::run_round(&mut self.stream, &self.state, round)
    }

    fn finish(mut self: Box<Self>) -> Result<PendingSolution> {
        let mut solution = PendingSolution::new(self.builder.finish(self.stream.context)?);
        if self.is_modified {
            self.state.board.download(&mut self.stream, &mut solution)?;
        }
        Ok(solution)
    }
}

#[cfg(test)]
mod tests;
