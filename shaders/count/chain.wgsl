// Counts chains of tables: the counterpart of `CpuCounter::count_task`.
//
// A workgroup takes one work item after another until the dispatch's budget is spent. It then
// suspends its item, whose nodes and tables stay in its workspace for a later dispatch.
//
// A table has two 16-bit entries in each word. Of an index, bit 0 is redundant and bit 1 selects
// the half. The host defines LOCAL_WORDS, the words that fit in workgroup memory, and TABLE_WORDS.

// The work of draining the pipeline and of the dot product, which are outside the rounds.
const TABLE_WORK = 64u;

struct Counters {
    next_item: atomic<u32>,
    work: atomic<u32>,
    // The workspace of each workgroup.
    workspaces: array<u32>,
}

@group(0) @binding(1) var<storage, read_write> counters: Counters;
@group(0) @binding(2) var<storage, read_write> items: array<WorkItem>;
@group(0) @binding(3) var<storage, read_write> chains: array<TableRows>;
// The columns in the low half, and the threshold in the high half.
@group(0) @binding(4) var<storage, read_write> col_sets: array<u32>;
// Laid out as the entries of a table.
@group(0) @binding(5) var<storage, read_write> entry_keys: array<u32>;
// For each workspace, its stack and its roots.
@group(0) @binding(6) var<storage, read_write> nodes: array<vec4u>;
// For each workspace, the table that is being filled and then the last one of the other side.
@group(0) @binding(7) var<storage, read_write> tables: array<atomic<u32>>;

var<workgroup> local_table: array<atomic<u32>, LOCAL_WORDS>;
var<workgroup> current_item: WorkItem;
var<workgroup> current_index: u32;
// The terms of `missing_leaves`, `low_sum` and `high_sum`.
var<workgroup> item_sums: array<atomic<u32>, 3>;

var<private> first_word: u32;
var<private> entry_sum: u32;
var<private> product_sum: vec2u;

fn increment_entry(index: u32) {
    let word = index / 4u;
    let amount = 1u << ((index << 3u) & 16u);
    if TABLE_WORDS == LOCAL_WORDS || word < LOCAL_WORDS {
        atomicAdd(&local_table[word], amount);
    } else {
        atomicAdd(&tables[first_word + word], amount);
    }
}

// Returns a word of the table, and clears it.
fn take_word(word: u32) -> u32 {
    if TABLE_WORDS == LOCAL_WORDS || word < LOCAL_WORDS {
        return atomicExchange(&local_table[word], 0u);
    }
    return atomicExchange(&tables[first_word + word], 0u);
}

fn add_product(product: u32, key: u32, threshold: u32, is_doubled: bool) {
    let shift = u32(key > threshold) + u32(is_doubled);
    let term = select(vec2u(), vec2u(product << shift, (product >> 30u) >> (2u - shift)), key >= threshold);
    product_sum += term + vec2u(0u, u32(product_sum.x > ~term.x));
}

// Adds the dot product of the full table with the other side's, and clears it. It replaces the other
// one unless the next table is of its own side.
fn multiply_tables(item: WorkItem, word_count: u32, lane: u32) {
    let index = item.first_table + item.tables_done;
    let should_store = item.tables_done + 1u < item.table_count && chains[index].side != chains[index + 1u].side;
    let word_bits = params.index_bits - 2u;
    var word = lane;
    for (; word < word_count; word += WORKGROUP_SIZE) {
        let entries = take_word(word);
        let other_word = first_word + TABLE_WORDS + word;
        entry_sum += (entries & 0xffffu) + (entries >> 16u);
        if entries != 0u && item.tables_done > 0u {
            let others = atomicLoad(&tables[other_word]);
            let subtable = word >> word_bits;
            let keys = entry_keys[item.first_key / 2u + word - (subtable << word_bits)];
            let threshold = col_sets[item.first_col_set + subtable] >> 16u;
            let is_doubled = subtable < item.doubled_count;
            add_product((entries & 0xffffu) * (others & 0xffffu), keys & 0xffffu, threshold, is_doubled);
            add_product((entries >> 16u) * (others >> 16u), keys >> 16u, threshold, is_doubled);
        }
        if should_store {
            atomicStore(&tables[other_word], entries);
        }
    }
    assert_loop_completed(word >= word_count);
}

