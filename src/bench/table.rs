//! A benchmark's medians as a table, in plain text or Markdown.

use std::fmt;

use itertools::Itertools;

use super::Sample;
use super::series::{Dataset, Entry, group_by_job};
use crate::solver::Backend;
use crate::util::text::{format_integer, format_seconds, format_with_prefix};

const TITLES: &str = "job N on median spread speed queens/s swaps/s setup transfer kernel host moved dispatches waits";

/// The widths are fixed, so that the table of a running benchmark only ever grows at its end.
const WIDTHS: [usize; 15] = [12, 13, 0, 8, 6, 13, 8, 7, 8, 8, 8, 8, 6, 10, 6];

/// The column of the datasets' labels, which is as wide as the longest.
const LABEL_COLUMN: usize = 2;

/// The short form has this many columns, and with labels of this width it fits 100 characters.
const SHORT_COLUMN_COUNT: usize = 8;
const SHORT_LABEL_WIDTH: usize = 19;

type TableRow = Vec<String>;

/// It displays in its short form, and with `{:#}` in full.
pub(super) struct Table {
    /// A line for each dataset, and the notes on them.
    legend: Vec<String>,
    label_width: usize,
    /// The header, and a row for each job and dataset.
    rows: Vec<TableRow>,
}

impl Table {
    pub fn new(notes: &[String], datasets: &[Dataset]) -> Self {
        let entries = group_by_job(datasets).into_values().flatten();
        let rows = entries.map(|entry| format_row(&datasets[entry.dataset_index].label, entry));
        let describe = |dataset: &Dataset| format!("{}: {}", dataset.label, dataset.description);
        let header = TITLES.split(' ').map(str::to_owned).collect();
        Self {
            legend: datasets.iter().map(describe).chain(notes.iter().cloned()).collect(),
            label_width: datasets.iter().map(|set| set.label.chars().count()).max().unwrap_or(0),
            rows: std::iter::once(header).chain(rows).collect(),
        }
    }

    pub fn to_markdown(&self) -> String {
        let legend = self.legend.iter().map(|line| format!("- {}\n", escape_text(line)));
        let format_line =
            |row: &TableRow| format!("| {} |\n", row.iter().map(escape_text).join(" | "));
        let mut lines: Vec<_> = self.rows.iter().map(format_line).collect();
        lines.insert(1, format!("|:--|{}\n", "--:|".repeat(WIDTHS.len() - 1)));
        legend.chain(["\n".to_owned()]).chain(lines).collect()
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (column_count, width) = match f.alternate() {
            true => (WIDTHS.len(), self.label_width),
            false => (SHORT_COLUMN_COUNT, self.label_width.min(SHORT_LABEL_WIDTH)),
        };
        writeln!(f, "{}\n", self.legend.join("\n"))?;
        for row in &self.rows {
            write!(f, "{:<1$}", row[0], WIDTHS[0])?;
            for (index, cell) in row[..column_count].iter().enumerate().skip(1) {
                match index {
                    LABEL_COLUMN => write!(f, "  {:<width$}", truncate_start(cell, width))?,
                    _ => write!(f, "  {cell:>0$}", WIDTHS[index])?,
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

/// The end of a label has its file's name and its backend.
fn truncate_start(text: &str, width: usize) -> String {
    match text.chars().count().saturating_sub(width) {
        0 => text.to_owned(),
        excess => ['…'].into_iter().chain(text.chars().skip(excess + 1)).collect(),
    }
}

fn format_row(label: &str, Entry { series, speed, .. }: Entry) -> TableRow {
    let sample = series.get_first_sample();
    let format_median =
        |get_value: fn(&Sample) -> f64| format_seconds(series.get_median(get_value));
    let format_rate = |count: Option<u64>, seconds: f64| {
        let count = count.filter(|&count| count > 0 && seconds > 0.0);
        or_dash(count.map(|count| format_with_prefix(count as f64 / seconds)))
    };
    let on_gpu = |count: Option<u64>| count.filter(|_| sample.backend == Backend::Gpu);
    let kernel_s = series.get_median(|sample| sample.device_s.unwrap_or(sample.kernel_s));
    let moved =
        on_gpu(sample.transferred_bytes).map(|bytes| format_with_prefix(bytes as f64) + "B");
    vec![
        sample.workload.to_string(),
        format_integer(sample.n),
        label.to_owned(),
        format_seconds(series.get_median_s()),
        or_dash(series.get_spread().map(|spread| format!("±{:.0}%", 100.0 * spread))),
        speed,
        format_rate(sample.count_queens(), series.get_median_s()),
        format_rate(sample.swaps, kernel_s),
        format_median(|sample| sample.setup_s),
        format_median(|sample| sample.transfer_s),
        format_seconds(kernel_s),
        format_median(|sample| sample.host_s),
        or_dash(moved),
        or_dash(on_gpu(Some(sample.dispatches)).map(format_integer)),
        or_dash(on_gpu(sample.blocking_waits).map(format_integer)),
    ]
}

fn or_dash(cell: Option<String>) -> String {
    cell.unwrap_or_else(|| "-".to_owned())
}

/// Makes `text` literal in Markdown.
fn escape_text(text: impl AsRef<str>) -> String {
    let escape_char = |character: char| match character {
        _ if character.is_control() => " ".to_owned(),
        _ if "\\`*_[]<>|&~".contains(character) => format!("\\{character}"),
        _ => character.to_string(),
    };
    text.as_ref().chars().map(escape_char).collect()
}
