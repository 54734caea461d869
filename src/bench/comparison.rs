//! The table and chart of several reports.

use std::fmt;
use std::io::Write;

use super::series::Dataset;
use super::table::Table;
use super::{Report, chart};
use crate::error::Result;

/// Named reports, side by side. It displays as a table. Each job's speedups are relative to the
/// CPU of the first report that has the job.
#[derive(Clone, Debug)]
pub struct Comparison(pub Vec<(String, Report)>);

impl Comparison {
    /// Writes the table as Markdown.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write_markdown(&self, mut output: impl Write) -> Result<()> {
        Ok(output.write_all(Table::new(&self.get_datasets()).to_markdown().as_bytes())?)
    }

    /// Writes a chart of the median times, with their ranges and ratios.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write_svg(&self, output: impl Write) -> Result<()> {
        chart::write_chart(output, &self.get_datasets())
    }

    fn get_datasets(&self) -> Vec<Dataset> {
        let datasets = self.0.iter().flat_map(|(name, report)| {
            report.get_datasets().into_iter().map(move |dataset| Dataset {
                label: format!("{name} {}", dataset.label),
                description: format!("{}; nqueens {}", dataset.description, report.nqueens_version),
                ..dataset
            })
        });
        datasets.collect()
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Table::new(&self.get_datasets()).fmt(f)
    }
}
