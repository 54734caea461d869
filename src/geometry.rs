//! The three kinds of line along which queens attack each other, and a pair of queens on one.

use std::ops::Range;

use serde::Serialize;

/// A kind of line along which queens in different rows attack each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Line {
    /// A diagonal: down and to the right.
    Diag,
    /// An anti-diagonal: down and to the left.
    Anti,
    /// A column.
    Col,
}

impl Line {
    /// The lower-case name: `diag`, `anti` or `col`.
    pub fn name(self) -> &'static str {
        ["diag", "anti", "col"][self as usize]
    }

    /// In the order of the constants in `shaders/shared/common.wgsl`.
    pub(crate) const ALL: [Self; 3] = [Self::Diag, Self::Anti, Self::Col];

    /// The index of a square's line is its column plus this offset.
    #[inline(always)]
    pub(crate) fn offset(self, n: u32, row: u32) -> u32 {
        match self {
            Self::Diag => n - 1 - row,
            Self::Anti => row,
            Self::Col => 0,
        }
    }

    /// The change of [`offset`](Self::offset) from one row to the next, modulo 2^32.
    #[inline(always)]
    pub(crate) fn get_slope(self) -> u32 {
        match self {
            Self::Diag => u32::MAX,
            Self::Anti => 1,
            Self::Col => 0,
        }
    }

    /// The range of [`offset`](Self::offset) over `rows`, which must not be empty.
    #[inline(always)]
    pub(crate) fn get_offset_range(self, n: u32, rows: &Range<u32>) -> Range<u64> {
        let (first, last) = (self.offset(n, rows.start), self.offset(n, rows.end - 1));
        first.min(last).into()..u64::from(first.max(last)) + 1
    }

    /// The index of the line through a square, which takes up to 33 bits.
    #[inline(always)]
    pub(crate) fn index(self, n: u32, row: u32, col: u32) -> u64 {
        u64::from(col) + u64::from(self.offset(n, row))
    }

    /// The number of lines of this kind on a board of `n`.
    pub(crate) fn count(self, n: u32) -> u64 {
        if self == Self::Col { n.into() } else { 2 * u64::from(n) - 1 }
    }
}

/// Two queens that attack each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Attack {
    /// Their 0-based rows, in ascending order.
    pub rows: [u32; 2],
    /// The kind of line that they share.
    pub line: Line,
}

impl Attack {
    /// The attack between two queens in different rows, each given as `(row, col)`.
    pub(crate) fn between((row_a, col_a): (u32, u32), (row_b, col_b): (u32, u32)) -> Option<Self> {
        let line = if col_a == col_b {
            Line::Col
        } else if row_a.abs_diff(row_b) != col_a.abs_diff(col_b) {
            return None;
        } else if (row_a < row_b) == (col_a < col_b) {
            Line::Diag
        } else {
            Line::Anti
        };
        Some(Self { rows: [row_a.min(row_b), row_a.max(row_b)], line })
    }

    /// Describes the attack, with rows numbered from `base`.
    pub fn describe(&self, base: u32) -> String {
        let [first, second] = self.rows.map(|row| row + base);
        let line = if self.line == Line::Col { "column" } else { "diagonal" };
        format!("rows {first} and {second} share a {line}")
    }
}
