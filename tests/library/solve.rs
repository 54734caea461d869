//! Starts, solving, repairing and verifying on the CPU.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use crate::common::*;
use nqueens::{Board, CancelToken, Error, Explicit, Line, Phase, Start};
use proptest::prelude::*;

const STARTS: [Start; 4] =
    [Start::Paper { p: None }, Start::Paper { p: Some(1) }, Start::Random, Start::Explicit];

/// Algorithm 1 as the paper prints it, with the line that its text lost.
fn run_algorithm_1(n: u32, p: u32) -> Vec<u32> {
    let wrap_to = 1 - p % 2;
    let (mut column, mut save) = (p, p + 1);
    let mut queens = Vec::new();
    for _ in 0..n {
        if column + 2 < n {
            column += 2;
        } else if save == wrap_to + 1 {
            (column, save) = (save, save + 1);
        } else {
            (column, save) = (wrap_to, wrap_to + 1);
        }
        queens.push(column);
    }
    if p.is_multiple_of(2) {
        queens[n as usize - 1] = 0;
    }
    queens
}

#[test]
fn paper_start_is_algorithm_1() {
    assert_eq!(run_algorithm_1(8, 2), [4, 6, 1, 3, 5, 7, 2, 0]);
    for (n, p) in (4..120)
        .flat_map(|n| (1..=n).map(move |p| (n, p)))
        .chain([(1_200_001, 77), (1_200_002, 600_000)])
    {
        assert!(
            cpu().start(n, Start::Paper { p: Some(p) }).unwrap().cols() == run_algorithm_1(n, p),
            "N = {n}, P = {p}"
        );
    }
}

#[test]
fn default_start_leaves_at_most_one_conflict() {
    for n in (4..300).chain(100_000..100_006) {
        let start = cpu().start(n, Start::default()).unwrap();
        assert!(cpu().verify(&start).unwrap().conflicts.attacking_pairs <= 1, "N = {n}");
    }
}

#[test]
fn explicit_start_is_the_published_solution() {
    let explicit = |n| cpu().start(n, Start::Explicit).unwrap();
    assert_eq!(explicit(7).cols(), [1, 3, 5, 0, 2, 4, 6]);
    assert_eq!(explicit(14).cols(), [1, 3, 5, 7, 9, 11, 13, 2, 0, 6, 8, 10, 12, 4]);
    assert_eq!(explicit(15).cols(), [3, 5, 7, 9, 11, 13, 1, 4, 6, 8, 10, 12, 14, 0, 2]);
    for n in 4..300 {
        let (board, formula) = (explicit(n), Explicit::new(n.into()).unwrap());
        assert!(is_solution(board.cols()), "N = {n}");
        assert!((0..=n).all(|row| formula.col(row.into()) == board.col(row).map(u64::from)));
    }
    assert_eq!(
        Explicit::new(Explicit::MAX_N).unwrap().col(Explicit::MAX_N - 1),
        Some(Explicit::MAX_N - 2)
    );
    assert!(Explicit::new(Explicit::MAX_N + 1).is_err());
}

#[test]
fn every_size_is_solved_from_every_start() {
    for (n, start) in (1..=300).flat_map(|n| STARTS.map(|start| (n, start))) {
        match cpu().seed(n.into()).solve(n, start) {
            Ok(solution) => assert!(
                solution.board.placed() == n
                    && find_attacking_pairs(solution.board.cols()).is_empty(),
                "N = {n}, {start:?}"
            ),
            Err(error) => {
                assert!(matches!((n, &error), (2 | 3, Error::Impossible(_))), "N = {n}: {error}")
            }
        }
    }
}

#[test]
fn every_p_is_solved_and_only_tiny_boards_restart() {
    let mut restarts = 0;
    for (n, p) in (4..=80).flat_map(|n| (1..=n).map(move |p| (n, p))) {
        let solution = cpu().solve(n, Start::Paper { p: Some(p) }).unwrap();
        assert!(is_solution(solution.board.cols()), "N = {n}, P = {p}");
        assert!(solution.effort.restarts == 0 || n < 50, "N = {n}, P = {p}");
        restarts += solution.effort.restarts;
    }
    assert!(restarts > 0);
}

