//! The table and chart of one report.

use std::fmt;
use std::io::Write;

use super::table::Table;
use super::{Report, chart};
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
        let table = Table::new(&self.get_datasets()).to_markdown();
        Ok(writeln!(output, "{table}\n{}", self.format_notes())?)
    }

    /// Writes a chart of the median times, with their ranges and ratios.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write_svg(&self, output: impl Write) -> Result<()> {
        chart::write_chart(output, &self.get_datasets())
    }

    fn format_notes(&self) -> String {
        let Some(first) = self.samples.iter().find(|sample| sample.backend == Backend::Gpu) else {
            return "No adapter was used, so only the CPU ran.".to_owned();
        };
        let clock = if first.device_s.is_some() { "timestamp queries" } else { "the host's clock" };
        let mut notes = format!(
            "Both backends gave the same results. The adapter's kernel times come from {clock}.\n\
             Its first run, which is excluded, took {}.",
            format_seconds(first.total_s)
        );
        if self.adapter.as_ref().is_some_and(|adapter| adapter.kind == AdapterKind::Software) {
            notes += "\nThis is a software adapter: its times say nothing about a real GPU.";
        }
        notes
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", Table::new(&self.get_datasets()), self.format_notes())
    }
}
