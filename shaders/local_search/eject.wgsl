// One step of the ejection chains. `src/local_search/cpu/eject.rs` is its CPU counterpart.
//
// The kernels run in the order of this file. The first two have an invocation for each candidate,
// and the others one for each chain. Sample 0 of a chain is its own square, and the others are swaps.

const NO_SQUARE = Square(EMPTY, EMPTY);

// The rank of a candidate, from the worst useful one to the best.
const OTHER_HALF_SWAP = 1u;
const PREFERRED_HALF_SWAP = 2u;
const FULL_SWAP = 3u;
const DIRECT_ASSIGNMENT = 4u;

// A score or reservation has a priority in bits 24 to 31 and `MAX_INDEX - index` in bits 0 to 23.
// So `atomicMax` selects the highest priority and then the lowest index, and zero means none.
const MAX_INDEX = 0xffffffu;

// Bits of `Candidate.blocked`: the square in the chain's row, and the square in its column.
const ROW_BLOCKED = 1u;
const COL_BLOCKED = 2u;

struct Candidate {
    ejected_col: u32,
    blocked: u32,
}

struct Move {
    // The assigned queen that leaves its square.
    ejected: Square,
    inserted: array<Square, 2>,
    // The row and column with which the chain continues.
    chain: Square,
}

// A chain's best score so far, and then its move.
struct ChainState {
    score: atomic<u32>,
    ejected: Square,
    rank: u32,
    chain: Square,
}

@group(0) @binding(1) var<storage, read_write> board: array<u32>;
@group(0) @binding(2) var<storage, read_write> diags: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> antis: array<atomic<u32>>;
@group(0) @binding(4) var<storage, read_write> lists: array<u32>;
@group(0) @binding(5) var<storage, read_write> candidates: array<Candidate>;
@group(0) @binding(6) var<storage, read_write> states: array<ChainState>;
@group(0) @binding(7) var<storage, read_write> table: array<atomic<u32>>;

fn get_col_offset(chain_index: u32) -> u32 {
    // Both terms are below `chain_count`. A GPU has no instruction for a remainder.
    let sum = chain_index + params.column_rotation;
    return params.cols_offset + min(sum, sum - params.chain_count);
}

// NO_SQUARE if the chain's row or column has been assigned, or `chain_index` is out of range.
fn load_chain(chain_index: u32) -> Square {
    if chain_index < params.chain_count {
        let chain = Square(lists[params.rows_offset + chain_index], lists[get_col_offset(chain_index)]);
        if chain.row != EMPTY && chain.col != EMPTY {
            return chain;
        }
    }
    return NO_SQUARE;
}

fn sample_swap_row(chain_index: u32, sample_index: u32) -> u32 {
    let count = select(params.swap_row_count, params.n, params.swap_row_count == 0u);
    let random = hash(params.seed, chain_index / CHAIN_GROUP_SIZE * params.sample_count + sample_index);
    let offset = (chain_index * (random | 1u) + (random >> 8u)) % CHAIN_GROUP_SIZE;
    var index = reduce_range(random, count) + offset;
    if index >= count {
        index %= count;
    }
    if params.swap_row_count == 0u {
        return index;
    }
    return lists[index];
}

fn load_ejected(chain: Square, chain_index: u32, sample_index: u32) -> Square {
    if sample_index == 0u {
        return chain;
    }
    let candidate = chain_index * params.sample_count + sample_index;
    return Square(sample_swap_row(chain_index, sample_index), candidates[candidate].ejected_col);
}

fn is_in_segment(row: u32) -> bool {
    return row - params.segment_first_row < params.segment_row_count;
}

fn kernel_sample_swaps(candidate: u32) {
    let chain_index = candidate / params.sample_count;
    if load_chain(chain_index).row != EMPTY && candidate % params.sample_count != 0u {
        let row = sample_swap_row(chain_index, candidate % params.sample_count);
        if is_in_segment(row) {
            candidates[candidate].ejected_col = board[row - params.segment_first_row];
        }
    }
}

fn is_blocked(square: Square) -> bool {
    let diag = locate_line(DIAG, square, params.first_residue);
    let anti = locate_line(ANTI, square, params.first_residue);
    return (diag.mask != 0u && (atomicLoad(&diags[diag.word_index]) & diag.mask) != 0u)
        || (anti.mask != 0u && (atomicLoad(&antis[anti.word_index]) & anti.mask) != 0u);
}

fn abs_diff(a: u32, b: u32) -> u32 {
    return max(a, b) - min(a, b);
}

fn prefers_row() -> bool {
    return params.step_index % 2u == 0u;
}

fn rank_candidate(chain: Square, ejected: Square, sample_index: u32, blocked: u32) -> u32 {
    if blocked == (ROW_BLOCKED | COL_BLOCKED) {
        return 0u;
    }
    if sample_index == 0u {
        return DIRECT_ASSIGNMENT;
    }
    if blocked == 0u && abs_diff(chain.row, ejected.row) != abs_diff(chain.col, ejected.col) {
        return FULL_SWAP;
    }
    let preferred = select(COL_BLOCKED, ROW_BLOCKED, prefers_row());
    return select(OTHER_HALF_SWAP, PREFERRED_HALF_SWAP, (blocked & preferred) == 0u);
}

