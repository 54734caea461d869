//! The elements of a chart, which are drawn alike in SVG and in pixels.

use std::io::{self, Write};
use std::ops::RangeInclusive;

use ab_glyph::{Font, FontRef, ScaleFont};
use svg::node::element::{Circle, Polyline, Rectangle, Text, Title};
use svg::{Document, Node};
use tiny_skia::{FillRule, PathBuilder, Pixmap, Rect, Stroke, Transform};

use super::Picture;
use super::scene::{Color, create_paint, format_color};
use crate::error::Result;

pub const GRID_COLOR: Color = [0xdd; 3];

const POINT_RADIUS: f64 = 3.5;

/// The pixels of a PNG for each of an SVG.
const PNG_SCALE: f32 = 2.0;

/// Pixels from the left and from the top.
type Position = [f64; 2];

/// The Okabe-Ito palette, which color-blind readers can distinguish.
pub fn get_series_color(index: usize) -> Color {
    const COLORS: [u32; 7] = [0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0];
    let [_, color @ ..] = COLORS[index % COLORS.len()].to_be_bytes();
    color
}

#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
}

enum Element {
    Line(Vec<Position>, Color),
    /// With a tooltip, which only an SVG has.
    Point(Position, Color, Option<String>),
    Label(Label),
}

struct Label {
    /// A point on the baseline.
    position: Position,
    anchor: Anchor,
    font_size: f32,
    text: String,
}

pub struct Plot {
    size: Position,
    elements: Vec<Element>,
}

impl Plot {
    pub fn new(size: Position, title: &str) -> Self {
        let title = Label {
            position: [16.0, 28.0],
            anchor: Anchor::Start,
            font_size: 17.0,
            text: title.to_owned(),
        };
        Self { size, elements: vec![Element::Label(title)] }
    }

    /// Adds `text`, centered vertically on the position.
    pub fn add_text(&mut self, [x, y]: Position, anchor: Anchor, text: impl AsRef<str>) {
        let text = text.as_ref().replace(char::is_control, " ");
        self.elements.push(Element::Label(Label {
            position: [x, y + 4.0],
            anchor,
            font_size: 12.0,
            text,
        }));
    }

    pub fn add_line(&mut self, vertices: &[Position], color: Color) {
        self.elements.push(Element::Line(vertices.to_vec(), color));
    }

    pub fn add_point(&mut self, position: Position, color: Color, tooltip: Option<String>) {
        self.elements.push(Element::Point(position, color, tooltip));
    }

    pub fn add_legend_entry(&mut self, [x, y]: Position, color: Color, text: impl AsRef<str>) {
        self.add_point([x + 4.0, y], color, None);
        self.add_text([x + 14.0, y], Anchor::Start, text);
    }

    pub fn write(&self, mut output: impl Write, picture: Picture) -> Result<()> {
        let bytes = match picture {
            Picture::Svg => self.encode_svg().into_bytes(),
            Picture::Png => self.encode_png()?,
        };
        Ok(output.write_all(&bytes)?)
    }

    fn encode_svg(&self) -> String {
        let mut document = Document::new()
            .set("width", self.size[0])
            .set("height", self.size[1])
            .set("font-family", "sans-serif")
            .add(Rectangle::new().set("width", "100%").set("height", "100%").set("fill", "white"));
        for element in &self.elements {
            match element {
                Element::Line(vertices, color) => {
                    let points: Vec<_> =
                        vertices.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect();
                    let line = Polyline::new().set("points", points.join(" "));
                    document.append(line.set("fill", "none").set("stroke", format_color(*color)));
                }
                Element::Point([x, y], color, tooltip) => {
                    let mut point =
                        Circle::new().set("cx", *x).set("cy", *y).set("r", POINT_RADIUS);
                    tooltip.iter().for_each(|text| point.append(Title::new(text)));
                    document.append(point.set("fill", format_color(*color)));
                }
                Element::Label(Label { position: [x, y], anchor, font_size, text }) => {
                    let anchor = ["start", "middle", "end"][*anchor as usize];
                    let text = Text::new(text).set("x", *x).set("y", *y).set("text-anchor", anchor);
                    document.append(text.set("font-size", *font_size));
                }
            }
        }
        document.to_string()
    }

    fn encode_png(&self) -> io::Result<Vec<u8>> {
        let [width, height] = self.size.map(|pixels| (pixels as f32 * PNG_SCALE) as u32);
        let mut canvas = Pixmap::new(width, height).ok_or(io::ErrorKind::FileTooLarge)?;
        canvas.fill(tiny_skia::Color::WHITE);
        // The font is embedded, since a headless machine may have none.
        let font = FontRef::try_from_slice(dejavu::sans::regular()).map_err(io::Error::other)?;
        let scale = Transform::from_scale(PNG_SCALE, PNG_SCALE);
        for element in &self.elements {
            match element {
                Element::Line(vertices, color) => {
                    let mut builder = PathBuilder::new();
                    for (index, &[x, y]) in vertices.iter().enumerate() {
                        let add_vertex =
                            if index == 0 { PathBuilder::move_to } else { PathBuilder::line_to };
                        add_vertex(&mut builder, x as f32, y as f32);
                    }
                    if let Some(path) = builder.finish() {
                        canvas.stroke_path(
                            &path,
                            &create_paint(*color),
                            &Stroke::default(),
                            scale,
                            None,
                        );
                    }
                }
                Element::Point([x, y], color, _) => {
                    if let Some(path) =
                        PathBuilder::from_circle(*x as f32, *y as f32, POINT_RADIUS as f32)
                    {
                        canvas.fill_path(
                            &path,
                            &create_paint(*color),
                            FillRule::Winding,
                            scale,
                            None,
                        );
                    }
                }
                Element::Label(label) => label.draw(&mut canvas, &font),
            }
        }
        canvas.encode_png().map_err(io::Error::other)
    }
}

impl Label {
    fn draw(&self, canvas: &mut Pixmap, font: &FontRef) {
        // A font size is the height of an em, and a scale the height from descent to ascent.
        let em_ratio = font.height_unscaled() / font.units_per_em().unwrap_or(1.0);
        let font = font.as_scaled(self.font_size * PNG_SCALE * em_ratio);
        let glyphs = self.text.chars().map(|character| font.scaled_glyph(character));
        let width: f32 = glyphs.clone().map(|glyph| font.h_advance(glyph.id)).sum();
        let [mut x, y] = self.position.map(|pixels| pixels as f32 * PNG_SCALE);
        x -= width * self.anchor as u8 as f32 / 2.0;
        for mut glyph in glyphs {
            glyph.position = ab_glyph::point(x, y);
            x += font.h_advance(glyph.id);
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|dx, dy, coverage| {
                let mut paint = tiny_skia::Paint::default();
                paint.set_color_rgba8(0, 0, 0, (255.0 * coverage) as u8);
                if let Some(pixel) =
                    Rect::from_xywh(corner.x + dx as f32, corner.y + dy as f32, 1.0, 1.0)
                {
                    canvas.fill_rect(pixel, &paint, Transform::identity(), None);
                }
            });
        }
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
