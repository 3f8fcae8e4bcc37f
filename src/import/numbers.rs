//! Numbers as spreadsheets write them. Whether `1.024` is about one or about a thousand is settled once for a whole
//! file, from the values that can be read only one way.

use crate::base::error::{Result, bad};

/// Removes what only groups digits.
fn without_spaces(text: &str) -> Option<String> {
    let parts: Vec<&str> = text.trim().split([' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’', '_']).collect();
    let leading_digits = |part: &&str| part.bytes().take_while(u8::is_ascii_digit).count();
    let grouped = parts[0].is_empty() && parts.len() == 2 || parts[1..].iter().all(|part| leading_digits(part) == 3);
    grouped.then(|| parts.concat().replace('−', "-"))
}

/// Reads `text` with the decimal mark `mark`; the other mark may group the digits in threes.
fn read_with(text: &str, mark: char) -> Option<f64> {
    if text.bytes().all(|b| b.is_ascii_digit() || (b == b'.' && mark == '.')) {
        return text.parse().ok().filter(|value: &f64| value.is_finite());
    }
    let (text, other) = (without_spaces(text)?, if mark == '.' { ',' } else { '.' });
    let (whole, fraction) = text.split_once(mark).map_or((&text[..], None), |(whole, rest)| (whole, Some(rest)));
    let groups: Vec<&str> = whole.split(other).collect();
    let head = groups[0].trim_start_matches(['+', '-']);
    let in_threes = (1..=3).contains(&head.len())
        && !head.starts_with('0')
        && groups[1..].iter().all(|group| group.len() == 3 && group.bytes().all(|b| b.is_ascii_digit()));
    let plain = groups.concat() + &fraction.map_or_else(String::new, |fraction| format!(".{fraction}"));
    (groups.len() == 1 || in_threes).then(|| plain.parse().ok())?.filter(|value: &f64| value.is_finite())
}

/// A cell's value with whichever decimal mark reads it.
pub fn rough_value(text: &str) -> Option<f64> {
    ['.', ','].into_iter().find_map(|mark| read_with(text, mark))
}

/// Whether a cell is a number with either decimal mark.
pub fn is_number(text: &str) -> bool {
    rough_value(text).is_some()
}

/// Whether a cell is a whole number. A point that could group digits, as in `1.024`, is taken for a decimal point.
pub fn is_whole(text: &str) -> bool {
    read_with(text, '.').is_some_and(|value| value.fract() == 0.0)
}

/// Whether a cell says that it has no value.
pub fn missing(text: &str) -> bool {
    ["", "na", "nan", "n/a", "#n/a", "null", "none", "-"].iter().any(|word| text.trim().eq_ignore_ascii_case(word))
}

/// The decimal mark of a file, as far as it is known.
#[derive(Default)]
pub struct Notation {
    /// The mark, with the line and the value that showed it.
    mark: Option<(char, u64, String)>,
}

impl Notation {
    /// Learns from one cell; `whole` says that it must be a whole number.
    pub fn observe(&mut self, text: &str, whole: bool, line: u64) -> Result<()> {
        let possible = |mark| read_with(text, mark).is_some_and(|value| !whole || value.fract() == 0.0);
        if self.mark.as_ref().is_some_and(|(known, ..)| possible(*known)) {
            return Ok(());
        }
        let mark = match (possible('.'), possible(',')) {
            (true, false) => '.',
            (false, true) => ',',
            _ => return Ok(()),
        };
        match self.mark.get_or_insert_with(|| (mark, line, text.into())) {
            (known, first, value) if *known != mark => Err(bad!(
                "line {line}: `{text}` needs the decimal mark `{mark}`, but `{value}` in line {first} needs `{known}`; \
                 use one mark throughout, and do not group digits"
            )),
            _ => Ok(()),
        }
    }

    /// Settles on a decimal point if nothing has said otherwise.
    pub fn presume_point(&mut self) {
        self.mark.get_or_insert(('.', 0, String::new()));
    }

    pub fn read(&self, text: &str, column: &str, line: u64) -> Result<f64> {
        let value = match &self.mark {
            Some((mark, ..)) => read_with(text, *mark),
            None => match (read_with(text, '.'), read_with(text, ',')) {
                (Some(a), Some(b)) if a != b => {
                    return Err(bad!(
                        "line {line}: {column} `{text}` may be {a} or {b}, and no other value shows whether that mark groups digits; write it with a fourth \
                         decimal, or without grouping"
                    ));
                }
                (a, b) => a.or(b),
            },
        };
        match value {
            Some(value) if value >= 0.0 => Ok(value),
            _ if text.is_empty() => Err(bad!("line {line}: {column} is empty; fill it in or remove the row")),
            _ => Err(bad!("line {line}: {column} `{text}` is not a number of at least 0; correct or remove the row")),
        }
    }
}
