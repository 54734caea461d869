//! A benchmark's throughput against N: a panel for each workload, and a line for each dataset.
//! Where two lines cross, the faster backend changes.

use super::Workload;
use super::series::{Dataset, Series};
use crate::draw::canvas::{Anchor, Canvas};
use crate::draw::plot::{GRID_COLOR, LogAxis, get_series_color};
use crate::util::text::{format_integer, format_seconds, format_with_prefix};

const WIDTH: f64 = 1000.0;
const MARGIN: f64 = 16.0;
const LINE_HEIGHT: f64 = 18.0;

const PANEL_COLUMNS: usize = 2;
const PANEL_SIZE: [f64; 2] = [WIDTH / PANEL_COLUMNS as f64, 300.0];

/// The ends of the axes, relative to the top left corner of their panel.
const X_PIXELS: [f64; 2] = [70.0, 465.0];
const Y_PIXELS: [f64; 2] = [245.0, 40.0];

pub(super) fn build_chart(notes: &[String], datasets: &[Dataset]) -> Canvas {
    let jobs = datasets.iter().flat_map(|dataset| dataset.series.keys());
    let workloads = std::collections::BTreeSet::from_iter(jobs.map(|job| job.0));
    let get_line_y = |index: usize| 52.0 + LINE_HEIGHT * index as f64;
    let top = get_line_y(datasets.len() + notes.len());
    let height = top + PANEL_SIZE[1] * workloads.len().div_ceil(PANEL_COLUMNS) as f64;

    let title = "nqueens bench: median throughput and its range, higher is faster";
    let mut plot = Canvas::with_title([WIDTH, height], title);
    for (index, dataset) in datasets.iter().enumerate() {
        let text = format!("{}: {}", dataset.label, dataset.description);
        plot.add_legend_entry([MARGIN, get_line_y(index)], get_series_color(index), text);
    }
    for (index, note) in (datasets.len()..).zip(notes) {
        plot.add_text([MARGIN, get_line_y(index)], Anchor::Start, note);
    }
    for (index, workload) in workloads.into_iter().enumerate() {
        let [col, row] = [index % PANEL_COLUMNS, index / PANEL_COLUMNS].map(|index| index as f64);
        add_panel(&mut plot, [col * PANEL_SIZE[0], top + row * PANEL_SIZE[1]], workload, datasets);
    }
    plot
}

fn add_panel(plot: &mut Canvas, [left, top]: [f64; 2], workload: Workload, datasets: &[Dataset]) {
    let jobs = (workload, 0)..=(workload, u32::MAX);
    let lines = datasets.iter().map(|it| it.series.range(jobs.clone()).map(|(_, series)| series));
    let lines: Vec<Vec<&Series>> = lines.map(Vec::from_iter).collect();
    let get_range = |it: &Series| it.get_range_s().map(|s| it.get_first_sample().get_throughput(s));
    let (x_pixels, y_pixels) = (X_PIXELS.map(|x| left + x), Y_PIXELS.map(|y| top + y));
    let y_axis =
        LogAxis::new(lines.iter().flatten().flat_map(|series| get_range(series)), y_pixels);
    // The work of a count is exponential in N, so its axis has one N for each decade.
    let is_count = workload == Workload::Count;
    let scale_n = |series: &Series| match series.get_first_sample().n {
        n if is_count => 10f64.powi(n.min(99) as i32),
        n => n.max(1).into(),
    };
    let x_axis = LogAxis::new(lines.iter().flatten().map(|series| scale_n(series)), x_pixels);

    let unit = if is_count { "counts" } else { "queens" };
    let ([x_start, x_end], title) = (x_pixels, format!("{workload}: {unit} per second"));
    plot.add_text([x_start, top + 22.0], Anchor::Start, title);
    for (value, y) in y_axis.get_ticks() {
        plot.add_line(x_pixels.map(|x| [x, y]), GRID_COLOR);
        plot.add_text([x_pixels[0] - 8.0, y], Anchor::End, format_with_prefix(value));
    }
    for (value, x) in x_axis.get_ticks() {
        let n = if is_count { value.log10() } else { value };
        plot.add_line(y_pixels.map(|y| [x, y]), GRID_COLOR);
        plot.add_text([x, y_pixels[0] + 14.0], Anchor::Middle, format_with_prefix(n));
    }
    plot.add_text([x_start.midpoint(x_end), y_pixels[0] + 32.0], Anchor::Middle, "N");

    for (index, line) in lines.iter().enumerate() {
        let (color, mut vertices) = (get_series_color(index), Vec::new());
        for series in line {
            let (sample, median_s) = (series.get_first_sample(), series.get_median_s());
            let x = x_axis.get_position(scale_n(series));
            let vertex = [x, y_axis.get_position(sample.get_throughput(median_s))];
            let tooltip = format!("N = {}: {}", format_integer(sample.n), format_seconds(median_s));
            plot.add_line(get_range(series).map(|value| [x, y_axis.get_position(value)]), color);
            plot.add_point(vertex, color, Some(tooltip));
            vertices.push(vertex);
        }
        plot.add_line(vertices, color);
    }
}
