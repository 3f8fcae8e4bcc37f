//! A value with its interval.

use super::interval::Z95;
use crate::base::text;
use std::fmt;

/// An interval is lopsided when one side is this many times the other, so that `±` would misstate it.
const LOPSIDED: f64 = 1.5;

/// A value with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The best value.
    pub value: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Estimate {
    pub(crate) fn normal(value: f64, error: f64) -> Self {
        Self { value, low: value - Z95 * error, high: value + Z95 * error }
    }

    /// The same value, in an interval that reaches from `low` to `high` too.
    pub(crate) fn including(self, low: f64, high: f64) -> Self {
        Self { low: self.low.min(low), high: self.high.max(high), ..self }
    }

    /// The distance to the farther end.
    fn reach(self) -> f64 {
        f64::max(self.value - self.low, self.high - self.value)
    }

    fn is_lopsided(self) -> bool {
        self.reach() > LOPSIDED * f64::min(self.value - self.low, self.high - self.value)
    }

    /// The value, and the farther end as in `± 0.13`, or both if the interval is lopsided: `[1.81, 2.52]`.
    pub(crate) fn parts(self) -> (String, String) {
        let show = |value| text::with_error(value, Some(self.reach()));
        let (value, error) = show(self.value);
        let interval = match error {
            None => String::new(),
            Some(_) if self.is_lopsided() => format!("[{}, {}]", show(self.low).0, show(self.high).0),
            Some(error) => format!("± {error}"),
        };
        (value, interval)
    }
}

impl fmt::Display for Estimate {
    /// Shows the farther end, as in `4.52 ± 0.13`, or both if the interval is lopsided: `2.48 [1.81, 2.52]`.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (value, interval) = self.parts();
        f.write_str(format!("{value} {interval}").trim_end())
    }
}
