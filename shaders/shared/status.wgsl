// The completion counter and accumulators of every kernel. `src/gpu/stream.rs` checks them after
// each submission.

const WORKGROUP_SIZE = 256u;
const ACCUMULATOR_COUNT = 4u;

struct DispatchStatus {
    completed_workgroups: atomic<u32>,
    // 64-bit sums, as pairs of a low and a high word.
    accumulators: array<atomic<u32>, 2u * ACCUMULATOR_COUNT>,
}

@group(0) @binding(0) var<storage, read_write> status: DispatchStatus;

var<workgroup> partial_sums: array<atomic<u32>, 2u * ACCUMULATOR_COUNT>;
var<workgroup> has_incomplete_loop: atomic<u32>;

fn accumulate(accumulator: u32, amount: u32) {
    if amount != 0u && atomicAdd(&partial_sums[2u * accumulator], amount) > ~amount {
        atomicAdd(&partial_sums[2u * accumulator + 1u], 1u);
    }
}

// If `completed` is false, the workgroup does not increment `completed_workgroups`, and the host
// rejects the submission. Mesa 22 ends loops after 65,535 iterations in total without an error,
// so a kernel calls this after its last loop of variable length.
fn assert_loop_completed(completed: bool) {
    if !completed {
        atomicStore(&has_incomplete_loop, 1u);
    }
}

// Every invocation calls this last.
fn report_completion(local_index: u32) {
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
    if local_index == 0u && atomicLoad(&has_incomplete_loop) == 0u {
        atomicAdd(&status.completed_workgroups, 1u);
    }
}
