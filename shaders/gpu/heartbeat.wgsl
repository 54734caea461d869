// Runs in a submission that has only copies, so that the host can tell whether it executed.

@compute @workgroup_size(WORKGROUP_SIZE)
fn heartbeat(@builtin(local_invocation_index) local_index: u32) {
    report_completion(local_index);
}
