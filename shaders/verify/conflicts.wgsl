// Exact conflicts, from a 32-bit counter for each line, which N < 2^32 queens cannot overflow.
// `src/verify/gpu.rs` runs these kernels for one range of lines at a time. `src/verify/cpu.rs`
// computes the same counts with bitsets.

// Accumulators.
const ATTACKING_PAIRS = 0u;
const COUNTED_QUEENS = 1u;

struct Params {
    n: u32,
    segment_first_row: u32,
    first_row: u32,
    row_count: u32,
    // `counters` has the lines of this kind whose index, shifted right by `counter_bits`, is
    // `line_range`.
    kind: u32,
    counter_bits: u32,
    line_range: u32,
}

var<immediate> params: Params;
@group(0) @binding(3) var<storage, read_write> counters: array<atomic<u32>>;

// Returns EMPTY if the row has no queen on a line of this range.
fn find_counter(queen: Square) -> u32 {
    let line = split_line_index(params.kind, params.n, queen, params.counter_bits);
    return select(EMPTY, line.x, queen.col != EMPTY && line.y == params.line_range);
}

// Each queen forms a pair with every queen that was counted on its line before it.
@compute @workgroup_size(WORKGROUP_SIZE)
fn count_queens(@builtin(global_invocation_id) id: vec3u) {
    for (var iteration = 0u; iteration < ROWS_PER_INVOCATION; iteration++) {
        let counter = find_counter(load_queen(get_batch_index(id.x, iteration)));
        if counter != EMPTY {
            accumulate(ATTACKING_PAIRS, atomicAdd(&counters[counter], 1u));
        }
    }
    report_completion(id.x % WORKGROUP_SIZE);
}

// Sums the counters, so that counters which stay zero cannot pass for a solution. The batch is a
// range of counters.
@compute @workgroup_size(WORKGROUP_SIZE)
fn sum_counters(@builtin(global_invocation_id) id: vec3u) {
    var sum = 0u;
    for (var iteration = 0u; iteration < ROWS_PER_INVOCATION; iteration++) {
        let index = get_batch_index(id.x, iteration);
        if index < params.row_count {
            sum += atomicLoad(&counters[params.first_row + index]);
        }
    }
    accumulate(COUNTED_QUEENS, sum);
    report_completion(id.x % WORKGROUP_SIZE);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn flag_attacked_rows(@builtin(global_invocation_id) id: vec3u) {
    for (var iteration = 0u; iteration < ROWS_PER_INVOCATION; iteration++) {
        let queen = load_queen(get_batch_index(id.x, iteration));
        let counter = find_counter(queen);
        if counter != EMPTY && atomicLoad(&counters[counter]) > 1u {
            set_flag(queen.row);
        }
    }
    report_completion(id.x % WORKGROUP_SIZE);
}
