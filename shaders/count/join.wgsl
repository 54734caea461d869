// Counts the pairs of half boards without a common diagonal. `src/count/cpu/join.rs` is its CPU
// counterpart, and explains the tables. A workgroup runs one work item.
//
// Each word of a signature has `4 * ROUNDS` chunks of `CHUNK_BITS` bits, which the host prepends.
// Eight adjacent invocations share a 128-byte access to workgroup memory. The table of each of
// eight chunks lies in its own 16 bytes of every 128, and each invocation visits the chunks in a
// different order, so no two lookups conflict in a bank.

const PATTERNS = 1u << CHUNK_BITS;
const FIELD_BITS = 4u * ROUNDS * CHUNK_BITS;
const TABLE_LEN = 8u * ROUNDS * PATTERNS;

// Invocations that read consecutive probes.
const TEAM_SIZE = 32u;
const TEAM_COUNT = WORKGROUP_SIZE / TEAM_SIZE;

struct Params {
    first_item: u32,
}

var<immediate> params: Params;
@group(0) @binding(3) var<storage, read_write> buckets: array<u32>;
@group(0) @binding(4) var<storage, read_write> sorted: array<vec2u>;
@group(0) @binding(5) var<storage, read_write> items: array<WorkItem>;

// For each signature bit, the members that have it. Member m is bit m / 4 of word m % 4.
var<workgroup> occupied_masks: array<atomic<u32>, 8u * FIELD_BITS>;
// For each chunk and pattern, the members that have none of the pattern's bits.
var<workgroup> tables: array<vec4u, TABLE_LEN>;
// The probes of the item are numbered consecutively. Slot 2k + c has those of key k and class c:
// the number after its last probe, and the difference between an index in `sorted` and a number.
var<workgroup> slots: array<vec2u, 2u * WORKGROUP_SIZE>;
var<workgroup> probe_balance: atomic<u32>;
var<workgroup> item_solutions: atomic<u32>;

// Two invocations transpose each member, one for each word.
fn transpose_block(item: WorkItem, local_index: u32) {
    let member = local_index % BLOCK_LEN;
    let word = local_index / BLOCK_LEN;
    if member < item.list_and_len % 256u {
        for (var bits = sorted[item.first_member + member][word]; bits != 0u; bits &= bits - 1u) {
            atomicOr(&occupied_masks[4u * (word * FIELD_BITS + firstTrailingBit(bits)) + member % 4u], 1u << (member / 4u));
        }
    }
}

fn build_tables(member_count: u32, local_index: u32) {
    let counts = (vec4u(member_count + 3u) - vec4u(0u, 1u, 2u, 3u)) / 4u;
    let present = select((vec4u(1u) << counts) - 1u, vec4u(0xffffffffu), counts == vec4u(32u));
    for (var entry = local_index; entry < TABLE_LEN; entry += WORKGROUP_SIZE) {
        let chunk = entry % 8u;
        let first_bit = chunk / 4u * FIELD_BITS + (entry / (8u * PATTERNS) * 4u + chunk % 4u) * CHUNK_BITS;
        var compatible_mask = present;
        for (var pattern = entry / 8u % PATTERNS; pattern != 0u; pattern &= pattern - 1u) {
            let index = 4u * (first_bit + firstTrailingBit(pattern));
            compatible_mask &= ~vec4u(
                atomicLoad(&occupied_masks[index]),
                atomicLoad(&occupied_masks[index + 1u]),
                atomicLoad(&occupied_masks[index + 2u]),
                atomicLoad(&occupied_masks[index + 3u]),
            );
        }
        tables[entry] = compatible_mask;
    }
}

// Each invocation finds the two buckets of one key. Returns the number of probes of the item.
fn list_probes(item: WorkItem, local_index: u32) -> u32 {
    let list = item.list_and_len >> 8u;
    var starts = vec2u();
    var sizes = vec2u();
    if local_index < 1u << countOneBits(item.varying_key_bits) {
        let key = item.base_key | deposit_bits(local_index, item.varying_key_bits);
        let first = lists[list ^ 1u].first_bucket + get_gray_rank(key);
        let second = first + get_key_count(list);
        starts = vec2u(buckets[first], buckets[second]);
        sizes = vec2u(select(0u, buckets[first + 1u] - starts.x, list % 2u == 0u), buckets[second + 1u] - starts.y);
    }
    let end = scan_inclusive(sizes.x + sizes.y, local_index);
    slots[2u * local_index] = vec2u(end - sizes.y, starts.x + sizes.x + sizes.y - end);
    slots[2u * local_index + 1u] = vec2u(end, starts.y + sizes.y - end);
    return prefix_sums[WORKGROUP_SIZE - 1u];
}

