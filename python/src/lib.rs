//! The native module of the Python package. It converts arguments and results, and nothing else.

mod arrays;
mod error;
mod files;
mod job;
mod solver;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::error::Impossible;
    #[pymodule_export]
    use crate::files::{draw_board, parse_boards, read_boards, write_board};
    #[pymodule_export]
    use crate::solver::{Solutions, Solver, list_adapters};
}
