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

var<private> six: Node;
var<private> five: Node;
var<private> four: vec4u;
var<private> index_of_four: u32;
var<private> three: vec4u;
var<private> two: vec3u;
var<private> one: vec2u;

// The rows of `six` and `five`, and the fields of the last four rows.
var<private> row_of_six: Row;
var<private> row_of_five: Row;
var<private> anti_shifts: vec4u;
var<private> diag_shifts: vec4u;
var<private> padding_flags: vec4u;
// Turns the free columns of `four` into its index.
var<private> index_flip: u32;

// For each later row, the factor from a queen's bit to the columns that it leaves safe, in the high
// half. Without a queen it leaves none, so an exhausted node needs no test.
var<private> factors_of_four: vec3u;
var<private> factors_of_three: vec2u;
var<private> factor_of_two: u32;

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
    factors_of_four = vec3u(get_factor(first, second), get_factor(first, third), get_factor(first, fourth));
    factors_of_three = vec2u(get_factor(second, third), get_factor(second, fourth));
    factor_of_two = get_factor(third, fourth);
}

fn is_pipeline_busy() -> bool {
    return (six.untried | five.untried | four.x | three.x | two.x | one.x) != 0u;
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

fn advance_six() {
    if (five.untried == 0u) & (six.untried != 0u) {
        let queen = get_lowest_bit(six.untried);
        six.untried ^= queen;
        five = place_queen(six, queen, row_of_six, row_of_five);
    }
}

fn advance_five(has_padding: bool) {
    if (four.x == 0u) & (five.untried != 0u) {
        let queen = get_lowest_bit(five.untried);
        five.untried ^= queen;
        let child = place_queen(five, queen, row_of_five, Row());
        four = ~(vec4u(~child.free) | (vec4u(child.antis) >> anti_shifts) | (vec4u(child.diags) >> diag_shifts));
        index_of_four = child.first_index | (child.free ^ index_flip);
        if has_padding {
            four = select(four, padding_flags, padding_flags == vec4u(1u));
        }
    }
}

fn advance_four() {
    if three.x == 0u {
        let queen = get_lowest_bit(four.x);
        four.x ^= queen;
        three = vec4u(four.yzw & ((queen * factors_of_four) >> vec3u(16u)), index_of_four ^ queen);
    }
}

fn advance_three() {
    if two.x == 0u {
        let queen = get_lowest_bit(three.x);
        three.x ^= queen;
        two = vec3u(three.yz & ((queen * factors_of_three) >> vec2u(16u)), three.w ^ queen);
    }
}

fn advance_two() {
    if one.x == 0u {
        let queen = get_lowest_bit(two.x);
        two.x ^= queen;
        one = vec2u(two.y & ((queen * factor_of_two) >> 16u), two.z ^ queen);
        leaf_count += countOneBits(one.x);
    }
}

fn tally() {
    if one.x != 0u {
        let queen = get_lowest_bit(one.x);
        one.x ^= queen;
        increment_entry(one.y ^ queen);
    }
}

// The two schedules are near the cheapest that a search found on simulated tables of N = 26.

// For a color with at most half of the queens, most of whose nodes are leaves.
fn run_sparse_schedule() {
    advance_five(padding_flags.x == 1u);
    advance_four(); advance_three(); advance_two(); tally(); tally();
    advance_two(); tally();
    advance_three(); advance_two(); tally();
    advance_four(); advance_two(); tally();
    advance_three(); advance_two(); tally(); tally();
    advance_two(); tally();
    advance_three(); advance_two(); tally(); tally();
}

// For a color with more, whose searches mostly end early.
fn run_dense_schedule() {
    advance_six(); advance_five(false); advance_four(); advance_three(); advance_two(); tally();
    advance_three(); advance_two(); tally();
    advance_six(); advance_five(false); advance_four(); advance_three(); advance_two(); tally();
    advance_four(); advance_three(); advance_two(); tally();
    advance_three(); advance_two(); tally();
    advance_four(); advance_three(); advance_two(); tally();
}
