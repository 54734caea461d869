//! The table and chart of one report.

use std::fmt;
use std::io::Write;

use super::table::Table;
use super::{Report, chart};
use crate::draw::Picture;
use crate::error::Result;
use crate::gpu::AdapterKind;
use crate::solver::Backend;
use crate::util::text::format_seconds;

impl Report {
    /// Writes the table as Markdown.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write_markdown(&self, mut output: impl Write) -> Result<()> {
        Ok(write!(output, "{}{}", self.build_table().to_markdown(), self.format_footer())?)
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
        chart::build_chart(&self.list_notes(), &self.get_datasets()).write(output, picture)
    }

    fn build_table(&self) -> Table {
        Table::new(&self.list_notes(), &self.get_datasets())
    }

    fn list_notes(&self) -> Vec<String> {
        let caveat = match self.adapter.as_ref().map(|adapter| adapter.kind) {
            None => Some("No adapter is used, so only the CPU runs."),
            Some(AdapterKind::Software) => {
                Some("The times of a software adapter say nothing about a GPU.")
            }
            Some(_) => None,
        };
        [self.describe_origin()].into_iter().chain(caveat.map(str::to_owned)).collect()
    }

    /// What holds for the adapter's rows, after an empty line. Without such rows it is empty.
    pub fn format_footer(&self) -> String {
        let Some(first) = self.samples.iter().find(|sample| sample.backend == Backend::Gpu) else {
            return String::new();
        };
        let clock = if first.device_s.is_some() { "timestamp queries" } else { "the host's clock" };
        format!(
            "\nBoth backends gave the same results. The adapter's kernel times come from {clock}.\n\
             Its first run, which is excluded, took {}.\n",
            format_seconds(first.total_s)
        )
    }
}

/// The text only grows at its end as a [`Benchmark`](super::Benchmark) finishes jobs.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.build_table().fmt(f)
    }
}
