// Enumerates half boards breadth first. `src/count/cpu/enumerate.rs` is its CPU counterpart.
//
// A node is a `vec4u` of its free columns, its falling and rising diagonals in the next row, and
// its list. A fixed number of workgroups strides over the nodes, whose number only the device knows.

// The rows that `finish_halves` fills at once.
const LAST_ROWS = 4u;

// With the 24 orders of four queens in lexicographic order, bit i of `ORDERS_q[r]` is set if
// order i has queen q in row r.
const ORDERS_0 = vec4u(0x00003fu, 0x0c30c0u, 0x514500u, 0xa28a00u);
const ORDERS_1 = vec4u(0x000fc0u, 0x30c003u, 0x861014u, 0x492028u);
const ORDERS_2 = vec4u(0x03f000u, 0xc0030cu, 0x280861u, 0x140492u);
const ORDERS_3 = vec4u(0xfc0000u, 0x030c30u, 0x00a28au, 0x005145u);

const QUEUE_LEN = 1024u;

struct Params {
    n: u32,
    list_count: u32,
    // The number of rows that the parents have filled.
    depth: u32,
    node_capacity: u32,
    half_capacity: u32,
    // `expand_nodes` keeps only the children whose hash, masked, is `wave`.
    wave_mask: u32,
    wave: u32,
    invocation_count: u32,
}

var<immediate> params: Params;
@group(0) @binding(3) var<storage, read_write> parents: array<vec4u>;
// Nodes, or for `finish_halves` a stored signature, its bucket and its index in the bucket.
@group(0) @binding(4) var<storage, read_write> children: array<vec4u>;
@group(0) @binding(5) var<storage, read_write> buckets: array<atomic<u32>>;

var<workgroup> reserved_count: atomic<u32>;
var<workgroup> reservation: vec2u;
var<workgroup> queued_nodes: array<vec4u, WORKGROUP_SIZE>;
// Each entry is `order << 8 | local_index`.
var<workgroup> queue: array<u32, QUEUE_LEN>;

// Reserves `count` entries with one global atomic per workgroup. Returns this invocation's offset
// in the workgroup's range, that range's start, and its length.
fn reserve_entries(counter: u32, count: u32, local_index: u32) -> vec3u {
    var offset = 0u;
    if count != 0u {
        offset = atomicAdd(&reserved_count, count);
    }
    workgroupBarrier();
    if local_index == 0u {
        let total = atomicExchange(&reserved_count, 0u);
        reservation = vec2u(atomicAdd(&counters[counter], total), total);
    }
    return vec3u(offset, workgroupUniformLoad(&reservation));
}

// The first call of each kernel that reserves entries, so it also initializes their count.
fn load_parent_count(local_index: u32) -> u32 {
    if local_index == 0u {
        atomicStore(&reserved_count, 0u);
    }
    let count = load_counter(params.depth, local_index);
    if local_index == 0u && count > params.node_capacity {
        atomicMax(&counters[MAX_NODE_COUNT], count);
    }
    return min(count, params.node_capacity);
}

fn place_queen(node: vec4u, queen: u32) -> vec4u {
    return vec4u(node.x ^ queen, (node.y | queen) >> 1u, (node.z | queen) << 1u, node.w);
}

