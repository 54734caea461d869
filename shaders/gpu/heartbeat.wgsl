// Runs in a submission that has only copies, so that the host can tell whether it executed.

@compute @workgroup_size(1)
fn heartbeat() {
    report_completion(0u);
}
