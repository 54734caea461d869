//! A square board with coordinates, as shapes that are drawn alike in SVG and in pixels.

use std::io;
use std::ops::RangeInclusive;

use base64::prelude::{BASE64_STANDARD, Engine};
use svg::Document;
use svg::node::element::path::Data;
use svg::node::element::{Image, Path};
use tiny_skia::{
    FillRule, LineCap, LineJoin, Paint, PathBuilder, Pixmap, PixmapPaint, Stroke, Transform,
};

use super::glyphs::{self, Outline, Point};

pub(crate) type Color = [u8; 3];

pub(super) const RED: Color = [0xd0, 0x1c, 0x1c];
pub(super) const INK: Color = [0x1f, 0x23, 0x33];

const DIGIT_HEIGHT: f32 = 10.0;
const MARGIN: u32 = 8;

/// A legend has a bar of this height, and its labels below that.
const BAR_PIXELS: u32 = 16;
const BAR_STEPS: u32 = 128;

struct Shape {
    outlines: Vec<Outline>,
    fill: Option<Color>,
    /// With its width.
    stroke: Option<(Color, f32)>,
}

pub(super) struct Scene {
    n: u32,
    board_pixels: u32,
    /// The position of the board's top left corner.
    origin: (u32, u32),
    /// Covers the board, below the shapes.
    pub image: Option<Pixmap>,
    shapes: Vec<Shape>,
    /// The height of the legend below the board.
    legend_pixels: u32,
}

pub(super) fn create_image(width: u32, height: u32) -> Pixmap {
    Pixmap::new(width, height).expect("a picture is a few thousand pixels wide at most")
}

pub(super) fn format_color([red, green, blue]: Color) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

pub(super) fn create_paint([red, green, blue]: Color) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}

/// The least round number of units that takes at least `min_pixels`.
fn find_label_step(unit_pixels: f32, min_pixels: f32) -> u64 {
    let mut steps = (0..11).flat_map(|exponent| [1, 2, 5].map(|digit| digit * 10u64.pow(exponent)));
    steps.find(|&step| step as f32 * unit_pixels >= min_pixels).unwrap_or(1)
}

impl Scene {
    /// A board of `n` with as many coordinates, from `base`, as fit.
    pub fn new(n: u32, board_pixels: u32, base: u32) -> Self {
        let label_width = glyphs::measure_number(u64::from(n - 1) + u64::from(base)) * DIGIT_HEIGHT;
        let origin = (label_width as u32 + 2 * MARGIN, DIGIT_HEIGHT as u32 + 2 * MARGIN);
        let mut scene =
            Self { n, board_pixels, origin, image: None, shapes: Vec::new(), legend_pixels: 0 };
        let step = find_label_step(scene.get_square_pixels(), label_width * 1.2 + 2.0);
        let mut labels = Vec::new();
        for number in (0..u64::from(n) + u64::from(base))
            .step_by(step as usize)
            .filter(|&number| number >= base.into())
        {
            let index = (number - u64::from(base)) as u32;
            let ((x, y), width) = (
                scene.get_point((index, index), (0.5, 0.5)),
                glyphs::measure_number(number) * DIGIT_HEIGHT,
            );
            if x + width / 2.0 <= scene.get_size().0 as f32 {
                labels.extend(glyphs::trace_number(
                    number,
                    (x - width / 2.0, MARGIN as f32),
                    DIGIT_HEIGHT,
                ));
            }
            labels.extend(glyphs::trace_number(
                number,
                ((origin.0 - MARGIN) as f32 - width, y - DIGIT_HEIGHT / 2.0),
                DIGIT_HEIGHT,
            ));
        }
        scene.stroke(labels, INK, 1.2);
        scene
    }

    fn get_size(&self) -> (u32, u32) {
        let side = self.board_pixels + MARGIN;
        (self.origin.0 + side, self.origin.1 + side + self.legend_pixels)
    }

    /// Adds a bar below the board, in which `get_color` from 0 to 1 stands for `percentages`.
    pub fn add_legend(&mut self, percentages: RangeInclusive<u64>, get_color: fn(f32) -> Color) {
        let (left, width) = (self.origin.0 as f32, self.board_pixels as f32);
        let top = (self.get_size().1 + MARGIN) as f32;
        let bottom = top + BAR_PIXELS as f32;
        self.legend_pixels = BAR_PIXELS + DIGIT_HEIGHT as u32 + 3 * MARGIN;
        for step in 0..BAR_STEPS {
            // Each step is painted over the rest of the bar, so that no seam shows.
            let (start, end) = (left + width * step as f32 / BAR_STEPS as f32, left + width);
            let outline = vec![(start, top), (end, top), (end, bottom), (start, bottom)];
            self.fill(vec![outline], get_color(step as f32 / (BAR_STEPS - 1) as f32));
        }
        let (min, max) = percentages.into_inner();
        let (unit_pixels, mut labels) = (width / (max - min) as f32, Vec::new());
        let step = find_label_step(unit_pixels, 10.0 * DIGIT_HEIGHT);
        for percentage in (min.next_multiple_of(step)..=max).step_by(step as usize) {
            let x = left + (percentage - min) as f32 * unit_pixels;
            let label_width = glyphs::measure_percentage(percentage) * DIGIT_HEIGHT;
            let label_left = (x - label_width / 2.0).min(left + width - label_width);
            labels.push(vec![(x, bottom), (x, bottom + 4.0)]);
            labels.extend(glyphs::trace_percentage(
                percentage,
                (label_left, bottom + MARGIN as f32),
                DIGIT_HEIGHT,
            ));
        }
        self.stroke(labels, INK, 1.2);
    }