// Exchanges the table in workgroup memory with the workspace's copy. One of them is zero.
fn swap_local_table(lane: u32) {
    for (var word = lane; word < LOCAL_WORDS; word += WORKGROUP_SIZE) {
        atomicStore(&local_table[word], atomicExchange(&tables[first_word + word], atomicLoad(&local_table[word])));
    }
}

// Advances an item until it is finished or suspended, and returns it.
fn run_item(start: WorkItem, lane: u32) -> WorkItem {
    var item = start;
    if item.state != 0u {
        swap_local_table(lane);
    }
    for (; item.tables_done < item.table_count; item.tables_done++) {
        let table = chains[item.first_table + item.tables_done];
        if lane == 0u {
            atomicStore(&control, item.state);
        }
        prepare_rows(table, lane);
        if item.state == 0u && lane < item.col_set_count {
            let cols = col_sets[item.first_col_set + lane] & 0xffffu;
            push_first_node(cols ^ (table.side * params.even_cols), lane);
        }
        item.state = search_table(lane);
        storageBarrier();
        workgroupBarrier();
        if item.state != 0u {
            swap_local_table(lane);
            break;
        }
        multiply_tables(item, item.col_set_count << (params.index_bits - 2u), lane);
        work += TABLE_WORK;
        unreported_work += TABLE_WORK;
        storageBarrier();
        workgroupBarrier();
    }
    return item;
}

// Adds every invocation's sums to `item`, and writes it back.
fn save_item(index: u32, item: WorkItem, lane: u32) {
    atomicAdd(&item_sums[0], leaf_count - entry_sum);
    atomicAdd(&item_sums[2], product_sum.y + u32(atomicAdd(&item_sums[1], product_sum.x) > ~product_sum.x));
    accumulate(LEAVES, leaf_count);
    leaf_count = 0u;
    entry_sum = 0u;
    product_sum = vec2u();
    workgroupBarrier();
    if lane == 0u {
        var saved = item;
        saved.missing_leaves = atomicLoad(&item_sums[0]);
        saved.low_sum = atomicLoad(&item_sums[1]);
        saved.high_sum = atomicLoad(&item_sums[2]);
        items[index] = saved;
    }
}

// For one invocation. The index is past the last item if the workgroup is to stop.
fn take_item(group: u32, is_first: bool) {
    current_index = group;
    if !is_first || group >= params.suspended_count {
        current_index = params.item_count;
        if !report_work(0u) {
            current_index = params.suspended_count + atomicAdd(&counters.next_item, 1u);
        }
    }
    current_item = items[min(current_index, params.item_count - 1u)];
    current_item.workspace = counters.workspaces[group];
    atomicStore(&item_sums[0], current_item.missing_leaves);
    atomicStore(&item_sums[1], current_item.low_sum);
    atomicStore(&item_sums[2], current_item.high_sum);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn count_chains(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    first_node = counters.workspaces[group.x] * (STACK_CAPACITY + ROOT_CAPACITY);
    first_word = counters.workspaces[group.x] * 2u * TABLE_WORDS;
    for (var word = lane; word < LOCAL_WORDS; word += WORKGROUP_SIZE) {
        atomicStore(&local_table[word], 0u);
    }
    var has_stopped = false;
    for (var is_first = true; !has_stopped; is_first = false) {
        if lane == 0u {
            take_item(group.x, is_first);
        }
        let index = workgroupUniformLoad(&current_index);
        has_stopped = index >= params.item_count;
        if !has_stopped {
            let item = run_item(workgroupUniformLoad(&current_item), lane);
            save_item(index, item, lane);
            has_stopped = item.state != 0u;
        }
    }
    assert_loop_completed(has_stopped);
    accumulate(WORK, select(0u, work, lane == 0u));
    report_completion(lane);
}
