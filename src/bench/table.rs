//! A benchmark's medians as a table, in plain text or Markdown.

use std::fmt;

use super::series::{Dataset, Entry, group_by_job};
use super::{Sample, Workload};
use crate::solver::Backend;
use crate::util::text::{format_integer, format_seconds};

const HEADER: [&str; 15] = [
    "job",
    "N",
    "on",
    "median",
    "spread",
    "speedup",
    "setup",
    "transfer",
    "kernel",
    "host",
    "queens/s",
    "swaps/s",
    "moved",
    "dispatches",
    "waits",
];

type Row = [String; HEADER.len()];

pub(super) struct Table {
    /// A line for each dataset.
    legend: Vec<String>,
    /// The header, and a row for each job and dataset.
    rows: Vec<Row>,
}

impl Table {
    pub fn new(datasets: &[Dataset]) -> Self {
        let entries = group_by_job(datasets).into_values().flatten();
        let rows = entries.map(|entry| format_row(&datasets[entry.dataset_index].label, entry));
        let describe = |dataset: &Dataset| format!("{}: {}", dataset.label, dataset.description);
        Self {
            legend: datasets.iter().map(describe).collect(),
            rows: std::iter::once(HEADER.map(str::to_owned)).chain(rows).collect(),
        }
    }

    pub fn to_markdown(&self) -> String {
        let legend = self.legend.iter().map(|line| format!("- {}\n", escape_markdown(line)));
        let format_line = |row: &Row| {
            format!("| {} |\n", row.each_ref().map(|cell| escape_markdown(cell)).join(" | "))
        };
        let mut lines: Vec<_> = self.rows.iter().map(format_line).collect();
        lines.insert(1, format!("|:--|{}\n", "--:|".repeat(HEADER.len() - 1)));
        legend.chain(["\n".to_owned()]).chain(lines).collect()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}\n", self.legend.join("\n"))?;
        let widths: [usize; HEADER.len()] = std::array::from_fn(|column| {
            self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
        });
        for row in &self.rows {
            write!(f, "{:<1$}", row[0], widths[0])?;
            for (cell, width) in row.iter().zip(widths).skip(1) {
                write!(f, "  {cell:>width$}")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

fn format_row(label: &str, Entry { series, speedup, .. }: Entry) -> Row {
    let sample = series.get_first_sample();
    let format_median =
        |get_value: fn(&Sample) -> f64| format_seconds(series.get_median(get_value));
    let format_rate = |count: Option<u64>, seconds: f64| {
        let count = count.filter(|&count| count > 0 && seconds > 0.0);
        or_dash(count.map(|count| format_with_prefix(count as f64 / seconds)))
    };
    let on_gpu = |count: Option<u64>| count.filter(|_| sample.backend == Backend::Gpu);
    let kernel_s = series.get_median(|sample| sample.device_s.unwrap_or(sample.kernel_s));
    let queen_count = (sample.workload != Workload::Count).then_some(sample.n.into());
    [
        sample.workload.to_string(),
        format_integer(sample.n),
        label.to_owned(),
        format_seconds(series.get_median_s()),
        format!("±{:.0}%", 100.0 * series.get_spread()),
        speedup,
        format_median(|sample| sample.setup_s),
        format_median(|sample| sample.transfer_s),
        format_seconds(kernel_s),
        format_median(|sample| sample.host_s),
        format_rate(queen_count, series.get_median_s()),
        format_rate(sample.swaps, kernel_s),
        or_dash(
            on_gpu(sample.transferred_bytes).map(|bytes| format_with_prefix(bytes as f64) + "B"),
        ),
        or_dash(on_gpu(Some(sample.dispatches)).map(format_integer)),
        or_dash(on_gpu(sample.blocking_waits).map(format_integer)),
    ]
}

fn or_dash(cell: Option<String>) -> String {
    cell.unwrap_or_else(|| "-".to_owned())
}

/// Formats `value` with an SI prefix, as in "1.5M".
fn format_with_prefix(value: f64) -> String {
    match [(1e9, "G"), (1e6, "M"), (1e3, "k")].into_iter().find(|&(scale, _)| value >= scale) {
        Some((scale, prefix)) => format!("{:.1}{prefix}", value / scale),
        None => format!("{value:.0}"),
    }
}

fn escape_markdown(text: &str) -> String {
    let escape = |character: char| match character {
        _ if character.is_control() => " ".to_owned(),
        _ if "\\`*_[]<>|&~".contains(character) => format!("\\{character}"),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}
