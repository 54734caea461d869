//! Columns in any integer type, with -1 for an empty row.

use crate::error::{InputError, Result};
use crate::memory;

/// A primitive integer of up to 64 bits.
pub trait Integer: Copy + Sync + Into<i128> {}

impl<T: Copy + Sync + Into<i128>> Integer for T {}

/// Replaces `output` with `values`, which must be -1 or columns of a board of `n`.
#[inline(always)]
pub(crate) fn convert_cols<T: Integer>(values: &[T], n: u32, output: &mut Vec<u32>) -> Result<()> {
    output.clear();
    memory::grow(output, values.len())?;
    let is_valid = |value: T| (-1..n.into()).contains(&value.into());
    // Testing all values vectorises, and a search does not.
    if !values.iter().fold(true, |all, &value| all & is_valid(value)) {
        let row = values.iter().position(|&value| !is_valid(value)).unwrap_or_default();
        let (row, col) = (row as u32, values[row].into());
        return Err(InputError::ColumnOffBoard { row, col, n }.into());
    }
    // -1 truncates to `Board::EMPTY`.
    output.extend(values.iter().map(|&value| value.into() as u32));
    Ok(())
}
