//! Which trials of which experiments are done, and their tallies.
//!
//! Finished ranges lie on one grid: a length that is a power of two, at a multiple of that length. Any two such
//! blocks are disjoint or nested, so counting every trial once needs no subtraction.

use crate::experiment::Identity;
use crate::stats::{Distribution, Moments};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::ops::Range;

/// A range of trials whose length is a power of two, and divides its first number.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub first: u64,
    pub count: u64,
}

impl Block {
    /// The fewest that make up some trials.
    pub fn covering(mut trials: Range<u64>) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let longest = (trials.end - trials.start).checked_ilog2()?;
            let block = Self { first: trials.start, count: 1 << longest.min(trials.start.trailing_zeros()) };
            trials.start += block.count;
            Some(block)
        })
    }

    pub fn trials(self) -> Range<u64> {
        self.first..self.first + self.count
    }

    pub fn on_grid(self) -> bool {
        self.count.is_power_of_two() && self.first.is_multiple_of(self.count) && self.first.max(self.count) < 1 << 62
    }
}

/// Disjoint blocks, each with a value.
#[derive(Clone, Debug)]
pub struct Blocks<T>(BTreeMap<u64, (Block, T)>);

impl<T> Default for Blocks<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Blocks<T> {
    /// Adds a block unless it is held already, in place of those that it holds.
    pub fn insert(&mut self, block: Block, value: T) -> bool {
        let trials = block.trials();
        if self.0.range(..=block.first).next_back().is_some_and(|(_, (held, _))| held.trials().end >= trials.end) {
            return false;
        }
        self.0.extract_if(trials, |_, _| true).for_each(drop);
        self.0.insert(block.first, (block, value));
        true
    }

    pub fn iter(&self) -> impl Iterator<Item = &(Block, T)> {
        self.0.values()
    }

    pub fn trials(&self) -> u64 {
        self.iter().map(|(block, _)| block.count).sum()
    }

    /// The blocks that hold any of these trials, in order.
    pub fn meeting(&self, trials: Range<u64>) -> impl Iterator<Item = &(Block, T)> {
        let before =
            self.0.range(..trials.start).next_back().filter(|(_, (block, _))| block.trials().end > trials.start);
        before.into_iter().chain(self.0.range(trials)).map(|(_, held)| held)
    }

    /// The parts of `wanted` that no block holds, in order.
    pub fn gaps(&self, wanted: Range<u64>) -> Vec<Range<u64>> {
        let held = self
            .meeting(wanted.clone())
            .map(|(block, _)| block.trials())
            .chain(std::iter::once(wanted.end..wanted.end));
        let mut next = wanted.start;
        let gap = |held: Range<u64>| {
            let gap = next..held.start.min(wanted.end);
            next = next.max(held.end);
            gap
        };
        held.map(gap).filter(|gap| !gap.is_empty()).collect()
    }
}

/// The sum of some trials of one experiment.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub censored: u64,
    /// How many of those were stuck. It is absent if none was censored, and from journals that did not count them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stuck: Option<u64>,
    /// The first of the stuck trials, if that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_stuck: Option<u64>,
    /// The experiment is known to make no random choice.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub exact: bool,
    /// In the order of [`Identity::metrics`].
    pub metrics: Vec<Distribution>,
    /// For each checkpoint up to the limit, the first two counts; empty unless this is a profile.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub profile: Vec<[Moments; 2]>,
}

impl Tally {
    pub fn trials(&self) -> u64 {
        self.metrics[0].moments.count
    }

    /// The trials that were stuck, if that is known.
    pub fn known_stuck(&self) -> Option<u64> {
        if self.censored == 0 { Some(0) } else { self.stuck }
    }

    fn add(&mut self, other: &Self) {
        let stuck = self.known_stuck().zip(other.known_stuck()).map(|(mine, theirs)| mine + theirs);
        self.censored += other.censored;
        self.stuck = stuck.filter(|_| self.censored > 0);
        self.first_stuck = self.first_stuck.into_iter().chain(other.first_stuck).min();
        self.exact |= other.exact;
        self.profile
            .as_flattened_mut()
            .iter_mut()
            .zip(other.profile.as_flattened())
            .for_each(|(mine, theirs)| mine.add(theirs));
        self.metrics.iter_mut().zip(&other.metrics).for_each(|(mine, theirs)| mine.add(theirs));
    }
}

impl Blocks<Tally> {
    /// Inserts a block, and joins halves into wholes, so that a run of any length keeps only a few tallies.
    pub fn record(&mut self, mut block: Block, tally: Tally) {
        let mut fresh = self.insert(block, tally);
        while fresh {
            let halves = [block.first & !block.count, block.first | block.count];
            fresh = halves.iter().all(|first| self.0.get(first).is_some_and(|(half, _)| half.count == block.count));
            if fresh
                && let Some((_, right)) = self.0.remove(&halves[1])
                && let Some(left) = self.0.get_mut(&halves[0])
            {
                block = Block { first: halves[0], count: 2 * block.count };
                left.0 = block;
                left.1.add(&right);
            }
        }
    }

    /// The sum of the blocks that begin before trial `end`.
    pub fn sum_before(&self, end: u64) -> Option<Tally> {
        let mut tallies = self.0.range(..end).map(|(_, (_, tally))| tally);
        let mut sum = tallies.next()?.clone();
        tallies.for_each(|tally| sum.add(tally));
        Some(sum)
    }
}

/// The finished blocks of each experiment.
#[derive(Clone, Debug, Default)]
pub struct Ledger(pub BTreeMap<Identity, Blocks<Tally>>);

impl Ledger {
    pub fn entry(&mut self, id: &Identity) -> &mut Blocks<Tally> {
        self.0.entry(id.clone()).or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_blocks_count_once_in_either_order() {
        let (mut blocks, block) = (Blocks::default(), |first, count| Block { first, count });
        let added = [block(4, 2), block(6, 1), block(4, 4), block(5, 1), block(4, 4), block(9, 1)]
            .map(|b| blocks.insert(b, ()));
        assert_eq!(added, [true, true, true, false, false, true]);
        assert_eq!(blocks.gaps(1..12), [1..4, 8..9, 10..12]);
        assert_eq!(blocks.gaps(5..7), []);
        assert!(Block::covering(12..100).eq([block(12, 4), block(16, 16), block(32, 32), block(64, 32), block(96, 4)]));
    }
}
