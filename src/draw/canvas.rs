//! Shapes and text, which are drawn alike in SVG and in pixels.

use std::io::{self, Write};

use ab_glyph::{Font, FontRef, ScaleFont};
use base64::prelude::{BASE64_STANDARD, Engine};
use itertools::Itertools;
use svg::node::element::{Image, Path, Text, Title};
use svg::{Document, Node};
use tiny_skia::{FillRule, LineCap, Paint, PathBuilder, Pixmap, Rect, Stroke, Transform};

use super::Picture;
use crate::error::Result;

pub(crate) type Color = [u8; 3];

/// Pixels from the left and from the top.
pub(crate) type Point = [f64; 2];

/// Points that straight lines join.
pub(crate) type Outline = Vec<Point>;

pub(crate) const FONT_SIZE: f64 = 12.0;

#[derive(Clone, Copy)]
pub(crate) enum Anchor {
    Start,
    Middle,
    End,
}

enum Element {
    /// It is filled unless it has a stroke width. Only an SVG has the tooltip.
    Shape(Vec<Outline>, Color, Option<f64>, Option<String>),
    /// At a point on its baseline, with its font size.
    Text(Point, Anchor, f64, String),
    Image(Point, Pixmap),
}

pub(crate) struct Canvas {
    pub size: Point,
    /// The pixels of a PNG for each of an SVG.
    png_scale: f32,
    elements: Vec<Element>,
}

/// A regular polygon that passes for a small circle.
pub(super) fn trace_circle([x, y]: Point, radius: f64) -> Outline {
    let angles = (0..12).map(|step| f64::from(step) * std::f64::consts::TAU / 12.0);
    angles.map(|it| [x + radius * libm::cos(it), y + radius * libm::sin(it)]).collect()
}

pub(super) fn trace_rectangle([left, top]: Point, [right, bottom]: Point) -> Outline {
    vec![[left, top], [right, top], [right, bottom], [left, bottom]]
}

impl Canvas {
    pub(super) fn new(size: Point, png_scale: f32) -> Self {
        Self { size, png_scale, elements: Vec::new() }
    }

    pub fn with_title(size: Point, title: &str) -> Self {
        let title = Element::Text([16.0, 28.0], Anchor::Start, 17.0, title.to_owned());
        Self { elements: vec![title], ..Self::new(size, 2.0) }
    }

    pub fn fill(&mut self, outlines: Vec<Outline>, color: Color) {
        self.elements.push(Element::Shape(outlines, color, None, None));
    }

    pub fn stroke(&mut self, outlines: Vec<Outline>, color: Color, width: f64) {
        self.elements.push(Element::Shape(outlines, color, Some(width), None));
    }

    pub fn add_line(&mut self, vertices: impl Into<Outline>, color: Color) {
        self.stroke(vec![vertices.into()], color, 1.0);
    }

    pub fn add_point(&mut self, center: Point, color: Color, tooltip: Option<String>) {
        self.elements.push(Element::Shape(vec![trace_circle(center, 3.5)], color, None, tooltip));
    }

    /// Adds `text`, centered vertically on the point.
    pub fn add_text(&mut self, [x, y]: Point, anchor: Anchor, text: impl ToString) {
        let text = text.to_string().replace(char::is_control, " ");
        self.elements.push(Element::Text([x, y + FONT_SIZE / 3.0], anchor, FONT_SIZE, text));
    }

    pub fn add_legend_entry(&mut self, [x, y]: Point, color: Color, text: impl ToString) {
        self.add_point([x + 4.0, y], color, None);
        self.add_text([x + 14.0, y], Anchor::Start, text);
    }

    pub(super) fn add_image(&mut self, corner: Point, image: Pixmap) {
        self.elements.push(Element::Image(corner, image));
    }

    pub fn write(&self, mut output: impl Write, picture: Picture) -> Result<()> {
        let bytes = if picture == Picture::Svg { self.encode_svg()? } else { self.encode_png()? };
        Ok(output.write_all(&bytes)?)
    }

