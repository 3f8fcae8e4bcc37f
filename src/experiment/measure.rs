//! What a trial measures, the steps at which a profile counts, and where a tail begins.

use crate::base::error::{Error, Result, bad};
use crate::base::text;
use crate::protocol::Description;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::str::FromStr;

/// The one metric of availability.
pub const LEGITIMATE_STEPS: &str = "legitimate_steps";

/// What a trial measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Measure {
    /// The way to the first legitimate configuration.
    #[default]
    Stabilization,
    /// From there, the steps until the token has advanced n places, and n * n places.
    Service,
    /// While faults keep coming, how many of a fixed number of steps leave the ring legitimate.
    Availability,
    /// From `faults:K`, the way back to a legitimate configuration, how many processors move on it, and how far from a fault.
    Containment,
}

impl Measure {
    pub(crate) fn metrics(self, protocol: &Description) -> Vec<String> {
        match self {
            Self::Stabilization => protocol.metrics.clone(),
            Self::Service => vec!["circulation_steps".into(), "n_circulations_steps".into()],
            Self::Availability => vec![LEGITIMATE_STEPS.into()],
            Self::Containment => ["steps", "moves", "affected", "radius"].map(String::from).into(),
        }
    }
}

/// A trial's counts at each checkpoint. After its last step they stay as they were.
pub type Profile = [[u32; 2]];

/// Checkpoint number `k`: 0, 1, 2, 3, 4, 6, 8, 12, 16 and so on.
pub fn checkpoint(k: usize) -> u64 {
    if k < 2 { k as u64 } else { (2 + k as u64 % 2) << (k / 2 - 1) }
}

/// The number of checkpoints before step `t`.
#[inline]
pub fn checkpoints_before(t: u64) -> usize {
    match t.checked_sub(1) {
        Some(last @ 2..) => 2 * last.ilog2() as usize + (last >> (last.ilog2() - 1) & 1) as usize + 1,
        _ => t as usize,
    }
}

/// A number of steps, as in `1e4`, or a multiple of the mean, as in `10x`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Threshold {
    /// A number of steps.
    Steps(u64),
    /// A multiple of the mean, rounded down to whole steps.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn checkpoints_are_counted_rightly() {
        for t in 0..300 {
            assert_eq!(checkpoints_before(t), (0..40).filter(|&k| checkpoint(k) < t).count());
        }
    }
}
