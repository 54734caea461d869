//! Completing, listing and counting partial boards.

use crate::common::*;
use nqueens::{Board, Error, Forbidden, Method, Proof, Start};
use proptest::prelude::*;

fn list_completions(given: &Board, unique: bool) -> Vec<Vec<u32>> {
    list_avoiding(given, &Forbidden::new(), unique)
}

fn list_avoiding(given: &Board, forbidden: &Forbidden, unique: bool) -> Vec<Vec<u32>> {
    let solutions = cpu().list_avoiding(given, forbidden).unwrap();
    let solutions = if unique { solutions.unique() } else { solutions };
    solutions.map(|board| board.unwrap().cols().to_vec()).collect()
}

fn assert_completes(given: &Board) {
    let found = cpu().complete(given).unwrap().board;
    assert!(is_solution(found.cols()));
    assert!(given.queens().all(|(row, col)| found.col(row) == Some(col)));
}

/// The least of a solution's eight images.
fn get_canonical_form(cols: &[u32]) -> Vec<u32> {
    let rotate = |cols: &Vec<u32>| {
        let mut image = cols.clone();
        cols.iter()
            .enumerate()
            .for_each(|(row, &col)| image[col as usize] = (cols.len() - 1 - row) as u32);
        Some(image)
    };
    let rotations = std::iter::successors(Some(cols.to_vec()), rotate).take(4);
    rotations.flat_map(|image| [image.iter().rev().copied().collect(), image]).min().unwrap()
}

proptest! {
    #![proptest_config(create_proptest_config(1500))]

    #[test]
    fn verdicts_lists_and_counts_equal_brute_force(
        n in 1..=12u32,
        empty in 0.5..0.9,
        seed: u64,
        squares in prop::collection::vec((0..12u32, 0..12u32), 0..12),
        diagonals in prop::collection::vec((0..23u32, 0..23u32), 0..3),
    ) {
        let given = build_random_board(n, n, empty, seed);
        // A third of the cases forbid nothing.
        let squares: Vec<_> = squares.into_iter().filter(|_| seed % 3 != 0).map(|(row, col)| (row % n, col % n)).collect();
        let diagonals: Vec<_> = diagonals.into_iter().filter(|_| seed % 3 != 0).map(|(a, b)| (i64::from(a % (2 * n - 1)) + 1 - i64::from(n), b % (2 * n - 1))).collect();
        let forbidden = Forbidden::new()
            .block_squares(squares.clone())
            .exclude_diagonals(diagonals.iter().map(|lines| lines.0))
            .exclude_anti_diagonals(diagonals.iter().map(|lines| lines.1.into()));
        let is_allowed = |(row, &col): (u32, &u32)| {
            !squares.contains(&(row, col)) && diagonals.iter().all(|&(difference, sum)| i64::from(row) - i64::from(col) != difference && row + col != sum)
        };
        let mut expected = find_completions(given.cols());
        expected.retain(|cols| (0..).zip(cols).all(is_allowed));
        match cpu().complete_avoiding(&given, &forbidden) {
            Ok(solution) => prop_assert!(expected.iter().any(|cols| cols == solution.board.cols())),
            Err(error) => prop_assert!(matches!(error, Error::Impossible(_)) && expected.is_empty()),
        }
        prop_assert_eq!(&list_avoiding(&given, &forbidden, false), &expected);
        prop_assert_eq!(cpu().count_avoiding(&given, &forbidden, false).unwrap().solutions, expected.len() as u128);

        let mut classes = std::collections::HashSet::new();
        let firsts: Vec<_> = expected.into_iter().filter(|cols| classes.insert(get_canonical_form(cols))).collect();
        prop_assert_eq!(cpu().count_avoiding(&given, &forbidden, true).unwrap().solutions, firsts.len() as u128);
        prop_assert_eq!(list_avoiding(&given, &forbidden, true), firsts);
    }
}

#[test]
fn lists_of_empty_boards_have_the_published_lengths() {
    for n in 1..=13 {
        let (all, empty) =
            (list_completions(&Board::empty(n).unwrap(), false), Board::empty(n).unwrap());
        assert!(all.is_sorted_by(|a, b| a < b));
        assert_eq!(all.len() as u128, SOLUTIONS[n as usize - 1]);
        assert_eq!(list_completions(&empty, true).len() as u128, UNIQUE[n as usize - 1]);
    }
}

#[test]
fn naucks_puzzle_has_two_completions() {
    let given = board(&[E, E, E, 1, 3, E, E, E]);
    assert_eq!(
        list_completions(&given, false),
        [[2, 5, 7, 1, 3, 0, 6, 4], [5, 2, 6, 1, 3, 7, 0, 4]]
    );
}

