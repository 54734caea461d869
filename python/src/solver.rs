//! The solver and its jobs.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use nqueens::format::Fields;
use nqueens::report::Report;
use nqueens::{Backend, Board, CountOptions, PuzzleViolation, SampleOptions, Start};
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::arrays::{
    MIN_DETACHED_LEN, convert_blocked, convert_board, move_to_array, with_integers,
};
use crate::error::{OrRaise, extract, extract_optional};
use crate::files::{Declared, convert_options, grade_files};
use crate::job::Job;

type Any<'py> = Bound<'py, PyAny>;
type Blocked<'py> = Option<PyReadonlyArray2<'py, u32>>;
/// The columns, and the report as JSON.
type Solution<'py> = (Any<'py>, String);
/// The empty rows, attacking pairs, attacked queens, and the rows and line of the first attack.
type Conflicts = (u32, u64, u32, Option<(u32, u32, &'static str)>);

/// The last process that was free to load a driver. A forked child inherits it.
static DRIVER_PROCESS_ID: AtomicU32 = AtomicU32::new(0);

/// Whether a parent process loaded the drivers, whose threads and locks did not survive the fork.
fn has_inherited_drivers() -> bool {
    if !nqueens::are_drivers_loaded() {
        DRIVER_PROCESS_ID.store(std::process::id(), Relaxed);
    }
    DRIVER_PROCESS_ID.load(Relaxed) != std::process::id()
}

fn create_fork_error() -> PyErr {
    PyRuntimeError::new_err(
        "a GPU driver was loaded before this process forked; use the \"spawn\" start method of multiprocessing",
    )
}

#[pyfunction]
pub fn list_adapters(py: Python) -> PyResult<String> {
    if has_inherited_drivers() {
        return Err(create_fork_error());
    }
    Ok(serde_json::to_string(&py.detach(nqueens::adapters)).map_err(std::io::Error::from)?)
}

#[pyclass(frozen)]
pub struct Solver {
    /// `None` only while it is dropped.
    inner: Option<nqueens::Solver>,
    backend: Backend,
    seed: u64,
    progress: Option<Py<PyAny>>,
    process_id: u32,
}

impl Drop for Solver {
    fn drop(&mut self) {
        // A forked child would wait for threads that it does not have.
        if self.process_id != std::process::id() {
            std::mem::forget(self.inner.take());
        }
    }
}

impl Solver {
    fn get_inner(&self) -> &nqueens::Solver {
        self.inner.as_ref().expect("the solver is not being dropped")
    }

    fn run<T: Send>(
        &self,
        py: Python,
        work: impl FnOnce(&nqueens::Solver) -> nqueens::Result<T> + Send,
    ) -> PyResult<T> {
        let (job, solver) = Job::new(self.get_inner());
        job.run(py, self.progress.as_ref(), move || work(&solver))?.or_raise()
    }

    fn search<'py>(
        &self,
        py: Python<'py>,
        work: impl FnOnce(&nqueens::Solver) -> nqueens::Result<nqueens::Solution> + Send,
    ) -> PyResult<Solution<'py>> {
        let (solution, mut report) = (self.run(py, work)?, Report::default());
        report.record_solution(&solution);
        report.seed = Some(self.seed);
        let report = serde_json::to_string(&report).map_err(std::io::Error::from)?;
        Ok((solution.board.into_cols().into_pyarray(py).into_any(), report))
    }
}

#[pymethods]
impl Solver {
    #[new]
    fn new(
        backend: Option<&str>,
        adapters: Vec<String>,
        threads: &Any,
        seed: &Any,
        time_limit: &Any,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let default_backend = if adapters.is_empty() { Backend::Auto } else { Backend::Gpu };
        let backend = match (
            backend.map_or(Ok(default_backend), str::parse).or_raise()?,
            has_inherited_drivers(),
        ) {
            (Backend::Gpu, true) => return Err(create_fork_error()),
            (_, true) => Backend::Cpu,
            (backend, false) => backend,
        };
        let seed = extract("seed", seed)?;
        let mut inner = nqueens::Solver::new().backend(backend).adapters(adapters).seed(seed);
        if let Some(threads) = extract_optional("threads", threads)? {
            inner = inner.threads(threads);
        }
        if let Some(seconds) = extract_optional("time_limit", time_limit)? {
            let refuse =
                |error| PyValueError::new_err(format!("time_limit cannot be {seconds}: {error}"));
            inner = inner.time_limit(Duration::try_from_secs_f64(seconds).map_err(refuse)?);
        }
        Ok(Self { inner: Some(inner), backend, seed, progress, process_id: std::process::id() })
    }

