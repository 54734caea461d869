// Fills one table with a whole workgroup. The search can stop between any two rounds.
//
// The nodes of the first rows are on one stack. A round either takes one child from each of its top
// nodes, or runs the pipeline on the roots that those rounds have left.
//
// | Word of a stored node | Low half | High half |
// |---|---|---|
// | x | `untried` | `free` |
// | y, z | `antis`, `diags` | |
// | w | Its depth | `first_index` |

// With less free capacity than this, a round takes one node, and so adds at most one for each depth.
const STACK_RESERVE = 32u;

const ROOT_UNIT = 0x10000u;
const STOP_FLAG = 0x8000u;

// Work is counted in rounds on the stack. A round in the pipeline costs about this many.
const PIPELINE_WORK = 8u;
const SCHEDULES_PER_ROUND = 4u;
const WORK_PER_REPORT = 64u;

// The rows in search order, with padding before fewer than four last ones.
var<workgroup> rows: array<Row, 36>;
// The stack's length, STOP_FLAG, and in the high half the number of roots, which can be negative.
var<workgroup> control: atomic<u32>;

var<private> first_node: u32;
// The children of this depth are the pipeline's roots.
var<private> last_depth: u32;
// Whether those have six rows left, and otherwise five.
var<private> is_dense: bool;
// Whether the last depth places no queen, and only splits a node into one for each column.
var<private> splits_roots: bool;
// The workgroup's work in this dispatch, and the part that it has not reported yet.
var<private> work: u32;
var<private> unreported_work: u32;

fn get_odd_cols() -> u32 {
    return (1u << (params.n / 2u)) - 1u;
}

// Each invocation finds the depth of one row.
fn prepare_rows(table: TableRows, row: u32) {
    let n = params.n;
    let outer_count = countOneBits(table.outer);
    let inner_count = countOneBits(table.inner);
    let padding_count = PIPELINE_ROWS - min(inner_count, PIPELINE_ROWS);
    if row < n {
        // The rows that are nearer to the center lie between this one and its mirror image.
        let mirror = i32(2u * table.center) - i32(4u * row);
        let start = u32(max(min(mirror, i32(4u * row)) + 4, 0)) / 4u;
        let end = min(u32(max(mirror, i32(4u * row)) + 3) / 4u, 32u);
        let central = extractBits(0xffffffffu, 0u, end) & ~extractBits(0xffffffffu, 0u, start);
        let parity = (table.inner >> row) & 1u;
        let inner_depth = outer_count + padding_count + countOneBits(table.inner & central);
        let depth = select(countOneBits(table.outer & central), inner_depth, parity == 1u);
        let freed_cols = select(0u, get_odd_cols(), depth + 1u == outer_count);
        if (((table.outer | table.inner) >> row) & 1u) == 1u {
            rows[depth] = Row((row + parity) / 2u, (n - 1u - row + parity) / 2u, freed_cols, 0u);
        }
    }
    if row < padding_count {
        rows[outer_count + row] = Row(0u, 0u, 0u, 1u);
    }
    workgroupBarrier();
    let depth = outer_count + inner_count + padding_count - PIPELINE_ROWS;
    prepare_pipeline(rows[depth], rows[depth + 1u], rows[depth + 2u], rows[depth + 3u], table.side * get_odd_cols());
    row_of_node_5 = rows[max(depth, 1u) - 1u];
    row_of_node_6 = rows[max(depth, 2u) - 2u];
    // A root must be a small part of an invocation's work, and yet a large part of the nodes.
    is_dense = 2u * inner_count > n / 2u && inner_count > 5u;
    splits_roots = 2u * inner_count < n / 2u || inner_count < 5u;
    last_depth = depth - 2u - u32(is_dense) + u32(splits_roots);
}

// Puts a node without queens on the stack. `cols` are those of the outer rows.
fn push_first_node(cols: u32, subtable: u32) {
    let first_index = subtable << params.index_bits;
    if cols == 0u {
        // Then there is no inner row either, and one placement.
        increment_entry(first_index | (get_odd_cols() ^ index_flip));
        leaf_count++;
    } else {
        nodes[first_node + atomicAdd(&control, 1u)] = vec4u(cols * 0x10001u, 0u, 0u, first_index << 16u);
    }
}

