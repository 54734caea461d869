// Passes over a batch of rows in one segment of the board. `src/device_board.rs` is the
// host's side. The including shader's `params` have its `BatchParams`.

@group(0) @binding(1) var<storage, read_write> board: array<u32>;
// One bit for each row of the segment.
@group(0) @binding(2) var<storage, read_write> row_flags: array<atomic<u32>>;

// An invocation's rows are a workgroup apart, so that adjacent invocations read adjacent words.
fn get_batch_index(invocation: u32, iteration: u32) -> u32 {
    let local_index = invocation % WORKGROUP_SIZE;
    return (invocation - local_index) * ROWS_PER_INVOCATION + iteration * WORKGROUP_SIZE + local_index;
}

// The column is EMPTY if `batch_index` is past the batch. Without a branch, an invocation's loads
// can be in flight together.
fn load_queen(batch_index: u32) -> Square {
    let row = params.first_row + min(batch_index, params.row_count - 1u);
    return Square(row, select(EMPTY, board[row - params.segment_first_row], batch_index < params.row_count));
}

fn is_flagged(row: u32) -> bool {
    let index = row - params.segment_first_row;
    return ((atomicLoad(&row_flags[index / 32u]) >> (index % 32u)) & 1u) != 0u;
}

fn set_flag(row: u32) {
    let index = row - params.segment_first_row;
    atomicOr(&row_flags[index / 32u], 1u << (index % 32u));
}

// Accumulates a checksum, which the host compares with that of the rows it uploaded.
fn row_kernel_compute_checksum(batch_index: u32) {
    let queen = load_queen(batch_index);
    accumulate(CHECKSUM, (queen.col + 1u) * (2u * queen.row + 1u));
}
