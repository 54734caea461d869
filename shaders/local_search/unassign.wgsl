// Conflict removal. `src/local_search/cpu/unassign.rs` is its CPU counterpart.
//
// The first queen on a line must keep it, whichever invocation runs first. Batches run in row
// order, and `test_lines` rejects the queens whose line an earlier batch occupies. In
// `claim_lines` the others race for their bits. The few that lose enter an ordered hash table
// (Amble and Knuth, 1974), from which `resolve_ties` lets the first of them replace the winner if
// it comes earlier. A flagged row is rejected.
//
// A load precedes each atomic update of a line or slot. Updates of one address are serialized, and
// all queens of an identity or one-column board share a line.

// Far above the longest run in a half-empty table.
const MAX_PROBES = 1024u;

@group(0) @binding(3) var<storage, read_write> lines: array<atomic<u32>>;
// An entry is `row_count - batch_index`. A larger entry displaces a smaller one, so a search from
// a line's first slot meets that line's first queen before its others.
@group(0) @binding(4) var<storage, read_write> table: array<atomic<u32>>;
// One bit for each first slot in use. It fits the cache, and spares most lookups in `table`.
@group(0) @binding(5) var<storage, read_write> slot_filter: array<atomic<u32>>;

fn locate_queen(queen: Square) -> LineBit {
    let bit = locate_line(params.kind, queen, params.first_residue);
    return LineBit(bit.word_index, select(bit.mask, 0u, queen.col == EMPTY));
}

fn get_first_slot(queen: Square) -> u32 {
    return mix(queen.col + get_line_offset(params.kind, params.n, queen.row)) & params.slot_mask;
}

fn shares_line(a: Square, b: Square) -> bool {
    return all(split_line_index(params.kind, params.n, a, 1u) == split_line_index(params.kind, params.n, b, 1u));
}

fn is_first_slot_used(slot: u32) -> bool {
    return ((atomicLoad(&slot_filter[slot / 32u]) >> (slot % 32u)) & 1u) != 0u;
}

// Sets a line, and returns whether it was set already.
fn set_line(bit: LineBit) -> bool {
    return (atomicLoad(&lines[bit.word_index]) & bit.mask) != 0u || (atomicOr(&lines[bit.word_index], bit.mask) & bit.mask) != 0u;
}

fn insert_into_table(batch_index: u32) {
    var entry = params.row_count - batch_index;
    var queen = load_queen(batch_index);
    var slot = get_first_slot(queen);
    if !is_first_slot_used(slot) {
        atomicOr(&slot_filter[slot / 32u], 1u << (slot % 32u));
    }
    for (var probe = 0u; probe < MAX_PROBES; probe++) {
        var found = atomicLoad(&table[slot]);
        if found < entry {
            found = atomicMax(&table[slot], entry);
        }
        let other = load_queen(params.row_count - found);
        if found == 0u || shares_line(other, queen) {
            return;
        }
        if found < entry {
            entry = found;
            queen = other;
        }
        slot = (slot + 1u) & params.slot_mask;
    }
    assert_loop_completed(false);
}

// The first row in the table that shares the line of `queen`, or EMPTY.
fn find_first_attacker(queen: Square) -> u32 {
    var slot = get_first_slot(queen);
    if !is_first_slot_used(slot) {
        return EMPTY;
    }
    for (var probe = 0u; probe < MAX_PROBES; probe++) {
        let found = atomicLoad(&table[slot]);
        if found == 0u {
            return EMPTY;
        }
        let other = load_queen(params.row_count - found);
        if shares_line(other, queen) {
            return other.row;
        }
        slot = (slot + 1u) & params.slot_mask;
    }
    assert_loop_completed(false);
    return EMPTY;
}

fn row_kernel_test_lines(batch_index: u32) {
    let queen = load_queen(batch_index);
    let bit = locate_queen(queen);
    if bit.mask != 0u && (atomicLoad(&lines[bit.word_index]) & bit.mask) != 0u {
        set_flag(queen.row);
    }
}

fn row_kernel_claim_lines(batch_index: u32) {
    let queen = load_queen(batch_index);
    let bit = locate_queen(queen);
    if bit.mask != 0u && !is_flagged(queen.row) && set_line(bit) {
        set_flag(queen.row);
        insert_into_table(batch_index);
    }
}

// An attacker that has just been unflagged finds itself in the table, and does nothing.
fn row_kernel_resolve_ties(batch_index: u32) {
    let queen = load_queen(batch_index);
    if queen.col != EMPTY && !is_flagged(queen.row) {
        let attacker = find_first_attacker(queen);
        if attacker < queen.row {
            let index = attacker - params.segment_first_row;
            atomicAnd(&row_flags[index / 32u], ~(1u << (index % 32u)));
            set_flag(queen.row);
        }
    }
}

// Rejected queens release the lines of an earlier kind.
fn row_kernel_release_lines(batch_index: u32) {
    let queen = load_queen(batch_index);
    let bit = locate_queen(queen);
    if bit.mask != 0u && is_flagged(queen.row) {
        atomicAnd(&lines[bit.word_index], ~bit.mask);
    }
}

fn row_kernel_unassign_rows(batch_index: u32) {
    let queen = load_queen(batch_index);
    if queen.col != EMPTY && is_flagged(queen.row) {
        board[queen.row - params.segment_first_row] = EMPTY;
        accumulate(UNASSIGNED_ROWS, 1u);
    }
}

// Sets the line of every queen, and accumulates the number of queens whose line was set already.
fn row_kernel_occupy_lines(batch_index: u32) {
    let bit = locate_queen(load_queen(batch_index));
    if bit.mask != 0u {
        accumulate(SHARED_LINES, u32(set_line(bit)));
    }
}
