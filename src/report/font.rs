//! The pictures' font, and how wide a text is in it.

use ab_glyph::{Font, FontRef, PxScaleFont, ScaleFont};
use std::sync::LazyLock;

pub const FONT_SIZE: f64 = 14.0;

/// Pixels to a unit of the canvas, so that text stays sharp in print.
pub const ZOOM: f64 = 2.0;

pub static FONT: LazyLock<PxScaleFont<FontRef>> = LazyLock::new(|| {
    let font = FontRef::try_from_slice(dejavu::sans::regular()).expect("the font is built in");
    let height = (FONT_SIZE * ZOOM) as f32 * font.height_unscaled() / font.units_per_em().unwrap_or(2048.0);
    font.into_scaled(height)
});

pub fn text_width(text: &str) -> f64 {
    text.chars().map(|c| f64::from(FONT.h_advance(FONT.glyph_id(c)))).sum::<f64>() / ZOOM
}

/// `text`, or as much of it as fits in `room`.
pub fn fitted(text: &str, room: f64) -> String {
    let mut kept: Vec<char> = text.chars().take(200).collect();
    while kept.len() > 1 && text_width(&String::from_iter(&kept)) > room {
        kept.splice(kept.len() - 2.., ['…']);
    }
    kept.into_iter().collect()
}
