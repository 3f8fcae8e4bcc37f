//! How many trials an experiment gets.

use crate::error::{Result, require};
use crate::experiment::{Identity, MOST_TRIALS};
use crate::store::Tally;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Goal {
    Trials(u64),
    /// Until the first metric's interval is within this share of its mean, on either side.
    Precision(f64),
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

    pub fn next_prefix(prefix: u64) -> u64 {
        prefix + (1 << (prefix.ilog2() - 2))
    }

    /// The trials that a precision needs, judging by some. A skewed sample with a narrow interval has most likely just
    /// missed its tail, so it also needs enough trials for its skew.
    pub fn trials_needed(share: f64, id: &Identity, tally: &Tally) -> Option<f64> {
        let needed = if tally.exact { 0.0 } else { tally.metrics[0].sample(id.window())?.trials_for_precision(share) };
        Some(needed.max(Self::FIRST_TEST as f64))
    }
}
