//! Invalid arguments.

use std::ops::{Range, RangeInclusive};

use super::Result;

/// An argument that is out of range or does not apply to the job.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant's fields")]
pub enum InputError {
    /// A numeric parameter is outside its range.
    #[error("{parameter} must be between {} and {}, but is {value}", .range.start(), .range.end())]
    OutOfRange { parameter: &'static str, value: u64, range: RangeInclusive<u64> },
    /// A string does not parse as a value of its type.
    #[error("{text:?} is not a valid {type_name}; expected {expected}")]
    Syntax { type_name: &'static str, text: String, expected: String },
    /// A queen's column is not below `n`.
    #[error("column {col} in row {row} is off a board of {n}")]
    ColumnOffBoard { row: u32, col: i128, n: u32 },
    /// One board of a batch, with this 0-based index, is invalid.
    #[error("board {index}: {error}")]
    InBoard { index: usize, error: Box<InputError> },
    /// A blocked square is not on the board.
    #[error("the blocked square in row {row}, column {col} is off a board of {n}")]
    SquareOffBoard { row: u32, col: u32, n: u32 },
    /// Two queens stand on one square.
    #[error("the queen in row {row}, column {col} is listed twice")]
    DuplicateQueen { row: u32, col: u32 },
    /// A board cannot be turned, since a row would then have two queens.
    #[error("column {col} has two queens, so the board has no rotation or transpose")]
    SharedColumn { col: u32 },
    /// The job needs a queen in every row.
    #[error("repair needs a full board, but {empty_rows} of {n} rows are empty")]
    EmptyRows { empty_rows: u32, n: u32 },
    /// The board has more empty rows than an enumeration supports.
    #[error("enumeration takes at most {limit} empty rows, and this board has {empty_rows}")]
    TooManyEmptyRows { empty_rows: u32, limit: u32 },
    /// The board is too large to write square by square.
    #[error("a grid has N x N squares, so N must be at most {limit}, but is {n}")]
    GridTooLarge { n: u64, limit: u32 },
    /// A range of rows is empty or extends past the board.
    #[error("rows {rows:?} are not a non-empty range within a board of {n}")]
    InvalidRowRange { rows: Range<u64>, n: u64 },
    /// A file is not a benchmark export that this version reads.
    #[error("not a benchmark export: {cause}")]
    BenchExport { cause: String },
    /// The file format cannot represent the data.
    #[error("the {format} format cannot hold {content}")]
    UnsupportedFormat { format: &'static str, content: &'static str },
}

impl InputError {
    pub(crate) fn for_syntax(type_name: &'static str, text: &str, expected: &str) -> super::Error {
        Self::Syntax { type_name, text: text.to_owned(), expected: expected.to_owned() }.into()
    }
}

/// Returns [`InputError::OutOfRange`] unless `range` contains `value`.
pub(crate) fn check_range<T: Into<u64>>(
    parameter: &'static str,
    value: T,
    range: RangeInclusive<T>,
) -> Result<()> {
    let (start, end) = range.into_inner();
    let (value, range) = (value.into(), start.into()..=end.into());
    let is_valid = range.contains(&value);
    if is_valid { Ok(()) } else { Err(InputError::OutOfRange { parameter, value, range }.into()) }
}

/// Implements `name`, `Display` and a case-insensitive `FromStr` for an option enum.
macro_rules! impl_names {
    ($type:ident, $type_name:literal: $($variant:ident $({ $($field:tt)* })? => $name:literal),+ $(,)?) => {
        impl $type {
            #[doc = concat!("The lower-case name: one of", $(" `", $name, "`",)+ ".")]
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => $name,)+
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::error::Error;

            fn from_str(text: &str) -> $crate::error::Result<Self> {
                match text.to_ascii_lowercase().as_str() {
                    $($name => Ok(Self::$variant $({ $($field)* })?),)+
                    _ => Err($crate::error::InputError::for_syntax($type_name, text, &[$($name),+].join(", "))),
                }
            }
        }
    };
}
pub(crate) use impl_names;
