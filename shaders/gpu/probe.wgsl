// Scattered atomic updates, which `src/gpu/probe.rs` times.

@group(0) @binding(1) var<storage, read_write> table: array<atomic<u32>>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn update_scattered(@builtin(global_invocation_id) id: vec3u) {
    accumulate(0u, u32(atomicAdd(&table[hash(params.seed, get_invocation(id)) & params.index_mask], 1u) == EMPTY));
    report_completion(id.x % WORKGROUP_SIZE);
}
