//! The shaders against the CPU, byte for byte.

use nqueens::{Backend, Board, CountOptions, Error, Proof, Shard, Solver, Start, bench};

use crate::common::*;

pub const TESTS: &[crate::Test<Solver>] = crate::list_tests![
    boards_match_pinned_hashes,
    small_boards_match_cpu,
    boards_match_cpu_around_each_boundary,
    conflicts_match_cpu,
    repairs_and_completions_match_cpu,
    counts_match_published_totals,
    counts_match_cpu_task_by_task,
    count_resumes_on_the_other_backend,
    bench_runs_both_backends,
];

const P_1: Start = Start::Paper { p: Some(1) };

fn assert_same_solution(gpu: &Solver, n: u32, start: Start) {
    let [on_gpu, on_cpu] =
        [gpu.clone(), cpu()].map(|solver| solver.seed(n.into()).solve(n, start).unwrap());
    assert_eq!((on_gpu.board, on_gpu.effort), (on_cpu.board, on_cpu.effort), "N = {n}, {start:?}");
    assert!(on_gpu.run.backend == Backend::Gpu && on_gpu.run.dispatches > 0);
}

fn assert_same_conflicts(gpu: &Solver, board: &Board) {
    assert_eq!(
        gpu.verify(board).unwrap().conflicts,
        cpu().verify(board).unwrap().conflicts,
        "{board:?}"
    );
}

fn boards_match_pinned_hashes(gpu: &Solver) {
    for (n, start, seed, expected) in PINNED {
        assert_eq!(
            compute_crc(&gpu.clone().seed(seed).solve(n, start).unwrap().board),
            expected,
            "N = {n}"
        );
    }
}

fn small_boards_match_cpu(gpu: &Solver) {
    for n in [1].into_iter().chain(4..=34) {
        [Start::default(), P_1, Start::Random]
            .into_iter()
            .for_each(|start| assert_same_solution(gpu, n, start));
    }
    assert!(matches!(gpu.solve(3, Start::Random), Err(Error::Impossible(_))));
}

fn boards_match_cpu_around_each_boundary(gpu: &Solver) {
    // A word, a workgroup, a tile, two tiles, and a word of classes.
    for n in [64, 256, 2048, 4096, 131_072].into_iter().flat_map(|n| n - 1..=n + 1) {
        assert_same_solution(gpu, n, Start::Random);
    }
    assert_same_solution(gpu, 30_002, P_1);
    assert_same_solution(gpu, 30_003, Start::Explicit);
    // One row past a dispatch.
    assert_same_solution(gpu, (1 << 21) + 1, Start::Random);
}

fn conflicts_match_cpu(gpu: &Solver) {
    for n in [1, 2, 3, 4, 31, 32, 33, 255, 256, 257, 2047, 2048, 2049, 100_000] {
        for (width, empty) in [(n, 0.0), (n, 0.5), (1, 0.0), (n, 1.0)] {
            assert_same_conflicts(gpu, &build_random_board(n, width, empty, n.into()));
        }
    }
    assert_same_conflicts(gpu, &cpu().solve(100_000, Start::Random).unwrap().board);
}

fn repairs_and_completions_match_cpu(gpu: &Solver) {
    let n = 20_000;
    for given in [
        build_random_board(n, n, 0.0, 0),
        build_random_board(n, 1, 0.0, 0),
        Board::new((0..n).collect()).unwrap(),
    ] {
        assert_eq!(gpu.repair(&given).unwrap().board, cpu().repair(&given).unwrap().board);
    }
    for start in [Start::Random, Start::Explicit] {
        for kept in [0, 1600, 10_000, 18_000, 19_900, 19_990] {
            let given = build_puzzle(n, start, kept, 0);
            let [on_gpu, on_cpu] = [gpu, &cpu()].map(|solver| solver.complete(&given).unwrap());
            assert_eq!(
                (on_gpu.board, on_gpu.effort),
                (on_cpu.board, on_cpu.effort),
                "{start:?}, {kept} kept"
            );
        }
    }
    let attacked = gpu.complete(&build_two_queens(100_000, [[1, 1], [99_999, 99_999]]));
    assert!(matches!(attacked, Err(Error::Impossible(Proof::Attack(_)))));
}

fn counts_match_published_totals(gpu: &Solver) {
    for (n, expected) in (1..=14).zip(SOLUTIONS) {
        assert_eq!(gpu.count(n, &CountOptions::new()).unwrap().solutions, expected, "N = {n}");
    }
}

fn counts_match_cpu_task_by_task(gpu: &Solver) {
    // With as many shards as tasks, each shard is one task.
    for (n, task_count, step) in [
        (8, 23, 1),
        (9, 128, 1),
        (18, 12_283, 1000),
        (19, 206_763, 8000),
        (20, 46_508, 15_000),
        (22, 176_870, 170_000),
    ] {
        let mut total = 0;
        for index in (1..=task_count).step_by(step) {
            let shard = Shard::new(index, task_count).unwrap();
            let [on_gpu, on_cpu] = [gpu, &cpu()]
                .map(|solver| solver.count_shard(n, shard, &CountOptions::new()).unwrap());
            assert_eq!(
                (on_gpu.tasks, on_gpu.subtotal),
                (1, on_cpu.subtotal),
                "N = {n}, shard {shard}"
            );
            total += on_cpu.subtotal;
        }
        assert!(total > 0, "N = {n}");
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
