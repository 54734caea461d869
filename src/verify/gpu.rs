//! Counts conflicts with `shaders/verify/conflicts.wgsl`.

use super::{ConflictBackend, ConflictCounts};
use crate::device_board::{BoardUploader, DeviceBoard, RowBatch};
use crate::error::{Result, check_invariant};
use crate::geometry::Line;
use crate::gpu::{Gpu, Shader, Stream, include_shaders, shader_bindings, shader_struct};
use crate::model::Board;
use crate::runtime::{Context, Phase};
use crate::util::chunk_ranges;

/// Accumulators.
const ATTACKING_PAIRS: u32 = 0;
const COUNTED_QUEENS: u32 = 1;

/// 1 GiB of counters. Each range of lines takes a pass over the board.
const MAX_COUNTERS: u64 = 1 << 28;

shader_struct! {
    struct Params {
        first_workgroup: u32,
        n: u32,
        segment_first_row: u32,
        first_row: u32,
        row_count: u32,
        kind: u32,
        counter_bits: u32,
        line_range: u32,
    }
}

shader_bindings! {
    struct Bindings { board, row_flags, counters }
}

pub(crate) fn get_shader() -> Shader {
    Shader {
        name: "conflicts",
        source: include_shaders!(
            "shared/common",
            "shared/split",
            "shared/board",
            "verify/conflicts"
        ),
        constants: Vec::new(),
        kernels: &["compute_checksum", "count_queens", "sum_counters", "flag_attacked_rows"],
        bindings: Bindings::NAMES,
        params_bytes: size_of::<Params>(),
    }
}

impl ConflictBackend for Gpu {
    fn count_attacks(
        &self,
        context: &Context,
        board: &Board,
        queen_count: u32,
    ) -> Result<ConflictCounts> {
        context.enter_phase(Phase::Setup);
        let (n, device) = (board.n(), self.wait_for_device(context)?);
        let program = device.get_program(&get_shader())?;
        let max_counters = MAX_COUNTERS.min(device.max_segment_bytes / 4);
        let counter_bits = (2 * u64::from(n)).next_power_of_two().min(max_counters).ilog2();
        let (device_board, counters) =
            device.allocate(DeviceBoard::get_bytes(n) + (4 << counter_bits), || {
                (
                    DeviceBoard::new(device, n),
                    device.create_storage_buffer("counters", 1 << counter_bits),
                )
            })?;
        let record = |stream: &mut Stream,
                      kernel,
                      (kind, line_range): (Line, u32),
                      batch: &RowBatch| {
            let get_params = |first_workgroup| Params {
                first_workgroup,
                n,
                segment_first_row: batch.segment_first_row,
                first_row: batch.rows.start,
                row_count: batch.rows.len() as u32,
                kind: kind as u32,
                counter_bits,
                line_range,
            };
            let bindings =
                Bindings { board: batch.board, row_flags: batch.row_flags, counters: &counters };
            stream.dispatch(&program, batch.get_dispatch(kernel), get_params, bindings)
        };

        let stream = &mut Stream::new(device, context)?;
        let mut uploader = BoardUploader::new(&device_board);
        for batch in device_board.iter_batches() {
            uploader.upload(context, stream, &batch, board.cols())?;
            record(stream, "compute_checksum", (Line::Col, 0), &batch)?;
            stream.submit()?;
        }
        BoardUploader::check_checksum(uploader.checksum(), &stream.read_accumulators()?)?;

        context.enter_phase(Phase::Count);
        let list_ranges = |kind: Line| {
            (0..kind.count(n).div_ceil(1 << counter_bits) as u32).map(move |index| (kind, index))
        };
        let line_ranges: Vec<_> = Line::ALL.into_iter().flat_map(list_ranges).collect();
        let batches: Vec<_> = device_board.iter_batches_of(device.get_batch_len()).collect();
        let (mut attacking_pairs, mut counted_queens) = (0, 0);
        for (done, &lines) in (1..).zip(&line_ranges) {
            let relevant =
                batches.iter().filter(|batch| reaches_lines(n, batch, lines, counter_bits));
            stream.clear(&counters, 1 << counter_bits);
            relevant.clone().try_for_each(|batch| record(stream, "count_queens", lines, batch))?;
            for rows in chunk_ranges(1 << counter_bits, device.get_batch_len()) {
                record(stream, "sum_counters", lines, &RowBatch { rows, ..batches[0] })?;
            }
            let accumulators = stream.read_accumulators()?;
            attacking_pairs += accumulators[ATTACKING_PAIRS as usize];
            counted_queens += accumulators[COUNTED_QUEENS as usize];
            if accumulators[ATTACKING_PAIRS as usize] > 0 {
                relevant
                    .clone()
                    .try_for_each(|batch| record(stream, "flag_attacked_rows", lines, batch))?;
            }
            context.report_progress(done, line_ranges.len() as u64)?;
        }
        check_invariant("sum of the line counters", 3 * u64::from(queen_count), counted_queens)?;
        if attacking_pairs == 0 {
            return Ok(ConflictCounts::default());
        }

        let attacked_rows = device_board.download_flags(context, stream)?;
        let attacked_queens = attacked_rows.count_ones(context)?;
        // Each attacked queen is in at least one pair, and two queens form at most one.
        let max_pairs = attacked_queens * attacked_queens.saturating_sub(1) / 2;
        let nearest_possible = attacking_pairs.max(attacked_queens.div_ceil(2)).min(max_pairs);
        check_invariant(
            "attacking pairs among the attacked queens",
            nearest_possible,
            attacking_pairs,
        )?;
        let first_attacked_row = attacked_rows.iter_ones(0..n).next();
        Ok(ConflictCounts {
            attacking_pairs,
            attacked_queens: attacked_queens as u32,
            first_attacked_row,
        })
    }
}

/// Whether any square in the rows of `batch` is on a line of the range.
fn reaches_lines(
    n: u32,
    batch: &RowBatch,
    (kind, line_range): (Line, u32),
    counter_bits: u32,
) -> bool {
    let offsets = kind.get_offset_range(n, &batch.rows);
    (offsets.start >> counter_bits..=(offsets.end + u64::from(n) - 2) >> counter_bits)
        .contains(&line_range.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::device_board::{CHECKSUM, ROWS_PER_INVOCATION};

    #[test]
    fn shader_matches_host() {
        let constants = [
            ("ATTACKING_PAIRS", ATTACKING_PAIRS),
            ("COUNTED_QUEENS", COUNTED_QUEENS),
            ("CHECKSUM", CHECKSUM),
            ("ROWS_PER_INVOCATION", ROWS_PER_INVOCATION),
            ("DIAG", Line::Diag as u32),
            ("ANTI", Line::Anti as u32),
            ("COL", Line::Col as u32),
            ("EMPTY", Board::EMPTY),
        ];
        crate::gpu::reflection::assert_matches_host(&get_shader(), &[Params::LAYOUT], &constants);
    }
}
