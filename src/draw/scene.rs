//! A square board on a canvas, with its coordinates.

use super::canvas::{Anchor, Canvas, Color, FONT_SIZE, Outline, Point, trace_rectangle};

pub(super) const RED: Color = [0xd0, 0x1c, 0x1c];

const DIGIT_WIDTH: f64 = 0.64 * FONT_SIZE;
const MARGIN: f64 = 8.0;

/// A legend has a bar of this height, and its labels below that.
const BAR_PIXELS: f64 = 16.0;
const BAR_STEPS: u32 = 128;

/// A row and a column.
pub(super) type Square = (u32, u32);

pub(super) struct Scene {
    pub canvas: Canvas,
    /// The position of the board's top left corner.
    pub origin: Point,
    board_pixels: f64,
    square_pixels: f64,
}

/// The least round number of units that takes at least `min_pixels`.
fn find_label_step(unit_pixels: f64, min_pixels: f64) -> u64 {
    let mut steps = (0..11).flat_map(|exponent| [1, 2, 5].map(|digit| digit * 10u64.pow(exponent)));
    steps.find(|&step| step as f64 * unit_pixels >= min_pixels).unwrap_or(1)
}

impl Scene {
    /// A board of `n` with as many coordinates, from `base`, as fit.
    pub fn new(n: u32, board_pixels: u32, base: u32) -> Self {
        let [n, base] = [n, base].map(u64::from);
        let label_width = ((n - 1 + base).to_string().len() as f64 * DIGIT_WIDTH).ceil();
        let origin = [label_width + 2.0 * MARGIN, FONT_SIZE + 2.0 * MARGIN];
        let (board_pixels, square_pixels) =
            (board_pixels.into(), f64::from(board_pixels) / n as f64);
        let mut canvas = Canvas::new(origin.map(|it| it + board_pixels + MARGIN), 1.0);
        let step = find_label_step(square_pixels, label_width * 1.15);
        for number in (base.next_multiple_of(step)..n + base).step_by(step as usize) {
            let [x, y] = origin.map(|it| it + ((number - base) as f64 + 0.5) * square_pixels);
            if x + label_width / 2.0 <= canvas.size[0] {
                canvas.add_text([x, origin[1] / 2.0], Anchor::Middle, number);
            }
            canvas.add_text([origin[0] - MARGIN, y], Anchor::End, number);
        }
        Self { canvas, origin, board_pixels, square_pixels }
    }

    /// Adds a bar below the board, in which `get_color` from 0 to 1 stands for `min` to `max` percent.
    pub fn add_legend(&mut self, [min, max]: [u64; 2], get_color: fn(f32) -> Color) {
        let (canvas, left, width) = (&mut self.canvas, self.origin[0], self.board_pixels);
        let [top, bottom] = [0.0, BAR_PIXELS].map(|offset| canvas.size[1] + MARGIN + offset);
        canvas.size[1] = bottom + FONT_SIZE + 2.0 * MARGIN;
        for step in 0..BAR_STEPS {
            // Each step is painted over the rest of the bar, so that no seam shows.
            let start = left + width * f64::from(step) / f64::from(BAR_STEPS);
            let color = get_color(step as f32 / (BAR_STEPS - 1) as f32);
            canvas.fill(vec![trace_rectangle([start, top], [left + width, bottom])], color);
        }
        let unit_pixels = width / (max - min) as f64;
        let step = find_label_step(unit_pixels, 100.0);
        for percentage in (min.next_multiple_of(step)..=max).step_by(step as usize) {
            let x = left + (percentage - min) as f64 * unit_pixels;
            let anchor = if x + 50.0 > left + width { Anchor::End } else { Anchor::Middle };
            canvas.add_line([[x, bottom], [x, bottom + 4.0]], [0; 3]);
            let y = bottom + MARGIN + FONT_SIZE / 2.0;
            canvas.add_text([x, y], anchor, format!("{percentage}%"));
        }
    }

    /// The position of a point of the unit square on a square of the board.
    pub fn get_point(&self, (row, col): Square, [x, y]: Point) -> Point {
        let ([left, top], size) = (self.origin, self.square_pixels);
        [left + (f64::from(col) + x) * size, top + (f64::from(row) + y) * size]
    }

    /// A line between the centers of each pair.
    pub fn join_squares(&self, pairs: &[[Square; 2]]) -> Vec<Outline> {
        pairs.iter().map(|pair| pair.map(|it| self.get_point(it, [0.5; 2])).to_vec()).collect()
    }

    /// A copy of `outlines`, which are in a unit square, on each of `squares`.
    pub fn place_outlines(&self, squares: &[Square], outlines: &[Outline]) -> Vec<Outline> {
        let place =
            |at, points: &Outline| points.iter().map(|&it| self.get_point(at, it)).collect();
        itertools::iproduct!(squares, outlines).map(|(&at, points)| place(at, points)).collect()
    }
}
