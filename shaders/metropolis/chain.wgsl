// Runs one Metropolis chain in each workgroup: the counterpart of `src/metropolis/cpu.rs`.
//
// Each invocation evaluates one proposal of a window against the same board. The first accepted
// one is committed and the later ones are evaluated again, which gives the sequential chain.
//
// A chain's arrays are its columns, and then one byte for each line. If IS_LOCAL is 1, they are in
// the LOCAL_WORDS of workgroup memory during a dispatch.

struct Params {
    first_workgroup: u32,
    n: u32,
    window_len: u32,
    windows_per_sweep: u32,
    weight: u32,
    first_sweep: u32,
    first_window: u32,
    window_count: u32,
    stage: u32,
    stage_count: u32,
}

var<immediate> params: Params;

@group(0) @binding(1) var<storage, read_write> chains: array<u32>;
// For each chain and stage, the low and high words of the energy's sum and of the solution count.
@group(0) @binding(2) var<storage, read_write> sums: array<vec4u>;

var<workgroup> local_arrays: array<u32, LOCAL_WORDS>;
var<workgroup> thresholds: array<u32, MAX_DELTA + 1u>;
var<workgroup> min_accepted_lane: atomic<u32>;
var<workgroup> committing_lane: u32;
var<workgroup> energy: u32;

var<private> arrays_offset: u32;

fn load_word(index: u32) -> u32 {
    if IS_LOCAL == 1u {
        return local_arrays[index];
    }
    return chains[arrays_offset + index];
}

fn store_word(index: u32, value: u32) {
    if IS_LOCAL == 1u {
        local_arrays[index] = value;
    } else {
        chains[arrays_offset + index] = value;
    }
}

// The byte offsets of the counters of a square's two lines.
fn get_lines(row: u32, col: u32) -> vec2u {
    return vec2u(5u * params.n - 1u + row - col, 6u * params.n + row + col);
}

fn count_queens(row: u32, col: u32) -> i32 {
    let lines = get_lines(row, col);
    let words = vec2u(load_word(lines.x / 4u), load_word(lines.y / 4u));
    let counts = (words >> (lines % 4u * 8u)) & vec2u(0xffu);
    return i32(counts.x + counts.y);
}

fn add_to_counters(lines: vec2u, amount: i32) {
    let terms = vec2u(u32(amount)) << (lines % 4u * 8u);
    store_word(lines.x / 4u, load_word(lines.x / 4u) + terms.x);
    store_word(lines.y / 4u, load_word(lines.y / 4u) + terms.y);
}

fn move_queen(row: u32, old_col: u32, new_col: u32) {
    add_to_counters(get_lines(row, old_col), -1);
    add_to_counters(get_lines(row, new_col), 1);
    store_word(row, new_col);
}

fn run_window(key: u32, first_row: u32, lane: u32) {
    let pivot = reduce_range(key, params.n);
    let row = first_row + lane;
    let random_number = hash(key, lane);
    var is_pending = lane < params.window_len && row < params.n && row != pivot;
    loop {
        var cols: vec2u;
        var delta: i32;
        if is_pending {
            cols = vec2u(load_word(row), load_word(pivot));
            let is_attack = abs(i32(row - pivot)) == abs(i32(cols.x - cols.y));
            delta = count_queens(row, cols.y) + count_queens(pivot, cols.x) + 4 + 2 * i32(is_attack)
                - count_queens(row, cols.x) - count_queens(pivot, cols.y);
            if random_number <= thresholds[clamp(delta, 0, i32(MAX_DELTA))] {
                atomicMin(&min_accepted_lane, lane);
            }
        }
        workgroupBarrier();
        if lane == 0u {
            committing_lane = atomicExchange(&min_accepted_lane, EMPTY);
        }
        let accepted_lane = workgroupUniformLoad(&committing_lane);
        if accepted_lane == EMPTY {
            return;
        }
        if lane == accepted_lane {
            move_queen(row, cols.x, cols.y);
            move_queen(pivot, cols.y, cols.x);
            energy += u32(delta);
        }
        is_pending &= lane > accepted_lane;
        if IS_LOCAL == 0u {
            storageBarrier();
        }
        workgroupBarrier();
    }
}

@compute @workgroup_size(MAX_WINDOW_LEN)
fn advance_chain(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    let chain = params.first_workgroup + id.x;
    let header = chain * (HEADER_WORDS + 2u * params.n);
    arrays_offset = header + HEADER_WORDS;
    let local_words = IS_LOCAL * 2u * params.n;
    for (var index = lane; index < local_words; index += MAX_WINDOW_LEN) {
        local_arrays[index] = chains[arrays_offset + index];
    }
    if lane == 0u {
        energy = chains[header + 1u];
        atomicStore(&min_accepted_lane, EMPTY);
        thresholds[0] = 0xffffffffu;
        for (var delta = 1u; delta <= MAX_DELTA; delta++) {
            thresholds[delta] = reduce_range(thresholds[delta - 1u], params.weight);
        }
    }
    workgroupBarrier();

    let seed = chains[header];
    let sums_index = chain * params.stage_count + params.stage;
    var stage_sums = sums[sums_index];
    var sweep = params.first_sweep;
    var window = params.first_window;
    var done = 0u;
    for (; done < params.window_count; done++) {
        run_window(hash(hash(seed, sweep), window), window * params.window_len, lane);
        let terms = vec2u(energy, u32(energy == 0u));
        let carries = vec2u(stage_sums.xz > ~terms);
        stage_sums += vec4u(terms.x, carries.x, terms.y, carries.y);
        window++;
        if window == params.windows_per_sweep {
            window = 0u;
            sweep++;
        }
    }

    var index = lane;
    for (; index < local_words; index += MAX_WINDOW_LEN) {
        chains[arrays_offset + index] = local_arrays[index];
    }
    assert_loop_completed(done == params.window_count && index >= local_words);
    if lane == 0u {
        chains[header + 1u] = energy;
        sums[sums_index] = stage_sums;
    }
    report_completion(lane);
}
