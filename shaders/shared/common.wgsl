// Lines and random numbers: the counterparts of `src/geometry.rs` and `src/util/random.rs`.

const EMPTY = 0xffffffffu;

const DIAG = 0u;
const ANTI = 1u;
const COL = 2u;

struct Square {
    row: u32,
    col: u32,
}

// The index of a square's line is its column plus this offset. The sum takes up to 33 bits.
fn get_line_offset(kind: u32, n: u32, row: u32) -> u32 {
    return select(select(0u, row, kind == ANTI), n - 1u - row, kind == DIAG);
}

// The index of a square's line, as its low `bit_count` bits and the rest, which must fit 32 bits.
fn split_line_index(kind: u32, n: u32, square: Square, bit_count: u32) -> vec2u {
    let offset = get_line_offset(kind, n, square.row);
    let mask = (1u << bit_count) - 1u;
    let low = (square.col & mask) + (offset & mask);
    return vec2u(low & mask, (square.col >> bit_count) + (offset >> bit_count) + (low >> bit_count));
}

fn mix(value: u32) -> u32 {
    var x = (value ^ (value >> 16u)) * 0x85ebca6bu;
    x = (x ^ (x >> 13u)) * 0xc2b2ae35u;
    return x ^ (x >> 16u);
}

fn hash(seed: u32, index: u32) -> u32 {
    return mix((index * 0x9e3779b9u) ^ seed);
}

// The high word of the product, from 16-bit halves, since 64-bit integers are optional in WGSL.
fn reduce_range(value: u32, bound: u32) -> u32 {
    let a = vec2u(value & 0xffffu, value >> 16u);
    let b = vec2u(bound & 0xffffu, bound >> 16u);
    let first = a.y * b.x + ((a.x * b.x) >> 16u);
    let second = a.x * b.y + (first & 0xffffu);
    return a.y * b.y + (first >> 16u) + (second >> 16u);
}
