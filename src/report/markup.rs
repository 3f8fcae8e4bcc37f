//! Text in HTML and SVG.

/// `text` as text in HTML or SVG, in an element or an attribute.
pub fn escape(text: &str) -> String {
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
pub const SIGNATURE: &str = "<!-- drawn by ringlab -->";
