//! The `bench` command.

use std::fmt::Display;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use nqueens::bench::{Benchmark, Comparison, Plan, Report, Workload};
use nqueens::draw::Picture;

use super::{Gpu, Json, Outcome, Seed, Session};
use crate::cli::output::{self, Destination};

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

type Export = (ExportFormat, Destination);

impl Bench {
    pub fn run(&self, session: &Session) -> Result<Outcome> {
        session.accept_options(if self.compare.is_empty() { &[Gpu, Seed, Json] } else { &[Json] });
        let open_export = |path: &PathBuf| Ok((self.get_format(path)?, Destination::open(path)?));
        let exports = self.output.iter().map(open_export).collect::<Result<Vec<_>>>()?;
        if self.compare.is_empty() {
            return self.run_benchmark(exports, session);
        }
        let reports = self.compare.iter().map(|path| read_report(path));
        let comparison = Comparison(reports.collect::<Result<_>>()?);
        session.console.add_line(format_table(&comparison, session).trim_end());
        for (format, destination) in exports {
            destination.write(session, |output| match format {
                ExportFormat::Chart(picture) => comparison.write_chart(output, picture),
                _ => comparison.write_markdown(output),
            })?;
        }
        Ok(Outcome::Comparison(comparison.0.into_iter().map(|(_, report)| report).collect()))
    }

    /// Prints and exports the finished jobs, also if a later one fails or is interrupted.
    fn run_benchmark(&self, exports: Vec<Export>, session: &Session) -> Result<Outcome> {
        let (sizes, count_sizes) = (self.sizes.clone(), self.count_sizes.clone());
        let plan = Plan { sizes, count_sizes, repeats: self.repeats };
        let mut benchmark = Benchmark::new(&session.solver, &plan)?;
        if let Some(sizes) = &self.sample_sizes {
            benchmark.set_sample_sizes(sizes)?;
        }
        let mut printed_len = 0;
        let result = loop {
            let table = format_table(benchmark.report(), session);
            table[printed_len..].lines().for_each(|line| session.print_now(line));
            printed_len = table.len();
            match benchmark.run_next_job() {
                Ok(true) => {}
                result => break result,
            }
        };
        let report = benchmark.report();
        report.format_footer().lines().for_each(|line| session.print_now(line));
        // An empty export must not replace an earlier one.
        for (format, destination) in exports.into_iter().filter(|_| !report.samples.is_empty()) {
            destination.write_whole(session, |output| match format {
                ExportFormat::Json => report.write_json(output),
                ExportFormat::Csv => report.write_csv(output),
                ExportFormat::Markdown => report.write_markdown(output),
                ExportFormat::Chart(picture) => report.write_chart(output, picture),
            })?;
        }
        session.console.flush_lines();
        let note = Some(describe_remaining_jobs(&benchmark));
        Ok(Outcome::Benchmark(report.clone()).followed_by(result.map_err(Into::into), note))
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
    if session.options.verbose > 0 { format!("{table:#}") } else { table.to_string() }
}

fn describe_remaining_jobs(benchmark: &Benchmark) -> String {
    let [finished, remaining] = benchmark.split_jobs();
    let Some((workload, n)) = remaining.first() else { return "after every job".to_owned() };
    let flag = match workload {
        Workload::Count => "--count-sizes",
        Workload::Sample => "--sample-sizes",
        _ => "--sizes",
    };
    let progress = format!("{} of {} jobs", finished.len(), finished.len() + remaining.len());
    let advice = format!("for the rest, allow more time, or lower {flag} or --repeats");
    format!("after {progress}, during {workload} at N = {n}; {advice}")
}

fn read_report(path: &Path) -> Result<(String, Report)> {
    let name = path.display().to_string();
    let report = File::open(path).map_err(Into::into).and_then(Report::read);
    Ok((name.clone(), report.context(name)?))
}
