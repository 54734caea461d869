// Greedy assignment. `src/local_search/cpu/greedy.rs` is its CPU counterpart, and explains it.
//
// A workgroup copies the lines of a few adjacent tiles to workgroup memory, fills each tile with
// one invocation, and copies the lines back. Its tiles' rows share a 32-byte sector of the board.

const GREEDY_WORKGROUP_SIZE = 64u;
const INVOCATIONS_PER_TILE = GREEDY_WORKGROUP_SIZE / TILES_PER_WORKGROUP;

const WINDOW_BITS = 256u;

// The offsets of a tile's arrays in `tile_words`. The odd total avoids bank conflicts.
const DIAG_OFFSET = 0u;
const ANTI_OFFSET = 130u;
const COL_OFFSET = 260u;
const FREE_COUNT_OFFSET = 326u;
const ROW_MASK_OFFSET = 334u;
const TILE_WORDS = 351u;

@group(0) @binding(1) var<storage, read_write> board: array<u32>;
@group(0) @binding(2) var<storage, read_write> diags: array<u32>;
@group(0) @binding(3) var<storage, read_write> antis: array<u32>;
@group(0) @binding(4) var<storage, read_write> cols: array<u32>;

var<workgroup> tile_words: array<u32, TILES_PER_WORKGROUP * TILE_WORDS>;

struct Tile {
    is_active: bool,
    // Its offset in `tile_words`.
    base: u32,
    col_residue: u32,
    // The offsets of its lines in `diags`, `antis` and `cols`.
    first_words: vec3u,
    // Its first row in the batch, as an index into the batch, and the number of its rows there.
    first_batch_index: u32,
    row_count: u32,
    // The indices of the diagonal and anti-diagonal through that row's first square.
    first_diag: u32,
    first_anti: u32,
}

fn describe_tile(tile_index: u32) -> Tile {
    let residue_mask = (1u << params.residue_bits) - 1u;
    let row_residue = params.first_tile + tile_index;
    let col_residue = (params.slope * row_residue + params.shift) & residue_mask;
    let first_batch_index = (row_residue - params.first_row) & residue_mask;
    let square = Square(params.first_row + first_batch_index, col_residue);
    let diag = split_line_index(DIAG, params.n, square, params.residue_bits);
    let anti = split_line_index(ANTI, params.n, square, params.residue_bits);
    let first_residues = vec3u(params.first_residue, params.first_anti_residue, params.first_col_residue);
    let residue_indices = vec3u(diag.x, anti.x, col_residue) - first_residues;
    return Tile(
        tile_index < params.tile_count && first_batch_index < params.row_count
            && all(residue_indices < vec3u(params.segment_residues)),
        tile_index % TILES_PER_WORKGROUP * TILE_WORDS,
        col_residue,
        residue_indices * vec3u(vec2u(get_residue_words32(DIAG)), get_residue_words32(COL)),
        first_batch_index,
        ((params.row_count - first_batch_index - 1u) >> params.residue_bits) + 1u,
        diag.y,
        anti.y,
    );
}

// A word with the bits below `end` set, if its first bit has the index `first`.
fn get_mask_below(end: u32, first: u32) -> u32 {
    let count = max(end, first) - first;
    return select((1u << count) - 1u, 0xffffffffu, count >= 32u);
}

fn get_row(tile: Tile, row_index: u32) -> u32 {
    return params.first_row + tile.first_batch_index + (row_index << params.residue_bits);
}

fn load_tile(tile: Tile, lane: u32) {
    for (var word = lane; word < get_residue_words32(DIAG); word += INVOCATIONS_PER_TILE) {
        tile_words[tile.base + DIAG_OFFSET + word] = diags[tile.first_words.x + word];
        tile_words[tile.base + ANTI_OFFSET + word] = antis[tile.first_words.y + word];
    }
    // Columns that are off the board count as occupied.
    let col_count = ((params.n - 1u - tile.col_residue) >> params.residue_bits) + 1u;
    for (var word = lane; word < FREE_COUNT_OFFSET - COL_OFFSET; word += INVOCATIONS_PER_TILE) {
        var occupied = ~get_mask_below(col_count, 32u * word);
        if word < get_residue_words32(COL) {
            occupied |= cols[tile.first_words.z + word];
        }
        tile_words[tile.base + COL_OFFSET + word] = occupied;
    }
    for (var word = lane; 32u * word < tile.row_count; word += INVOCATIONS_PER_TILE) {
        var unassigned = 0u;
        for (var bit = 0u; bit < min(32u, tile.row_count - 32u * word); bit++) {
            unassigned |= u32(board[get_row(tile, 32u * word + bit) - params.segment_first_row] == EMPTY) << bit;
        }
        tile_words[tile.base + ROW_MASK_OFFSET + word] = unassigned;
    }
}

