// Fills the last four rows of a table, with one depth-first search in each invocation. The stages
// are those of `src/count/cpu/pipeline.rs`, which explains them.
//
// A node has its index so far in x, the untried columns of its row in y, and the safe columns of
// later rows in the high halves of further words.

const PIPELINE_ROWS = 4u;

var<private> four: vec4u;
var<private> fourth_row: u32;
var<private> three: vec4u;
var<private> two: vec3u;
var<private> one: vec2u;

// For each pair of rows. A queen's bit times this has the squares that it attacks in its high half.
var<private> reaches_of_first: vec3u;
var<private> reaches_of_second: vec2u;
var<private> reach_of_third: u32;

// The leaves that this invocation has found.
var<private> leaf_count: u32;

fn get_reach(row: Row, later: Row) -> u32 {
    let distance = max(row.anti_shift, later.anti_shift) - min(row.anti_shift, later.anti_shift);
    let reach = 0x10000u | (0x10000u << distance) | (0x10000u >> distance);
    return select(reach, 0u, row.is_padding == 1u);
}

fn prepare_pipeline(last: array<Row, PIPELINE_ROWS>) {
    reaches_of_first = vec3u(get_reach(last[0], last[1]), get_reach(last[0], last[2]), get_reach(last[0], last[3]));
    reaches_of_second = vec2u(get_reach(last[1], last[2]), get_reach(last[1], last[3]));
    reach_of_third = get_reach(last[2], last[3]);
}

fn is_pipeline_busy() -> bool {
    return (four.y | three.y | two.y | one.y) != 0u;
}

// A root has the index in the high half of x, and the untried columns in the low half.
fn start_root(root: vec4u) {
    four = vec4u(root.x >> 16u, root.x & 0xffffu, root.yz);
    fourth_row = root.w;
}

fn advance_four() {
    if (four.y != 0u) & (three.y == 0u) {
        let queen = four.y & (0u - four.y);
        let safe = vec3u(four.zw, fourth_row) & ~(queen * reaches_of_first);
        four.y ^= queen;
        three = vec4u(four.x ^ queen, safe.x >> 16u, safe.yz);
    }
}

fn advance_three() {
    if (three.y != 0u) & (two.y == 0u) {
        let queen = three.y & (0u - three.y);
        let safe = three.zw & ~(queen * reaches_of_second);
        three.y ^= queen;
        two = vec3u(three.x ^ queen, safe.x >> 16u, safe.y);
    }
}

fn advance_two() {
    if (two.y != 0u) & (one.y == 0u) {
        let queen = two.y & (0u - two.y);
        two.y ^= queen;
        one = vec2u(two.x ^ queen, (two.z & ~(queen * reach_of_third)) >> 16u);
        leaf_count += countOneBits(one.y);
    }
}

fn tally() {
    if one.y != 0u {
        let rest = one.y & (one.y - 1u);
        increment_entry(one.x ^ one.y ^ rest);
        one.y = rest;
    }
}

// This schedule is the cheapest that a search found on simulated tables of N = 26.
fn run_stages() {
    advance_three();
    tally();
    advance_four();
    advance_two();
    tally();
    tally();
    advance_three();
    advance_two();
    tally();
    advance_two();
    tally();
}
