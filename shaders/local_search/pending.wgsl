// Rank and select on bitsets, which refill and compact the ejection chains on the device.
// `src/local_search/cpu/mod.rs` builds the same lists in memory.
//
// A `mark_` kernel writes a bitset. `count_blocks` and `scan_blocks` rank its blocks, which are
// taken in a permuted order. `select_indices` and `select_values` then find members by rank.

// A segment of the board, or the lists of the chains.
@group(0) @binding(1) var<storage, read_write> values: array<u32>;
@group(0) @binding(2) var<storage, read_write> bits: array<u32>;
// For each position, the number of members at earlier positions.
@group(0) @binding(3) var<storage, read_write> ranks: array<u32>;

fn get_word_count() -> u32 {
    return (params.index_count + 31u) / 32u;
}

var<workgroup> marks: array<atomic<u32>, WORKGROUP_SIZE>;

// Each invocation writes one word. The workgroup reads its values together, so that adjacent
// invocations read adjacent words.
fn mark_values(word: u32, is_marked_if_empty: bool) {
    let local_index = word % WORKGROUP_SIZE;
    atomicStore(&marks[local_index], 0u);
    workgroupBarrier();
    for (var offset = local_index; offset < 32u * WORKGROUP_SIZE; offset += WORKGROUP_SIZE) {
        let index = 32u * (word - local_index) + offset;
        if index < params.index_count && (values[params.source_offset + index] == EMPTY) == is_marked_if_empty {
            atomicOr(&marks[offset / 32u], 1u << (offset % 32u));
        }
    }
    workgroupBarrier();
    if word < get_word_count() {
        bits[word] = atomicLoad(&marks[local_index]);
    }
}

fn kernel_mark_unassigned_rows(word: u32) {
    mark_values(word, true);
}

fn kernel_mark_active_chains(word: u32) {
    mark_values(word, false);
}

// The words of `bits` in the block at `position`. The range is empty in another segment.
fn get_block_words(position: u32) -> vec2u {
    let block = (position * params.multiplier + params.offset) & params.position_mask;
    let first_word = block * BLOCK_WORDS - params.first_index / 32u;
    return select(vec2u(), vec2u(first_word, min(first_word + BLOCK_WORDS, get_word_count())), first_word < get_word_count());
}

fn kernel_count_blocks(position: u32) {
    let words = get_block_words(position);
    // The first segment also zeroes the positions of the others.
    if position <= params.position_mask && (words.x < words.y || params.first_index == 0u) {
        var count = 0u;
        for (var word = words.x; word < words.y; word++) {
            count += countOneBits(bits[word]);
        }
        ranks[position] = count;
    }
}

var<workgroup> prefix_sums: array<u32, WORKGROUP_SIZE>;

// The sum of `value` over the invocations up to `local_index` (Hillis and Steele, 1986).
fn scan_inclusive(value: u32, local_index: u32) -> u32 {
    var sum = value;
    for (var distance = 1u; distance < WORKGROUP_SIZE; distance *= 2u) {
        workgroupBarrier();
        prefix_sums[local_index] = sum;
        workgroupBarrier();
        if local_index >= distance {
            sum += prefix_sums[local_index - distance];
        }
    }
    return sum;
}

// One workgroup replaces the counts with their exclusive prefix sums.
fn kernel_scan_blocks(local_index: u32) {
    let span = params.position_mask / WORKGROUP_SIZE + 1u;
    let first = local_index * span;
    let end = min(first + span, params.position_mask + 1u);
    var sum = 0u;
    for (var position = first; position < end; position++) {
        sum += ranks[position];
    }
    accumulate(MEMBER_COUNT, sum);
    var rank = scan_inclusive(sum, local_index) - sum;
    var position = first;
    for (; position < end; position++) {
        let count = ranks[position];
        ranks[position] = rank;
        rank += count;
    }
    assert_loop_completed(position >= end);
}

// The index of the member with `rank`, or EMPTY if it is in another segment.
fn select_member(rank: u32) -> u32 {
    var position = 0u;
    for (var step = (params.position_mask + 1u) / 2u; step > 0u; step /= 2u) {
        position += select(0u, step, ranks[position + step] <= rank);
    }
    let words = get_block_words(position);
    var remaining = rank - ranks[position];
    for (var word = words.x; word < words.y; word++) {
        var members = bits[word];
        if remaining < countOneBits(members) {
            for (; remaining > 0u; remaining--) {
                members &= members - 1u;
            }
            return params.first_index + 32u * word + firstTrailingBit(members);
        }
        remaining -= countOneBits(members);
    }
    return EMPTY;
}

fn kernel_select_indices(offset: u32) {
    if offset < params.rank_count {
        let index = select_member(params.first_rank + offset);
        if index != EMPTY {
            values[params.target_offset + offset] = index;
        }
    }
}

fn kernel_select_values(offset: u32) {
    if offset < params.rank_count {
        values[params.target_offset + offset] = values[params.source_offset + select_member(offset)];
    }
}
