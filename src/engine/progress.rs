//! How far a trial of the state model has come.

use crate::experiment::{Metrics, Outcome};

/// Engines pass it on when they hand a trial over.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub steps: u64,
    pub moves: u64,
    pub rounds: u64,
}

impl Progress {
    /// The outcome of a trial that ends here: legitimate, or else stuck or at the limit. `own` has the protocol's own
    /// metrics.
    #[inline]
    pub fn outcome(self, legitimate: bool, limit: u64, own: impl IntoIterator<Item = u64>) -> Outcome {
        let steps = if legitimate { self.steps } else { limit };
        let mut values = Metrics::from_slice(&[steps, self.moves, self.rounds]);
        own.into_iter().for_each(|value| values.push(value));
        Outcome { censored: !legitimate, stuck: !legitimate && self.steps < limit, values, rule_error: None }
    }
}
