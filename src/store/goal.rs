//! How many trials an experiment gets.

use super::ledger::{Blocks, Tally};
use crate::base::error::{Result, require};
use crate::experiment::{Identity, MOST_TRIALS};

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
