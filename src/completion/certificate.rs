//! The exact test of a Farkas certificate.
//!
//! Give each line an integer weight, at most 0 on diagonals, and each square the sum over its four
//! lines. A solution covers each row and column once and each diagonal at most once, so its squares
//! weigh at least the sum over all lines. They also weigh at most the sum of each row's heaviest
//! square. If the second sum is the smaller, there is no solution.

/// A square's row, column, diagonal and anti-diagonal, as indices into one array of lines.
pub(super) type Lines = [u32; 4];

/// Whether `weights` prove that no subset of `squares` covers each of their rows and columns once
/// and each diagonal at most once. Any weights are safe to pass.
pub(super) fn is_refutation(squares: &[Lines], weights: &[i64]) -> bool {
    let mut row_maxima = vec![None; weights.len()];
    let mut line_kinds = vec![None; weights.len()];
    for lines in squares {
        let weight: i128 = lines.iter().map(|&line| i128::from(weights[line as usize])).sum();
        let maximum = &mut row_maxima[lines[0] as usize];
        *maximum = (*maximum).max(Some(weight));
        (0u8..).zip(lines).for_each(|(kind, &line)| line_kinds[line as usize] = Some(kind));
    }
    let used_lines =
        || line_kinds.iter().zip(weights).filter_map(|(kind, &weight)| Some(((*kind)?, weight)));
    used_lines().all(|(kind, weight)| kind < 2 || weight <= 0)
        && row_maxima.iter().flatten().sum::<i128>()
            < used_lines().map(|(_, weight)| i128::from(weight)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::random::hash;

    fn list_squares(n: u32) -> Vec<Lines> {
        let squares = (0..n).flat_map(|row| (0..n).map(move |col| (row, col)));
        squares.map(|(row, col)| [row, n + col, 3 * n + row - col, 4 * n + row + col]).collect()
    }

    #[test]
    fn only_a_correct_certificate_is_accepted() {
        // Both long diagonals of a board of 2 hold one queen at most, which a relaxation can meet.
        // Without one of them, the other needs two.
        let squares = [list_squares(2)[0], list_squares(2)[3]];
        let mut weights = [0; 12];
        assert!(!is_refutation(&squares, &weights));
        weights[6] = -1;
        assert!(is_refutation(&squares, &weights));
        assert!(!is_refutation(&list_squares(2), &weights));
    }

    #[test]
    fn no_weights_refute_a_solvable_board() {
        let squares = list_squares(5);
        for seed in 0..3000 {
            let sample = |line| i64::from(hash(seed, line) % 7) - if seed % 2 == 0 { 6 } else { 3 };
            assert!(!is_refutation(&squares, &Vec::from_iter((0..30).map(sample))));
        }
        // Positive weights on the diagonals would satisfy the inequality.
        let positive: Vec<_> = (0..30).map(|line| i64::from(line >= 10)).collect();
        assert!(!is_refutation(&squares, &positive));
        assert!(!is_refutation(&squares, &[i64::MIN; 30]));
    }
}
