//! The shaders against pinned and published results. `nqueens::selftest` compares them with the CPU.

use nqueens::{Backend, CountOptions, Error, Solver, bench};

use crate::common::*;

pub const TESTS: &[crate::Test<Solver>] = crate::list_tests![
    boards_match_pinned_hashes,
    counts_match_published_totals,
    count_resumes_on_the_other_backend,
    bench_runs_both_backends,
];

fn boards_match_pinned_hashes(gpu: &Solver) {
    for (n, start, seed, expected) in PINNED {
        assert_eq!(
            compute_crc(&gpu.clone().seed(seed).solve(n, start).unwrap().board),
            expected,
            "N = {n}"
        );
    }
}

fn counts_match_published_totals(gpu: &Solver) {
    for (n, expected) in (1..=14).zip(SOLUTIONS) {
        assert_eq!(gpu.count(n, &CountOptions::new()).unwrap().solutions, expected, "N = {n}");
    }
}

fn count_resumes_on_the_other_backend(gpu: &Solver) {
    let directory = tempfile::tempdir().unwrap();
    let options = CountOptions::new().checkpoint(directory.path().join("15.json"));
    let token = nqueens::CancelToken::new();
    let cancelling_solver =
        gpu.clone().threads(1).cancel_token(token.clone()).on_progress(move |_| token.cancel());
    assert!(matches!(cancelling_solver.count(15, &options), Err(Error::Cancelled)));
    let resumed = cpu().count(15, &options).unwrap();
    assert!(
        resumed.solutions == SOLUTIONS[14] && (1..resumed.tasks).contains(&resumed.tasks_resumed)
    );
}

fn bench_runs_both_backends(gpu: &Solver) {
    let plan = bench::Plan { sizes: Some(vec![500]), count_sizes: Some(vec![8]), repeats: 2 };
    let report = bench::run(gpu, &plan).unwrap();
    let on_gpu = report
        .samples
        .iter()
        .filter(|sample| sample.backend == Backend::Gpu && sample.dispatches > 0);
    assert_eq!((report.samples.len(), on_gpu.count()), (24, 12));
    assert!(report.to_string().contains(&report.adapter.unwrap().name));
}
