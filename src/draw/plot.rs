//! The elements of an SVG chart.

use std::io::Write;
use std::ops::RangeInclusive;

use svg::node::element::{Circle, Polyline, Rectangle, Text};
use svg::{Document, Node};

use crate::error::Result;

pub const GRID_COLOR: &str = "#ddd";

/// Pixels from the left and from the top.
type Position = [f64; 2];

/// The Okabe-Ito palette, which colour-blind readers can distinguish.
pub fn get_series_color(index: usize) -> &'static str {
    const COLORS: [&str; 7] =
        ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000"];
    COLORS[index % COLORS.len()]
}

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

pub struct Plot(Document);

impl Plot {
    pub fn new([width, height]: Position, title: &str) -> Self {
        let document = Document::new()
            .set("width", width)
            .set("height", height)
            .set("font-family", "sans-serif")
            .set("font-size", 12)
            .add(Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white"))
            .add(Text::new(title).set("x", 16).set("y", 28).set("font-size", 17));
        Self(document)
    }

    /// Adds `text`, escaped, and centred vertically on the position.
    pub fn add_text(&mut self, [x, y]: Position, anchor: Anchor, text: impl AsRef<str>) {
        let text = Text::new(text.as_ref().replace(char::is_control, " "));
        let anchor = ["start", "middle", "end"][anchor as usize];
        self.0.append(text.set("x", x).set("y", y + 4.0).set("text-anchor", anchor));
    }

    pub fn add_line(&mut self, vertices: &[Position], color: &str) {
        let points: Vec<_> = vertices.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
        let line = Polyline::new().set("points", points.join(" "));
        self.0.append(line.set("fill", "none").set("stroke", color));
    }

    pub fn add_point(&mut self, [x, y]: Position, color: &str) {
        self.0.append(Circle::new().set("cx", x).set("cy", y).set("r", 3.5).set("fill", color));
    }

    pub fn add_legend_entry(&mut self, [x, y]: Position, color: &str, text: impl AsRef<str>) {
        self.add_point([x + 4.0, y], color);
        self.add_text([x + 14.0, y], Anchor::Start, text);
    }

    pub fn write(self, mut output: impl Write) -> Result<()> {
        Ok(output.write_all(self.0.to_string().as_bytes())?)
    }
}

/// A logarithmic axis of whole decades.
pub struct LogAxis {
    exponents: RangeInclusive<i32>,
    pixels: [f64; 2],
}

impl LogAxis {
    /// The shortest axis that covers `values`, which are positive.
    pub fn new(values: impl Iterator<Item = f64> + Clone, pixels: [f64; 2]) -> Self {
        let first = values.clone().map(|value| value.log10().floor() as i32).min().unwrap_or(0);
        let last = values.map(|value| value.log10().ceil() as i32).fold(first + 1, i32::max);
        Self { exponents: first..=last, pixels }
    }

    pub fn get_position(&self, value: f64) -> f64 {
        let (first, last) = (f64::from(*self.exponents.start()), f64::from(*self.exponents.end()));
        self.pixels[0]
            + (self.pixels[1] - self.pixels[0]) * (value.log10() - first) / (last - first)
    }

    /// Each power of ten, and its position.
    pub fn get_ticks(&self) -> impl Iterator<Item = (f64, f64)> {
        let values = self.exponents.clone().map(|exponent| 10f64.powi(exponent));
        values.map(|value| (value, self.get_position(value)))
    }
}
