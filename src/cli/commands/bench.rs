//! The `bench` command.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use nqueens::bench::{self, Comparison, Plan, Report};

use super::Runnable;
use crate::cli::console::Console;
use crate::cli::options::CommonOption;
use crate::cli::output::{self, Destination};
use crate::cli::session::Session;

const EXAMPLES: &str = "\
Examples:
  nqueens bench
  nqueens bench --sizes 1M,10M -o samples.csv -o chart.svg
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
    /// Timed runs of each job, after one warm-up run
    #[arg(long, value_name = "R", default_value_t = Plan::default().repeats)]
    repeats: u32,
    /// Run nothing, and compare these saved .json or .csv exports
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["sizes", "count_sizes", "repeats"])]
    compare: Vec<PathBuf>,
    /// Save every sample as .json or .csv, the table as .md, or a chart as .svg; may be repeated
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
}

#[derive(Clone, Copy)]
enum ExportFormat {
    Json,
    Csv,
    Markdown,
    Svg,
}

impl Runnable for Bench {
    fn get_supported_options(&self) -> Vec<CommonOption> {
        if self.compare.is_empty() {
            vec![CommonOption::Gpu, CommonOption::Seed, CommonOption::Json]
        } else {
            vec![CommonOption::Json]
        }
    }

    fn writes_boards_to_stdout(&self) -> bool {
        self.output.iter().any(|path| output::is_stdout(path))
    }

    fn run(&self, session: &Session, console: &mut Console) -> Result<()> {
        let open_export = |path: &PathBuf| Ok((self.get_format(path)?, Destination::open(path)?));
        let exports = self.output.iter().map(open_export).collect::<Result<Vec<_>>>()?;
        if !self.compare.is_empty() {
            let reports = self.compare.iter().map(|path| read_report(path));
            let comparison = Comparison(reports.collect::<Result<_>>()?);
            console.add_line(comparison.to_string().trim_end());
            console.report.compared =
                Some(comparison.0.iter().map(|(_, report)| report.clone()).collect());
            return exports.into_iter().try_for_each(|(format, destination)| {
                destination.write(session, console, |output| match format {
                    ExportFormat::Svg => comparison.write_svg(output),
                    _ => comparison.write_markdown(output),
                })
            });
        }
        let plan = Plan {
            sizes: self.sizes.clone(),
            count_sizes: self.count_sizes.clone(),
            repeats: self.repeats,
        };
        let report = bench::run(&session.solver, &plan)?;
        console.report.bench = Some(report.clone());
        console.add_line(report.to_string());
        exports.into_iter().try_for_each(|(format, destination)| {
            destination.write(session, console, |output| match format {
                ExportFormat::Json => report.write_json(output),
                ExportFormat::Csv => report.write_csv(output),
                ExportFormat::Markdown => report.write_markdown(output),
                ExportFormat::Svg => report.write_svg(output),
            })
        })
    }
}

impl Bench {
    fn get_format(&self, path: &Path) -> Result<ExportFormat> {
        Ok(match (output::get_extension(path).as_str(), self.compare.is_empty()) {
            ("json" | "", true) => ExportFormat::Json,
            ("csv", true) => ExportFormat::Csv,
            ("md" | "", _) => ExportFormat::Markdown,
            ("svg", _) => ExportFormat::Svg,
            (_, true) => bail!("{} must end in .json, .csv, .md or .svg", path.display()),
            (_, false) => bail!("with --compare, {} must end in .md or .svg", path.display()),
        })
    }
}

fn read_report(path: &Path) -> Result<(String, Report)> {
    let name = path.display().to_string();
    let report = File::open(path).map_err(Into::into).and_then(Report::read);
    Ok((name.clone(), report.context(name)?))
}
