//! A benchmark's median times as points on a logarithmic axis, with ranges and ratios.

use std::io::Write;

use super::series::{Dataset, group_by_job};
use crate::draw::plot::{Anchor, GRID_COLOR, LogAxis, Plot, get_series_color};
use crate::error::Result;
use crate::util::text::{format_integer, format_seconds};

const WIDTH: f64 = 1000.0;
const MARGIN: f64 = 16.0;
const AXIS_PIXELS: [f64; 2] = [220.0, 780.0];
const LINE_HEIGHT: f64 = 18.0;
const JOB_GAP: f64 = 10.0;

pub(super) fn write_chart(output: impl Write, datasets: &[Dataset]) -> Result<()> {
    let jobs = group_by_job(datasets);
    let entries = || jobs.values().flatten();
    let axis = LogAxis::new(entries().flat_map(|entry| entry.series.get_range_s()), AXIS_PIXELS);
    let top = 72.0 + LINE_HEIGHT * datasets.len() as f64;
    let bottom = top + LINE_HEIGHT * entries().count() as f64 + JOB_GAP * jobs.len() as f64;
    let [median_x, speedup_x] = [WIDTH - 130.0, WIDTH - MARGIN];

    let mut plot =
        Plot::new([WIDTH, bottom + 52.0], "nqueens bench: median time and range of each job");
    for (index, dataset) in datasets.iter().enumerate() {
        let text = format!("{}: {}", dataset.label, dataset.description);
        plot.add_legend_entry(
            [MARGIN, 50.0 + LINE_HEIGHT * index as f64],
            get_series_color(index),
            text,
        );
    }
    for (seconds, x) in axis.get_ticks() {
        plot.add_line(&[[x, top], [x, bottom]], GRID_COLOR);
        plot.add_text([x, bottom + 14.0], Anchor::Middle, format_seconds(seconds));
    }
    let caption =
        "time, on a logarithmic axis: each line is ten times the last, and left is faster";
    plot.add_text(
        [f64::midpoint(AXIS_PIXELS[0], AXIS_PIXELS[1]), bottom + 34.0],
        Anchor::Middle,
        caption,
    );
    plot.add_text([median_x, top - 10.0], Anchor::End, "median");
    plot.add_text([speedup_x, top - 10.0], Anchor::End, "speedup");

    let mut y = top;
    for (&(workload, n), entries) in &jobs {
        plot.add_line(&[[MARGIN, y], [speedup_x, y]], GRID_COLOR);
        y += (JOB_GAP + LINE_HEIGHT) / 2.0;
        plot.add_text([MARGIN, y], Anchor::Start, format!("{workload}, N = {}", format_integer(n)));
        for entry in entries {
            let (color, median_s) =
                (get_series_color(entry.dataset_index), entry.series.get_median_s());
            let [left, right] =
                entry.series.get_range_s().map(|seconds| axis.get_position(seconds));
            plot.add_line(&[[left, y], [right, y]], color);
            for x in [left, right] {
                plot.add_line(&[[x, y - 5.0], [x, y + 5.0]], color);
            }
            plot.add_point([axis.get_position(median_s), y], color);
            plot.add_text([median_x, y], Anchor::End, format_seconds(median_s));
            plot.add_text([speedup_x, y], Anchor::End, &entry.speedup);
            y += LINE_HEIGHT;
        }
        y += (JOB_GAP - LINE_HEIGHT) / 2.0;
    }
    plot.write(output)
}