// Writes the root of each list, and resets the node counters.
@compute @workgroup_size(WORKGROUP_SIZE)
fn create_roots(@builtin(global_invocation_id) id: vec3u) {
    if id.x < HALF_COUNT {
        atomicStore(&counters[id.x], select(0u, params.list_count, id.x == 0u));
    }
    if id.x < params.list_count {
        let root = vec4u(lists[id.x].cols, 0u, 0u, id.x);
        children[id.x] = root;
        accumulate(NODE_BALANCE, hash_words(root));
        var sum = root.x + lists[id.x].first_bucket + lists[id.x].required_bits[0] + lists[id.x].required_bits[1]
            + lists[id.x].key_bits[0] + lists[id.x].key_bits[1];
        for (var row = 0u; row < 14u; row++) {
            sum += lists[id.x].open[row];
        }
        accumulate(RESULT, sum * (2u * id.x + 1u));
    }
    report_completion(id.x % WORKGROUP_SIZE);
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn expand_nodes(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local_index: u32) {
    let parent_count = load_parent_count(local_index);
    var balance = 0u;
    var first = group.x * WORKGROUP_SIZE;
    for (; first < parent_count; first += params.invocation_count) {
        var node = vec4u();
        if first + local_index < parent_count {
            node = parents[first + local_index];
        }
        balance -= hash_words(node);
        var safe = node.x & ~(node.y | node.z) & lists[node.w].open[params.depth];
        if params.wave_mask != 0u {
            safe = select(0u, safe, (mix(hash_words(node)) & params.wave_mask) == params.wave);
        }
        let entries = reserve_entries(params.depth + 1u, countOneBits(safe), local_index);
        for (var index = entries.x + entries.y; safe != 0u && index < params.node_capacity; index++) {
            let child = place_queen(node, safe & (0u - safe));
            children[index] = child;
            balance += hash_words(child);
            safe &= safe - 1u;
        }
    }
    assert_loop_completed(first >= parent_count && can_still_loop(params.list_count));
    accumulate(NODE_BALANCE, balance);
    report_completion(local_index);
}

// The four free columns of a node.
fn split_queens(free_cols: u32) -> vec4u {
    let three = free_cols & (free_cols - 1u);
    let two = three & (three - 1u);
    let one = two & (two - 1u);
    return vec4u(free_cols ^ three, three ^ two, two ^ one, one);
}

// The orders that put a queen in a row where its square is not among `safe`.
fn get_blocked_orders(queen: u32, orders: vec4u, safe: vec4u) -> u32 {
    let blocked = select(vec4u(), orders, (safe & vec4u(queen)) == vec4u());
    return blocked.x | blocked.y | blocked.z | blocked.w;
}

// The orders in which two queens, `left` and `right`, are as many rows as columns apart.
fn get_attacking_orders(left: u32, a: vec4u, right: u32, b: vec4u) -> u32 {
    let one = (a.xyz & b.yzw) | (b.xyz & a.yzw);
    let two = (a.xy & b.zw) | (b.xy & a.zw);
    return select(0u, one.x | one.y | one.z, right >> 1u == left)
        | select(0u, two.x | two.y, right >> 2u == left)
        | select(0u, (a.x & b.w) | (b.x & a.w), right >> 3u == left);
}

// Tests all 24 orders of a node's free columns without a branch.
fn get_valid_orders(node: vec4u) -> u32 {
    if params.n < 2u * LAST_ROWS {
        return 1u;
    }
    let rows = vec4u(0u, 1u, 2u, 3u);
    let open = vec4u(
        lists[node.w].open[params.depth],
        lists[node.w].open[params.depth + 1u],
        lists[node.w].open[params.depth + 2u],
        lists[node.w].open[params.depth + 3u],
    );
    let safe = open & ~((vec4u(node.y) >> rows) | (vec4u(node.z) << rows));
    let q = split_queens(node.x);
    let blocked = get_blocked_orders(q.x, ORDERS_0, safe) | get_blocked_orders(q.y, ORDERS_1, safe)
        | get_blocked_orders(q.z, ORDERS_2, safe) | get_blocked_orders(q.w, ORDERS_3, safe);
    let attacking = get_attacking_orders(q.x, ORDERS_0, q.y, ORDERS_1) | get_attacking_orders(q.x, ORDERS_0, q.z, ORDERS_2)
        | get_attacking_orders(q.x, ORDERS_0, q.w, ORDERS_3) | get_attacking_orders(q.y, ORDERS_1, q.z, ORDERS_2)
        | get_attacking_orders(q.y, ORDERS_1, q.w, ORDERS_3) | get_attacking_orders(q.z, ORDERS_2, q.w, ORDERS_3);
    return 0xffffffu & ~(blocked | attacking);
}

fn get_crossing_count() -> u32 {
    return params.n - 1u - min(params.n % 2u, params.n - 1u);
}

fn compute_signature(node: vec4u, order: u32) -> vec2u {
    var half_board = node;
    if params.n >= 2u * LAST_ROWS {
        let q = split_queens(node.x);
        let bit = vec4u(1u << order);
        let queens = select(vec4u(), q.xxxx, (ORDERS_0 & bit) == bit) | select(vec4u(), q.yyyy, (ORDERS_1 & bit) == bit)
            | select(vec4u(), q.zzzz, (ORDERS_2 & bit) == bit) | select(vec4u(), q.wwww, (ORDERS_3 & bit) == bit);
        half_board = place_queen(place_queen(place_queen(place_queen(node, queens.x), queens.y), queens.z), queens.w);
    }
    // The rising diagonals of a top are the falling ones of a bottom, and conversely.
    let fields = vec2u(half_board.z >> 1u, half_board.y >> (params.n % 2u)) & vec2u((1u << get_crossing_count()) - 1u);
    return select(fields, fields.yx, node.w % 2u == 1u);
}

fn get_required_bits(list: u32) -> vec2u {
    return vec2u(lists[list].required_bits[0], lists[list].required_bits[1]);
}

fn remove_orders_without_required_bits(node: vec4u, orders: u32) -> u32 {
    let required = get_required_bits(node.w);
    var remaining = orders;
    for (var untested = select(0u, orders, any(required != vec2u())); untested != 0u; untested &= untested - 1u) {
        if any((compute_signature(node, firstTrailingBit(untested)) & required) != required) {
            remaining ^= untested & (0u - untested);
        }
    }
    return remaining;
}

fn append_key_bits(key: u32, field: u32, key_bits: u32) -> u32 {
    var result = key;
    for (var bits = key_bits; bits != 0u; bits &= bits - 1u) {
        result = 2u * result + u32((field & bits & (0u - bits)) != 0u);
    }
    return result;
}

// Writes a half board with its bucket, and returns its checksum. The stored signature lacks the
// long diagonals, which the class of the bucket implies.
fn store_half(index: u32, list: u32, signature: vec2u) -> u32 {
    let key = append_key_bits(append_key_bits(0u, signature.x, lists[list].key_bits[0]), signature.y, lists[list].key_bits[1]);
    var bucket = lists[list].first_bucket + get_gray_rank(key);
    var stored = signature;
    if params.n % 2u == 0u {
        let long_bit = vec2u(1u << (params.n / 2u - 1u));
        let has_long = (signature & long_bit) == long_bit;
        stored = (signature & (long_bit - 1u)) | ((signature >> vec2u(1u)) & ~(long_bit - 1u));
        stored.y |= select(0u, DOUBLE_WEIGHT, all(has_long));
        bucket += select(0u, get_key_count(list), any(has_long));
    }
    children[index] = vec4u(stored, bucket, atomicAdd(&buckets[bucket], 1u));
    return hash_words(vec4u(stored, 1u, 0u));
}

// A node has 0 to 24 half boards, so they pass through a queue that spreads them evenly.
@compute @workgroup_size(WORKGROUP_SIZE)
fn finish_halves(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local_index: u32) {
    let parent_count = load_parent_count(local_index);
    var node_checksum = 0u;
    var half_checksum = 0u;
    var first = group.x * WORKGROUP_SIZE;
    for (; first < parent_count; first += params.invocation_count) {
        var orders = 0u;
        if first + local_index < parent_count {
            let node = parents[first + local_index];
            node_checksum += hash_words(node);
            queued_nodes[local_index] = node;
            orders = remove_orders_without_required_bits(node, get_valid_orders(node));
        }
        let entries = reserve_entries(HALF_COUNT, countOneBits(orders), local_index);
        var position = entries.x;
        let total = workgroupUniformLoad(&reservation).y;
        for (var queue_start = 0u; queue_start < total; queue_start += QUEUE_LEN) {
            for (; orders != 0u && position < queue_start + QUEUE_LEN; position++) {
                queue[position - queue_start] = (firstTrailingBit(orders) << 8u) | local_index;
                orders &= orders - 1u;
            }
            workgroupBarrier();
            for (var offset = local_index; offset < min(QUEUE_LEN, total - queue_start); offset += WORKGROUP_SIZE) {
                let node = queued_nodes[queue[offset] % 256u];
                let index = entries.y + queue_start + offset;
                if index < params.half_capacity {
                    half_checksum += store_half(index, node.w, compute_signature(node, queue[offset] >> 8u));
                }
            }
            workgroupBarrier();
        }
    }
    assert_loop_completed(first >= parent_count && can_still_loop(params.list_count));
    accumulate(NODE_BALANCE, 0u - node_checksum);
    accumulate(HALF_BALANCE, half_checksum);
    report_completion(local_index);
}
