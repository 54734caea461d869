//! The stair-step solution that exists for every N but 2 and 3 (Hoffman, Loessi and Moore,
//! 1969, in the form that Wikipedia's "Eight queens puzzle" gives).

use super::strided::StridedPermutation;
use crate::error::{Error, Proof, Result, check_range};

/// The stair-step solution as a formula, for boards too large to hold.
///
/// Its columns rest on the construction's proof: nothing checks them.
///
/// ```
/// let board = nqueens::Explicit::new(10u64.pow(18))?;
/// assert_eq!(board.col(123_456_789_012), Some(246_913_578_025));
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Explicit {
    pub(super) permutation: StridedPermutation,
}

impl Explicit {
    /// The largest N.
    pub const MAX_N: u64 = 10u64.pow(18);

    /// The solution for `n` queens.
    ///
    /// # Errors
    /// [`Error::Impossible`] for 2 and 3, and [`Error::InvalidInput`] outside `1..=MAX_N`.
    pub fn new(n: u64) -> Result<Self> {
        check_range("N", n, 1..=Self::MAX_N)?;
        let permutation = match n % 6 {
            _ if n == 2 || n == 3 => {
                return Err(Error::Impossible(Proof::UnsolvableSize(n as u32)));
            }
            2 => StridedPermutation::new([1..n, 2..3, 0..1, 6..n, 4..5]),
            3 => StridedPermutation::new([3..n, 1..2, 4..n, 0..3]),
            _ => StridedPermutation::new([1..n, 0..n]),
        };
        Ok(Self { permutation })
    }

    /// The 0-based column of the queen in `row`, in constant time. `None` past the last row.
    pub fn col(&self, row: u64) -> Option<u64> {
        self.permutation.col(row)
    }
}
