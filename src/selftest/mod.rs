//! Runs every kernel on an adapter, and compares each result with the CPU's.
//!
//! ```no_run
//! use nqueens::{Solver, selftest};
//!
//! let results = selftest::run(&Solver::new(), |result| println!("{result}"))?;
//! assert!(results.iter().all(|result| result.passed));
//! # Ok::<(), nqueens::Error>(())
//! ```

mod checks;

use std::time::Instant;

use serde::Serialize;

pub use checks::CHECKS;

use crate::error::{Error, Result};
use crate::job::Job;
use crate::solver::{Backend, Solver};
use crate::util::text::format_seconds;

/// A group of jobs that must give the same results on an adapter as on the CPU.
#[derive(Debug)]
pub struct Check {
    /// What the jobs have in common.
    pub name: &'static str,
    /// A limit that splits the device's arrays into several segments at a small N.
    max_segment_bytes: Option<u64>,
    /// Receives a solver on the CPU, with which it can build boards.
    list_jobs: fn(&Solver) -> Result<Vec<Job>>,
}

/// The result of one [`Check`] on one adapter. It displays as one line, without the adapter.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct CheckResult {
    /// The name of the adapter.
    pub adapter: String,
    /// The name of the check.
    pub name: &'static str,
    /// Whether every result equals the CPU's.
    pub passed: bool,
    /// Seconds on both backends together.
    pub elapsed_s: f64,
    /// The first job that failed, and how.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl std::fmt::Display for CheckResult {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let verdict = if self.passed { "passed" } else { "FAILED" };
        write!(f, "{verdict}  {:<24} {:>8}", self.name, format_seconds(self.elapsed_s))?;
        self.message.as_ref().map_or(Ok(()), |message| write!(f, "  {message}"))
    }
}

/// Runs all [`CHECKS`] on the adapter that `solver` names, or else on every adapter, software ones
/// too. `on_result` receives each result as it is ready. The time limit applies to all together.
///
/// # Errors
/// As [`Check::run`].
pub fn run(solver: &Solver, mut on_result: impl FnMut(&CheckResult)) -> Result<Vec<CheckResult>> {
    let mut results = Vec::new();
    let solver = solver.clone().start_clock();
    for adapter in solver.list_selected_adapters()? {
        let solver = solver.clone().adapter(adapter.index.to_string());
        for check in CHECKS {
            let result = check.run(&solver)?;
            on_result(&result);
            results.push(result);
        }
    }
    Ok(results)
}

impl Check {
    /// Runs this check with the adapter, seed and threads of `solver`. A result that differs and a
    /// device that fails both give a failed check, and not an error.
    ///
    /// # Errors
    /// [`Error::NoAdapter`], an interrupt, or a failure of the host.
    pub fn run(&self, solver: &Solver) -> Result<CheckResult> {
        let (adapter, start) = (solver.find_adapter()?, Instant::now());
        let message = self.find_failure(solver)?;
        Ok(CheckResult {
            adapter: adapter.name,
            name: self.name,
            passed: message.is_none(),
            elapsed_s: start.elapsed().as_secs_f64(),
            message,
        })
    }

    fn find_failure(&self, solver: &Solver) -> Result<Option<String>> {
        let cpu_solver = solver.clone().backend(Backend::Cpu);
        let mut gpu_solver = solver.clone().backend(Backend::Gpu);
        if let Some(bytes) = self.max_segment_bytes {
            gpu_solver = gpu_solver.max_segment_bytes(bytes);
        }
        let mut dispatch_count = 0;
        for (index, job) in (0..).zip((self.list_jobs)(&cpu_solver)?) {
            let seed = solver.seed.wrapping_add(index);
            let (expected, _) = job.run(&cpu_solver.clone().seed(seed))?;
            let difference = match job.run(&gpu_solver.clone().seed(seed)) {
                Ok((found, run)) => {
                    dispatch_count += run.map_or(0, |run| run.dispatches);
                    found.find_difference(&expected)
                }
                Err(error @ (Error::GpuFailed(_) | Error::OutOfGpuMemory { .. })) => {
                    Some(error.to_string())
                }
                Err(error) => return Err(error),
            };
            if let Some(difference) = difference {
                return Ok(Some(format!("{job} with seed {seed}: {difference}")));
            }
        }
        Ok((dispatch_count == 0).then(|| "no kernel was dispatched".to_owned()))
    }
}