#[test]
fn lists_agree_around_the_width_of_a_lane() {
    for (n, left) in [(31, 14), (32, 14), (33, 14), (70, 12)] {
        let given = build_puzzle(n, Start::Random, n - left, 1);
        let all = list_completions(&given, false);
        assert!(
            !all.is_empty()
                && all.is_sorted_by(|a, b| a < b)
                && all.iter().all(|cols| is_solution(cols))
        );
        let upside_down = Board::new(given.cols().iter().rev().copied().collect()).unwrap();
        assert_eq!(
            cpu().count_completions(&upside_down, false).unwrap().solutions,
            all.len() as u128
        );
    }
}

#[test]
fn more_than_64_empty_rows_can_be_listed() {
    let given = build_puzzle(30_000, Start::Random, 30_000 - 66, 3);
    let first: Vec<_> =
        cpu().list(&given).unwrap().take(3).map(|board| board.unwrap().cols().to_vec()).collect();
    assert!(
        first.len() == 3
            && first.is_sorted_by(|a, b| a < b)
            && first.iter().all(|cols| is_solution(cols))
    );
    assert!(matches!(cpu().list(&Board::empty(1025).unwrap()), Err(Error::InvalidInput(_))));
}

#[test]
fn puzzles_of_every_density_are_completed() {
    for (n, start) in [
        (60, Start::Random),
        (500, Start::Explicit),
        (100_000, Start::Random),
        (100_000, Start::Explicit),
    ] {
        for left in [n, n / 2, n / 10, n / 100, n / 300, n / 1000, 64.min(n), 65.min(n), 1] {
            let given = build_puzzle(n, start, n - left, left.into());
            assert_eq!(given.placed(), n - left);
            assert_completes(&given);
        }
    }
}

#[test]
fn impossible_boards_have_a_proof() {
    let proof = |given: &Board| match cpu().complete(given) {
        Err(Error::Impossible(proof)) => proof,
        other => panic!("{other:?}"),
    };
    assert!(
        matches!(proof(&board(&[0, E, 2, E, E])), Proof::Attack(attack) if attack.rows == [0, 2])
    );
    assert_eq!(proof(&board(&[0, 2, E, E])), Proof::BlockedRow(2));
    assert_eq!(proof(&board(&[0, E, 1, E])), Proof::BlockedRow(3));
    assert_eq!(proof(&board(&[0, E, E, E, E, E])), Proof::Exhausted);

    // So open a board goes straight to the local search, which must not move either queen.
    for second in [[70_000, 50_000], [70_000, 80_000], [70_000, 20_000]] {
        let given = build_two_queens(100_000, [[40_000, 50_000], second]);
        assert!(matches!(proof(&given), Proof::Attack(attack) if attack.rows == [40_000, 70_000]));
    }
}

proptest! {
    #![proptest_config(create_proptest_config(200))]

    /// Moving a queen of a nearly full solution to another safe square often blocks a line.
    #[test]
    fn blocked_line_proofs_match_brute_force(n in 20..200u32, seed: u64) {
        let mut cols = build_puzzle(n, Start::Random, n - 6, seed).cols().to_vec();
        let is_safe = |cols: &[u32], row: u32, col: u32| {
            cols[row as usize] == E && (0..n).zip(cols).all(|(r, &c)| c == E || c != col && c.abs_diff(col) != r.abs_diff(row))
        };
        let squares = (0..n).flat_map(|row| (0..n).map(move |col| (row, col)));
        if let Some((row, col)) = squares.clone().rev().find(|&(row, col)| is_safe(&cols, row, col)) {
            cols[row as usize] = col;
        }
        let row = (0..n).find(|&row| cols[row as usize] == E && !(0..n).any(|col| is_safe(&cols, row, col)));
        let col = (0..n).find(|&col| !cols.contains(&col) && !(0..n).any(|row| is_safe(&cols, row, col)));
        let found = match cpu().complete(&board(&cols)) {
            Err(Error::Impossible(proof)) => Some(proof).filter(|&proof| proof != Proof::Exhausted),
            other => other.map(|_| None).unwrap(),
        };
        prop_assert_eq!(found, row.map(Proof::BlockedRow).or(col.map(Proof::BlockedColumn)));
    }
}

