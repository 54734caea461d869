//! Reading, writing and drawing boards.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use nqueens::draw::{Picture, draw};
use nqueens::format::{self, Fields, Format, ReadOptions, Reader, Record};
use nqueens::report::BoardReport;
use nqueens::{Error, Grader, OutputFile};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{convert_board, move_to_array};
use crate::error::{OrRaise, extract, extract_optional};
use crate::job::Job;

type Any<'py> = Bound<'py, PyAny>;
/// The columns, the blocked squares, the excluded diagonals and anti-diagonals, and the warnings.
type Reading<'py> = (Any<'py>, Vec<(u32, u32)>, Vec<i64>, Vec<u64>, Vec<String>);

/// The size, the base, the notation and the field that a caller gives.
pub type Declared<'py> = (Any<'py>, Any<'py>, Option<String>, Option<String>);

pub fn convert_options((n, base, notation, _): &Declared, partial: bool) -> PyResult<ReadOptions> {
    let notation = notation.as_deref().map(str::parse).transpose().or_raise()?;
    let (n, base) = (extract_optional("n", n)?, extract_optional("base", base)?);
    Ok(ReadOptions { n, base, notation, partial })
}

fn read_all<'py>(
    input: impl Read + Send,
    declared: Declared<'py>,
    partial: bool,
) -> PyResult<Vec<Reading<'py>>> {
    let (reader, py) = (Reader::new(convert_options(&declared, partial)?), declared.0.py());
    let fields = Fields { board: declared.3.as_deref(), puzzle: None };
    let ((job, solver), mut readings) = (Job::new(&nqueens::Solver::new()), Vec::new());
    let collect = |record: Record| {
        let reading = record.reading?;
        reading.check_rows().map(|()| readings.push(reading))
    };
    let read = || reader.read_records(solver.monitor(input, drop), fields, collect);
    job.run(py, None, read)?.or_raise()?;
    let convert = |format::Reading { board, forbidden, warnings, .. }| {
        let (squares, diagonals, anti_diagonals) =
            (forbidden.squares(), forbidden.diagonals(), forbidden.anti_diagonals());
        (
            move_to_array(py, board),
            squares.to_vec(),
            diagonals.to_vec(),
            anti_diagonals.to_vec(),
            warnings,
        )
    };
    Ok(readings.into_iter().map(convert).collect())
}

fn name_path(error: io::Error, path: &Path) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

fn open_file(path: &Path) -> io::Result<File> {
    File::open(path).map_err(|error| name_path(error, path))
}

#[pyfunction]
pub fn read_boards(path: PathBuf, declared: Declared, partial: bool) -> PyResult<Vec<Reading>> {
    read_all(open_file(&path)?, declared, partial)
}

#[pyfunction]
pub fn parse_boards<'py>(text: &[u8], declared: Declared<'py>) -> PyResult<Vec<Reading<'py>>> {
    read_all(text, declared, false)
}

/// A report for each record of each file. A file that cannot be read ends with a malformed one.
pub fn grade_files(
    solver: &nqueens::Solver,
    paths: &[PathBuf],
    options: ReadOptions,
    fields: Fields,
    puzzle_path: Option<&Path>,
) -> nqueens::Result<Vec<BoardReport>> {
    let (mut puzzles, mut reports) = (Vec::new(), Vec::new());
    if let Some(path) = puzzle_path {
        let reader = Reader::new(ReadOptions { partial: true, notation: None, ..options });
        reader.read_each(open_file(path)?, |puzzle| puzzles.push_mut(puzzle).check_rows())?;
    }
    for path in paths {
        let (mut grader, start) = (Grader::new(solver, &puzzles), reports.len());
        let result = open_file(path).map_err(Error::from).and_then(|file| {
            Reader::new(options).read_records(solver.monitor(file, drop), fields, |record| {
                grader.grade(record).map(|grade| reports.push(BoardReport::from_grade(&grade)))
            })
        });
        solver.check_interrupt()?;
        match result.and_then(|()| grader.check_record_count()) {
            Err(error) if paths.len() > 1 => {
                reports.push(BoardReport::from_grade(&grader.grade_unreadable(error)?));
            }
            result => result?,
        }
        for report in &mut reports[start..] {
            report.file = Some(path.display().to_string());
        }
    }
    Ok(reports)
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
        let output = solver.monitor(&mut file, drop);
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
