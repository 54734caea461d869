// Fills one table with a whole workgroup. The search can stop between any two rounds.
//
// The nodes of the first rows are on one stack. A round either takes one child from each of its top
// nodes, or runs the pipeline on the roots that those rounds have left.
//
// | Word of a node | Holds |
// |---|---|
// | x | The untried columns of its row, and in the high half the free columns |
// | y, z | The occupied anti-diagonals, and diagonals |
// | w | Its depth, and in the high half the index of its subtable's first entry |

const STACK_CAPACITY = 2048u;
const ROOT_CAPACITY = 1024u;
// With less room than this, a round takes one node, and so adds at most one for each depth.
const STACK_RESERVE = 32u;

const ROOT_UNIT = 0x10000u;
const STOP_FLAG = 0x8000u;

// Work is counted in rounds on the stack. A round in the pipeline costs about this many.
const PIPELINE_WORK = 8u;
const WORK_PER_CHARGE = 64u;

struct Row {
    // The shifts from the bit of a column to those of its two diagonals within one color.
    anti_shift: u32,
    diag_shift: u32,
    // All odd columns in the last outer row, after which they are free.
    freed_cols: u32,
    is_padding: u32,
}

// The rows in search order, with padding before fewer than four last ones.
var<workgroup> rows: array<Row, 36>;
// The stack's length, STOP_FLAG, and in the high half the number of roots, which can be negative.
var<workgroup> control: atomic<u32>;

var<private> first_node: u32;
var<private> upper_row_count: u32;
var<private> last_anti_shifts: vec4u;
var<private> last_diag_shifts: vec4u;
var<private> padding_flags: vec4u;
// Turns a root's free columns into its index.
var<private> index_flip: u32;
// The workgroup's work in this dispatch, and the part that it has not charged to the budget yet.
var<private> work: u32;
var<private> uncharged_work: u32;

fn get_odd_cols() -> u32 {
    return (1u << (params.n / 2u)) - 1u;
}

