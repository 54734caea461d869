//! The convergence of a local search, as a plot.

use std::io::Write;

use super::Picture;
use super::canvas::{Anchor, Canvas};
use super::plot::{GRID_COLOR, LogAxis, get_series_color};
use crate::error::Result;
use crate::runtime::{Phase, TracePoint};
use crate::util::text::{format_integer, format_seconds};

const SIZE: [f64; 2] = [800.0, 480.0];
const X_PIXELS: [f64; 2] = [110.0, 750.0];
const Y_PIXELS: [f64; 2] = [390.0, 80.0];
/// Zero has no logarithm, so it has its own line below the axis.
const ZERO_Y: f64 = 420.0;
const X_INTERVALS: u32 = 5;
const MAX_POINTS: usize = 2000;

const PHASES: [Phase; 3] = [Phase::Settle, Phase::Deal, Phase::Eject];
const LABELS: [&str; 3] = ["conflict removal", "greedy assignment", "ejection chains"];

/// Writes an SVG plot of the unassigned rows over time, from a
/// [`JobSummary::trace`](crate::JobSummary::trace).
pub fn draw_convergence(output: impl Write, trace: &[TracePoint]) -> Result<()> {
    if trace.is_empty() {
        let title = "No local search ran, so there are no rounds to plot";
        return Canvas::with_title([SIZE[0], 48.0], title).write(output, Picture::Svg);
    }
    let row_counts = trace.iter().map(|point| f64::from(point.unassigned_rows.max(1)));
    let axis = LogAxis::new(row_counts.chain([1.0]), Y_PIXELS);
    let total_s = trace[trace.len() - 1].elapsed_s.max(1e-6);
    let get_x = |seconds: f64| X_PIXELS[0] + (X_PIXELS[1] - X_PIXELS[0]) * seconds / total_s;
    let get_position = |point: &TracePoint| match point.unassigned_rows {
        0 => [get_x(point.elapsed_s), ZERO_Y],
        row_count => [get_x(point.elapsed_s), axis.get_position(row_count.into())],
    };

    let mut plot =
        Canvas::with_title(SIZE, "Unassigned rows after each round, on a logarithmic axis");
    for (row_count, y) in axis.get_ticks().chain([(0.0, ZERO_Y)]) {
        plot.add_line(X_PIXELS.map(|x| [x, y]), GRID_COLOR);
        plot.add_text([X_PIXELS[0] - 8.0, y], Anchor::End, format_integer(row_count as u64));
    }
    for index in 0..=X_INTERVALS {
        let seconds = total_s * f64::from(index) / f64::from(X_INTERVALS);
        plot.add_line([Y_PIXELS[1], ZERO_Y].map(|y| [get_x(seconds), y]), GRID_COLOR);
        plot.add_text([get_x(seconds), ZERO_Y + 18.0], Anchor::Middle, format_seconds(seconds));
    }
    plot.add_text([get_x(total_s / 2.0), ZERO_Y + 42.0], Anchor::Middle, "elapsed time");

    let groups = trace.chunks(trace.len().div_ceil(MAX_POINTS));
    let points: Vec<_> = groups.filter_map(<[_]>::last).collect();
    plot.add_line(Vec::from_iter(points.iter().map(|point| get_position(point))), [0x99; 3]);
    for (index, (phase, label)) in PHASES.into_iter().zip(LABELS).enumerate() {
        let color = get_series_color(index);
        plot.add_legend_entry([X_PIXELS[0] + 200.0 * index as f64, 54.0], color, label);
        for point in points.iter().filter(|point| point.phase == phase) {
            plot.add_point(get_position(point), color, None);
        }
    }
    plot.write(output, Picture::Svg)
}
