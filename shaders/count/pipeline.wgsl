// Fills the last five or six rows of a table, with one depth-first search in each invocation.
// `src/count/cpu/pipeline.rs` explains the stages.
//
// A node is named for the rows that it has left, and has the untried columns of its row in x. One
// with up to four rows left has the safe columns of its later rows next, and its index last.

const PIPELINE_ROWS = 4u;

struct Row {
    // The shifts from the bit of a column to those of its two diagonals within one color.
    anti_shift: u32,
    diag_shift: u32,
    // All odd columns in the last outer row, after which they are free.
    freed_cols: u32,
    is_padding: u32,
}

struct Node {
    untried: u32,
    free: u32,
    antis: u32,
    diags: u32,
    // The index of its subtable's first entry.
    first_index: u32,
}

var<private> node_6: Node;
var<private> node_5: Node;
var<private> node_4: vec4u;
var<private> index_of_node_4: u32;
var<private> node_3: vec4u;
var<private> node_2: vec3u;
var<private> node_1: vec2u;

// The rows of `node_6` and `node_5`, and the fields of the last four rows.
var<private> row_of_node_6: Row;
var<private> row_of_node_5: Row;
var<private> anti_shifts: vec4u;
var<private> diag_shifts: vec4u;
var<private> padding_flags: vec4u;
// Turns the free columns of `node_4` into its index.
var<private> index_flip: u32;

// For each later row, the factor from a queen's bit to the columns that it leaves safe, in the high
// half. Without a queen it leaves none, so an exhausted node needs no test.
var<private> factors_of_node_4: vec3u;
var<private> factors_of_node_3: vec2u;
var<private> factor_of_node_2: u32;

// The leaves that this invocation has found.
var<private> leaf_count: u32;

fn get_factor(row: Row, later: Row) -> u32 {
    let distance = max(row.anti_shift, later.anti_shift) - min(row.anti_shift, later.anti_shift);
    let attacked = 0x10000u | (0x10000u << distance) | (0x10000u >> distance);
    return ~select(attacked, 0u, row.is_padding == 1u);
}

// A leaf's index is its columns, with `flipped_cols` toggled.
fn prepare_pipeline(first: Row, second: Row, third: Row, fourth: Row, flipped_cols: u32) {
    anti_shifts = vec4u(first.anti_shift, second.anti_shift, third.anti_shift, fourth.anti_shift);
    diag_shifts = vec4u(first.diag_shift, second.diag_shift, third.diag_shift, fourth.diag_shift);
    padding_flags = vec4u(first.is_padding, second.is_padding, third.is_padding, fourth.is_padding);
    // Each padding row toggles column 0.
    index_flip = get_odd_cols() ^ flipped_cols ^ (dot(padding_flags, vec4u(1u)) % 2u);
    factors_of_node_4 = vec3u(get_factor(first, second), get_factor(first, third), get_factor(first, fourth));
    factors_of_node_3 = vec2u(get_factor(second, third), get_factor(second, fourth));
    factor_of_node_2 = get_factor(third, fourth);
}

fn is_pipeline_busy() -> bool {
    return (node_6.untried | node_5.untried | node_4.x | node_3.x | node_2.x | node_1.x) != 0u;
}

fn get_lowest_bit(bits: u32) -> u32 {
    return bits & (0u - bits);
}

// The child of `node` with `queen` in `row`, and the safe columns of the row `next`.
fn place_queen(node: Node, queen: u32, row: Row, next: Row) -> Node {
    let free = (node.free ^ queen) | row.freed_cols;
    let antis = node.antis | (queen << row.anti_shift);
    let diags = node.diags | (queen << row.diag_shift);
    let safe = free & ~((antis >> next.anti_shift) | (diags >> next.diag_shift));
    return Node(safe, free, antis, diags, node.first_index);
}

fn run_stage_6() {
    if (node_5.untried == 0u) & (node_6.untried != 0u) {
        let queen = get_lowest_bit(node_6.untried);
        node_6.untried ^= queen;
        node_5 = place_queen(node_6, queen, row_of_node_6, row_of_node_5);
    }
}

fn run_stage_5(has_padding: bool) {
    if (node_4.x == 0u) & (node_5.untried != 0u) {
        let queen = get_lowest_bit(node_5.untried);
        node_5.untried ^= queen;
        let child = place_queen(node_5, queen, row_of_node_5, Row());
        node_4 = ~(vec4u(~child.free) | (vec4u(child.antis) >> anti_shifts) | (vec4u(child.diags) >> diag_shifts));
        index_of_node_4 = child.first_index | (child.free ^ index_flip);
        if has_padding {
            node_4 = select(node_4, padding_flags, padding_flags == vec4u(1u));
        }
    }
}

fn run_stage_4() {
    if node_3.x == 0u {
        let queen = get_lowest_bit(node_4.x);
        node_4.x ^= queen;
        node_3 = vec4u(node_4.yzw & ((queen * factors_of_node_4) >> vec3u(16u)), index_of_node_4 ^ queen);
    }
}

fn run_stage_3() {
    if node_2.x == 0u {
        let queen = get_lowest_bit(node_3.x);
        node_3.x ^= queen;
        node_2 = vec3u(node_3.yz & ((queen * factors_of_node_3) >> vec2u(16u)), node_3.w ^ queen);
    }
}

fn run_stage_2() {
    if node_1.x == 0u {
        let queen = get_lowest_bit(node_2.x);
        node_2.x ^= queen;
        node_1 = vec2u(node_2.y & ((queen * factor_of_node_2) >> 16u), node_2.z ^ queen);
        leaf_count += countOneBits(node_1.x);
    }
}

fn record_leaf() {
    if node_1.x != 0u {
        let queen = get_lowest_bit(node_1.x);
        node_1.x ^= queen;
        increment_entry(node_1.y ^ queen);
    }
}

// Any order of stages gives the same table. The host selects this one for a slow shader compiler.
fn run_short_schedule() {
    run_stage_6(); run_stage_5(padding_flags.x == 1u); run_stage_4(); run_stage_3(); run_stage_2(); record_leaf();
}

// The two schedules are near the cheapest that a search found on simulated tables of N = 26.

// For a color with at most half of the queens, most of whose nodes are leaves.
fn run_sparse_schedule() {
    run_stage_5(padding_flags.x == 1u);
    run_stage_4(); run_stage_3(); run_stage_2(); record_leaf(); record_leaf();
    run_stage_2(); record_leaf();
    run_stage_3(); run_stage_2(); record_leaf();
    run_stage_4(); run_stage_2(); record_leaf();
    run_stage_3(); run_stage_2(); record_leaf(); record_leaf();
    run_stage_2(); record_leaf();
    run_stage_3(); run_stage_2(); record_leaf(); record_leaf();
}

// For a color with more, whose searches mostly end early.
fn run_dense_schedule() {
    run_stage_6(); run_stage_5(false); run_stage_4(); run_stage_3(); run_stage_2(); record_leaf();
    run_stage_3(); run_stage_2(); record_leaf();
    run_stage_6(); run_stage_5(false); run_stage_4(); run_stage_3(); run_stage_2(); record_leaf();
    run_stage_4(); run_stage_3(); run_stage_2(); record_leaf();
    run_stage_3(); run_stage_2(); record_leaf();
    run_stage_4(); run_stage_3(); run_stage_2(); record_leaf();
}