#[test]
fn blocked_row_is_found_on_a_large_board() {
    let n = 300_001;
    let solved = cpu().solve(n, Start::Explicit).unwrap().board;
    let middle = n / 2;
    let mut cols = solved.cols().to_vec();
    let own_col = std::mem::replace(&mut cols[middle as usize], E);
    // Another queen takes the middle row's only safe column.
    let mut others = (0..n).filter(|&row| row != middle).rev();
    let moved = others.find_map(|row| {
        let mut cols = cols.clone();
        cols[row as usize] = own_col;
        let given = board(&cols);
        cpu().verify(&given).unwrap().conflicts.first_attack.is_none().then_some(given)
    });
    assert!(
        matches!(cpu().complete(&moved.unwrap()), Err(Error::Impossible(Proof::BlockedRow(row))) if row == middle)
    );
}

/// A solution for `size` queens, with its corner on row and column `offset` of a board of `n`.
fn build_embedded(n: u32, size: u32, offset: u32) -> Board {
    let mut cols = vec![E; n as usize];
    for (row, col) in cpu().solve(size, Start::Random).unwrap().board.queens() {
        cols[(row + offset) as usize] = col + offset;
    }
    board(&cols)
}

#[test]
fn structured_boards_are_decided() {
    for (n, size, offset) in [(50, 17, 0), (84, 33, 25), (400, 200, 200)] {
        let result = cpu().complete(&build_embedded(n, size, offset));
        assert!(matches!(result, Err(Error::Impossible(Proof::Relaxation))), "{result:?}");
    }
    for (n, size, offset) in [(64, 16, 0), (110, 22, 44)] {
        assert_completes(&build_embedded(n, size, offset));
    }
}

#[test]
fn stair_step_prefixes_and_suffixes_are_completed() {
    for n in 3000..3006 {
        let solution = cpu().solve(n, Start::Explicit).unwrap().board;
        for empty_rows in [n / 2..n, 3 * n / 4..n, 0..n / 2] {
            let cols =
                solution.queens().map(|(row, col)| if empty_rows.contains(&row) { E } else { col });
            assert_completes(&Board::new(cols.collect()).unwrap());
        }
    }
}

/// About `percent` of the squares, apart from those of `exempt`.
fn block_randomly(n: u32, percent: u32, seed: u64, exempt: &Board) -> Forbidden {
    let mut random = rand_pcg::Pcg32::new(seed, 0);
    let squares = (0..n).flat_map(|row| (0..n).map(move |col| (row, col)));
    Forbidden::new().block_squares(squares.filter(|&(row, col)| {
        rand::RngExt::random_range(&mut random, 0..100) < percent && exempt.col(row) != Some(col)
    }))
}

#[test]
fn long_exact_searches_agree_on_any_thread_count_and_with_the_count() {
    let (empty, mut verdicts) = (Board::empty(40).unwrap(), Vec::new());
    for seed in 0..8 {
        let forbidden = block_randomly(40, 82 + seed as u32 / 2, seed, &empty);
        let [single, several] = [1, 5].map(|threads| {
            match cpu().threads(threads).complete_avoiding(&empty, &forbidden) {
                Ok(solution) => Some((solution.board, solution.effort)),
                Err(Error::Impossible(_)) => None,
                Err(error) => panic!("{error}"),
            }
        });
        assert_eq!(single, several);
        if single.is_none() {
            assert_eq!(cpu().count_avoiding(&empty, &forbidden, false).unwrap().solutions, 0);
        }
        verdicts.push(single.is_some());
    }
    assert!(verdicts.contains(&true) && verdicts.contains(&false), "{verdicts:?}");
}

#[test]
fn planted_solutions_are_never_refuted() {
    for seed in 0..20 {
        let planted = cpu().seed(seed).solve(44, Start::Random).unwrap().board;
        let forbidden = block_randomly(44, 80 + seed as u32 / 2, seed, &planted);
        assert!(cpu().complete_avoiding(&Board::empty(44).unwrap(), &forbidden).is_ok());
    }
}

#[test]
fn large_board_with_few_forbidden_squares_goes_to_local_search() {
    let empty = Board::empty(100_000).unwrap();
    let plain = cpu().complete(&empty).unwrap().board;
    let forbidden =
        Forbidden::new().block_squares(plain.queens().step_by(50)).exclude_diagonals(-20..20);
    let solution = cpu().complete_avoiding(&empty, &forbidden).unwrap();
    assert_eq!(solution.effort.method, Some(Method::LocalSearch));
    assert!(
        solution
            .board
            .queens()
            .all(|(row, col)| !(-20..20).contains(&(i64::from(row) - i64::from(col))))
    );
    assert!(plain.queens().step_by(50).all(|(row, col)| solution.board.col(row) != Some(col)));
}