#[test]
fn starts_with_a_third_in_conflict_are_repaired() {
    for n in [2000, 200_000, 200_001] {
        let solution = cpu().solve(n, Start::Paper { p: Some(1) }).unwrap();
        assert!(is_solution(solution.board.cols()));
        assert!(solution.effort.start_conflicts.abs_diff(n / 3) < 5);
        assert_eq!(solution.effort.restarts, 0);
    }
}

#[test]
fn boards_match_pinned_hashes() {
    let found = PINNED
        .map(|(n, start, seed, _)| compute_crc(&cpu().seed(seed).solve(n, start).unwrap().board));
    assert_eq!(found, PINNED.map(|(.., crc)| crc));
}

#[test]
fn thread_count_does_not_change_the_board() {
    // The first crosses a batch of the sweep, which two threads scan and seven sort.
    for (n, start) in [
        ((1 << 22) + 1, Start::Random),
        (300_002, Start::Paper { p: Some(1) }),
        (3_000_000, Start::default()),
    ] {
        let alone = cpu().threads(1).solve(n, start).unwrap();
        assert!(is_solution(alone.board.cols()));
        for threads in [2, 7] {
            let together = cpu().threads(threads).solve(n, start).unwrap();
            assert_eq!(together.run.threads, threads);
            assert_eq!((&together.board, together.effort), (&alone.board, alone.effort));
        }
    }
}

#[test]
fn thread_count_does_not_change_conflicts() {
    let n = (1 << 22) + 1000;
    for board in [build_random_board(n, n, 0.0, 1), build_random_board(n, 5000, 0.3, 2)] {
        let [scanned, sorted] =
            [1, 7].map(|threads| cpu().threads(threads).verify(&board).unwrap());
        assert_eq!(scanned.conflicts, sorted.conflicts);
        assert!(sorted.conflicts.attacking_pairs > 0 && sorted.run.threads == 7);
    }
}

#[test]
fn random_boards_differ_and_are_scattered() {
    for n in [10_000, 65_536, 500_000] {
        let boards = [0, 1].map(|seed| cpu().seed(seed).solve(n, Start::Random).unwrap().board);
        assert_ne!(boards[0], boards[1]);
        for board in boards {
            let close =
                board.cols().windows(2).filter(|pair| pair[0].abs_diff(pair[1]) <= n / 100).count();
            assert!(close < n as usize * 3 / 100, "N = {n}: {close}");
        }
    }
}

#[test]
fn repair_takes_any_full_board() {
    for n in (4..40).chain([2049, 30_000]) {
        let one_diagonal = Board::new((0..n).collect()).unwrap();
        for given in [
            one_diagonal,
            build_random_board(n, 1, 0.0, 0),
            build_random_board(n, n, 0.0, n.into()),
        ] {
            let solution = cpu().repair(&given).unwrap();
            assert!(is_solution(solution.board.cols()));
            let moved = given
                .cols()
                .iter()
                .zip(solution.board.cols())
                .filter(|(was, is)| was != is)
                .count();
            assert_eq!(solution.effort.moved, Some(moved as u32));
        }
    }
    assert!(matches!(cpu().repair(&board(&[0, 0, 0])), Err(Error::Impossible(_))));
    assert!(matches!(cpu().repair(&board(&[0, E, 0, 0])), Err(Error::InvalidInput(_))));
}

