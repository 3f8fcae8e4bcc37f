//! The metrics that a protocol has besides those of its model.

use crate::ir::{Tags, Totals};

#[derive(Clone, Debug, PartialEq)]
pub enum OwnMetric {
    /// The steps until this milestone.
    Until(usize),
    /// A sum of multiples of counts of moves, each with its bit of the tags.
    Moves(Vec<(u64, usize)>),
    /// The value of this [`Condition::Final`](crate::ir::Condition::Final) in the first legitimate configuration.
    Final(usize),
}

impl OwnMetric {
    /// What a move with these tags adds to it.
    pub fn gain(&self, tags: Tags) -> u64 {
        self.of_counts(|bit| (tags >> bit & 1).into())
    }

    pub(super) fn of_counts(&self, count: impl Fn(usize) -> u64) -> u64 {
        let Self::Moves(multiples) = self else { return 0 };
        multiples.iter().fold(0, |sum, &(multiple, bit)| count(bit).saturating_mul(multiple).saturating_add(sum))
    }
}

/// What a trial has counted toward the protocol's own metrics.
pub struct OwnCounts<'a> {
    pub steps: u64,
    /// For each milestone, the steps that had been made when it was first reached.
    pub milestones: &'a [u64],
    pub move_counts: &'a [u64],
    /// Those of the configuration in which it has ended; `None` if it is censored.
    pub last_totals: Option<&'a Totals>,
}