/// Blocks all of each line but the given squares. The lines are columns if `is_transposed`.
fn block_lines(n: u32, lines: &[(u32, Vec<u32>)], is_transposed: bool) -> Forbidden {
    Forbidden::new().block_squares(lines.iter().flat_map(|(line, free)| {
        let blocked = (0..n).filter(|index| !free.contains(index));
        blocked.map(move |index| if is_transposed { (index, *line) } else { (*line, index) })
    }))
}

#[test]
fn narrow_lines_are_decided_past_the_limit_of_matching() {
    let n = 40_000;
    let to_lines = |count: u32, get_free: fn(u32) -> Vec<u32>| {
        Vec::from_iter((0..count).map(|line| (line, get_free(line))))
    };
    let cases = [
        (to_lines(1, |_| vec![5]), true),
        // Each forced queen forces the next.
        (to_lines(20, |line| (0..=line).map(|index| 100 * index).collect()), true),
        (to_lines(8, |_| (0..8).collect()), true),
        (to_lines(3, |_| (0..3).collect()), false),
        // One line too many for their crossing lines, and for their diagonals.
        (to_lines(16, |_| (0..15).map(|index| 100 * index).collect()), false),
        (to_lines(16, |line| (0..15).map(|index| 100 * index + line).collect()), false),
    ];
    for ((lines, is_solvable), is_transposed) in
        cases.iter().flat_map(|case| [(case, false), (case, true)])
    {
        let forbidden = block_lines(n, lines, is_transposed);
        match cpu().complete_avoiding(&Board::empty(n).unwrap(), &forbidden) {
            Ok(solution) => {
                assert!(*is_solvable && is_solution(solution.board.cols()));
                assert!(solution.board.queens().all(|(row, col)| !forbidden.contains(row, col)));
                assert_eq!(solution.effort.method, Some(Method::NarrowSearch));
            }
            Err(Error::Impossible(proof)) => {
                assert!(
                    !is_solvable && proof == Proof::NarrowLines { line_count: lines.len() as u32 }
                );
            }
            Err(error) => panic!("{error}"),
        }
    }
}

#[test]
fn stairs_without_their_middle_half_are_completed() {
    for n in 20_000..20_006 {
        let solution = cpu().solve(n, Start::Explicit).unwrap().board;
        for image in solution.list_symmetries().unwrap() {
            let mut cols = image.into_cols();
            cols[n as usize / 4..n as usize * 3 / 4].fill(E);
            assert_completes(&Board::new(cols).unwrap());
        }
    }
}

#[test]
fn symmetries_match_the_oracle() {
    for cols in list_completions(&Board::empty(8).unwrap(), false) {
        let solution = board(&cols);
        assert_eq!(solution.to_canonical().unwrap().cols(), get_canonical_form(&cols));
        let images = solution.list_symmetries().unwrap();
        assert!(images[0] == solution && images.iter().all(|image| is_solution(image.cols())));
    }
    let partial = board(&[1, E, E, 0]);
    assert_eq!(partial.rotate().unwrap(), board(&[0, 3, E, E]));
    assert_eq!(partial.transpose().unwrap(), board(&[3, 0, E, E]));
    assert_eq!(
        (partial.mirror_cols(), partial.mirror_rows()),
        (board(&[2, E, E, 3]), board(&[0, E, E, 1]))
    );
    let error = board(&[2, 0, 2]).rotate().unwrap_err();
    assert!(error.to_string().contains("column 2 has two queens"), "{error}");
}

/// The queens of each layer of rows leave the next layer narrow. The last rows have no matching.
#[test]
fn nested_narrow_lines_take_linear_work() {
    let count_candidates = |layer_count: u32| {
        let get_free = |row: u32| Vec::from_iter(0..65 + row / 20 * 20);
        let mut lines = Vec::from_iter((0..20 * layer_count).map(|row| (row, get_free(row))));
        lines.extend((600..1100).map(|row| (row, Vec::from_iter(601..1100))));
        let (sender, receiver) = std::sync::mpsc::channel();
        let solver = cpu().on_job_end(move |job| sender.send(job.candidates).unwrap());
        let result = solver
            .complete_avoiding(&Board::empty(1100).unwrap(), &block_lines(1100, &lines, false));
        assert!(matches!(result, Err(Error::Impossible(Proof::NoMatching { .. }))));
        receiver.recv().unwrap()
    };
    assert!(count_candidates(7) < 20 * count_candidates(1));
}
