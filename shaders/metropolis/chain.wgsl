// Runs one Metropolis chain in each workgroup: the counterpart of `src/metropolis/cpu/`.
//
// Each invocation evaluates one proposal of a window against the same board. The first accepted
// one is committed and the later ones are evaluated again, which gives the sequential chain.
//
// A chain's arrays are its columns, and then one byte for each line. If IS_LOCAL is 1, they are in
// the LOCAL_WORDS of workgroup memory during a dispatch. HAS_VACANCY is 1 for `Moves::Vacancy`.

@group(0) @binding(1) var<storage, read_write> chains: array<atomic<u32>>;
// For each chain and stage, the low and high words of the energy's sum and of the solution count.
@group(0) @binding(2) var<storage, read_write> sums: array<vec4u>;

var<workgroup> local_arrays: array<atomic<u32>, LOCAL_WORDS>;
var<workgroup> thresholds: array<u32, MAX_DELTA + 1u>;
var<workgroup> min_accepted_lane: atomic<u32>;
var<workgroup> energy: u32;

var<private> arrays_offset: u32;

fn load_word(index: u32) -> u32 {
    if IS_LOCAL == 1u {
        return atomicLoad(&local_arrays[index]);
    }
    return atomicLoad(&chains[arrays_offset + index]);
}

fn add_to_word(index: u32, term: u32) {
    if IS_LOCAL == 1u {
        atomicAdd(&local_arrays[index], term);
    } else {
        atomicAdd(&chains[arrays_offset + index], term);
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
    add_to_word(lines.x / 4u, terms.x);
    add_to_word(lines.y / 4u, terms.y);
}

fn move_queen(row: u32, old_col: u32, new_col: u32) {
    add_to_counters(get_lines(row, old_col), -1);
    add_to_counters(get_lines(row, new_col), 1);
}

fn run_window(key: u32, first_proposal: u32, lane: u32) {
    var pivot = 0u;
    var row = first_proposal + lane;
    var is_pending = lane < params.window_len && row < params.n;
    if HAS_VACANCY == 1u {
        row = reduce_range(hash(key, MAX_WINDOW_LEN + lane), params.n);
    } else {
        pivot = reduce_range(key, params.n);
    }
    is_pending &= row != pivot;
    let random_number = hash(key, lane);
    loop {
        var cols: vec2u;
        var delta: i32;
        if is_pending {
            cols = vec2u(load_word(row), load_word(pivot));
            delta = count_queens(row, cols.y) - count_queens(row, cols.x) + 2;
            if HAS_VACANCY == 0u {
                // Two queens that attack each other are counted twice, and attack after the swap.
                let is_attack = any(get_lines(row, cols.x) == get_lines(pivot, cols.y));
                delta += count_queens(pivot, cols.x) - count_queens(pivot, cols.y) + select(2, 4, is_attack);
            }
            if random_number <= thresholds[clamp(delta, 0, i32(MAX_DELTA))] {
                atomicMin(&min_accepted_lane, lane);
            }
        }
        let accepted_lane = workgroupUniformLoad(&min_accepted_lane);
        if accepted_lane == EMPTY {
            return;
        }
        if IS_LOCAL == 0u {
            storageBarrier();
        }
        if lane == accepted_lane {
            move_queen(row, cols.x, cols.y);
            if HAS_VACANCY == 0u {
                move_queen(pivot, cols.y, cols.x);
            }
            add_to_word(row, cols.y - cols.x);
            add_to_word(pivot, cols.x - cols.y);
            energy += u32(delta);
            atomicStore(&min_accepted_lane, EMPTY);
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
        atomicStore(&local_arrays[index], atomicLoad(&chains[arrays_offset + index]));
    }
    if lane == 0u {
        energy = atomicLoad(&chains[header + 1u]);
        atomicStore(&min_accepted_lane, EMPTY);
        thresholds[0] = 0xffffffffu;
        for (var delta = 1u; delta <= MAX_DELTA; delta++) {
            thresholds[delta] = reduce_range(thresholds[delta - 1u], params.weight);
        }
    }
    workgroupBarrier();

    let seed = atomicLoad(&chains[header]);
    var sweep = params.first_sweep;
    var sweep_key = hash(seed, sweep);
    var window = params.first_window;
    // An estimate's N is small enough that the sums of one dispatch fit 32 bits.
    var dispatch_sums = vec2u();
    var finished_windows = 0u;
    for (; finished_windows < params.window_count; finished_windows++) {
        run_window(hash(sweep_key, window), window * params.window_len, lane);
        if HAS_VACANCY == 1u && lane == 0u {
            dispatch_sums += vec2u(energy, u32(energy == 0u && count_queens(0u, load_word(0u)) == 0));
        }
        window++;
        if window == params.windows_per_sweep {
            window = 0u;
            sweep++;
            sweep_key = hash(seed, sweep);
        }
    }

    var index = lane;
    for (; index < local_words; index += MAX_WINDOW_LEN) {
        atomicStore(&chains[arrays_offset + index], atomicLoad(&local_arrays[index]));
    }
    assert_loop_completed(finished_windows == params.window_count && index >= local_words);
    if lane == 0u {
        atomicStore(&chains[header + 1u], energy);
        let sums_index = chain * params.stage_count + params.stage;
        let carries = vec2u(sums[sums_index].xz > ~dispatch_sums);
        sums[sums_index] += vec4u(dispatch_sums.x, carries.x, dispatch_sums.y, carries.y);
    }
    report_completion(lane);
}
