//! Where a tail begins.

use crate::base::error::{Error, Result, bad};
use crate::base::text;
use std::collections::BTreeSet;
use std::str::FromStr;

/// A number of steps, as in `1e4`, or a multiple of the mean, as in `10x`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Threshold {
    /// So many steps.
    Steps(u64),
    /// So many times the mean, rounded down to whole steps.
    Means(f64),
}

impl Threshold {
    pub(crate) fn needs_the_mean(self) -> bool {
        matches!(self, Self::Means(_))
    }

    /// Their steps, rising, each once.
    pub(crate) fn in_order(thresholds: &[Self], mean: f64) -> Vec<u64> {
        Vec::from_iter(thresholds.iter().map(|threshold| threshold.steps(mean)).collect::<BTreeSet<_>>())
    }

    pub(crate) fn steps(self, mean: f64) -> u64 {
        // A mean of 7 that was solved as 6.999999999999 must give 70 for `10x`.
        const ROUNDING: f64 = 1e-11;
        match self {
            Self::Steps(steps) => steps,
            Self::Means(times) => (times * mean * (1.0 + ROUNDING)) as u64,
        }
    }
}

impl FromStr for Threshold {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some(times) = text.trim().strip_suffix(['x', 'X', '×']) else {
            return text::listed_count(text).map(Self::Steps);
        };
        let times = text::number(times.trim()).filter(|times| *times > 0.0);
        times.map(Self::Means).ok_or_else(|| bad!("`{text}` is no multiple of the mean; write it like 10x or 2.5x"))
    }
}
