//! The table and chart of several reports.

use std::fmt;
use std::io::Write;

use super::series::Dataset;
use super::table::Table;
use super::{Report, chart};
use crate::draw::Picture;
use crate::error::Result;

/// Named reports, side by side. It displays as a [`Report`] does. Each job's speedups are relative to the
/// CPU of the first report that has the job.
#[derive(Clone, Debug)]
pub struct Comparison(pub Vec<(String, Report)>);

impl Comparison {
    /// Writes the table as Markdown.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write_markdown(&self, mut output: impl Write) -> Result<()> {
        Ok(output.write_all(Table::new(&[], &self.get_datasets()).to_markdown().as_bytes())?)
    }

    /// Writes a chart of the throughput against N, as SVG.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write_svg(&self, output: impl Write) -> Result<()> {
        self.write_chart(output, Picture::Svg)
    }

    /// As [`write_svg`](Self::write_svg), in any picture format.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write_chart(&self, output: impl Write, picture: Picture) -> Result<()> {
        chart::build_chart(&[], &self.get_datasets()).write(output, picture)
    }

    fn get_datasets(&self) -> Vec<Dataset> {
        let datasets = self.0.iter().flat_map(|(name, report)| {
            report.get_datasets().into_iter().map(move |dataset| Dataset {
                label: format!("{name} {}", dataset.label),
                description: format!("{}; {}", dataset.description, report.describe_origin()),
                ..dataset
            })
        });
        datasets.collect()
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Table::new(&[], &self.get_datasets()).fmt(f)
    }
}
