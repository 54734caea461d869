//! The table and chart of one report, or of several.

use std::fmt;
use std::io::Write;

use super::series::Dataset;
use super::table::Table;
use super::{Report, chart};
use crate::draw::Picture;
use crate::error::Result;
use crate::gpu::AdapterKind;
use crate::solver::Backend;
use crate::util::text::format_seconds;

/// Named reports, side by side. It displays as a [`Report`] does. Each job's speedups are relative
/// to the CPU of the first report that has the job.
#[derive(Clone, Debug)]
pub struct Comparison(pub Vec<(String, Report)>);

impl Comparison {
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

/// Implements the outputs of a type with `get_datasets`, given functions for its notes and footer.
macro_rules! impl_outputs {
    ($type:ty, $list_notes:expr, $format_footer:expr) => {
        impl $type {
            /// Writes the table as Markdown.
            pub fn write_markdown(&self, mut output: impl Write) -> Result<()> {
                let table = Table::new(&$list_notes(self), &self.get_datasets());
                Ok(write!(output, "{}{}", table.to_markdown(), $format_footer(self))?)
            }

            /// Writes a chart of the throughput against N, as SVG.
            pub fn write_svg(&self, output: impl Write) -> Result<()> {
                self.write_chart(output, Picture::Svg)
            }

            /// As [`write_svg`](Self::write_svg), in any picture format.
            pub fn write_chart(&self, output: impl Write, picture: Picture) -> Result<()> {
                chart::build_chart(&$list_notes(self), &self.get_datasets()).write(output, picture)
            }
        }

        /// The text only grows at its end as a [`Benchmark`](super::Benchmark) finishes jobs.
        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                Table::new(&$list_notes(self), &self.get_datasets()).fmt(f)
            }
        }
    };
}

impl_outputs!(Report, Report::list_notes, Report::format_footer);
impl_outputs!(Comparison, |_| [], |_| "");

impl Report {
    fn list_notes(&self) -> Vec<String> {
        let kind = self.adapter.as_ref().map(|adapter| adapter.kind);
        let caveat = match kind {
            None => "No adapter is used, so only the CPU runs.",
            Some(AdapterKind::Software) => {
                "The times of a software adapter say nothing about a GPU."
            }
            Some(_) => return vec![self.describe_origin()],
        };
        vec![self.describe_origin(), caveat.to_owned()]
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