fn store_tile(tile: Tile, lane: u32) {
    for (var word = lane; word < get_residue_words32(COL); word += INVOCATIONS_PER_TILE) {
        cols[tile.first_words.z + word] = tile_words[tile.base + COL_OFFSET + word];
    }
    var word = lane;
    for (; word < get_residue_words32(DIAG); word += INVOCATIONS_PER_TILE) {
        diags[tile.first_words.x + word] = tile_words[tile.base + DIAG_OFFSET + word];
        antis[tile.first_words.y + word] = tile_words[tile.base + ANTI_OFFSET + word];
    }
    assert_loop_completed(word >= get_residue_words32(DIAG));
}

// The 32 bits that start at `bit` of the array at `offset`.
fn load_unaligned(offset: u32, bit: u32) -> u32 {
    let index = offset + bit / 32u;
    return (tile_words[index] >> (bit % 32u)) | ((tile_words[index + 1u] << 1u) << (31u - bit % 32u));
}

fn set_bit(offset: u32, bit: u32) {
    tile_words[offset + bit / 32u] |= 1u << (bit % 32u);
}

fn get_window_count() -> u32 {
    return (get_tile_size() + WINDOW_BITS - 1u) / WINDOW_BITS;
}

fn get_window_width() -> u32 {
    return (get_tile_size() + get_window_count() - 1u) / get_window_count();
}

fn count_free_cols(tile: Tile, window: u32) {
    let width = get_window_width();
    var count = 0u;
    for (var bit = 0u; bit < width && window < get_window_count(); bit += 32u) {
        count += countOneBits(~load_unaligned(tile.base + COL_OFFSET, window * width + bit) & get_mask_below(width, bit));
    }
    tile_words[tile.base + FREE_COUNT_OFFSET + window] = count;
}

fn assign_row(tile: Tile, row_index: u32, window_count: u32, width: u32) -> bool {
    let row = get_row(tile, row_index);
    let random = hash(params.seed, row);
    let choices = ((vec2u(random, random >> 10u) & vec2u(1023u)) * window_count) >> vec2u(10u);
    let start = ((random >> 20u) * width) >> 12u;
    let free_counts = tile.base + FREE_COUNT_OFFSET;
    var window = select(choices.x, choices.y, tile_words[free_counts + choices.y] > tile_words[free_counts + choices.x]);
    let diag = tile.first_diag - row_index;
    let anti = tile.first_anti + row_index;
    // Each window has eight words, which are tested cyclically from that of `start`.
    for (var step = 0u; step < 8u * window_count; step++) {
        let bit = (start / 32u + step) % 8u * 32u;
        let first_col = window * width + bit;
        let blocked = load_unaligned(tile.base + COL_OFFSET, first_col)
            | load_unaligned(tile.base + DIAG_OFFSET, diag + first_col)
            | load_unaligned(tile.base + ANTI_OFFSET, anti + first_col);
        let safe = ~blocked & get_mask_below(width, bit);
        if safe != 0u {
            let from_start = safe & (0xffffffffu << (start % 32u));
            let col_index = first_col + firstTrailingBit(select(safe, from_start, from_start != 0u));
            set_bit(tile.base + COL_OFFSET, col_index);
            set_bit(tile.base + DIAG_OFFSET, diag + col_index);
            set_bit(tile.base + ANTI_OFFSET, anti + col_index);
            tile_words[free_counts + window] -= 1u;
            board[row - params.segment_first_row] = (col_index << params.residue_bits) | tile.col_residue;
            return true;
        }
        if step % 8u == 7u {
            window = select(window + 1u, 0u, window + 1u == window_count);
        }
    }
    return false;
}

fn fill_tile(tile: Tile) {
    let window_count = get_window_count();
    let width = get_window_width();
    var count = 0u;
    for (var word = 0u; 32u * word < tile.row_count; word++) {
        for (var rows = tile_words[tile.base + ROW_MASK_OFFSET + word]; rows != 0u; rows &= rows - 1u) {
            count += u32(assign_row(tile, 32u * word + firstTrailingBit(rows), window_count, width));
        }
    }
    accumulate(ASSIGNED_ROWS, count);
}

@compute @workgroup_size(GREEDY_WORKGROUP_SIZE)
fn assign_greedy(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local_index: u32) {
    let tile = describe_tile((params.first_workgroup + group.x) * TILES_PER_WORKGROUP + local_index % TILES_PER_WORKGROUP);
    let lane = local_index / TILES_PER_WORKGROUP;
    if tile.is_active {
        load_tile(tile, lane);
    }
    workgroupBarrier();
    count_free_cols(tile, lane);
    workgroupBarrier();
    if tile.is_active && lane == 0u {
        fill_tile(tile);
    }
    workgroupBarrier();
    if tile.is_active {
        store_tile(tile, lane);
    }
    report_completion(local_index);
}