fn unpack_node(words: vec4u) -> Node {
    return Node(words.x & 0xffffu, words.x >> 16u, words.y, words.z, words.w >> 16u);
}

fn expand_node(words: vec4u) {
    let depth = words.w & 0xffffu;
    let node = unpack_node(words);
    let queen = get_lowest_bit(words.x);
    var child = place_queen(node, queen, rows[depth], rows[depth + 1u]);
    let is_root = depth == last_depth;
    if is_root && splits_roots {
        child = node;
        child.untried = queen;
    }
    let has_more = u32(node.untried != queen);
    let increment = select(0u, select(1u, ROOT_UNIT, is_root), child.untried != 0u);
    let lengths = atomicAdd(&control, has_more + increment);
    let stack_end = first_node + (lengths & (STOP_FLAG - 1u));
    if has_more == 1u {
        nodes[stack_end] = vec4u(words.x ^ queen, words.yzw);
    }
    if increment != 0u {
        let index = select(stack_end + has_more, first_node + STACK_CAPACITY + (lengths >> 16u), is_root);
        nodes[index] = vec4u(child.untried | (child.free << 16u), child.antis, child.diags, words.w + 1u);
    }
}

// Replaces an exhausted `node` with a root, if there is one.
fn fetch_root(node: ptr<private, Node>) {
    if (*node).untried == 0u {
        let root_count = i32(atomicSub(&control, ROOT_UNIT)) >> 16u;
        if root_count > 0 {
            *node = unpack_node(nodes[first_node + STACK_CAPACITY - 1u + u32(root_count)]);
        }
    }
}

fn run_pipeline() {
    if USES_SHORT_SCHEDULE == 1u {
        for (var index = 0u; index < 4u * SCHEDULES_PER_ROUND; index++) {
            if is_dense { fetch_root(&node_6); } else { fetch_root(&node_5); }
            run_short_schedule();
        }
    } else if is_dense {
        for (var index = 0u; index < SCHEDULES_PER_ROUND; index++) {
            fetch_root(&node_6);
            run_dense_schedule();
        }
    } else {
        for (var index = 0u; index < SCHEDULES_PER_ROUND; index++) {
            fetch_root(&node_5);
            run_sparse_schedule();
        }
    }
}

// Whether the dispatch has spent its budget, after this workgroup adds `amount`. For one invocation.
fn report_work(amount: u32) -> bool {
    return atomicAdd(&counters.work, amount) >= params.work_budget || work >= params.max_workgroup_work;
}

// Searches until the table is full or the budget is spent. Returns `control`, or zero if it is full.
fn search_table(lane: u32) -> u32 {
    var state = 0u;
    var has_ended = false;
    while !has_ended {
        storageBarrier();
        let lengths = workgroupUniformLoad(&control);
        let stack_len = lengths & (STOP_FLAG - 1u);
        let root_count = u32(max(i32(lengths) >> 16u, 0));
        state = stack_len | (root_count << 16u);
        has_ended = state == 0u || (lengths & STOP_FLAG) != 0u;
        if has_ended {
            break;
        }
        var amount = 1u;
        if stack_len > 0u && root_count <= ROOT_CAPACITY - WORKGROUP_SIZE {
            let free_capacity = STACK_CAPACITY - STACK_RESERVE - min(stack_len, STACK_CAPACITY - STACK_RESERVE - 1u);
            let count = min(min(stack_len, free_capacity), WORKGROUP_SIZE);
            let node = nodes[first_node + stack_len - min(lane + 1u, count)];
            if lane == 0u {
                atomicStore(&control, state - count);
            }
            storageBarrier();
            workgroupBarrier();
            if lane < count {
                expand_node(node);
            }
        } else {
            amount = PIPELINE_WORK;
            run_pipeline();
        }
        work += amount;
        unreported_work += amount;
        if unreported_work >= WORK_PER_REPORT {
            if lane == 0u && report_work(unreported_work) {
                atomicOr(&control, STOP_FLAG);
            }
            unreported_work = 0u;
        }
    }
    while is_pipeline_busy() {
        if USES_SHORT_SCHEDULE == 1u {
            run_short_schedule();
        } else {
            run_stage_6();
            run_sparse_schedule();
        }
    }
    assert_loop_completed(has_ended && !is_pipeline_busy());
    return state;
}
