//! Which trials a run is to make: how many an experiment gets, and how they are divided among jobs.

use super::ledger::{Blocks, Tally};
use crate::base::error::{Result, require};
use crate::experiment::{Identity, MOST_TRIALS};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    Trials(u64),
    /// Until the first metric's interval is within this share of its mean, on either side.
    Precision(f64),
}

/// The trials `0..end` that a goal asks for now.
pub struct Prefix {
    pub end: u64,
    /// How many a precision seems to need in all, or 0 if no prefix was tested.
    pub expected: u64,
}

impl Goal {
    /// A precision is first tested on this many trials, and then at four fixed prefixes in each doubling.
    const FIRST_TEST: u64 = 128;

    pub fn check(self) -> Result<()> {
        match self {
            Self::Trials(trials) => {
                require!((1..=MOST_TRIALS).contains(&trials), "--trials must be from 1 to 1e15, not {trials}")
            }
            Self::Precision(share) => {
                require!(
                    (1e-6..=0.5).contains(&share),
                    "--precision must be from 0.0001% to 50%, not {}%; try 1%",
                    share * 100.0
                );
            }
        }
        Ok(())
    }

    /// The first prefix of the trials at which the goal may be met.
    pub fn first_prefix(self) -> u64 {
        match self {
            Self::Trials(trials) => trials,
            Self::Precision(_) => Self::FIRST_TEST,
        }
    }

    /// The first prefix, from `0..end` on, that is not all `done` or that meets the goal.
    pub fn prefix(self, id: &Identity, done: &Blocks<Tally>, end: u64) -> Prefix {
        let mut prefix = Prefix { end, expected: 0 };
        while let Self::Precision(share) = self
            && done.gaps(0..prefix.end).is_empty()
        {
            // A prefix that ends inside a stored block cannot be tested, and is passed over.
            if let Some(sum) = done.sum_before(prefix.end).filter(|sum| sum.trials() == prefix.end) {
                let needed = Self::trials_needed(share, id, &sum);
                if prefix.end >= MOST_TRIALS || needed.is_some_and(|needed| needed <= prefix.end as f64) {
                    break;
                }
                prefix.expected = needed.map_or(0, |needed| needed as u64).min(MOST_TRIALS);
            }
            prefix.end += 1 << (prefix.end.max(Self::FIRST_TEST).ilog2() - 2);
        }
        prefix
    }

    /// The trials that a precision needs, judging by some. A skewed sample with a narrow interval has most likely just
    /// missed its tail, so it also needs enough trials for its skew. After a censored trial there is no interval, and no trial can help.
    pub fn trials_needed(share: f64, id: &Identity, tally: &Tally) -> Option<f64> {
        let needed = if tally.exact || tally.censored > 0 {
            0.0
        } else {
            tally.metrics[0].sample(id.window())?.trials_for_precision(share)
        };
        Some(needed.max(Self::FIRST_TEST as f64))
    }
}

const MOST_SHARDS: u64 = 100_000;

/// Job number `index` of `count`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub fn check(self) -> Result<()> {
        let Self { index, count } = self;
        require!((1..=MOST_SHARDS).contains(&count), "there can be 1 to {MOST_SHARDS} shards, not {count}");
        require!(index < count, "there is no shard {index}/{count}: shards are numbered from 0 to {}", count - 1);
        Ok(())
    }

    /// This shard's trials of each experiment: one run of whole grains, so that its journal has few blocks.
    ///
    /// The first parts of an experiment get the grains that are left over. Each experiment hands its first part to the
    /// shard after the last one so favoured, which spreads experiments of fewer trials than there are shards.
    pub fn shares(self, experiments: &[(Identity, u64)]) -> impl Iterator<Item = Range<u64>> {
        experiments.iter().scan(0, move |first, &(_, trials)| {
            let grain = 1 << (trials / self.count / 256).max(1).ilog2();
            let each = trials.div_ceil(grain) / self.count;
            let spare = trials.div_ceil(grain) % self.count;
            let part = (self.index + self.count - *first) % self.count;
            *first = (*first + spare) % self.count;
            let edge = |part: u64| ((part * each + part.min(spare)) * grain).min(trials);
            Some(edge(part)..edge(part + 1))
        })
    }
}
