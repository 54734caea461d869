//! Verifying and repairing queens on any squares.

use std::collections::BTreeSet;

use crate::common::*;
use nqueens::{Board, Forbidden, Placement, SetVerifier, Start};
use proptest::prelude::*;

type Squares = BTreeSet<(u32, u32)>;

fn create_placements(sizes: std::ops::Range<u32>) -> impl Strategy<Value = (u32, Squares)> {
    sizes.prop_flat_map(|n| (Just(n), prop::collection::btree_set((0..n, 0..n), 0..n as usize + 1)))
}

proptest! {
    #![proptest_config(create_proptest_config(300))]

    #[test]
    fn conflicts_equal_a_quadratic_count((n, queens) in create_placements(1..20)) {
        let is_attack = |a: (u32, u32), b: (u32, u32)| a != b && (a.0 == b.0 || a.1 == b.1 || a.0.abs_diff(b.0) == a.1.abs_diff(b.1));
        let attacker_counts: Vec<_> = queens.iter().map(|&a| queens.iter().filter(|&&b| is_attack(a, b)).count() as u64).collect();
        let conflicts = cpu().verify_placement(&Placement::new(n, queens.into_iter().rev()).unwrap()).unwrap().conflicts;
        prop_assert_eq!(2 * conflicts.attacking_pairs, attacker_counts.iter().sum::<u64>());
        prop_assert_eq!(conflicts.attacked_queens as usize, attacker_counts.iter().filter(|&&count| count > 0).count());
    }

    #[test]
    fn repair_keeps_as_many_queens_as_any_solution((n, queens) in create_placements(4..8)) {
        let count_moved = |cols: &[u32]| queens.iter().filter(|&&(row, col)| cols[row as usize] != col).count() as u32;
        let minimum = find_completions(&vec![E; n as usize]).iter().map(|cols| count_moved(cols)).min();
        let solution = cpu().repair_placement(&Placement::new(n, queens.clone()).unwrap()).unwrap();
        prop_assert!(is_solution(solution.board.cols()));
        prop_assert_eq!((solution.effort.moved, Some(count_moved(solution.board.cols()))), (minimum, minimum));
    }

    #[test]
    fn batch_counts_equal_a_quadratic_count(n in 1..70u32, count in 0..40u64, seed in 0..1000u64) {
        let boards: Vec<_> = (seed..seed + count).map(|seed| build_random_board(n, n.min(1 + seed as u32 % 80), 0.1, seed)).collect();
        let cols: Vec<i16> = boards.iter().flat_map(Board::cols).map(|&col| col as i16).collect();
        let expected: Vec<_> = boards.iter().map(|board| find_attacking_pairs(board.cols()).len() as u64).collect();
        prop_assert_eq!(cpu().count_attacking_pairs(&cols, n).unwrap(), expected);
    }
}

#[test]
fn swaps_are_undone_with_two_moves_each() {
    for (n, swap_count) in [(100, 1), (100, 2), (1000, 2), (200_000, 1)] {
        for seed in 0..5 {
            let mut cols = cpu().seed(seed).solve(n, Start::Random).unwrap().board.into_cols();
            (0..swap_count).for_each(|swap| cols.swap(7 * swap + seed as usize, 90 - 11 * swap));
            let effort = cpu().repair(&board(&cols)).unwrap().effort;
            assert!(
                effort.moved <= Some(2 * swap_count as u32) && effort.minimal == Some(true),
                "N = {n}: {effort:?}"
            );
        }
    }
}

#[test]
fn large_placement_with_shared_and_empty_rows_is_repaired() {
    let placement = Placement::new(500, (0..500).map(|col| (col / 2, col))).unwrap();
    assert!(is_solution(cpu().repair_placement(&placement).unwrap().board.cols()));
}

#[test]
fn set_verdict_names_duplicates_and_missing_solutions() {
    let (solver, solutions) = (cpu(), find_completions(&[E; 6]));
    let mut verifier = SetVerifier::new(&solver, None);
    for cols in [&solutions[2], &solutions[0], &vec![0; 6], &solutions[2]] {
        verifier.add_board(&board(cols).into(), &Forbidden::new()).unwrap();
    }
    let verdict = verifier.finish(true).unwrap();
    assert_eq!((verdict.board_count, verdict.valid_count, verdict.distinct_count), (4, 3, 3));
    assert_eq!((verdict.missing_count, verdict.duplicates), (Some(2), vec![[4, 1]]));
    assert_eq!(verdict.missing, [board(&solutions[1]), board(&solutions[3])]);
}
