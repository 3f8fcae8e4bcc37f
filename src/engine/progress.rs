//! How far a trial of the state model has come.

use crate::experiment::{Metrics, Outcome};
use crate::protocol::{Counts, MOST_COUNTS};

/// Engines pass it on when they hand a trial over.
#[derive(Clone, Copy, Debug, Default)]
pub struct Progress {
    pub steps: u64,
    pub moves: u64,
    pub rounds: u64,
}

impl Progress {
    /// The outcome of a trial that ends here: legitimate, or else stuck or at the limit. `milestones` has the steps
    /// before each.
    #[inline]
    pub fn outcome(self, legitimate: bool, limit: u64, milestones: impl IntoIterator<Item = u64>) -> Outcome {
        let steps = if legitimate { self.steps } else { limit };
        let mut values = Metrics::from_slice(&[steps, self.moves, self.rounds]);
        milestones.into_iter().for_each(|steps| values.push(steps));
        Outcome { censored: !legitimate, stuck: !legitimate && self.steps < limit, values }
    }
}

/// For each milestone, the steps that had been made when its count was first 1.
#[derive(Clone, Copy)]
pub struct Milestones([u64; MOST_COUNTS]);

impl Milestones {
    pub const UNREACHED: Self = Self([u64::MAX; MOST_COUNTS]);

    /// Looks at the configuration after so many `steps`; `watched` has the count of each milestone.
    #[inline(always)]
    pub fn observe(&mut self, watched: &[usize], counts: &Counts, steps: u64) {
        for (reached, &what) in self.0.iter_mut().zip(watched) {
            *reached = if counts[what] == 1 { steps.min(*reached) } else { *reached };
        }
    }

    /// The steps before each of the first `count`, in a trial of so many `steps`.
    pub fn steps_before(self, count: usize, steps: u64) -> impl Iterator<Item = u64> {
        self.0.into_iter().take(count).map(move |reached| reached.min(steps))
    }
}
