//! Runs the jobs of a benchmark.

use std::collections::BTreeSet;
use std::env::consts::ARCH;
use std::time::SystemTime;

use sysinfo::System;

use super::{Report, Sample, Workload};
use crate::error::{Result, check_invariant, check_range};
use crate::gpu::AdapterKind;
use crate::initial::Start;
use crate::job::Job;
use crate::metropolis::SampleOptions;
use crate::solver::{Backend, Solver};

/// What to measure.
#[derive(Clone, Debug)]
pub struct Plan {
    /// Sizes to solve and verify. `None` selects them by adapter, for under a minute in total, and
    /// adds sizes to sample.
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
    /// The jobs, each once and in the order of a table.
    fn list_jobs(&self, adapter_kind: Option<AdapterKind>) -> Result<Vec<(Workload, u32)>> {
        // The sizes lie on both sides of the one at which a GPU overtakes the CPU.
        let (exponents, default_count_sizes): (_, &[u32]) = match adapter_kind {
            Some(AdapterKind::Software) => (4..=6, &[13, 14, 15]),
            Some(AdapterKind::Discrete) => (5..=8, &[13, 15, 17, 19]),
            _ => (5..=7, &[13, 15, 17]),
        };
        let sizes = self.sizes.clone().unwrap_or(exponents.map(|it| 10u32.pow(it)).collect());
        sizes.iter().try_for_each(|&n| check_range("N", n, 4..=u32::MAX))?;
        let count_sizes = self.count_sizes.as_deref().unwrap_or(default_count_sizes);
        let sample_sizes: &[u32] = match adapter_kind {
            _ if self.sizes.is_some() => &[],
            Some(AdapterKind::Software) => &[30, 100],
            _ => &[100, 300, 1000],
        };
        let workloads = [Workload::Conflicts, Workload::SolvePaper, Workload::SolveRandom];
        let mut jobs = BTreeSet::from_iter(itertools::iproduct!(workloads, sizes.iter().copied()));
        jobs.extend(count_sizes.iter().map(|&n| (Workload::Count, n)));
        jobs.extend(sample_sizes.iter().map(|&n| (Workload::Sample, n)));
        Ok(jobs.into_iter().collect())
    }
}

/// Runs `plan` to its end. See [`Benchmark`].
pub fn run(solver: &Solver, plan: &Plan) -> Result<Report> {
    let mut benchmark = Benchmark::new(solver, plan)?;
    while benchmark.run_next_job()? {}
    Ok(benchmark.report)
}

/// A benchmark that runs one job at a time, so that its results can be shown as they arrive and
/// survive an error.
#[derive(Debug)]
pub struct Benchmark {
    /// The CPU's solver, and then the adapter's if there is one.
    solvers: Vec<Solver>,
    jobs: Vec<(Workload, u32)>,
    finished_count: usize,
    repeats: u32,
    report: Report,
}

impl Benchmark {
    /// Prepares `plan` for the CPU and, unless the solver's backend is `Cpu` or there is no
    /// adapter, for the GPU too. The solver's time limit applies to all jobs together.
    ///
    /// # Errors
    /// If a size or the number of repeats is out of range, or the backend `Gpu` has no adapter.
    pub fn new(solver: &Solver, plan: &Plan) -> Result<Self> {
        check_range("the number of repeats", plan.repeats, 1..=u32::MAX)?;
        let adapter = match solver.get_backend() {
            Backend::Cpu => None,
            Backend::Gpu => Some(solver.find_adapter()?),
            Backend::Auto => solver.find_adapter().ok(),
        };
        let backends = [Backend::Cpu].into_iter().chain(adapter.as_ref().map(|_| Backend::Gpu));
        let solver = solver.clone().start_clock();
        Ok(Self {
            solvers: backends.map(|backend| solver.clone().backend(backend)).collect(),
            jobs: plan.list_jobs(adapter.as_ref().map(|adapter| adapter.kind))?,
            finished_count: 0,
            repeats: plan.repeats,
            report: Report {
                format_version: Report::FORMAT_VERSION,
                nqueens_version: env!("CARGO_PKG_VERSION").to_owned(),
                date: Some(humantime::format_rfc3339_seconds(SystemTime::now()).to_string()),
                os: System::long_os_version().ok().map(|os| format!("{os}, {ARCH}")),
                seed: solver.seed,
                cpu: get_cpu_name().unwrap_or_else(|| "unknown".to_owned()),
                threads: solver.get_max_threads(),
                adapter,
                samples: Vec::new(),
            },
        })
    }

    /// Replaces the sizes of the remaining jobs of [`Workload::Sample`].
    ///
    /// # Errors
    /// If a size is not from 4 to 10,000.
    pub fn set_sample_sizes(&mut self, sizes: &[u32]) -> Result<()> {
        sizes.iter().try_for_each(|&n| check_range("a size to sample", n, 4..=10_000))?;
        let mut jobs = BTreeSet::from_iter(self.jobs.drain(self.finished_count..));
        jobs.retain(|job| job.0 != Workload::Sample);
        jobs.extend(sizes.iter().map(|&n| (Workload::Sample, n)));
        self.jobs.extend(jobs);
        Ok(())
    }

    /// The samples of the finished jobs.
    pub fn report(&self) -> &Report {
        &self.report
    }

    /// The workload and N of each finished job, and of each remaining one.
    pub fn split_jobs(&self) -> [&[(Workload, u32)]; 2] {
        self.jobs.split_at(self.finished_count).into()
    }

    /// Adds the samples of the next job to the report. Returns false if no job remained.
    ///
    /// # Errors
    /// [`CheckFailed`](crate::Error::CheckFailed) if two runs of the job differ, and the
    /// error of any run that fails. The report then has no sample of this job.
    pub fn run_next_job(&mut self) -> Result<bool> {
        let [_, &[key @ (workload, n), ..]] = self.split_jobs() else { return Ok(false) };
        // A card runs thousands of chains at once, and a software adapter a few.
        let board_count = match self.report.adapter.as_ref().map(|adapter| adapter.kind) {
            Some(AdapterKind::Software) => 32,
            Some(AdapterKind::Discrete) => 8192,
            _ => 512,
        };
        let job = match workload {
            Workload::Conflicts => Job::Verify(self.solvers[0].start(n, Start::Random)?),
            Workload::SolvePaper => Job::Solve(n, Start::default()),
            Workload::SolveRandom => Job::Solve(n, Start::Random),
            Workload::Count => Job::Count(n),
            Workload::Sample => Job::Sample(n, SampleOptions::new().boards(board_count)),
        };
        let (mut samples, mut expected) = (Vec::new(), None);
        for repeat in 0..=self.repeats {
            // The backends alternate, so that a change in the machine's load affects both.
            for solver in &self.solvers {
                let (outcome, run) = job.run(solver)?;
                samples.extend(run.map(|it| Sample::new(key, &it, &outcome, repeat == 0)));
                let differs = expected.as_ref().is_some_and(|expected| *expected != outcome);
                check_invariant("runs with a different result", false, differs)?;
                expected.get_or_insert(outcome);
            }
        }
        self.report.samples.extend(samples);
        self.finished_count += 1;
        Ok(true)
    }
}

fn get_cpu_name() -> Option<String> {
    let names_only = sysinfo::RefreshKind::nothing().with_cpu(sysinfo::CpuRefreshKind::nothing());
    let system = System::new_with_specifics(names_only).ok()?;
    Some(system.cpus().first()?.brand().trim().to_owned())
}
