//! A board with at most one queen in each row.

use std::fmt;

use derive_more::{AsRef, Display, Into};
use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Integer, convert_cols};
use crate::error::{Error, InputError, Result, check_range};
use crate::memory;

/// A square board with at most one queen in each row.
///
/// Boards are ordered lexicographically by [`cols`](Self::cols). With serde, a board is a
/// sequence of optional columns.
///
/// ```
/// use nqueens::Board;
///
/// let board = Board::new(vec![1, Board::EMPTY, 0, 2])?;
/// assert_eq!((board.n(), board.placed()), (4, 3));
/// assert_eq!(board.col(0), Some(1));
/// assert_eq!(board.to_string(), "1 _ 0 2");
/// assert_eq!("1 _ 0 2".parse::<Board>()?, board);
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Clone, Display, PartialEq, Eq, PartialOrd, Ord, Hash, AsRef, Into)]
#[display("{}", self.display(0))]
#[as_ref([u32])]
pub struct Board {
    pub(crate) cols: Vec<u32>,
}

impl Board {
    /// The column of a row that has no queen.
    pub const EMPTY: u32 = u32::MAX;

    /// Creates a board from the 0-based column of each row, or [`Board::EMPTY`].
    ///
    /// # Errors
    /// [`Error::InvalidInput`] if `cols` is empty, is longer than 2<sup>32</sup> − 1, or has a
    /// column that is off the board.
    pub fn new(cols: Vec<u32>) -> Result<Self> {
        check_board_size(cols.len() as u64)?;
        let n = cols.len() as u32;
        // Adding one wraps EMPTY to zero. A maximum vectorises, and a search does not.
        if cols.iter().fold(0, |max, col| col.wrapping_add(1).max(max)) > n {
            let row = cols.iter().position(|col| col.wrapping_add(1) > n).unwrap_or_default();
            let (row, col) = (row as u32, cols[row].into());
            return Err(InputError::ColumnOffBoard { row, col, n }.into());
        }
        Ok(Self { cols })
    }

    /// Creates a board from the 0-based column of each row, or -1 for an empty row. It fails as [`new`](Self::new) does.
    pub fn from_integers(values: &[impl Integer]) -> Result<Self> {
        check_board_size(values.len() as u64)?;
        let mut cols = Vec::new();
        memory::reserve_huge_pages(&mut cols, values.len())?;
        convert_cols(values, values.len() as u32, &mut cols).map(|()| Self { cols })
    }

    /// Creates a board of `n` rows without queens. It fails if `n` is zero.
    pub fn empty(n: u32) -> Result<Self> {
        let mut board = Self::zeroed(n)?;
        board.cols.fill(Self::EMPTY);
        Ok(board)
    }

    pub(crate) fn zeroed(n: u32) -> Result<Self> {
        check_board_size(n.into())?;
        Ok(Self { cols: memory::allocate_zeroed(n as usize)? })
    }

    /// The number of rows, and of columns.
    pub fn n(&self) -> u32 {
        self.cols.len() as u32
    }

    /// The 0-based column of each row, or [`Board::EMPTY`].
    pub fn cols(&self) -> &[u32] {
        &self.cols
    }

    /// Takes the buffer of [`cols`](Self::cols), without a copy.
    pub fn into_cols(self) -> Vec<u32> {
        self.cols
    }

    /// The column of the queen in `row`, if there is one.
    pub fn col(&self, row: u32) -> Option<u32> {
        self.cols.get(row as usize).copied().filter(|&col| col != Self::EMPTY)
    }

    /// The row and column of each queen, in row order.
    pub fn queens(&self) -> impl Iterator<Item = (u32, u32)> + '_ {
        (0..self.n()).zip(self.cols.iter().copied()).filter(|&(_, col)| col != Self::EMPTY)
    }

    /// The number of queens.
    pub fn placed(&self) -> u32 {
        count_queens(&self.cols)
    }

    /// Displays the columns, numbered from `base` and separated by spaces, with `_` for an empty
    /// row.
    pub fn display(&self, base: u32) -> impl fmt::Display + '_ {
        fmt::from_fn(move |f| {
            let cols = self.cols.iter().format_with(" ", |&col, write| match col {
                Self::EMPTY => write(&'_'),
                _ => write(&(u64::from(col) + u64::from(base))),
            });
            write!(f, "{cols}")
        })
    }
}

pub(crate) fn check_board_size(n: u64) -> Result<()> {
    check_range("N", n, 1..=u32::MAX.into())
}

#[inline(always)]
pub(crate) fn count_queens(cols: &[u32]) -> u32 {
    cols.iter().map(|&col| u32::from(col != Board::EMPTY)).sum()
}

impl TryFrom<Vec<u32>> for Board {
    type Error = Error;

    fn try_from(cols: Vec<u32>) -> Result<Self> {
        Self::new(cols)
    }
}

/// Parses what `Display` writes. [`format::read`](crate::format::read) accepts other notations.
impl std::str::FromStr for Board {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse_col = |word: &str| match word.parse() {
            Ok(col) if col != Self::EMPTY => Ok(col),
            _ if word == "_" => Ok(Self::EMPTY),
            _ => Err(InputError::for_syntax(
                "column",
                word,
                "a 0-based number, or _ for an empty row",
            )),
        };
        Self::new(text.split_whitespace().map(parse_col).collect::<Result<_, _>>()?)
    }
}

impl fmt::Debug for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.n() {
            ..=100 => write!(f, "Board({self})"),
            n => write!(f, "Board({n} rows)"),
        }
    }
}

impl Serialize for Board {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..self.n()).map(|row| self.col(row)))
    }
}

impl<'de> Deserialize<'de> for Board {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let cols = Vec::<Option<u32>>::deserialize(deserializer)?;
        Self::new(cols.into_iter().map(|col| col.unwrap_or(Self::EMPTY)).collect())
            .map_err(serde::de::Error::custom)
    }
}
