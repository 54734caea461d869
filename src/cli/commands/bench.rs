//! The `bench` command.

use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use nqueens::bench::{Benchmark, Comparison, Plan, Report, Workload};
use nqueens::draw::Picture;

use super::Runnable;
use crate::cli::console::Console;
use crate::cli::options::CommonOption;
use crate::cli::output::{self, Destination};
use crate::cli::session::Session;

const EXAMPLES: &str = "\
Examples:
  nqueens bench
  nqueens bench -v                         Every column
  nqueens bench --sizes 1M,10M -o samples.csv -o chart.png
  nqueens bench --compare laptop.json workstation.json -o table.md";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Bench {
    /// Sizes to solve and verify [default: suited to the adapter]
    #[arg(long, value_name = "N,N", value_delimiter = ',', value_parser = crate::cli::number::parse_board_size)]
    sizes: Option<Vec<u32>>,
    /// Sizes to count the solutions of [default: suited to the adapter]
    #[arg(long, value_name = "N,N", value_delimiter = ',', value_parser = clap::value_parser!(u32).range(1..=28))]
    count_sizes: Option<Vec<u32>>,
    /// Sizes from 4 to 10k to sample solutions of [default: suited to the adapter, and none with --sizes]
    #[arg(long, value_name = "N,N", value_delimiter = ',', value_parser = crate::cli::number::parse_board_size)]
    sample_sizes: Option<Vec<u32>>,
    /// Timed runs of each job, after one warm-up run
    #[arg(long, value_name = "R", default_value_t = Plan::default().repeats)]
    repeats: u32,
    /// Run nothing, and compare these saved .json or .csv exports
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["sizes", "count_sizes", "sample_sizes", "repeats"])]
    compare: Vec<PathBuf>,
    /// Save every sample as .json or .csv, the table as .md, or a chart as .svg or .png; may be repeated
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
enum ExportFormat {
    Json,
    Csv,
    Markdown,
    Chart(Picture),
}

impl Runnable for Bench {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        if self.compare.is_empty() {
            vec![CommonOption::Gpu, CommonOption::Seed, CommonOption::Json]
        } else {
            vec![CommonOption::Json]
        }
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        let open_export = |path: &PathBuf| Ok((self.get_format(path)?, Destination::open(path)?));
        let exports = self.output.iter().map(open_export).collect::<Result<Vec<_>>>()?;
        if self.compare.is_empty() {
            return self.run_benchmark(exports, session, console);
        }
        let reports = self.compare.iter().map(|path| read_report(path));
        let comparison = Comparison(reports.collect::<Result<_>>()?);
        console.add_line(format_table(&comparison, session).trim_end());
        console.report.compared =
            Some(comparison.0.iter().map(|(_, report)| report.clone()).collect());
        exports.into_iter().try_for_each(|(format, destination)| {
            destination.write(session, console, |output| match format {
                ExportFormat::Chart(picture) => comparison.write_chart(output, picture),
                _ => comparison.write_markdown(output),
            })
        })
    }
}

impl Bench {
    /// Prints and exports the finished jobs, also if a later one fails or is interrupted.
    fn run_benchmark(
        &self,
        exports: Vec<(ExportFormat, Destination)>,
        session: &Session,
        console: &mut Console,
    ) -> Result<()> {
        let plan = Plan {
            sizes: self.sizes.clone(),
            count_sizes: self.count_sizes.clone(),
            repeats: self.repeats,
        };
        let mut benchmark = Benchmark::new(&session.solver, &plan)?;
        if let Some(sizes) = &self.sample_sizes {
            benchmark.set_sample_sizes(sizes)?;
        }
        let mut printed_len = 0;
        let result = loop {
            let table = format_table(benchmark.report(), session);
            table[printed_len..].lines().for_each(|line| session.print_now(console, line));
            printed_len = table.len();
            match benchmark.run_next_job() {
                Ok(true) => {}
                result => break result,
            }
        };
        let report = benchmark.report();
        report.format_footer().lines().for_each(|line| session.print_now(console, line));
        console.report.bench = Some(report.clone());
        console.set_interrupt_note(describe_remaining_jobs(&benchmark));
        // An empty export must not replace an earlier one.
        for (format, destination) in exports.into_iter().filter(|_| !report.samples.is_empty()) {
            destination.write_despite_interrupt(console, |output| match format {
                ExportFormat::Json => report.write_json(output),
                ExportFormat::Csv => report.write_csv(output),
                ExportFormat::Markdown => report.write_markdown(output),
                ExportFormat::Chart(picture) => report.write_chart(output, picture),
            })?;
        }
        console.flush_lines();
        Ok(result.map(drop)?)
    }

    fn get_format(&self, path: &Path) -> Result<ExportFormat> {
        Ok(match (output::get_extension(path).as_str(), self.compare.is_empty()) {
            ("json" | "", true) => ExportFormat::Json,
            ("csv", true) => ExportFormat::Csv,
            ("md" | "", _) => ExportFormat::Markdown,
            ("svg", _) => ExportFormat::Chart(Picture::Svg),
            ("png", _) => ExportFormat::Chart(Picture::Png),
            (_, true) => bail!("{} must end in .json, .csv, .md, .svg or .png", path.display()),
            (_, false) => bail!("with --compare, {} must end in .md, .svg or .png", path.display()),
        })
    }
}

fn format_table(table: &impl Display, session: &Session) -> String {
    if session.options.is_verbose() { format!("{table:#}") } else { table.to_string() }
}

fn describe_remaining_jobs(benchmark: &Benchmark) -> String {
    let [finished, remaining] = benchmark.split_jobs();
    let Some((workload, n)) = remaining.first() else { return "after every job".to_owned() };
    let flag = match workload {
        Workload::Count => "--count-sizes",
        Workload::Sample => "--sample-sizes",
        _ => "--sizes",
    };
    format!(
        "after {} of {} jobs, during {workload} at N = {n}; for the rest, allow more time, or lower {flag} or --repeats",
        finished.len(),
        finished.len() + remaining.len(),
    )
}

fn read_report(path: &Path) -> Result<(String, Report)> {
    let name = path.display().to_string();
    let report = File::open(path).map_err(Into::into).and_then(Report::read);
    Ok((name.clone(), report.context(name)?))
}
