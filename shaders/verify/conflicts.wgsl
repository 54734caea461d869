// Exact conflicts, from a 32-bit counter for each line, which N < 2^32 queens cannot overflow.
// `src/verify/gpu.rs` runs these kernels for one range of lines at a time. `src/verify/cpu.rs`
// computes the same counts with bitsets.

@group(0) @binding(3) var<storage, read_write> counters: array<atomic<u32>>;

// Returns EMPTY if the row has no queen on a line of this range.
fn find_counter(queen: Square) -> u32 {
    let line = split_line_index(params.kind, params.n, queen, params.counter_bits);
    return select(EMPTY, line.x, queen.col != EMPTY && line.y == params.line_range);
}

// Updates of one address are serialized, and all queens of an identity or one-column board share a
// line. So a workgroup counts the lines of its first rows in a direct-mapped cache.
var<workgroup> cached_counters: array<atomic<u32>, WORKGROUP_SIZE>;
var<workgroup> cached_counts: array<atomic<u32>, WORKGROUP_SIZE>;

fn get_cache_slot(counter: u32) -> u32 {
    return (counter * 0x9e3779b9u) / (0xffffffffu / WORKGROUP_SIZE + 1u);
}

fn kernel_count_queens(invocation: u32) {
    let local_index = invocation % WORKGROUP_SIZE;
    atomicStore(&cached_counters[local_index], EMPTY);
    atomicStore(&cached_counts[local_index], 0u);
    workgroupBarrier();
    let first_counter = find_counter(load_queen(get_batch_index(invocation, 0u)));
    atomicMin(&cached_counters[get_cache_slot(first_counter)], first_counter);
    workgroupBarrier();
    for (var iteration = 0u; iteration < ROWS_PER_INVOCATION; iteration++) {
        let counter = find_counter(load_queen(get_batch_index(invocation, iteration)));
        if counter == EMPTY {
            continue;
        }
        if atomicLoad(&cached_counters[get_cache_slot(counter)]) == counter {
            atomicAdd(&cached_counts[get_cache_slot(counter)], 1u);
        } else {
            atomicAdd(&counters[counter], 1u);
        }
    }
    workgroupBarrier();
    let count = atomicLoad(&cached_counts[local_index]);
    if count != 0u {
        atomicAdd(&counters[atomicLoad(&cached_counters[local_index])], count);
    }
}

// A line of k queens has k(k - 1)/2 pairs. The queens are summed too, so that counters which stay
// zero cannot pass for a solution. The batch is a range of counters.
fn row_kernel_sum_counters(batch_index: u32) {
    if batch_index < params.row_count {
        let count = atomicLoad(&counters[params.first_row + batch_index]);
        let odd_factor = (count - 1u) | 1u;
        accumulate(COUNTED_QUEENS, count);
        accumulate_wide(ATTACKING_PAIRS, vec2u(count / 2u * odd_factor, reduce_range(count / 2u, odd_factor)));
    }
}

fn row_kernel_flag_attacked_rows(batch_index: u32) {
    let queen = load_queen(batch_index);
    let counter = find_counter(queen);
    if counter != EMPTY && atomicLoad(&counters[counter]) > 1u {
        set_flag(queen.row);
    }
}
