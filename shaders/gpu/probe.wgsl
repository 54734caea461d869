// Scattered atomic updates, which `src/gpu/probe.rs` times.

@group(0) @binding(1) var<storage, read_write> table: array<atomic<u32>>;

fn kernel_update_scattered(index: u32) {
    accumulate(0u, u32(atomicAdd(&table[hash(params.seed, index) & params.index_mask], 1u) == EMPTY));
}
