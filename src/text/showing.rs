//! Numbers, lists and words, as people read them.

/// `1234567` as `1,234,567`.
pub fn grouped(value: impl Into<u128>) -> String {
    let digits = value.into().to_string();
    let mut text = String::new();
    for (i, digit) in digits.chars().enumerate() {
        if i > 0 && (digits.len() - i).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `value` to `digits` significant digits, in plain notation unless it is huge or tiny.
pub fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 || !value.is_finite() {
        return format!("{}", value + 0.0);
    }
    let magnitude = value.abs().log10().floor() as i32;
    if !(-5..15).contains(&magnitude) {
        return format!("{value:.*e}", digits.saturating_sub(1));
    }
    format!("{value:.*}", (digits as i32 - 1 - magnitude).max(0) as usize)
}

/// A value and its error, both to the error's second digit. Huge and tiny ones are in scientific notation.
pub fn with_error(value: f64, error: Option<f64>) -> (String, Option<String>) {
    /// The powers of ten that are written out, and the digits that an `f64` has.
    const PLAIN: std::ops::Range<f64> = -5.0..20.0;
    const MOST_DIGITS: f64 = 16.0;
    let magnitude = |value: f64| value.abs().log10().floor();
    let error = error.filter(|error| *error > 0.0 && error.is_finite());
    let last_digit = match error {
        Some(error) => magnitude(error) - 1.0,
        None if value.fract() == 0.0 => 0.0,
        None => f64::min(magnitude(value), 0.0) - 3.0,
    };
    let show = |value: f64| {
        let size = value.abs().max(error.unwrap_or(0.0));
        if !value.is_finite() || !PLAIN.contains(&magnitude(size)) {
            return significant(value, (magnitude(value) - last_digit + 1.0).clamp(1.0, MOST_DIGITS) as usize);
        }
        let plain = format!("{:.*}", (-last_digit).clamp(0.0, MOST_DIGITS) as usize, value.abs());
        let (whole, fraction) = plain.split_at(plain.find('.').unwrap_or(plain.len()));
        format!("{}{}{fraction}", if value < 0.0 { "-" } else { "" }, grouped(whole.parse::<u128>().unwrap_or(0)))
    };
    (show(value), error.map(show))
}

/// A number of bytes, in decimal units.
pub fn bytes(count: u64) -> String {
    let unit = (count.max(1).ilog10() as usize / 3).min(4);
    format!("{} {}", significant(count as f64 / 1000f64.powi(unit as i32), 2), ["B", "kB", "MB", "GB", "TB"][unit])
}

/// A duration, in the unit that suits it.
pub fn duration(seconds: f64) -> String {
    let units = [(3.156e7, "years"), (86_400.0, "days"), (3600.0, "h"), (60.0, "min"), (1.0, "s")];
    let (size, unit) = units.into_iter().find(|(size, _)| seconds >= 2.0 * size).unwrap_or((1.0, "s"));
    format!("{} {unit}", significant(seconds.max(0.001) / size, 2))
}

/// The items, separated by commas.
pub fn listed<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// Numbers in order, with three or more in a row as a range: `3 to 6, 9`.
pub fn ranges(numbers: impl IntoIterator<Item = u64>) -> String {
    let numbers: Vec<u64> = numbers.into_iter().collect();
    listed(numbers.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, _, .., last] => format!("{first} to {last}"),
        _ => listed(run),
    }))
}

/// `word` as one word of a POSIX shell.
pub fn shell_word(word: &str) -> String {
    let safe = |c: char| c.is_ascii_alphanumeric() || "-_./:,=+%@".contains(c);
    if !word.is_empty() && word.chars().all(safe) { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_words_are_shown_for_people() {
        assert_eq!(grouped(1_234_567u64), "1,234,567");
        assert_eq!(significant(0.014_159, 3), "0.0142");
        assert_eq!(with_error(1234.5678, Some(0.0432)), ("1,234.568".into(), Some("0.043".into())));
        assert_eq!(with_error(3.0004e-13, Some(1.23e-15)), ("3.000e-13".into(), Some("1.2e-15".into())));
        assert_eq!(with_error(2.5e30, Some(1e29)), ("2.50e30".into(), Some("1.0e29".into())));
        assert_eq!(
            [0.0, 7.0, 0.0625, 3e-13].map(|value| with_error(value, None).0),
            ["0", "7", "0.06250", "3.000e-13"]
        );
        assert_eq!(bytes(2_400_000_000), "2.4 GB");
        assert_eq!(duration(7300.0), "2.0 h");
        assert_eq!(shell_word("it's $x"), r"'it'\''s $x'");
    }
}