fn look_up(round: u32, field: u32, chunk: u32) -> vec4u {
    let pattern = (field >> ((4u * round + chunk % 4u) * CHUNK_BITS)) % PATTERNS;
    return tables[(round * PATTERNS + pattern) * 8u + chunk];
}

// Written out, since the guard that wgpu adds to a loop costs as much as a lookup.
fn look_up_round(round: u32, fields: vec2u, lane: u32) -> vec4u {
    return look_up(round, fields.x, lane) & look_up(round, fields.x, lane ^ 1u)
        & look_up(round, fields.x, lane ^ 2u) & look_up(round, fields.x, lane ^ 3u)
        & look_up(round, fields.y, lane ^ 4u) & look_up(round, fields.y, lane ^ 5u)
        & look_up(round, fields.y, lane ^ 6u) & look_up(round, fields.y, lane ^ 7u);
}

fn count_compatible(probe: vec2u, lane: u32) -> u32 {
    var fields = select(probe, probe.yx, lane >= 4u);
    if FIELD_BITS > 31u {
        fields &= vec2u(~DOUBLE_WEIGHT);
    }
    var compatible_mask = look_up_round(0u, fields, lane);
    if ROUNDS > 1u {
        compatible_mask &= look_up_round(ROUNDS - 1u, fields, lane);
    }
    let counts = countOneBits(compatible_mask);
    return (counts.x + counts.y + counts.z + counts.w) << (probe.y >> 31u);
}

// Splits the probes evenly among the teams. Returns the solutions and the number of probes.
fn run_probes(probe_count: u32, local_index: u32) -> vec2u {
    let team_share = (probe_count + WORKGROUP_SIZE - 1u) / WORKGROUP_SIZE * TEAM_SIZE;
    let first = local_index / TEAM_SIZE * team_share;
    let end = min(probe_count, first + team_share);
    var number = first + local_index % TEAM_SIZE;
    var totals = vec2u();
    if number < end {
        var slot_index = 0u;
        for (var step = WORKGROUP_SIZE; step > 0u; step /= 2u) {
            slot_index += select(0u, step, slots[slot_index + step - 1u].x <= number);
        }
        var slot = slots[slot_index];
        for (; number < end; number += TEAM_SIZE) {
            while slot.x <= number {
                slot_index++;
                slot = slots[slot_index];
            }
            totals += vec2u(count_compatible(sorted[number + slot.y], local_index % 8u), 1u);
        }
    }
    return totals;
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn join_halves(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local_index: u32) {
    let item = items[params.first_item + group.x];
    if local_index < 8u * FIELD_BITS {
        atomicStore(&occupied_masks[local_index], 0u);
    }
    if local_index == 0u {
        atomicStore(&probe_balance, 0u);
        atomicStore(&item_solutions, 0u);
    }
    workgroupBarrier();
    transpose_block(item, local_index);
    let probe_count = list_probes(item, local_index);
    build_tables(item.list_and_len % 256u, local_index);
    workgroupBarrier();
    let totals = run_probes(probe_count, local_index);
    atomicAdd(&item_solutions, totals.x);
    atomicAdd(&probe_balance, totals.y);
    workgroupBarrier();
    if local_index == 0u {
        let solutions = atomicLoad(&item_solutions);
        let counter = TASK_SOLUTIONS + 2u * (item.list_and_len >> 9u);
        if atomicAdd(&counters[counter], solutions) > ~solutions {
            atomicAdd(&counters[counter + 1u], 1u);
        }
        if atomicAdd(&counters[PROBE_COUNT], probe_count) > ~probe_count {
            atomicAdd(&counters[PROBE_COUNT + 1u], 1u);
        }
        accumulate(RESULT, solutions);
        accumulate(ITEM_BALANCE, 0u - hash_item(item));
        // Below this bound, the solutions of an item cannot overflow 32 bits.
        assert_loop_completed(atomicLoad(&probe_balance) == probe_count && probe_count < (1u << 31u) / BLOCK_LEN);
    }
    report_completion(local_index);
}
