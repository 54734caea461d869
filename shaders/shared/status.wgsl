// The completion counter and accumulators of every kernel. `src/gpu/stream.rs` checks them after
// each submission. Workgroup memory starts with arbitrary contents in every shader.
//
// The host declares a shader's `params`, the constants and structs that they share, and the entry
// points of most kernels. See `Shader` in `src/gpu/shader.rs`.

struct DispatchStatus {
    completed_workgroups: atomic<u32>,
    // 64-bit sums, as pairs of a low and a high word.
    accumulators: array<atomic<u32>, 2u * ACCUMULATOR_COUNT>,
}

@group(0) @binding(0) var<storage, read_write> status: DispatchStatus;

// This invocation's terms of the accumulators, as low and high words.
var<private> low_sums: array<u32, ACCUMULATOR_COUNT>;
var<private> high_sums: array<u32, ACCUMULATOR_COUNT>;
var<private> has_incomplete_loop: bool;

// The workgroup's terms, laid out as `status.accumulators`, and then a flag for an incomplete loop.
// The size is a multiple of 16 bytes, or AMD's compiler would misalign every later `vec4u`.
const INCOMPLETE_FLAG = 2u * ACCUMULATOR_COUNT;
const PARTIAL_WORDS = 12u;
var<workgroup> partial_sums: array<atomic<u32>, PARTIAL_WORDS>;


// `amount` is a low and a high word.
fn accumulate_wide(accumulator: u32, amount: vec2u) {
    high_sums[accumulator] += amount.y + u32(low_sums[accumulator] > ~amount.x);
    low_sums[accumulator] += amount.x;
}

fn accumulate(accumulator: u32, amount: u32) {
    accumulate_wide(accumulator, vec2u(amount, 0u));
}

// If `completed` is false, the workgroup does not increment `completed_workgroups`, and the host
// rejects the submission. Mesa 22 ends loops after 65,535 iterations in total without an error,
// so a kernel calls this after its last loop of variable length.
fn assert_loop_completed(completed: bool) {
    has_incomplete_loop |= !completed;
}

fn add_to_partial_sums(accumulator: u32) {
    let low = low_sums[accumulator];
    var high = high_sums[accumulator];
    if low != 0u && atomicAdd(&partial_sums[2u * accumulator], low) > ~low {
        high++;
    }
    if high != 0u {
        atomicAdd(&partial_sums[2u * accumulator + 1u], high);
    }
}

// Every invocation of an entry point calls this last, in a workgroup of at least PARTIAL_WORDS.
fn report_completion(local_index: u32) {
    if local_index < PARTIAL_WORDS {
        atomicStore(&partial_sums[local_index], 0u);
    }
    workgroupBarrier();
    // Constant indices, so that the compiler removes the accumulators that a kernel does not use.
    add_to_partial_sums(0u);
    add_to_partial_sums(1u);
    add_to_partial_sums(2u);
    add_to_partial_sums(3u);
    if has_incomplete_loop {
        atomicStore(&partial_sums[INCOMPLETE_FLAG], 1u);
    }
    workgroupBarrier();
    if local_index < ACCUMULATOR_COUNT {
        let low = atomicLoad(&partial_sums[2u * local_index]);
        var high = atomicLoad(&partial_sums[2u * local_index + 1u]);
        if low != 0u && atomicAdd(&status.accumulators[2u * local_index], low) > ~low {
            high++;
        }
        if high != 0u {
            atomicAdd(&status.accumulators[2u * local_index + 1u], high);
        }
    }
    if local_index == 0u && atomicLoad(&partial_sums[INCOMPLETE_FLAG]) == 0u {
        atomicAdd(&status.completed_workgroups, 1u);
    }
}
