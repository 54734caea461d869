//! The library's errors as Python's exceptions.

use nqueens::Error;
use pyo3::exceptions::{PyException, PyMemoryError, PyRuntimeError, PyTimeoutError, PyValueError};
use pyo3::prelude::*;

pyo3::create_exception!(nqueens, Impossible, PyException, "It is proved that no solution exists.");

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for nqueens::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(|error| match error {
            Error::Impossible(proof) => Impossible::new_err(proof.to_string()),
            Error::Io(error) => error.into(),
            Error::GaveUp(_) => PyTimeoutError::new_err(error.to_string()),
            Error::InvalidInput(_) | Error::Unreadable { .. } | Error::SharedRow { .. } => {
                PyValueError::new_err(error.to_string())
            }
            Error::OutOfMemory { .. } | Error::OutOfGpuMemory { .. } => {
                PyMemoryError::new_err(error.to_string())
            }
            _ => PyRuntimeError::new_err(error.to_string()),
        })
    }
}

/// Converts an argument. A wrong type or range is a `ValueError` that names the parameter.
pub fn extract<'py, T: FromPyObjectOwned<'py>>(
    name: &str,
    value: &Bound<'py, PyAny>,
) -> PyResult<T> {
    value.extract::<T>().map_err(|error| {
        let error: PyErr = error.into();
        PyValueError::new_err(format!("{name} cannot be {value:?}: {}", error.value(value.py())))
    })
}

pub fn extract_optional<'py, T: FromPyObjectOwned<'py>>(
    name: &str,
    value: &Bound<'py, PyAny>,
) -> PyResult<Option<T>> {
    (!value.is_none()).then(|| extract(name, value)).transpose()
}
