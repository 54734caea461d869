//! Conversions between NumPy arrays and boards. The Python side passes contiguous integer arrays.

use nqueens::{Board, Forbidden};
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;

use crate::error::OrRaise;

/// Evaluates `$body` with `$values` as the slice of an integer array of any type.
macro_rules! with_integers {
    ($array:expr, $values:ident => $body:expr) => {
        with_integers!($array, $values => $body; i64, u32, i32, u8, i8, u64, i16, u16)
    };
    ($array:expr, $values:ident => $body:expr; $($type:ty),+) => {
        $(if let Ok(array) = $array.cast::<numpy::PyArrayDyn<$type>>() {
            let array = numpy::PyArrayMethods::try_readonly(array)?;
            let $values = array.as_slice()?;
            $body
        } else)+ {
            Err(pyo3::exceptions::PyValueError::new_err("expected an array of integers"))
        }
    };
}
pub(crate) use with_integers;

/// Below this size, releasing the GIL costs more than the work.
pub const MIN_DETACHED_LEN: usize = 1 << 12;

pub fn convert_board(array: &Bound<PyAny>) -> PyResult<Board> {
    with_integers!(array, cols => match cols.len() {
        ..MIN_DETACHED_LEN => Board::from_integers(cols).or_raise(),
        _ => array.py().detach(|| Board::from_integers(cols)).or_raise(),
    })
}

pub fn convert_blocked(squares: Option<PyReadonlyArray2<u32>>) -> Forbidden {
    let squares = squares.as_ref().map(|squares| squares.as_array());
    Forbidden::new().block_squares(
        squares.iter().flat_map(|array| array.rows()).map(|square| (square[0], square[1])),
    )
}

/// Moves the columns into a `uint32` array without a copy. `Board::EMPTY` is -1 in an `int32` view.
pub fn move_to_array(py: Python<'_>, board: Board) -> Bound<'_, PyAny> {
    match (board.placed() == board.n(), i32::try_from(board.n())) {
        (true, _) => board.into_cols().into_pyarray(py).into_any(),
        (_, Ok(_)) => bytemuck::cast_vec::<u32, i32>(board.into_cols()).into_pyarray(py).into_any(),
        _ => Vec::from_iter((0..board.n()).map(|row| board.col(row).map_or(-1, i64::from)))
            .into_pyarray(py)
            .into_any(),
    }
}
