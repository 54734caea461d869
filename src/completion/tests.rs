//! Each method on its own, against a plain recursion.

use std::collections::HashSet;

use super::*;
use crate::error::{Error, Proof};
use crate::model::{Board, Forbidden};
use crate::runtime::Cpu;

type Names = HashSet<String>;

/// Whether the empty rows of `cols` can be filled. It fills the row with the fewest squares first.
fn is_solvable(cols: &mut [u32], forbidden: &Forbidden) -> bool {
    let n = cols.len() as u32;
    let is_safe = |row: u32, col: u32| {
        let attacks = |(other_row, &other): (u32, &u32)| {
            other != Board::EMPTY && [0, row.abs_diff(other_row)].contains(&col.abs_diff(other))
        };
        !forbidden.contains(row, col) && !(0..).zip(&*cols).any(attacks)
    };
    let rows = (0..n).filter(|&row| cols[row as usize] == Board::EMPTY);
    let domains =
        rows.map(|row| (row as usize, Vec::from_iter((0..n).filter(|&col| is_safe(row, col)))));
    let Some((row, domain)) = domains.min_by_key(|(_, domain)| domain.len()) else { return true };
    let has_solution = domain.into_iter().any(|col| {
        cols[row] = col;
        is_solvable(cols, forbidden)
    });
    cols[row] = Board::EMPTY;
    has_solution
}

/// Blocks the squares of the first `row_count` rows, except for `open_count` in each at random
/// among the first `width` columns.
fn block_randomly(n: u32, shape: [u32; 3], seeds: &mut SeedStream) -> Forbidden {
    let [row_count, width, open_count] = shape;
    Forbidden::new().block_squares((0..row_count).flat_map(|row| {
        let mut cols = Vec::from_iter(0..n);
        seeds.shuffle(&mut cols[..width as usize]);
        cols.into_iter().skip(open_count as usize).map(move |col| (row, col))
    }))
}

/// `None` if undecided. A checked solution has no proof.
type Verdict = Option<(Option<Proof>, Method)>;

/// A strategy's smaller puzzles go to the whole portfolio.
fn decide(mut strategy: impl Strategy, n: u32, forbidden: &Forbidden, round_count: u32) -> Verdict {
    let (context, given, seeds) =
        (&Context::for_test(), &Board::empty(n).unwrap(), &mut SeedStream::new(1));
    let setup = Setup { context, backend: &Cpu, forbidden, portfolio: run_portfolio };
    let problem = Problem::new(setup, given, round_count).unwrap();
    let decision = (0..round_count).find_map(|it| strategy.run(&problem, it, seeds).transpose());
    let proof = match decision? {
        Ok(solution) => {
            assert!(forbidden.find_violations(solution.check(context).unwrap().cols()).is_empty());
            None
        }
        Err(Error::Impossible(proof)) => Some(proof),
        Err(error) => panic!("{error}"),
    };
    Some((proof, context.get_method().unwrap()))
}

/// Checks each verdict on boards of `n` with `open_counts` squares in a row, and returns those seen.
fn list_verdicts<S: Strategy>(
    create: fn() -> S,
    n: u32,
    open_counts: &[u32],
    rounds: u32,
) -> Names {
    let mut verdicts = HashSet::new();
    for (&open_count, seed) in open_counts.iter().cycle().zip(0..60) {
        let forbidden = block_randomly(n, [n, n, open_count], &mut SeedStream::new(seed));
        if let Some((proof, method)) = decide(create(), n, &forbidden, rounds) {
            let expected = is_solvable(&mut vec![Board::EMPTY; n as usize], &forbidden);
            assert_eq!(proof.is_none(), expected, "N = {n}, seed {seed}: {proof:?}");
            let name = proof.map_or("Solved".to_owned(), |proof| format!("{proof:?}"));
            verdicts.insert(format!("{method}: {}", name.split(' ').next().unwrap()));
        }
    }
    verdicts
}

#[track_caller]
fn assert_includes(verdicts: Names, expected: &[&str]) {
    assert!(expected.iter().all(|&verdict| verdicts.contains(verdict)), "{verdicts:?}");
}

#[test]
fn backtracking_agrees_with_brute_force() {
    let verdicts = list_verdicts(backtracking::Backtracking::default, 12, &[4, 5, 6], 1);
    assert_includes(verdicts, &["backtracking: Solved", "backtracking: Exhausted"]);
}

#[test]
fn matching_agrees_with_brute_force() {
    let verdicts = list_verdicts(|| matching::Matching, 10, &[2, 9, 10], 8);
    assert_includes(verdicts, &["matching: Solved", "matching: NoMatching"]);
}

#[test]
fn relaxation_and_guided_search_agree_with_brute_force() {
    let verdicts = list_verdicts(guided::GuidedSearch::default, 26, &[4, 5, 6, 7], 8);
    let expected = ["guided_search: Solved", "guided_search: Exhausted", "relaxation: Relaxation"];
    assert_includes(verdicts, &expected);
}

#[test]
fn heuristics_prove_nothing() {
    let forbidden = Forbidden::new().block_squares((0..100).map(|col| (7, col)));
    assert_eq!(decide(local::LocalSearch, 100, &forbidden, 3), None);
    let verdict = decide(local::LocalSearch, 100, &Forbidden::new(), 8);
    assert_eq!(verdict, Some((None, Method::LocalSearch)));
}

/// The rest of a board of 150 is so open that only the narrow rows decide it.
#[test]
fn narrow_search_agrees_with_brute_force() {
    let mut solvable_count = 0;
    for seed in 0..200 {
        let seeds = &mut SeedStream::new(seed);
        let shape @ [row_count, width, _] =
            [10, 9 + seeds.sample_below(5), 1 + seeds.sample_below(5)];
        let forbidden = block_randomly(150, shape, seeds);
        // A queen in column N + 1,000 row attacks nothing, and takes its row out of the oracle.
        let get_col = |row| if row < row_count { Board::EMPTY } else { 150 + 1000 * row };
        let expected =
            is_solvable(&mut Vec::from_iter((0..width.max(row_count)).map(get_col)), &forbidden);
        let transposed = Forbidden::new()
            .block_squares(forbidden.squares().iter().map(|&(row, col)| (col, row)));
        for forbidden in [forbidden, transposed] {
            let (proof, _) = decide(narrow::NarrowSearch::AllLines, 150, &forbidden, 8).unwrap();
            let refutation = Proof::NarrowLines { line_count: 10 };
            assert_eq!(proof, (!expected).then_some(refutation), "seed {seed}");
        }
        solvable_count += u32::from(expected);
    }
    assert!((30..170).contains(&solvable_count), "{solvable_count}");
}
