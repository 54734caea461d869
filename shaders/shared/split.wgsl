// `Stream::dispatch` splits a dispatch into parts that each fit a submission. The including shader's
// `Params` have the `first_workgroup` of the part.

// The index of an invocation in the whole dispatch.
fn get_invocation(id: vec3u) -> u32 {
    return params.first_workgroup * WORKGROUP_SIZE + id.x;
}
