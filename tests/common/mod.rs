//! Slow, obviously correct oracles, which share no code with the library.

#![allow(dead_code, reason = "each test file uses some of these")]

use nqueens::{Backend, Board, Solver, Start};
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg32;

pub const E: u32 = Board::EMPTY;

/// OEIS A000170 and A002562, from N = 1.
pub const SOLUTIONS: [u128; 16] =
    [1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680, 14200, 73712, 365596, 2279184, 14772512];
pub const UNIQUE: [u128; 16] =
    [1, 0, 0, 1, 2, 1, 6, 12, 46, 92, 341, 1787, 9233, 45752, 285053, 1846955];

/// Boards that every backend must give: size, start, seed and CRC-32 of the columns.
pub const PINNED: [(u32, Start, u64, u32); 7] = [
    (8, Start::Random, 0, 0x6f6d_f1fc),
    (1000, Start::Random, 1, 0x0692_11da),
    (100_000, Start::Random, 2, 0x860f_b359),
    (600_000, Start::Random, 3, 0x7839_5d93),
    (100_000, Start::Paper { p: None }, 0, 0xff22_7783),
    (50_000, Start::Paper { p: Some(1) }, 0, 0xfe46_bbba),
    (50_001, Start::Paper { p: Some(1234) }, u64::MAX, 0x2d75_e50c),
];

pub fn cpu() -> Solver {
    Solver::new().backend(Backend::Cpu)
}

pub fn compute_crc(board: &Board) -> u32 {
    crc32fast::hash(&board.cols().iter().flat_map(|col| col.to_le_bytes()).collect::<Vec<_>>())
}

pub fn board(cols: &[u32]) -> Board {
    Board::new(cols.to_vec()).unwrap()
}

fn is_attack(cols: &[u32], a: usize, b: usize) -> bool {
    cols[a] != E
        && cols[b] != E
        && (cols[a] == cols[b] || cols[a].abs_diff(cols[b]) as usize == a.abs_diff(b))
}

/// Every attacking pair of rows, in order.
pub fn find_attacking_pairs(cols: &[u32]) -> Vec<[u32; 2]> {
    let pairs = (0..cols.len()).flat_map(|a| (a + 1..cols.len()).map(move |b| (a, b)));
    pairs.filter(|&(a, b)| is_attack(cols, a, b)).map(|(a, b)| [a as u32, b as u32]).collect()
}

/// In linear time, for boards too large for [`find_attacking_pairs`].
pub fn is_solution(cols: &[u32]) -> bool {
    let n = cols.len();
    let mut seen = [vec![false; 2 * n], vec![false; 2 * n], vec![false; 2 * n]];
    cols.iter().enumerate().all(|(row, &col)| {
        let col = col as usize;
        col < n
            && [col, row + col, n + row - col]
                .iter()
                .zip(&mut seen)
                .all(|(&line, seen)| !std::mem::replace(&mut seen[line], true))
    })
}

/// Every completion, in lexicographic order.
pub fn find_completions(given: &[u32]) -> Vec<Vec<u32>> {
    fn extend(given: &[u32], cols: &mut Vec<u32>, found: &mut Vec<Vec<u32>>) {
        let row = cols.len();
        if row == given.len() {
            return found.push(cols.clone());
        }
        for col in (0..given.len() as u32).filter(|&col| given[row] == E || given[row] == col) {
            cols.push(col);
            if !(0..row).any(|above| is_attack(cols, above, row)) {
                extend(given, cols, found);
            }
            cols.pop();
        }
    }
    let mut found = Vec::new();
    extend(given, &mut Vec::new(), &mut found);
    found
}

/// Any columns below `width`, with about a share `empty` of the rows empty.
pub fn build_random_board(n: u32, width: u32, empty: f64, seed: u64) -> Board {
    let mut random = Pcg32::seed_from_u64(seed);
    let mut col = |_| if random.random_bool(empty) { E } else { random.random_range(0..width) };
    Board::new((0..n).map(&mut col).collect()).unwrap()
}

/// A board with a queen on each of two squares, given by row and column.
pub fn build_two_queens(n: u32, squares: [[u32; 2]; 2]) -> Board {
    let mut cols = vec![E; n as usize];
    squares.into_iter().for_each(|[row, col]| cols[row as usize] = col);
    Board::new(cols).unwrap()
}

/// `kept` queens of a solution.
pub fn build_puzzle(n: u32, start: Start, kept: u32, seed: u64) -> Board {
    let solver = cpu().seed(seed);
    solver.keep(solver.solve(n, start).unwrap().board, kept).unwrap()
}

/// A property test that runs the same cases every time.
pub fn create_proptest_config(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(8);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
