//! Numbers as people type them, alone or within names.

use crate::error::{Result, bad, require};
use std::cmp::Ordering;

/// Reads a whole number written as `1000`, `1_000`, `1e3`, `2.5e3` or `2^10`.
pub fn count(text: &str) -> Result<u64> {
    let plain = text.trim().replace('_', "").to_ascii_lowercase();
    let digits = |s: &str| !s.is_empty() && s.bytes().all(|b| b.is_ascii_digit());
    let malformed = || bad!("`{text}` is not a whole number; write it like 1000, 1_000, 1e3 or 2^10");
    let value = if let Some((base, power)) = plain.split_once('^') {
        if !digits(base) || !digits(power) {
            return Err(malformed());
        }
        base.parse::<u64>().ok().zip(power.parse().ok()).and_then(|(base, power)| base.checked_pow(power))
    } else {
        let (mantissa, power) = plain.split_once('e').unwrap_or((&plain, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let (fraction, power) = (fraction.trim_end_matches('0'), power.trim_start_matches('+'));
        if !digits(whole) || !digits(power) || !(fraction.is_empty() || digits(fraction)) {
            return Err(malformed());
        }
        let zeros =
            power.parse::<u32>().unwrap_or(u32::MAX).checked_sub(fraction.len() as u32).ok_or_else(malformed)?;
        let significant = format!("{whole}{fraction}").parse::<u64>().ok();
        significant.zip(10u64.checked_pow(zeros)).and_then(|(a, b)| a.checked_mul(b))
    };
    value.ok_or_else(|| bad!("`{text}` is too large; counts end at 2^64 - 1"))
}

/// Reads an item of a list. Without the check, `10,000` would be 10 and 0, and `20,001` would be 20 and 1.
pub fn listed_count(text: &str) -> Result<u64> {
    require!(
        !text.trim().starts_with('0') || text.trim().len() == 1,
        "a comma parts numbers here, and `{text}` is none; write 1000 or 1_000"
    );
    count(text)
}

/// The value of a number in a name, such as `0.3` or `1/3`.
pub fn number(text: &str) -> Option<f64> {
    let (above, below) = text.split_once('/').unwrap_or((text, "1"));
    Some(above.parse::<f64>().ok()? / below.parse::<f64>().ok()?).filter(|value| value.is_finite())
}

/// The order of names in which `faults:2` comes before `faults:16`. Only equal names tie.
fn natural_order(a: &str, b: &str) -> Ordering {
    fn pieces(name: &str) -> impl Iterator<Item = (f64, &str)> {
        name.split([':', '=']).map(|piece| (number(piece).unwrap_or(f64::INFINITY), piece))
    }
    pieces(a).partial_cmp(pieces(b)).unwrap_or(Ordering::Equal).then(a.cmp(b))
}

/// The same, for some names in turn.
pub fn natural_orders<const K: usize>(a: [&String; K], b: [&String; K]) -> Ordering {
    a.into_iter().zip(b).fold(Ordering::Equal, |order, (a, b)| order.then_with(|| natural_order(a, b)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_in_every_spelling() {
        for (text, value) in [("0", 0), ("1_000", 1000), ("1e6", 1_000_000), ("2.5E3", 2500), ("2^20", 1 << 20)] {
            assert_eq!(count(text).unwrap(), value);
        }
        assert_eq!(count("9007199254740993").unwrap(), (1 << 53) + 1);
        for text in ["", "-1", "1.5", "1e-3", "nan", "2^", "^2", "1e", "0x10"] {
            assert!(count(text).unwrap_err().to_string().contains("not a whole number"), "{text}");
        }
        for text in ["2^64", "1e20", "18446744073709551616", "1e99999999999"] {
            assert!(count(text).unwrap_err().to_string().contains("too large"), "{text}");
        }
    }

    #[test]
    fn names_are_in_the_order_of_their_numbers() {
        let names = ["a:p=-2", "a:p=0.25", "a:p=1/3", "a:p=0.5", "a:p=x", "faults:2", "faults:16", "full"];
        assert!(names.is_sorted_by(|a, b| natural_order(a, b).is_lt()));
    }
}