#[test]
fn repair_leaves_most_unattacked_queens() {
    let solved = cpu().solve(3002, Start::Random).unwrap().board;
    assert_eq!(cpu().repair(&solved).unwrap().board, solved);
    for (rotated_count, max_moved) in [(10, 47), (100, 400)] {
        let mut corrupted = solved.cols().to_vec();
        corrupted[..rotated_count].rotate_left(1);
        let moved = cpu().repair(&board(&corrupted)).unwrap().effort.moved.unwrap();
        assert!(moved <= max_moved, "{moved} queens moved after {rotated_count} were rotated");
    }
    let starts =
        [Start::Random, Start::Paper { p: Some(1) }].map(|start| cpu().start(3002, start).unwrap());
    for given in starts {
        let attacked: Vec<_> = find_attacking_pairs(given.cols()).concat();
        let unattacked: Vec<_> = (0..3002).filter(|row| !attacked.contains(row)).collect();
        let repaired = cpu().repair(&given).unwrap().board;
        let stayed = unattacked.iter().filter(|&&row| repaired.col(row) == given.col(row)).count();
        assert!(2 * stayed > unattacked.len(), "{stayed} of {}", unattacked.len());
    }
}

fn assert_exact_conflicts(board: &Board) {
    let pairs = find_attacking_pairs(board.cols());
    let attacked: std::collections::BTreeSet<_> = pairs.iter().flatten().collect();
    let found = cpu().verify(board).unwrap().conflicts;
    assert_eq!(
        (found.attacking_pairs, found.attacked_queens),
        (pairs.len() as u64, attacked.len() as u32)
    );
    assert_eq!(found.first_attack.map(|attack| attack.rows), pairs.first().copied());
    assert_eq!(found.is_solution(), is_solution(board.cols()));
}

proptest! {
    #![proptest_config(create_proptest_config(400))]

    #[test]
    fn conflicts_equal_a_quadratic_count(n in 1..200u32, width in 1..200u32, empty in 0..3, seed: u64) {
        assert_exact_conflicts(&build_random_board(n, width.min(n), f64::from(empty) * 0.45, seed));
    }
}

#[test]
fn conflicts_on_stair_steps_are_exact() {
    for (n, p) in [(5000, 1), (5001, 1), (5002, 2000), (4096, 2), (4097, 4096)] {
        assert_exact_conflicts(&cpu().start(n, Start::Paper { p: Some(p) }).unwrap());
    }
    // Strided chunks that share their columns, and one that ends at the edge.
    assert_exact_conflicts(
        &Board::new((0..4096).map(|row| row % 1024 * 2 + 2049).collect()).unwrap(),
    );
}

#[test]
fn pair_counts_pass_32_bits() {
    let conflicts =
        cpu().verify(&Board::new((0..300_000).rev().collect()).unwrap()).unwrap().conflicts;
    assert_eq!(
        (conflicts.attacking_pairs, conflicts.attacked_queens),
        (300_000 * 299_999 / 2, 300_000)
    );
    assert_eq!(conflicts.first_attack.unwrap().line, Line::Anti);
}

#[test]
fn bad_arguments_are_errors() {
    let results = [
        cpu().solve(0, Start::Random).err(),
        cpu().solve(8, Start::Paper { p: Some(0) }).err(),
        cpu().solve(8, Start::Paper { p: Some(9) }).err(),
        cpu().threads(0).solve(8, Start::Random).err(),
        cpu().start(0, Start::default()).err(),
        Board::new(vec![]).err(),
        Board::new(vec![0, 2]).err(),
    ];
    for result in results {
        assert!(matches!(result, Some(Error::InvalidInput(_))), "{result:?}");
    }
}

#[test]
fn jobs_stop_on_cancellation_and_timeout() {
    assert!(matches!(
        cpu().time_limit(Duration::ZERO).solve(1000, Start::Random),
        Err(Error::GaveUp(_))
    ));
    for phase in [Phase::Settle, Phase::Deal, Phase::Eject, Phase::Check] {
        let (token, calls_after) = (CancelToken::new(), Arc::new(AtomicU32::new(0)));
        let (stop, calls) = (token.clone(), calls_after.clone());
        let solver = cpu().cancel_token(token).on_progress(move |progress| {
            calls.fetch_add(stop.is_cancelled().into(), Relaxed);
            if progress.phase == phase {
                stop.cancel();
            }
        });
        assert!(matches!(solver.solve(200_000, Start::Random), Err(Error::Cancelled)), "{phase:?}");
        assert_eq!(calls_after.load(Relaxed), 0);
    }
}
