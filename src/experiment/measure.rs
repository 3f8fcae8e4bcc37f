//! What a trial measures.

use crate::protocol::Description;
use serde::{Deserialize, Serialize};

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
    /// Of a fixed number of steps from the start, while faults keep coming, those after which the ring is legitimate.
    Availability,
}

impl Measure {
    pub(crate) fn metrics(self, protocol: &Description) -> Vec<String> {
        match self {
            Self::Stabilization => protocol.metrics.clone(),
            Self::Service => vec!["circulation_steps".into(), "n_circulations_steps".into()],
            Self::Availability => vec![LEGITIMATE_STEPS.into()],
        }
    }
}