    pub fn get_square_pixels(&self) -> f32 {
        self.board_pixels as f32 / self.n as f32
    }

    /// The position of a point of the unit square on a row and column.
    pub fn get_point(&self, (row, col): (u32, u32), (x, y): Point) -> Point {
        let size = self.get_square_pixels();
        (
            self.origin.0 as f32 + (col as f32 + x) * size,
            self.origin.1 as f32 + (row as f32 + y) * size,
        )
    }

    pub fn fill(&mut self, outlines: Vec<Outline>, color: Color) {
        self.shapes.extend((!outlines.is_empty()).then_some(Shape {
            outlines,
            fill: Some(color),
            stroke: None,
        }));
    }

    pub fn stroke(&mut self, outlines: Vec<Outline>, color: Color, width: f32) {
        self.shapes.extend((!outlines.is_empty()).then_some(Shape {
            outlines,
            fill: None,
            stroke: Some((color, width)),
        }));
    }

    pub fn encode_svg(&self) -> io::Result<String> {
        let round = |(x, y): Point| ((x * 100.0).round() / 100.0, (y * 100.0).round() / 100.0);
        let (width, height) = self.get_size();
        let mut document = Document::new()
            .set("width", width)
            .set("height", height)
            .set("viewBox", (0, 0, width, height));
        document = document.add(
            svg::node::element::Rectangle::new()
                .set("width", width)
                .set("height", height)
                .set("fill", "white"),
        );
        if let Some(image) = &self.image {
            let data = format!(
                "data:image/png;base64,{}",
                BASE64_STANDARD.encode(image.encode_png().map_err(io::Error::other)?)
            );
            let element =
                Image::new().set("x", self.origin.0).set("y", self.origin.1).set("href", data);
            document = document
                .add(element.set("width", self.board_pixels).set("height", self.board_pixels));
        }
        for shape in &self.shapes {
            let data = shape.outlines.iter().fold(Data::new(), |data, points| {
                let data =
                    points[1..].iter().fold(data.move_to(round(points[0])), |data, &point| {
                        data.line_to(round(point))
                    });
                if shape.fill.is_some() { data.close() } else { data }
            });
            let mut path = Path::new()
                .set("d", data)
                .set("fill", shape.fill.map_or("none".to_owned(), format_color));
            if let Some((color, width)) = shape.stroke {
                path = path.set("stroke", format_color(color)).set("stroke-width", width);
                path = path.set("stroke-linecap", "round").set("stroke-linejoin", "round");
            }
            document = document.add(path);
        }
        Ok(document.to_string())
    }

    pub fn encode_png(&self) -> io::Result<Vec<u8>> {
        let ((width, height), identity) = (self.get_size(), Transform::identity());
        let mut canvas = create_image(width, height);
        canvas.fill(tiny_skia::Color::WHITE);
        if let Some(image) = &self.image {
            canvas.draw_pixmap(
                self.origin.0 as i32,
                self.origin.1 as i32,
                image.as_ref(),
                &PixmapPaint::default(),
                identity,
                None,
            );
        }
        for shape in &self.shapes {
            // The rasteriser's cost is superlinear in the size of a path.
            for outlines in shape.outlines.chunks(32) {
                let mut builder = PathBuilder::new();
                for points in outlines {
                    builder.move_to(points[0].0, points[0].1);
                    points[1..].iter().for_each(|&(x, y)| builder.line_to(x, y));
                }
                let Some(path) = builder.finish() else { continue };
                if let Some(color) = shape.fill {
                    canvas.fill_path(
                        &path,
                        &create_paint(color),
                        FillRule::Winding,
                        identity,
                        None,
                    );
                }
                if let Some((color, width)) = shape.stroke {
                    let stroke = Stroke {
                        width,
                        line_cap: LineCap::Round,
                        line_join: LineJoin::Round,
                        ..Stroke::default()
                    };
                    canvas.stroke_path(&path, &create_paint(color), &stroke, identity, None);
                }
            }
        }
        canvas.encode_png().map_err(io::Error::other)
    }
}