// Runs for each segment of the lines in order, and ranks the candidates in the last one.
fn kernel_evaluate_candidates(candidate: u32) {
    let chain_index = candidate / params.sample_count;
    let sample_index = candidate % params.sample_count;
    let chain = load_chain(chain_index);
    if chain.row != EMPTY {
        let ejected = load_ejected(chain, chain_index, sample_index);
        if ejected.col != EMPTY {
            var blocked = select(0u, ROW_BLOCKED, is_blocked(Square(chain.row, ejected.col)))
                | select(0u, COL_BLOCKED, is_blocked(Square(ejected.row, chain.col)));
            if params.first_residue > 0u {
                blocked |= candidates[candidate].blocked;
            }
            let rank = rank_candidate(chain, ejected, sample_index, blocked);
            if params.first_residue + params.segment_residues < (1u << params.residue_bits) {
                candidates[candidate].blocked = blocked;
            } else if rank != 0u {
                atomicMax(&states[chain_index].score, (rank << 24u) | (MAX_INDEX - sample_index));
            }
        }
    }
}

fn build_move(chain_index: u32) -> Move {
    let chain = states[chain_index].chain;
    let ejected = states[chain_index].ejected;
    let rank = states[chain_index].rank;
    let in_row = Square(chain.row, ejected.col);
    let in_col = Square(ejected.row, chain.col);
    if rank == DIRECT_ASSIGNMENT {
        return Move(NO_SQUARE, array(chain, NO_SQUARE), NO_SQUARE);
    }
    if rank == FULL_SWAP {
        return Move(ejected, array(in_row, in_col), NO_SQUARE);
    }
    if (rank == PREFERRED_HALF_SWAP) == prefers_row() {
        return Move(ejected, array(in_row, NO_SQUARE), in_col);
    }
    return Move(ejected, array(in_col, NO_SQUARE), in_row);
}

fn get_slot(kind: u32, index: u32) -> u32 {
    return ((index + (params.seed << kind)) * (params.seed | 1u)) >> (32u - params.slot_bits);
}

fn get_line_slot(kind: u32, square: Square) -> u32 {
    return get_slot(kind, square.col + get_line_offset(kind, params.n, square.row));
}

// The slots of the ejected row and of the inserted diagonals. A smaller move repeats some.
fn get_slots(chain_index: u32) -> array<u32, 5> {
    let inserted = build_move(chain_index).inserted;
    var second = inserted[1];
    if second.row == EMPTY {
        second = inserted[0];
    }
    return array(
        get_slot(2u, states[chain_index].ejected.row),
        get_line_slot(DIAG, inserted[0]),
        get_line_slot(ANTI, inserted[0]),
        get_line_slot(DIAG, second),
        get_line_slot(ANTI, second),
    );
}

// A later step has a higher priority, so the table is cleared only once per round.
fn get_reservation(chain_index: u32) -> u32 {
    return ((params.step_index + 1u) << 24u) | (MAX_INDEX - chain_index);
}

fn kernel_reserve_slots(chain_index: u32) {
    if chain_index < params.chain_count {
        let chain = load_chain(chain_index);
        let score = atomicExchange(&states[chain_index].score, 0u);
        states[chain_index].rank = score >> 24u;
        if score != 0u {
            states[chain_index].chain = chain;
            states[chain_index].ejected = load_ejected(chain, chain_index, MAX_INDEX - (score & MAX_INDEX));
            var slots = get_slots(chain_index);
            for (var index = 0u; index < 5u; index++) {
                atomicMax(&table[slots[index]], get_reservation(chain_index));
            }
        }
        accumulate(EVALUATED_CHAINS, u32(chain.row != EMPTY));
    }
}

// Advances each chain that holds all its slots, and cancels the moves of the others.
fn kernel_check_reservations(chain_index: u32) {
    if chain_index < params.chain_count && states[chain_index].rank != 0u {
        var slots = get_slots(chain_index);
        var holds_all = true;
        for (var index = 0u; index < 5u; index++) {
            holds_all &= atomicLoad(&table[slots[index]]) == get_reservation(chain_index);
        }
        if holds_all {
            let chain = build_move(chain_index).chain;
            lists[params.rows_offset + chain_index] = chain.row;
            lists[get_col_offset(chain_index)] = chain.col;
            accumulate(FINISHED_CHAINS, u32(chain.row == EMPTY));
        } else {
            states[chain_index].rank = 0u;
        }
    }
}

// The lines of an ejected queen are set, and those of an inserted queen are clear.
fn toggle_square(square: Square, new_col: u32) {
    if square.row == EMPTY {
        return;
    }
    let diag = locate_line(DIAG, square, params.first_residue);
    let anti = locate_line(ANTI, square, params.first_residue);
    if diag.mask != 0u {
        atomicXor(&diags[diag.word_index], diag.mask);
    }
    if anti.mask != 0u {
        atomicXor(&antis[anti.word_index], anti.mask);
    }
    if is_in_segment(square.row) {
        board[square.row - params.segment_first_row] = new_col;
    }
}

fn kernel_commit_moves(chain_index: u32) {
    if chain_index < params.chain_count && states[chain_index].rank != 0u {
        let chosen = build_move(chain_index);
        toggle_square(chosen.ejected, EMPTY);
        toggle_square(chosen.inserted[0], chosen.inserted[0].col);
        toggle_square(chosen.inserted[1], chosen.inserted[1].col);
    }
}
