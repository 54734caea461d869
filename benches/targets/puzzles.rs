//! The puzzles of the completion targets, as JSON.

use serde_json::{Value, json};

use crate::baselines::Random;

const NARROW_ROWS: usize = 100;

/// 100 rows have 1 to 10 free squares.
pub fn build_narrow(n: usize) -> Value {
    let (mut random, mut blocked) = (Random(2), Vec::new());
    for index in 0..NARROW_ROWS {
        let free: Vec<_> = (0..=index % 10).map(|_| random.below(n)).collect();
        let cols = (0..n).filter(|col| !free.contains(col));
        blocked.extend(cols.map(|col| [index * (n / NARROW_ROWS), col]));
    }
    json!({"n": n, "base": 0, "cols": vec![(); n], "blocked": blocked})
}

/// As many blocked squares, spread evenly over the board.
pub fn build_open(n: usize) -> Value {
    let stride = n / NARROW_ROWS;
    let squares =
        (0..n).flat_map(|row| (row % stride..n).step_by(stride).map(move |col| [row, col]));
    json!({"n": n, "base": 0, "cols": vec![(); n], "blocked": Vec::from_iter(squares)})
}

/// The explicit solution without its middle half.
pub fn build_stairs(n: usize) -> Value {
    let (size, solution) = (n as u64, nqueens::Explicit::new(n as u64).expect("N has a solution"));
    let cols =
        (0..size).map(|row| solution.col(row).filter(|_| !(size / 4..size * 3 / 4).contains(&row)));
    json!({"n": n, "base": 0, "cols": Vec::from_iter(cols)})
}
