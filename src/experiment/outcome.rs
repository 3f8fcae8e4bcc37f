//! What became of a trial.

use super::identity::Identity;
use crate::base::error::Result;
use crate::ir::RuleError;

/// A trial's value of each metric, in the order of their names. A count that overflowed is `u64::MAX`.
pub type Metrics = smallvec::SmallVec<[u64; 4]>;

/// A censored trial has the limit as its steps, and the other metrics as they stood then.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub censored: bool,
    /// It is censored because it could never have ended, whatever the limit.
    pub stuck: bool,
    pub values: Metrics,
    /// What cut it short. Such a trial is never counted.
    pub rule_error: Option<RuleError>,
}

impl Outcome {
    /// The outcome of a trial that ended, or was `censored` at the limit.
    #[inline]
    pub fn new(censored: bool, values: &[u64]) -> Self {
        Self { censored, stuck: false, values: Metrics::from_slice(values), rule_error: None }
    }

    /// Fails if the trial met a rule error, and says which trial that was.
    pub fn check(&self, trial: u64, id: &Identity) -> Result<()> {
        self.rule_error.as_ref().map_or(Ok(()), |rule_error| {
            Err(rule_error.noting(&format!("met in trial {trial} of {id}, seed {}", id.seed)).into())
        })
    }
}
