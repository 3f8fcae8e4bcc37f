//! Dividing a plan among jobs that do not talk to each other.

use crate::base::error::{Result, require};
use crate::experiment::Identity;
use std::ops::Range;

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