// Orders the rows as `CpuCounter::list_rows` does.
fn prepare_rows(table: TableRows, lane: u32) {
    let n = params.n;
    let outer_count = countOneBits(table.outer);
    let inner_count = countOneBits(table.inner);
    let padding_count = PIPELINE_ROWS - min(inner_count, PIPELINE_ROWS);
    upper_row_count = outer_count + inner_count + padding_count - PIPELINE_ROWS;
    if lane < n {
        // The rows of lower rank are contiguous.
        let first_central = (n + 1u) / 2u - (lane + 1u) / 2u;
        let row = select(first_central - 1u, first_central + lane, lane % 2u == 1u);
        let central = ((1u << lane) - 1u) << first_central;
        let parity = (table.inner >> row) & 1u;
        let inner_depth = outer_count + padding_count + countOneBits(table.inner & central);
        let depth = select(countOneBits(table.outer & central), inner_depth, parity == 1u);
        let freed_cols = select(0u, get_odd_cols(), depth + 1u == outer_count);
        if (((table.outer | table.inner) >> row) & 1u) == 1u {
            rows[depth] = Row((row + parity) / 2u, (n - 1u - row + parity) / 2u, freed_cols, 0u);
        }
    }
    if lane < padding_count {
        rows[outer_count + lane] = Row(0u, 0u, 0u, 1u);
    }
    workgroupBarrier();
    let depth = upper_row_count;
    let last = array(rows[depth], rows[depth + 1u], rows[depth + 2u], rows[depth + 3u]);
    last_anti_shifts = vec4u(last[0].anti_shift, last[1].anti_shift, last[2].anti_shift, last[3].anti_shift);
    last_diag_shifts = vec4u(last[0].diag_shift, last[1].diag_shift, last[2].diag_shift, last[3].diag_shift);
    padding_flags = vec4u(last[0].is_padding, last[1].is_padding, last[2].is_padding, last[3].is_padding);
    // Each padding row toggles column 0.
    index_flip = select(0u, get_odd_cols(), table.side == 0u) ^ (padding_count % 2u);
    prepare_pipeline(last);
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

fn expand_node(node: vec4u) {
    let depth = node.w & 0xffffu;
    let row = rows[depth];
    let next = rows[depth + 1u];
    let queen = node.x & (0u - node.x);
    let free = ((node.x >> 16u) ^ queen) | row.freed_cols;
    let antis = node.y | (queen << row.anti_shift);
    let diags = node.z | (queen << row.diag_shift);
    let safe = free & ~((antis >> next.anti_shift) | (diags >> next.diag_shift));
    var child = vec4u(safe | (free << 16u), antis, diags, node.w + 1u);
    var increment = u32(safe != 0u);
    if depth + 1u == upper_row_count {
        let attacked = (vec4u(antis) >> last_anti_shifts) | (vec4u(diags) >> last_diag_shifts);
        let last = select(vec4u(free) & ~attacked, padding_flags, padding_flags == vec4u(1u));
        let index = (node.w >> 16u) | (free ^ index_flip);
        child = vec4u(last.x | (index << 16u), last.yzw << vec3u(16u));
        increment = select(0u, ROOT_UNIT, min(min(last.x, last.y), min(last.z, last.w)) != 0u);
    }
    let has_more = u32((node.x & 0xffffu) != queen);
    let lens = atomicAdd(&control, has_more + increment);
    let stack_end = first_node + (lens & (STOP_FLAG - 1u));
    if has_more == 1u {
        nodes[stack_end] = vec4u(node.x ^ queen, node.yzw);
    }
    if increment != 0u {
        nodes[select(stack_end + has_more, first_node + STACK_CAPACITY + (lens >> 16u), increment == ROOT_UNIT)] = child;
    }
}

fn fetch_root() {
    if four.y == 0u {
        let root_count = i32(atomicSub(&control, ROOT_UNIT)) >> 16u;
        if root_count > 0 {
            start_root(nodes[first_node + STACK_CAPACITY - 1u + u32(root_count)]);
        }
    }
}

// Whether the dispatch has spent its budget, after this workgroup adds `amount`. For one invocation.
fn charge_budget(amount: u32) -> bool {
    return atomicAdd(&counters.work, amount) >= params.work_budget || work >= params.max_workgroup_work;
}

// Searches until the table is full or the budget is spent. Returns `control`, or zero if it is full.
fn search_table(lane: u32) -> u32 {
    var state = 0u;
    var has_ended = false;
    while !has_ended {
        storageBarrier();
        let lens = workgroupUniformLoad(&control);
        let stack_len = lens & (STOP_FLAG - 1u);
        let root_count = u32(max(i32(lens) >> 16u, 0));
        state = stack_len | (root_count << 16u);
        has_ended = state == 0u || (lens & STOP_FLAG) != 0u;
        if has_ended {
            break;
        }
        var amount = 1u;
        if stack_len > 0u && root_count <= ROOT_CAPACITY - WORKGROUP_SIZE {
            let room = STACK_CAPACITY - STACK_RESERVE - min(stack_len, STACK_CAPACITY - STACK_RESERVE - 1u);
            let count = min(min(stack_len, room), WORKGROUP_SIZE);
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
            fetch_root();
            run_stages();
            fetch_root();
            run_stages();
            fetch_root();
            run_stages();
            fetch_root();
            run_stages();
        }
        work += amount;
        uncharged_work += amount;
        if uncharged_work >= WORK_PER_CHARGE {
            if lane == 0u && charge_budget(uncharged_work) {
                atomicOr(&control, STOP_FLAG);
            }
            uncharged_work = 0u;
        }
    }
    while is_pipeline_busy() {
        run_stages();
    }
    assert_loop_completed(has_ended && !is_pipeline_busy());
    return state;
}
