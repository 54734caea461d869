//! The colors and axes of a chart.

use super::canvas::Color;

pub const GRID_COLOR: Color = [0xdd; 3];

/// The Okabe-Ito palette, which color-blind readers can distinguish.
pub fn get_series_color(index: usize) -> Color {
    const COLORS: [u32; 7] = [0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0];
    let [_, color @ ..] = COLORS[index % COLORS.len()].to_be_bytes();
    color
}

/// A logarithmic axis of whole decades.
pub struct LogAxis {
    exponents: [i32; 2],
    pixels: [f64; 2],
}

impl LogAxis {
    /// The shortest axis that covers `values`, which are positive.
    pub fn new(values: impl Iterator<Item = f64> + Clone, pixels: [f64; 2]) -> Self {
        let first = values.clone().map(|value| value.log10().floor() as i32).min().unwrap_or(0);
        let last = values.map(|value| value.log10().ceil() as i32).fold(first + 1, i32::max);
        Self { exponents: [first, last], pixels }
    }

    pub fn get_position(&self, value: f64) -> f64 {
        let ([first, last], [start, end]) = (self.exponents.map(f64::from), self.pixels);
        start + (end - start) * (value.log10() - first) / (last - first)
    }

    /// Each power of ten, and its position.
    pub fn get_ticks(&self) -> impl Iterator<Item = (f64, f64)> {
        let values = (self.exponents[0]..=self.exponents[1]).map(|exponent| 10f64.powi(exponent));
        values.map(|value| (value, self.get_position(value)))
    }
}
