//! Algorithm 1 of H. M. Djamel, "Efficient optimization to the N Queens Problem".
//!
//! The paper advances two columns per row from column P + 2, and wraps to the other parity at the
//! edge. As a strided permutation, its rows can be computed in parallel. The tests compare this
//! form with the paper's own loop.

use super::strided::StridedPermutation;
use crate::error::{Result, check_range};

/// The P that leaves at most one attacking pair.
pub(super) fn get_best_p(n: u32) -> u32 {
    match n % 6 {
        2 => 2,
        3 => n - 1,
        _ => 1,
    }
}

pub(super) fn build_permutation(n: u32, p: u32) -> Result<StridedPermutation> {
    check_range("P", p, 1..=n)?;
    let (n, first_col) = (u64::from(n), u64::from(p) + 2);
    Ok(if p % 2 == 1 {
        StridedPermutation::new([first_col..n, 0..n, 1..first_col.min(n)])
    } else {
        StridedPermutation::new([first_col..n, 1..n, 2..first_col.min(n), 0..1])
    })
}
