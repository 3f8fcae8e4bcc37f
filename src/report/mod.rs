//! Pictures: the plots and the page of a report, and the space-time diagram of a trial.

mod axis;
mod canvas;
mod diagram;
mod figures;
mod page;
mod plot;
mod raster;

pub use diagram::Diagram;
pub use page::{Contents, write};

/// `text` as text in HTML or SVG, in an element or an attribute.
fn escape(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '<' | '>' | '"' | '\'' => format!("&#{};", u32::from(c)),
        // XML has no way to write these.
        '\u{fffe}' | '\u{ffff}' => "\u{fffd}".into(),
        c if c.is_control() => " ".into(),
        c => c.into(),
    };
    text.chars().map(escape).collect()
}

/// Marks the files that a report may replace.
const SIGNATURE: &str = "<!-- drawn by ringlab -->";
