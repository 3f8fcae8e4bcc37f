//! A picture as a list of shapes, and its SVG form.

use super::font::{FONT_SIZE, fitted};
use super::image::{Colour, INK, Image, png};
use super::markup::{SIGNATURE, escape};
use base64::Engine;
use std::fmt::Write;

pub type Spot = (f64, f64);

pub enum Shape {
    /// `dashes` is an SVG dash array, or empty.
    Line {
        through: Vec<Spot>,
        colour: Colour,
        width: f64,
        dashes: &'static str,
    },
    Area {
        corners: Vec<Spot>,
        fill: Colour,
        opacity: f64,
        outline: Option<Colour>,
    },
    /// `at` is on the baseline, a share `anchor` along the text. Upright text reads from the bottom up.
    Text {
        at: Spot,
        text: String,
        anchor: f64,
        upright: bool,
    },
    Image {
        at: Spot,
        image: Image,
    },
}

pub struct Canvas {
    pub width: f64,
    pub height: f64,
    pub title: String,
    pub shapes: Vec<Shape>,
}

fn hex([r, g, b]: Colour) -> String {
    format!("#{r:02x}{g:02x}{b:02x}")
}

fn points(spots: &[Spot]) -> String {
    spots.iter().map(|(x, y)| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
}

impl Canvas {
    pub fn line(&mut self, through: impl Into<Vec<Spot>>, colour: Colour, width: f64) {
        self.shapes.push(Shape::Line { through: through.into(), colour, width, dashes: "" });
    }

    /// Text that is wider than `room` is cut short.
    pub fn text(&mut self, at: Spot, text: &str, anchor: f64, room: f64) {
        self.shapes.push(Shape::Text { at, text: fitted(text, room), anchor, upright: false });
    }

    pub fn svg(&self) -> String {
        let (width, height) = (self.width, self.height);
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
             viewBox=\"0 0 {width} {height}\" width=\"{width}\" height=\"{height}\" \
             role=\"img\" font-family=\"DejaVu Sans, Verdana, sans-serif\" font-size=\"{FONT_SIZE}\" fill=\"{}\">{SIGNATURE}\n\
             <title>{}</title>\n<rect width=\"{width}\" height=\"{height}\" fill=\"#fff\"/>\n",
            hex(INK),
            escape(&self.title)
        );
        for shape in &self.shapes {
            let written = match shape {
                Shape::Line { through, colour, width, dashes } => {
                    let dashes =
                        if dashes.is_empty() { String::new() } else { format!(" stroke-dasharray=\"{dashes}\"") };
                    writeln!(
                        svg,
                        r#"<polyline points="{}" fill="none" stroke="{}" stroke-width="{width}"{dashes}/>"#,
                        points(through),
                        hex(*colour)
                    )
                }
                Shape::Area { corners, fill, opacity, outline } => {
                    let outline = outline.map_or_else(String::new, |colour| format!(" stroke=\"{}\"", hex(colour)));
                    let opacity = if *opacity < 1.0 { format!(" opacity=\"{opacity}\"") } else { String::new() };
                    writeln!(svg, r#"<polygon points="{}" fill="{}"{opacity}{outline}/>"#, points(corners), hex(*fill))
                }
                Shape::Text { at: (x, y), text, anchor, upright } => {
                    let turn =
                        if *upright { format!(" transform=\"rotate(-90 {x:.1} {y:.1})\"") } else { String::new() };
                    let anchor = ["start", "middle", "end"][(2.0 * anchor) as usize];
                    writeln!(svg, r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}"{turn}>{}</text>"#, escape(text))
                }
                Shape::Image { at: (x, y), image } => writeln!(
                    svg,
                    r#"<image x="{x}" y="{y}" width="{}" height="{}" style="image-rendering:pixelated" xlink:href="data:image/png;base64,{}"/>"#,
                    image.width,
                    image.pixels.len() / image.width,
                    base64::engine::general_purpose::STANDARD.encode(png(image))
                ),
            };
            written.expect("a string takes any text");
        }
        svg + "</svg>\n"
    }
}