    /// Whether this solver was inherited through a fork, and must not be used.
    fn is_inherited(&self) -> bool {
        self.process_id != std::process::id()
    }

    fn solve<'py>(&self, n: &Any<'py>, start: &str, p: &Any) -> PyResult<Solution<'py>> {
        let start = match (start.parse().or_raise()?, extract_optional("p", p)?) {
            (Start::Paper { .. }, p) => Start::Paper { p },
            (start, None) => start,
            _ => return Err(PyValueError::new_err("p needs start=\"paper\"")),
        };
        let size = extract("n", n)?;
        self.search(n.py(), |solver| solver.solve(size, start))
    }

    fn repair<'py>(&self, board: &Any<'py>) -> PyResult<Solution<'py>> {
        let given = convert_board(board)?.into();
        self.search(board.py(), |solver| solver.repair_conflicts(&given))
    }

    fn complete<'py>(&self, board: &Any<'py>, blocked: Blocked) -> PyResult<Solution<'py>> {
        let (given, forbidden) = (convert_board(board)?, convert_blocked(blocked));
        self.search(board.py(), |solver| solver.complete_avoiding(&given, &forbidden))
    }

    fn keep<'py>(&self, board: &Any<'py>, count: &Any) -> PyResult<Any<'py>> {
        let (given, count) = (convert_board(board)?, extract("count", count)?);
        Ok(move_to_array(board.py(), self.run(board.py(), |solver| solver.keep(given, count))?))
    }

    fn verify(&self, array: &Any) -> PyResult<Conflicts> {
        let board = convert_board(array)?;
        let conflicts = if board.cols().len() < MIN_DETACHED_LEN && self.backend != Backend::Gpu {
            self.get_inner().verify(&board).or_raise()?.conflicts
        } else {
            self.run(array.py(), |solver| solver.verify(&board))?.conflicts
        };
        let first_attack = conflicts
            .first_attack
            .map(|attack| (attack.rows[0], attack.rows[1], attack.line.name()));
        Ok((
            conflicts.empty_rows,
            conflicts.attacking_pairs,
            conflicts.attacked_queens,
            first_attack,
        ))
    }

    /// How `board` breaks the puzzle, if it does.
    fn find_violation(
        &self,
        board: &Any,
        puzzle: &Any,
        blocked: Blocked,
    ) -> PyResult<Option<String>> {
        let (placement, given) = (convert_board(board)?.into(), convert_board(puzzle)?);
        let violation = PuzzleViolation::find(&placement, &given, &convert_blocked(blocked));
        Ok(violation.map(|violation| violation.describe(0)))
    }

    /// The report of each record, as JSON.
    fn verify_files(
        &self,
        paths: Vec<PathBuf>,
        declared: Declared,
        puzzles: Option<PathBuf>,
        puzzle_field: Option<&str>,
    ) -> PyResult<String> {
        let options = convert_options(&declared, false)?;
        let fields = Fields { board: declared.3.as_deref(), puzzle: puzzle_field };
        let reports = self.run(declared.0.py(), |solver| {
            grade_files(solver, &paths, options, fields, puzzles.as_deref())
        })?;
        Ok(serde_json::to_string(&reports).map_err(std::io::Error::from)?)
    }

    fn count_attacking_pairs<'py>(&self, boards: &Any<'py>, n: u32) -> PyResult<Any<'py>> {
        let counts = with_integers!(boards, cols => match cols.len() {
            len if len < 16 * MIN_DETACHED_LEN => self.get_inner().count_attacking_pairs(cols, n).or_raise(),
            _ => self.run(boards.py(), |solver| solver.count_attacking_pairs(cols, n)),
        })?;
        Ok(counts.into_pyarray(boards.py()).into_any())
    }

    /// The checks as JSON.
    fn run_selftest(&self, py: Python) -> PyResult<String> {
        if has_inherited_drivers() {
            return Err(create_fork_error());
        }
        let checks = self.run(py, |solver| nqueens::selftest::run(solver, |_| ()))?;
        Ok(serde_json::to_string(&checks).map_err(std::io::Error::from)?)
    }

    fn count(&self, n: &Any, unique: bool) -> PyResult<u128> {
        let size = extract("n", n)?;
        Ok(self
            .run(n.py(), |solver| solver.count(size, &CountOptions::new().unique(unique)))?
            .solutions)
    }

    /// The columns of each board in turn.
    fn sample<'py>(&self, n: &Any<'py>, boards: &Any, sweeps: &Any) -> PyResult<Any<'py>> {
        let (size, mut options) =
            (extract("n", n)?, SampleOptions::new().boards(extract("boards", boards)?));
        if let Some(sweeps) = extract_optional("sweeps", sweeps)? {
            options = options.sweeps(sweeps);
        }
        let boards = self.run(n.py(), |solver| solver.sample(size, &options))?.boards;
        let cols: Vec<u32> = boards.into_iter().flat_map(Board::into_cols).collect();
        Ok(cols.into_pyarray(n.py()).into_any())
    }

    /// The estimate as JSON.
    fn estimate_solutions(&self, n: &Any, precision: Option<f64>) -> PyResult<String> {
        let size = extract("n", n)?;
        let estimate = self.run(n.py(), |solver| solver.estimate_solutions(size, precision))?;
        Ok(serde_json::to_string(&estimate).map_err(std::io::Error::from)?)
    }

    fn count_completions(
        &self,
        board: &Any,
        blocked: Blocked,
        unique: bool,
        limit: &Any,
    ) -> PyResult<u128> {
        let (given, forbidden) = (convert_board(board)?, convert_blocked(blocked));
        let Some(limit) = extract_optional("limit", limit)? else {
            return Ok(self
                .run(board.py(), |solver| solver.count_avoiding(&given, &forbidden, unique))?
                .solutions);
        };
        self.run(board.py(), |solver| {
            let solutions = solver.list_avoiding(&given, &forbidden)?;
            let solutions = if unique { solutions.unique() } else { solutions };
            solutions.take(limit).map(|solution| solution.map(|_| 1)).sum()
        })
    }

    fn list_completions(
        &self,
        board: &Any,
        blocked: Blocked,
        unique: bool,
        limit: &Any,
    ) -> PyResult<Solutions> {
        let (given, forbidden) = (convert_board(board)?, convert_blocked(blocked));
        let remaining_count = extract_optional("limit", limit)?.unwrap_or(u64::MAX);
        let (job, solver) = Job::new(self.get_inner());
        let solutions =
            job.run(board.py(), None, || solver.list_avoiding(&given, &forbidden))?.or_raise()?;
        let solutions = Mutex::new(if unique { solutions.unique() } else { solutions });
        Ok(Solutions {
            job,
            solutions,
            remaining_count,
            batch: VecDeque::new(),
            batch_len: 1,
            has_failed: false,
        })
    }
}

