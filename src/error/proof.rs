//! Proofs that no solution exists.

use crate::geometry::Attack;

/// The reason why no solution exists. Rows and columns are 0-based.
#[derive(Clone, Copy, Debug, derive_more::Display, PartialEq, Eq, serde::Serialize)]
#[display("{}", self.describe(0))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Proof {
    /// Two given queens attack each other.
    Attack(Attack),
    /// This empty row has no safe square.
    BlockedRow(u32),
    /// This empty column has no safe square.
    BlockedColumn(u32),
    /// A set of empty rows has its safe squares in fewer columns, which violates Hall's condition.
    NoMatching {
        /// The number of rows in the set. They share one column fewer.
        row_count: u32,
    },
    /// The rows and columns with few safe squares cannot have a queen each.
    NarrowLines {
        /// The number of those rows and columns.
        line_count: u32,
    },
    /// The given queen of this row is on a forbidden square.
    ForbiddenSquare(u32),
    /// Not even fractions of queens fit, by a Farkas certificate that was checked in integers.
    Relaxation,
    /// N is 2 or 3, the two sizes that are known to have no solution.
    UnsolvableSize(u32),
    /// An exhaustive search found no solution.
    Exhausted,
}

impl Proof {
    /// Describes the proof, with rows and columns numbered from `base`.
    pub fn describe(&self, base: u32) -> String {
        match *self {
            Self::Attack(attack) => format!("the given queens in {}", attack.describe(base)),
            Self::BlockedRow(row) => format!("row {} has no safe square", row + base),
            Self::BlockedColumn(col) => format!("column {} has no safe square", col + base),
            Self::NoMatching { row_count } => format!(
                "the safe squares of {row_count} empty rows lie in only {} of the columns",
                row_count - 1
            ),
            Self::NarrowLines { line_count } => format!(
                "the rows and columns with few safe squares, {line_count} in all, cannot have a queen each"
            ),
            Self::ForbiddenSquare(row) => {
                format!("the given queen in row {} is on a forbidden square", row + base)
            }
            Self::Relaxation => {
                "the linear relaxation has no solution, by a certificate checked in integers".into()
            }
            Self::UnsolvableSize(n) => format!("N = {n} is known to have no solution"),
            Self::Exhausted => "an exhaustive search found no solution".to_owned(),
        }
    }
}
