//! The options that every command accepts.

use std::time::Duration;

use log::LevelFilter;
use nqueens::{Backend, Solver};

#[derive(clap::Args)]
#[command(next_help_heading = "Common options")]
pub struct CommonOptions {
    /// Where the job runs [default: auto, or gpu with --adapter]
    #[arg(long, global = true, ignore_case = true)]
    backend: Option<Backend>,
    /// Part of an adapter's name, or its index in `nqueens adapters`; a count takes several
    #[arg(long, global = true, value_name = "NAME")]
    adapter: Vec<String>,
    /// The maximum number of host threads [default: all cores]
    #[arg(long, global = true, value_name = "T", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The same arguments and seed give the same board on every backend [default: 0]
    #[arg(long, global = true, value_name = "S")]
    seed: Option<u64>,
    /// Give up after this long, as in 30s, 5m or 1.5h
    #[arg(long, global = true, value_name = "TIME", value_parser = super::number::parse_duration)]
    pub time_limit: Option<Duration>,
    /// The number of the first row and column, in files read and written
    #[arg(long, global = true, value_name = "0|1", value_parser = clap::value_parser!(u32).range(0..=1))]
    pub base: Option<u32>,
    /// Print one report object in place of the summary
    #[arg(long, global = true)]
    pub json: bool,
    /// Print diagnostics to stderr; repeat for more, or set RUST_LOG
    #[arg(short, long, global = true, action = clap::ArgAction::Count)]
    pub verbose: u8,
}

/// A common option that has no effect on some commands.
#[derive(Clone, Copy, PartialEq)]
pub enum CommonOption {
    /// `--backend gpu` and `--adapter`.
    Gpu,
    /// More than one `--adapter`.
    SeveralGpus,
    Seed,
    Base,
    Json,
}

impl CommonOption {
    pub const ALL: &[Self] = &[Self::Gpu, Self::Seed, Self::Base, Self::Json];
}

impl CommonOptions {
    pub fn seed(&self) -> u64 {
        self.seed.unwrap_or(0)
    }

    /// The library logs at the level `error` only what every user must see.
    pub fn init_logging(&self) {
        let (own_level, wgpu_level) = match self.verbose {
            0 => (LevelFilter::Error, LevelFilter::Off),
            1 => (LevelFilter::Debug, LevelFilter::Warn),
            _ => (LevelFilter::Trace, LevelFilter::Info),
        };
        let start = std::time::Instant::now();
        env_logger::Builder::new()
            .filter_level(wgpu_level)
            .filter_module("nqueens", own_level)
            .parse_default_env()
            .format(move |output, record| {
                use std::io::Write;
                let (seconds, level) = (start.elapsed().as_secs_f64(), record.level());
                writeln!(output, "[{seconds:.3} {level} {}] {}", record.target(), record.args())
            })
            .init();
    }

    /// The flags that were given and are not among `supported`.
    pub fn find_ignored_flags(&self, supported: &[CommonOption]) -> impl Iterator<Item = &str> {
        let flags = [
            (CommonOption::Gpu, "--backend gpu", self.backend == Some(Backend::Gpu)),
            (CommonOption::Gpu, "--adapter", !self.adapter.is_empty()),
            (CommonOption::SeveralGpus, "a second --adapter", self.adapter.len() > 1),
            (CommonOption::Seed, "--seed", self.seed.is_some()),
            (CommonOption::Base, "--base", self.base.is_some()),
            (CommonOption::Json, "--json", self.json),
        ];
        flags.into_iter().filter(move |it| it.2 && !supported.contains(&it.0)).map(|it| it.1)
    }

    pub fn build_solver(&self) -> Solver {
        let default_backend = if self.adapter.is_empty() { Backend::Auto } else { Backend::Gpu };
        let backend = self.backend.unwrap_or(default_backend);
        let mut solver = Solver::new().backend(backend).adapters(&self.adapter).seed(self.seed());
        if let Some(threads) = self.threads {
            solver = solver.threads(threads.into());
        }
        if let Some(limit) = self.time_limit {
            solver = solver.time_limit(limit);
        }
        solver.start_clock()
    }
}
