//! The metrics that a protocol has besides those of its model.

use super::instance::Protocol;
use crate::ir::{Condition, RuleError, RuleResult, Tags, Totals};

#[derive(Clone, Debug, PartialEq)]
pub enum OwnMetric {
    /// The steps until this milestone.
    Until(usize),
    /// A sum of multiples of counts of moves, each with its bit of the tags.
    Moves(Vec<(u64, usize)>),
    /// The value of this [`Condition::Final`] in the first legitimate configuration.
    Final(usize),
}

impl OwnMetric {
    /// What a move with these tags adds to it.
    pub fn gain(&self, tags: Tags) -> u64 {
        self.of_counts(|bit| (tags >> bit & 1).into())
    }

    fn of_counts(&self, count: impl Fn(usize) -> u64) -> u64 {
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

impl Protocol {
    /// Adds the protocol's own metrics to a trial's `values`. All are added even after an error.
    #[inline]
    pub fn add_own_metrics(&self, counts: OwnCounts, values: &mut impl Extend<u64>) -> RuleResult<()> {
        let mut verdict = Ok(());
        for metric in &self.own_metrics {
            values.extend([match (metric, counts.last_totals) {
                (&OwnMetric::Until(k), _) => counts.milestones[k].min(counts.steps),
                (&OwnMetric::Final(k), Some(totals)) => {
                    self.final_value(k, totals).map_err(|error| verdict = Err(error)).unwrap_or(0)
                }
                _ => metric.of_counts(|bit| counts.move_counts[bit]),
            }]);
        }
        verdict
    }

    pub fn final_value(&self, k: usize, totals: &Totals) -> RuleResult<u64> {
        let value = self.rules.evaluate(Condition::Final(k), totals)?;
        value.try_into().map_err(|_| {
            let place = self.own_metrics.iter().position(|metric| *metric == OwnMetric::Final(k)).unwrap_or(0);
            let name = &self.description.metrics[self.description.general_metrics() + place];
            RuleError::in_input(format!(
                "the metric {name} ends at {value}, and a metric is never negative; add a constant to it"
            ))
        })
    }
}
