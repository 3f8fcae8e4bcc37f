//! Tails, counted among the trials of an experiment.

use super::flaw::Flaws;
use super::ledger::Tally;
use super::summary::Row;
use super::table::{Table, row};
use crate::experiment::{Identity, Measure, Threshold, not_called_worst};
use crate::stats::proportion_interval;

/// How likely a trial is to exceed a number of steps.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tail {
    /// The row of the experiment's first metric.
    pub row: Row,
    /// The number of steps.
    pub threshold: u64,
    /// The trials known to exceed it. A stuck trial exceeds every threshold.
    pub exceeding: u64,
    /// The trials that may or may not: those in the threshold's own bucket, and those censored below it.
    pub unresolved: u64,
    /// A 95% interval for the probability, whichever way the unresolved trials fall.
    pub interval: (f64, f64),
}

impl Tail {
    pub(super) fn of(id: &Identity, tally: &Tally, threshold: Threshold, flaws: &Flaws) -> Self {
        let threshold = threshold.steps(tally.metrics[0].moments.mean());
        let (mut surely, mut perhaps) = tally.metrics[0].exceeding(threshold);
        let stuck = tally.known_stuck().unwrap_or(0);
        if id.measure == Measure::Service {
            // Unknown are the trials that never stabilized, at 0, and perhaps those at the limit.
            let unstable = tally.trials() - tally.metrics[0].exceeding(0).0;
            let at_limit =
                if threshold >= id.limit { tally.metrics[0].exceeding(id.limit.saturating_sub(1)).1 } else { 0 };
            let unknown = (unstable + at_limit).min(tally.censored);
            perhaps += unknown;
            // All of those are stuck, but for at most the ones that passed the limit.
            surely += unknown.saturating_sub(tally.censored - stuck);
        } else if threshold >= id.limit {
            // A censored trial is recorded at the limit, and is beyond it by an unknown amount.
            surely = if threshold == id.limit { tally.censored } else { stuck };
            perhaps = tally.censored;
        }
        let interval = (proportion_interval(surely, tally.trials()).0, proportion_interval(perhaps, tally.trials()).1);
        let mut row = Row::of(id, tally, 0, flaws);
        [row.scheduler, row.start] = [&id.scheduler, &id.start].map(|name| not_called_worst(name).into());
        Self { row, threshold, exceeding: surely, unresolved: perhaps - surely, interval }
    }

    /// The table that `ringlab tail` prints.
    pub fn table(tails: &[Self]) -> Table {
        let cells = |Self { row: r, threshold, exceeding, unresolved, interval: (low, high) }: &Self| {
            let what = row![&r.protocol, &r.scheduler, &r.start, r.n, &r.metric, r.seed, r.trials];
            let probability = *exceeding as f64 / r.trials as f64;
            ([what, row![*threshold, *exceeding, *unresolved, probability, *low, *high]].concat(), r.environment)
        };
        let columns =
            "protocol,scheduler,start,n,metric,seed,trials,threshold,exceeding,unresolved,probability,ci_low,ci_high";
        Table::of_experiments(columns, tails.iter().map(cells))
    }
}
