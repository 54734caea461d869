//! The jobs of each check. A new kernel needs a row in [`CHECKS`], which `tests/gpu` runs too.

use super::Check;
use crate::count::Shard;
use crate::error::Result;
use crate::initial::Start;
use crate::job::Job;
use crate::metropolis::SampleOptions;
use crate::model::Board;
use crate::solver::Solver;
use crate::util::random::{hash, reduce_range};

/// Every check, in the order in which [`run`](super::run) takes them.
pub const CHECKS: &[Check] = &[
    Check::new("solve, small boards", list_small_solves),
    Check::new("solve, boundary sizes", list_boundary_solves),
    Check::new("solve, structured starts", list_structured_solves),
    Check::new("solve, several batches", list_batched_solves),
    Check::new("repair", list_repairs),
    Check::new("complete", list_completions),
    Check::new("conflicts", list_verifications),
    Check::new("degenerate boards", list_degenerate_jobs),
    // A segment holds 4,096 rows, and the lines of up to 65,536 rows.
    Check {
        max_segment_bytes: Some(16 << 10),
        ..Check::new("several segments", list_segmented_jobs)
    },
    Check::new("count, totals", list_counts),
    Check::new("count, single tasks", list_count_tasks),
    Check::new("sample and estimate", list_chain_jobs),
];

/// The start with the most conflicts that the paper has.
const PAPER_P1: Start = Start::Paper { p: Some(1) };

impl Check {
    const fn new(name: &'static str, list_jobs: fn(&Solver) -> Result<Vec<Job>>) -> Self {
        Self { name, max_segment_bytes: None, list_jobs }
    }
}

/// Each size, and those one below and one above.
fn list_neighbors<const LEN: usize>(sizes: [u32; LEN]) -> impl Iterator<Item = u32> {
    sizes.into_iter().flat_map(|n| n - 1..=n + 1)
}

/// Random columns below `col_count`, with about `empty_percent` of the rows empty.
fn build_random_board(n: u32, col_count: u32, empty_percent: u32) -> Result<Board> {
    let get_col = |row| match reduce_range(hash(!n, row), 100) < empty_percent {
        true => Board::EMPTY,
        false => reduce_range(hash(n, row), col_count),
    };
    Board::new((0..n).map(get_col).collect())
}

fn list_small_solves(_: &Solver) -> Result<Vec<Job>> {
    let starts = [Start::default(), PAPER_P1, Start::Random];
    Ok((1..=34).flat_map(|n| starts.map(|start| Job::Solve(n, start))).collect())
}

/// Two words, a workgroup, a tile, two tiles, and 64 tiles.
fn list_boundary_solves(_: &Solver) -> Result<Vec<Job>> {
    Ok(list_neighbors([64, 256, 2048, 4096, 131_072])
        .map(|n| Job::Solve(n, Start::Random))
        .collect())
}

fn list_structured_solves(_: &Solver) -> Result<Vec<Job>> {
    let starts = [Start::default(), PAPER_P1, Start::Paper { p: Some(1234) }, Start::Explicit];
    Ok([30_002, 30_003]
        .into_iter()
        .flat_map(|n| starts.map(|start| Job::Solve(n, start)))
        .collect())
}

/// One row more than a batch of a transfer.
fn list_batched_solves(_: &Solver) -> Result<Vec<Job>> {
    Ok(vec![Job::Solve((1 << 21) + 1, Start::Random)])
}

fn list_repairs(_: &Solver) -> Result<Vec<Job>> {
    let boards = [20_000, 100].map(|col_count| build_random_board(20_000, col_count, 0));
    boards.into_iter().map(|board| board.map(Job::Repair)).collect()
}

fn list_completions(solver: &Solver) -> Result<Vec<Job>> {
    let mut attacked = vec![Board::EMPTY; 100_000];
    (attacked[1], attacked[99_999]) = (1, 99_999);
    let mut jobs = vec![Job::Complete(Board::new(attacked)?)];
    // Completion is NP-complete, so the puzzles do not vary with the seed.
    let solver = solver.clone().seed(0);
    for start in [Start::Random, Start::Explicit] {
        let solution = solver.solve(20_000, start)?.board;
        for kept in [0, 1600, 10_000, 18_000, 19_900, 19_990] {
            jobs.push(Job::Complete(solver.keep(solution.clone(), kept)?));
        }
    }
    Ok(jobs)
}

fn list_verifications(solver: &Solver) -> Result<Vec<Job>> {
    let mut jobs = vec![Job::Verify(solver.solve(100_000, Start::Random)?.board)];
    for n in list_neighbors([2, 32, 256, 2048]).chain([4, 100_000]) {
        for (col_count, empty_percent) in [(n, 0), (n, 50), (n, 100), (1, 0), (n.min(40), 0)] {
            jobs.push(Job::Verify(build_random_board(n, col_count, empty_percent)?));
        }
    }
    Ok(jobs)
}

/// All queens on one diagonal, anti-diagonal or column. At N = 100,000 they form over 2^32 pairs.
fn list_degenerate_jobs(_: &Solver) -> Result<Vec<Job>> {
    let mut jobs = Vec::new();
    for (n, create_job) in [(100_000, Job::Verify as fn(_) -> _), (20_000, Job::Repair)] {
        for cols in [(0..n).collect(), (0..n).rev().collect(), vec![0; n as usize]] {
            jobs.push(create_job(Board::new(cols)?));
        }
    }
    Ok(jobs)
}

fn list_segmented_jobs(solver: &Solver) -> Result<Vec<Job>> {
    let puzzle = solver.keep(solver.solve(12_000, Start::Random)?.board, 1000)?;
    let mut jobs = vec![Job::Complete(puzzle)];
    let random_solves = list_neighbors([4096]).chain([70_000]).map(|n| (n, Start::Random));
    for (n, start) in random_solves.chain([(12_002, PAPER_P1)]) {
        jobs.extend([Job::Solve(n, start), Job::Verify(solver.start(n, start)?)]);
    }
    Ok(jobs)
}

fn list_counts(_: &Solver) -> Result<Vec<Job>> {
    Ok((1..=14).map(Job::Count).collect())
}

/// Errors can cancel in a total. With as many shards as tasks, each shard is one task.
fn list_count_tasks(_: &Solver) -> Result<Vec<Job>> {
    let samples = [
        (8, 16, 1),
        (9, 72, 1),
        (18, 2130, 200),
        (19, 47_076, 4000),
        (20, 6352, 2000),
        (21, 179_157, 60_000),
        (22, 23_628, 12_000),
    ];
    let list_tasks = |(n, task_count, step)| {
        let indices = (1..=task_count).step_by(step);
        indices.map(move |index| Ok(Job::CountShard(n, Shard::new(index, task_count)?)))
    };
    samples.into_iter().flat_map(list_tasks).collect()
}

/// One window, two windows, and both sides of the limit of workgroup memory.
fn list_chain_jobs(_: &Solver) -> Result<Vec<Job>> {
    let options = SampleOptions::new().boards(2).sweeps(100);
    let samples = [1, 6, 32, 33, 1024, 1025].map(|n| Job::Sample(n, options.clone()));
    Ok(samples.into_iter().chain([Job::Estimate(5)]).collect())
}