#[pyclass]
pub struct Solutions {
    job: Job,
    solutions: Mutex<nqueens::Solutions>,
    remaining_count: u64,
    batch: VecDeque<nqueens::Result<Board>>,
    /// It doubles while solutions come quickly, to amortise the job's thread.
    batch_len: u64,
    has_failed: bool,
}

#[pymethods]
impl Solutions {
    fn __iter__(this: PyRef<Self>) -> PyRef<Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Any<'py>>> {
        if self.has_failed {
            return Err(PyRuntimeError::new_err("this listing was interrupted, and cannot go on"));
        }
        self.find_next(py).inspect_err(|_| self.has_failed = true)
    }
}

impl Solutions {
    fn find_next<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Any<'py>>> {
        if let (true, Ok(solutions)) = (self.batch.is_empty(), self.solutions.get_mut()) {
            let (start, len) = (Instant::now(), self.batch_len.min(self.remaining_count));
            self.batch = self.job.run(py, None, || solutions.take(len as usize).collect())?;
            self.remaining_count -= len;
            self.batch_len =
                if start.elapsed() < Duration::from_millis(1) { 2 * len } else { len.div_ceil(2) };
        }
        Ok(self.batch.pop_front().transpose().or_raise()?.map(|board| move_to_array(py, board)))
    }
}
