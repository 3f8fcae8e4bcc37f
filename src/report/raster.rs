//! The PNG form of a picture whose lines and areas are all upright rectangles.

use super::canvas::{Canvas, FONT, Shape, Spot, ZOOM, text_width};
use super::image::{Colour, INK, Image, WHITE, blend, png};
use ab_glyph::ScaleFont;

impl Image {
    fn paint(&mut self, x: f64, y: f64, colour: Colour, opacity: f64) {
        if (0.0..self.width as f64).contains(&x)
            && y >= 0.0
            && let Some(pixel) = self.pixels.get_mut(y as usize * self.width + x as usize)
        {
            *pixel = blend(*pixel, colour, opacity);
        }
    }

    /// Fills the box around some spots of the canvas, widened by `margin`.
    fn fill(&mut self, spots: &[Spot], margin: f64, colour: Colour) {
        let span = |of: fn(&Spot) -> f64| {
            let [low, high] = [
                spots.iter().map(of).fold(f64::MAX, f64::min) - margin,
                spots.iter().map(of).fold(0.0, f64::max) + margin,
            ];
            (low * ZOOM).round() as i32..(high * ZOOM).round() as i32
        };
        span(|spot| spot.1).for_each(|y| span(|spot| spot.0).for_each(|x| self.paint(x.into(), y.into(), colour, 1.0)));
    }

    fn write(&mut self, (x, y): Spot, text: &str, anchor: f64, upright: bool) {
        let mut pen = -(anchor * text_width(text) * ZOOM) as f32;
        for c in text.chars() {
            if let Some(glyph) = FONT.outline_glyph(FONT.glyph_id(c).with_scale_and_position(FONT.scale(), (pen, 0.0)))
            {
                let corner = glyph.px_bounds().min;
                glyph.draw(|across, down, cover| {
                    let along = f64::from(corner.x) + f64::from(across);
                    let below = f64::from(corner.y) + f64::from(down);
                    let (dx, dy) = if upright { (below, -along) } else { (along, below) };
                    self.paint(x * ZOOM + dx, y * ZOOM + dy, INK, f64::from(cover.min(1.0)));
                });
            }
            pen += FONT.h_advance(FONT.glyph_id(c));
        }
    }
}

impl Canvas {
    pub fn png(&self) -> Vec<u8> {
        let width = (self.width * ZOOM) as usize;
        let mut sheet = Image { width, pixels: vec![WHITE; width * (self.height * ZOOM) as usize] };
        for shape in &self.shapes {
            match shape {
                Shape::Line { through, colour, width, .. } => {
                    through.windows(2).for_each(|ends| sheet.fill(ends, width / 2.0, *colour))
                }
                Shape::Area { corners, fill, .. } => sheet.fill(corners, 0.0, *fill),
                Shape::Text { at, text, anchor, upright } => sheet.write(*at, text, *anchor, *upright),
                Shape::Image { at, image } => {
                    for (place, &colour) in image.pixels.iter().enumerate() {
                        sheet.fill(
                            &[(at.0 + (place % image.width) as f64 + 0.5, at.1 + (place / image.width) as f64 + 0.5)],
                            0.5,
                            colour,
                        );
                    }
                }
            }
        }
        png(&sheet)
    }
}