    fn encode_svg(&self) -> io::Result<Vec<u8>> {
        let [width, height] = self.size;
        let background = Path::new().set("d", format!("M0,0H{width}V{height}H0"));
        let mut document = Document::new().add(background.set("fill", "white"));
        document = document.set("width", width).set("height", height);
        document = document.set("viewBox", (0, 0, width, height)).set("font-family", "sans-serif");
        for element in &self.elements {
            match element {
                Element::Shape(outlines, color, stroke_width, tooltip) => {
                    let format_point = |[x, y]: &Point| format!("{x:.1},{y:.1}");
                    let format_outline = |it: &Outline| it.iter().map(format_point).join(" ");
                    let data = outlines.iter().flat_map(|it| ["M".into(), format_outline(it)]);
                    let color = format!("#{:02x}", color.iter().format(""));
                    let mut path = Path::new().set("d", String::from_iter(data));
                    tooltip.iter().for_each(|text| path.append(Title::new(text)));
                    document.append(match *stroke_width {
                        Some(width) => {
                            path.set("fill", "none").set("stroke", color).set("stroke-width", width)
                        }
                        None => path.set("fill", color),
                    });
                }
                Element::Text([x, y], anchor, font_size, text) => {
                    let anchor = ["start", "middle", "end"][*anchor as usize];
                    let text = Text::new(text).set("x", *x).set("y", *y).set("text-anchor", anchor);
                    document.append(text.set("font-size", *font_size));
                }
                Element::Image([x, y], image) => {
                    let data =
                        BASE64_STANDARD.encode(image.encode_png().map_err(io::Error::other)?);
                    let element = Image::new().set("href", format!("data:image/png;base64,{data}"));
                    let element = element.set("width", image.width()).set("height", image.height());
                    document.append(element.set("x", *x).set("y", *y));
                }
            }
        }
        Ok(document.set("stroke-linecap", "round").to_string().into())
    }

    fn encode_png(&self) -> io::Result<Vec<u8>> {
        let [width, height] = self.size.map(|pixels| (pixels as f32 * self.png_scale) as u32);
        let mut pixmap = Pixmap::new(width, height).ok_or(io::ErrorKind::FileTooLarge)?;
        pixmap.fill(tiny_skia::Color::WHITE);
        // The font is embedded, since a headless machine may have none.
        let font = FontRef::try_from_slice(dejavu::sans::regular()).map_err(io::Error::other)?;
        let scale = Transform::from_scale(self.png_scale, self.png_scale);
        for element in &self.elements {
            match *element {
                Element::Shape(ref outlines, color, width, _) => {
                    // The rasterizer's cost is superlinear in the size of a path.
                    for path in outlines.chunks(32).filter_map(build_path) {
                        let stroke = Stroke { line_cap: LineCap::Round, ..Stroke::default() };
                        let paint = &create_paint(color, u8::MAX);
                        match width.map(|width| Stroke { width: width as f32, ..stroke }) {
                            Some(stroke) => pixmap.stroke_path(&path, paint, &stroke, scale, None),
                            None => pixmap.fill_path(&path, paint, FillRule::Winding, scale, None),
                        }
                    }
                }
                Element::Text([x, y], anchor, size, ref text) => {
                    let metrics = [x, y, size].map(|pixels| pixels as f32 * self.png_scale);
                    draw_text(&mut pixmap, &font, metrics, anchor, text);
                }
                Element::Image([x, y], ref image) => {
                    let (x, y, paint) = (x as i32, y as i32, &Default::default());
                    pixmap.draw_pixmap(x, y, image.as_ref(), paint, scale, None);
                }
            }
        }
        pixmap.encode_png().map_err(io::Error::other)
    }
}

fn build_path(outlines: &[Outline]) -> Option<tiny_skia::Path> {
    let mut builder = PathBuilder::new();
    for (index, &[x, y]) in outlines.iter().flat_map(|points| points.iter().enumerate()) {
        let add_vertex = if index == 0 { PathBuilder::move_to } else { PathBuilder::line_to };
        add_vertex(&mut builder, x as f32, y as f32);
    }
    builder.finish()
}

fn create_paint([red, green, blue]: Color, alpha: u8) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}

fn draw_text(pixmap: &mut Pixmap, font: &FontRef, metrics: [f32; 3], anchor: Anchor, text: &str) {
    // A font size is the height of an em, and a scale the height from descent to ascent.
    let [mut x, y, size] = metrics;
    let font = font.as_scaled(size * font.height_unscaled() / font.units_per_em().unwrap_or(1.0));
    let glyphs = text.chars().map(|character| font.scaled_glyph(character));
    x -= glyphs.clone().map(|it| font.h_advance(it.id)).sum::<f32>() * anchor as u8 as f32 / 2.0;
    for mut glyph in glyphs {
        glyph.position = ab_glyph::point(x, y);
        x += font.h_advance(glyph.id);
        let Some(outline) = font.outline_glyph(glyph) else { continue };
        let corner = outline.px_bounds().min;
        outline.draw(|dx, dy, coverage| {
            let paint = &create_paint([0; 3], (255.0 * coverage) as u8);
            let pixel = Rect::from_xywh(corner.x + dx as f32, corner.y + dy as f32, 1.0, 1.0);
            pixel.inspect(|&it| pixmap.fill_rect(it, paint, Transform::identity(), None));
        });
    }
}
