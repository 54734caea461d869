//! Uniform samples and Monte Carlo estimates, against exact lists and published totals.

use std::collections::HashMap;
use std::time::Duration;

use nqueens::{Board, Error, Phase, SampleOptions, Start};

use crate::common::{cpu, find_completions};

fn sample_boards(n: u32, options: SampleOptions) -> Vec<Board> {
    cpu().sample(n, &options).unwrap().boards
}

/// The excess of chi-square over its mean, in standard deviations, if every solution is as likely.
fn compute_uniformity_score(n: u32, generate: impl Fn(u64) -> Vec<Board>) -> f64 {
    let solutions = find_completions(&vec![Board::EMPTY; n as usize]);
    let mut counts: HashMap<_, _> = solutions.into_iter().map(|cols| (cols, 0.0)).collect();
    let expected_count = 20_000 / counts.len() as u64;
    for board in generate(expected_count * counts.len() as u64) {
        *counts.get_mut(board.cols()).unwrap() += 1.0;
    }
    let (expected, degrees) = (expected_count as f64, counts.len() as f64 - 1.0);
    let chi_square: f64 = counts.values().map(|count| (count - expected).powi(2) / expected).sum();
    (chi_square - degrees) / (2.0 * degrees).sqrt()
}

#[test]
fn every_solution_is_equally_likely() {
    for n in 4..=10 {
        let score = compute_uniformity_score(n, |count| {
            sample_boards(n, SampleOptions::new().boards(count))
        });
        assert!(score < 4.0, "N = {n}: {score}");
    }
}

#[test]
fn biased_samplers_fail_the_uniformity_test() {
    // With one sweep between inspections, a chain stops at about the first solution that it reaches.
    let score = compute_uniformity_score(8, |count| {
        sample_boards(8, SampleOptions::new().boards(count).sweeps(1))
    });
    assert!(score > 8.0, "{score}");
    let solve = |seed| cpu().seed(seed).solve(8, Start::Random).unwrap().board;
    assert!(compute_uniformity_score(8, |count| (0..count).map(solve).collect()) > 8.0);
}

#[test]
fn each_square_has_its_exact_marginal() {
    const N: usize = 14;
    let compute_density = |boards: Vec<Board>| {
        let mut density = [0.0; N * N];
        for (row, col) in boards.iter().flat_map(|board| board.cols().iter().enumerate()) {
            density[row * N + *col as usize] += 1.0 / boards.len() as f64;
        }
        density
    };
    let solutions = cpu().list(&Board::empty(N as u32).unwrap()).unwrap();
    let expected = compute_density(solutions.map(Result::unwrap).collect());
    let found = compute_density(sample_boards(N as u32, SampleOptions::new().boards(20_000)));
    for (square, (found, expected)) in found.iter().zip(expected).enumerate() {
        let standard_error: f64 = (expected * (1.0 - expected) / 20_000.0_f64).sqrt();
        assert!((found - expected).abs() < 4.0 * standard_error, "{square}: {found}, {expected}");
    }
}

#[test]
fn board_depends_only_on_the_seed_and_its_index() {
    let options = SampleOptions::new().boards(200);
    let boards = cpu().threads(1).sample(100, &options).unwrap().boards;
    assert!(boards == cpu().threads(3).sample(100, &options).unwrap().boards);
    assert!(boards[..50] == sample_boards(100, options.clone().boards(50)));
    let other_seed = cpu().seed(1).sample(100, &options).unwrap().boards;
    assert!(other_seed.iter().all(|board| !boards.contains(board)));
}

#[test]
fn boards_stream_until_the_callback_fails() {
    let mut boards = Vec::new();
    let result = cpu().sample_each(8, &SampleOptions::new().boards(1 << 50), |board| {
        boards.push(board);
        if boards.len() < 5000 { Ok(()) } else { Err(Error::Cancelled) }
    });
    assert!(matches!(result, Err(Error::Cancelled)));
    assert!(boards == sample_boards(8, SampleOptions::new().boards(5000)));
}

#[test]
fn one_long_chain_reports_progress() {
    let (sender, receiver) = std::sync::mpsc::channel();
    let solver = cpu().on_progress(move |progress| sender.send(progress).unwrap());
    solver.sample(50_000, &SampleOptions::new()).unwrap();
    let reports = receiver.try_iter().filter(|progress| progress.phase == Phase::Sample);
    let done: Vec<_> = reports.map(|progress| progress.done).collect();
    assert!(done.len() >= 5 && done.is_sorted() && done[0] < done[4], "{done:?}");
}

#[test]
fn error_bars_cover_the_published_totals() {
    let totals =
        [(4, 2.0), (6, 4.0), (12, 14_200.0), (20, 39_029_188_884.0), (27, 2.349_079_67e17)];
    let mut scores = Vec::new();
    for (n, total) in totals {
        for seed in 0..20 {
            let estimate = cpu().seed(seed).estimate_solutions(n, Some(0.1)).unwrap();
            assert!(estimate.log_solutions_standard_error <= 0.1 && !estimate.timed_out);
            scores.push(
                (estimate.log_solutions - f64::ln(total)) / estimate.log_solutions_standard_error,
            );
        }
    }
    let mean = scores.iter().sum::<f64>() / 100.0;
    let variance = scores.iter().map(|score| score * score).sum::<f64>() / 100.0;
    assert!(mean.abs() < 0.35 && (0.6..1.6).contains(&variance), "{mean}, {variance}");
}

#[test]
fn estimate_is_the_same_on_any_thread_count() {
    let [first, second] =
        [1, 3].map(|threads| cpu().threads(threads).estimate_solutions(40, Some(0.1)).unwrap());
    assert_eq!((first.log_solutions, first.chains), (second.log_solutions, second.chains));
}

#[test]
fn time_limit_gives_the_chains_that_finished() {
    let estimate_within =
        |time_limit| cpu().time_limit(time_limit).estimate_solutions(12, Some(1e-4));
    let estimate = estimate_within(Duration::from_secs(3)).unwrap();
    assert!(estimate.timed_out && (estimate.log_solutions.exp() - 14_200.0).abs() < 2000.0);
    assert!(matches!(estimate_within(Duration::ZERO), Err(Error::GaveUp(_))));
}

#[test]
fn impossible_sizes_and_invalid_arguments_are_errors() {
    let options = SampleOptions::new();
    for n in [2, 3] {
        assert!(matches!(cpu().sample(n, &options), Err(Error::Impossible(_))));
        assert!(matches!(cpu().estimate_solutions(n, None), Err(Error::Impossible(_))));
    }
    for (n, options) in [
        (0, options.clone()),
        (10_000_001, options.clone()),
        (8, options.clone().boards(0)),
        (8, options.sweeps(0)),
    ] {
        assert!(matches!(cpu().sample(n, &options), Err(Error::InvalidInput(_))));
    }
    for (n, precision) in [(0, 1.0), (100_001, 1.0), (8, 0.0), (8, -1.0), (8, f64::NAN)] {
        assert!(matches!(
            cpu().estimate_solutions(n, Some(precision)),
            Err(Error::InvalidInput(_))
        ));
    }
}
