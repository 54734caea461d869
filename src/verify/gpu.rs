//! Counts conflicts with `shaders/verify/conflicts.wgsl`.

use super::{ConflictBackend, Conflicts, build_conflicts};
use crate::device_board::{BatchParams, BoardUploader, DeviceBoard, ROWS_PER_INVOCATION, RowBatch};
use crate::error::{Result, check_invariant};
use crate::geometry::Line;
use crate::gpu::{Gpu, Shader, Stream, build_shader, shader_struct};
use crate::model::Board;
use crate::runtime::{Context, Phase};
use crate::util::chunk_ranges;

/// 1 GiB of counters. Each range of lines takes a pass over the board.
const MAX_COUNTERS: u64 = 1 << 28;

shader_struct! {
    /// `counters` has the lines of `kind` whose index, shifted right by `counter_bits`, is `line_range`.
    struct Params { rows: BatchParams, kind: u32, counter_bits: u32, line_range: u32 }
}

pub(crate) fn get_shader() -> Shader {
    build_shader!(Params, ["shared/board", "verify/conflicts"], ROWS_PER_INVOCATION)
        .with_accumulators(["CHECKSUM", "ATTACKING_PAIRS", "COUNTED_QUEENS"])
}

impl ConflictBackend for Gpu {
    fn count_attacks(&self, context: &Context, board: &Board, placed: u32) -> Result<Conflicts> {
        context.enter_phase(Phase::Setup);
        let (n, device) = (board.n(), self.wait_for_device(context)?);
        let program = device.get_program(&get_shader())?;
        let max_counters = MAX_COUNTERS.min(device.max_segment_bytes / 4);
        let counter_bits = (2 * u64::from(n)).next_power_of_two().min(max_counters).ilog2();
        let create_counters = || device.create_storage_buffer("counters", 1 << counter_bits);
        let bytes = DeviceBoard::get_bytes(n) + (4 << counter_bits);
        let (device_board, counters) =
            device.allocate(bytes, || (DeviceBoard::new(device, n), create_counters()))?;
        let record = |stream: &mut Stream, kernel, lines: (Line, _), batch: &RowBatch| {
            let (rows, kind, line_range) = (batch.params, lines.0 as u32, lines.1);
            let buffers = [batch.board, batch.row_flags, &counters];
            let params = Params { rows, kind, counter_bits, line_range };
            stream.dispatch(&program, batch.get_dispatch(kernel), params, &buffers)
        };

        let stream = &mut Stream::new(device, context)?;
        let mut uploader = BoardUploader::new(&device_board);
        for batch in device_board.iter_batches() {
            uploader.upload(stream, &batch, board.cols())?;
            record(stream, "compute_checksum", (Line::Col, 0), &batch)?;
            stream.submit()?;
        }
        uploader.finish(stream)?;

        context.enter_phase(Phase::Count);
        let count_ranges = |kind: Line| kind.count(n).div_ceil(1 << counter_bits) as u32;
        let list_ranges = |kind| (0..count_ranges(kind)).map(move |index| (kind, index));
        let line_ranges: Vec<_> = Line::ALL.into_iter().flat_map(list_ranges).collect();
        let batches: Vec<_> = device_board.iter_batches_of(device.get_batch_len()).collect();
        let (mut attacking_pairs, mut counted_queens) = (0, 0);
        for (done, &lines) in (1..).zip(&line_ranges) {
            let mut relevant = batches.iter().filter(|batch| {
                let offsets = lines.0.get_offset_range(n, &batch.get_rows());
                let last_line = offsets.end + u64::from(n) - 2;
                (offsets.start >> counter_bits..=last_line >> counter_bits)
                    .contains(&lines.1.into())
            });
            stream.clear(&counters, 1 << counter_bits);
            relevant.clone().try_for_each(|batch| record(stream, "count_queens", lines, batch))?;
            for rows in chunk_ranges(1 << counter_bits, device.get_batch_len()) {
                let mut batch = batches[0];
                (batch.params.first_row, batch.params.row_count) = (rows.start, rows.len() as u32);
                record(stream, "sum_counters", lines, &batch)?;
            }
            let [_, pair_count, count, _] = stream.read_accumulators()?;
            (attacking_pairs, counted_queens) =
                (attacking_pairs + pair_count, counted_queens + count);
            if pair_count > 0 {
                relevant
                    .try_for_each(|batch| record(stream, "flag_attacked_rows", lines, batch))?;
            }
            context.report_progress(done, line_ranges.len() as u64)?;
        }
        check_invariant("sum of the line counters", 3 * u64::from(placed), counted_queens)?;
        if attacking_pairs == 0 {
            return Ok(Conflicts::default());
        }

        let attacked_rows = device_board.download_flags(stream)?;
        let conflicts = build_conflicts(context, board, attacking_pairs, &attacked_rows)?;
        // Each attacked queen is in at least one pair, and two queens form at most one.
        let count = u64::from(conflicts.attacked_queens);
        let nearest =
            attacking_pairs.max(count.div_ceil(2)).min(count * count.saturating_sub(1) / 2);
        check_invariant("attacking pairs among the attacked queens", nearest, attacking_pairs)?;
        Ok(conflicts)
    }
}

#[test]
fn shader_is_portable() {
    crate::gpu::reflection::assert_portable(&get_shader());
}
