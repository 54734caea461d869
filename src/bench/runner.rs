//! Runs the jobs of a benchmark.

use super::{Report, Sample, Workload};
use crate::count::CountOptions;
use crate::error::{Result, check_invariant, check_range};
use crate::gpu::AdapterKind;
use crate::initial::Start;
use crate::model::Board;
use crate::solver::{Backend, Effort, Run, Solver};
use crate::verify::Conflicts;

/// What to measure.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Sizes to solve and verify. `None` selects them by adapter, for under a minute in total.
    pub sizes: Option<Vec<u32>>,
    /// Sizes to count the solutions of, with `None` likewise.
    pub count_sizes: Option<Vec<u32>>,
    /// Timed runs of each job, after one warm-up run.
    pub repeats: u32,
}

impl Default for Plan {
    fn default() -> Self {
        Self { sizes: None, count_sizes: None, repeats: 5 }
    }
}

impl Plan {
    fn list_jobs(&self, adapter_kind: Option<AdapterKind>) -> Result<Vec<(Workload, u32)>> {
        let (default_sizes, default_count_sizes) = match adapter_kind {
            Some(AdapterKind::Software) => ([10_000, 100_000, 1_000_000], [13, 15]),
            Some(AdapterKind::Discrete) => ([1_000_000, 10_000_000, 100_000_000], [17, 19]),
            _ => ([100_000, 1_000_000, 10_000_000], [16, 17]),
        };
        let sizes = self.sizes.as_deref().unwrap_or(&default_sizes);
        sizes.iter().try_for_each(|&n| check_range("N", n, 4..=u32::MAX))?;
        let count_sizes = self.count_sizes.as_deref().unwrap_or(&default_count_sizes);
        Ok([Workload::Conflicts, Workload::SolvePaper, Workload::SolveRandom]
            .into_iter()
            .flat_map(|workload| sizes.iter().map(move |&n| (workload, n)))
            .chain(count_sizes.iter().map(|&n| (Workload::Count, n)))
            .collect())
    }
}

/// What all runs of a job must agree on.
#[derive(PartialEq)]
enum Outcome {
    Conflicts(Conflicts),
    Solution(Board, Effort),
    Count(u128),
}

/// Runs `plan` on the CPU and, unless the solver's backend is `Cpu` or there is no adapter, on
/// the GPU too.
///
/// # Errors
/// [`Error::CheckFailed`](crate::Error::CheckFailed) if two runs of a job differ, and the error of
/// any job that fails.
pub fn run(solver: &Solver, plan: &Plan) -> Result<Report> {
    check_range("the number of repeats", plan.repeats, 1..=u32::MAX)?;
    let adapter = match solver.get_backend() {
        Backend::Cpu => None,
        Backend::Gpu => Some(solver.find_adapter()?),
        Backend::Auto => solver.find_adapter().ok(),
    };
    let cpu_solver = solver.clone().start_clock().backend(Backend::Cpu);
    let gpu_solver = adapter.as_ref().map(|_| cpu_solver.clone().backend(Backend::Gpu));
    let mut samples = Vec::new();
    for (workload, n) in plan.list_jobs(adapter.as_ref().map(|adapter| adapter.kind))? {
        let needs_board = workload == Workload::Conflicts;
        let board = needs_board.then(|| cpu_solver.start(n, Start::Random)).transpose()?;
        let mut expected = None;
        for repeat in 0..=plan.repeats {
            // The backends alternate, so that a change in the machine's load affects both.
            for solver in [Some(&cpu_solver), gpu_solver.as_ref()].into_iter().flatten() {
                let (outcome, run) = run_job(solver, workload, n, board.as_ref())?;
                let effort = match outcome {
                    Outcome::Solution(_, effort) => effort,
                    _ => Effort::default(),
                };
                samples.push(Sample::new(workload, n, &run, effort, repeat == 0));
                let differs = expected.as_ref().is_some_and(|expected| *expected != outcome);
                check_invariant("runs with a different result", false, differs)?;
                expected.get_or_insert(outcome);
            }
        }
    }
    Ok(Report {
        format_version: Report::FORMAT_VERSION,
        nqueens_version: env!("CARGO_PKG_VERSION").to_owned(),
        seed: solver.get_seed(),
        cpu: get_cpu_name().unwrap_or_else(|| "unknown".to_owned()),
        threads: solver.get_max_threads(),
        adapter,
        samples,
    })
}

fn run_job(
    solver: &Solver,
    workload: Workload,
    n: u32,
    board: Option<&Board>,
) -> Result<(Outcome, Run)> {
    let solve = |start| {
        let solution = solver.solve(n, start)?;
        Ok((Outcome::Solution(solution.board, solution.effort), solution.run))
    };
    match (workload, board) {
        (_, Some(board)) => {
            solver.verify(board).map(|verdict| (Outcome::Conflicts(verdict.conflicts), verdict.run))
        }
        (Workload::SolvePaper, _) => solve(Start::default()),
        (Workload::SolveRandom, _) => solve(Start::Random),
        _ => {
            let count = solver.count(n, &CountOptions::new())?;
            Ok((Outcome::Count(count.solutions), count.run))
        }
    }
}

fn get_cpu_name() -> Option<String> {
    let names_only = sysinfo::RefreshKind::nothing().with_cpu(sysinfo::CpuRefreshKind::nothing());
    let system = sysinfo::System::new_with_specifics(names_only).ok()?;
    Some(system.cpus().first()?.brand().trim().to_owned())
}
