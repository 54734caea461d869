//! Reading, writing and drawing boards.

use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;

use nqueens::draw::{Picture, draw};
use nqueens::format::{self, Format, ReadOptions, Reader};
use nqueens::{Error, OutputFile};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{convert_board, move_to_array};
use crate::error::{OrRaise, extract, extract_optional};
use crate::job::Job;

type Any<'py> = Bound<'py, PyAny>;
/// The columns, the blocked squares, the excluded diagonals and anti-diagonals, and the warnings.
type Reading<'py> = (Any<'py>, Vec<(u32, u32)>, Vec<i64>, Vec<u64>, Vec<String>);

/// A stream that fails once its job is cancelled.
struct Interruptible<'a, T>(T, &'a nqueens::Solver);

impl<T: Read> Read for Interruptible<'_, T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.check_interrupt().map_err(io::Error::other)?;
        self.0.read(buffer)
    }
}

impl<T: io::Write> io::Write for Interruptible<'_, T> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.check_interrupt().map_err(io::Error::other)?;
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn read_all<'py>(
    input: impl Read + Send,
    n: &Any<'py>,
    base: &Any,
    notation: Option<&str>,
    partial: bool,
) -> PyResult<Vec<Reading<'py>>> {
    let notation = notation.map(str::parse).transpose().or_raise()?;
    let options = ReadOptions {
        n: extract_optional("n", n)?,
        base: extract_optional("base", base)?,
        notation,
        partial,
    };
    let ((job, solver), mut readings) = (Job::new(&nqueens::Solver::new()), Vec::new());
    let collect = |reading: format::Reading| reading.check_rows().map(|()| readings.push(reading));
    job.run(n.py(), None, || {
        Reader::new(options).read_each(Interruptible(input, &solver), collect)
    })?
    .or_raise()?;
    let convert = |format::Reading { board, forbidden, warnings, .. }| {
        let (squares, diagonals, anti_diagonals) =
            (forbidden.squares(), forbidden.diagonals(), forbidden.anti_diagonals());
        (
            move_to_array(n.py(), board),
            squares.to_vec(),
            diagonals.to_vec(),
            anti_diagonals.to_vec(),
            warnings,
        )
    };
    Ok(readings.into_iter().map(convert).collect())
}

fn name_path(error: io::Error, path: &std::path::Path) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

#[pyfunction]
pub fn read_boards<'py>(
    path: PathBuf,
    n: &Any<'py>,
    base: &Any,
    notation: Option<&str>,
    partial: bool,
) -> PyResult<Vec<Reading<'py>>> {
    read_all(
        File::open(&path).map_err(|error| name_path(error, &path))?,
        n,
        base,
        notation,
        partial,
    )
}

#[pyfunction]
pub fn parse_boards<'py>(
    text: &[u8],
    n: &Any<'py>,
    base: &Any,
    notation: Option<&str>,
) -> PyResult<Vec<Reading<'py>>> {
    read_all(text, n, base, notation, false)
}

#[pyfunction]
pub fn write_board(path: PathBuf, array: &Any, format: &str, base: &Any) -> PyResult<()> {
    let (board, base) = (convert_board(array)?, extract("base", base)?);
    let (format, picture) = (format.parse::<Format>(), format.parse::<Picture>());
    if let (Err(error), Err(_)) = (&format, &picture) {
        return Err(PyValueError::new_err(format!("{error}, png, svg")));
    }
    let mut file = OutputFile::create(&path).map_err(|error| name_path(error, &path))?;
    let (job, solver) = Job::new(&nqueens::Solver::new());
    let write = || {
        let output = Interruptible(&mut file, &solver);
        match format {
            Ok(format) => format::write(output, &board, format, base)?,
            Err(_) => draw(output, &board, picture?)?,
        }
        file.commit().map_err(Error::from)
    };
    job.run(array.py(), None, write)?.or_raise()
}

#[pyfunction]
pub fn draw_board(array: &Any, picture: &str) -> PyResult<Vec<u8>> {
    let (board, picture, mut bytes) =
        (convert_board(array)?, picture.parse().or_raise()?, Vec::new());
    array.py().detach(|| draw(&mut bytes, &board, picture)).or_raise()?;
    Ok(bytes)
}
