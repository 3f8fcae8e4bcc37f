//! The enabled processors of a walk of `active`, in ring order.
//!
//! A sorted list is quickest while they are few, or only hand something on. Where many come and go, each would shift
//! half of it, so a scheduler that needs only ranks gets a [`RankedSet`] for as long as that lasts.

use super::configuration::Change;
use crate::base::bits::RankedSet;

/// A step with a ranked set costs as much more as shifting a list of this length, as measured.
const LENGTH_OF_A_STEP: u64 = 512;

/// Making the set costs about as much as shifting the list so many times.
const SHIFTS_TO_RANK: u64 = 2;

#[derive(Clone, Default)]
pub struct EnabledSet {
    /// While there is a `ranked`, this is out of date, but not empty.
    pub list: Vec<usize>,
    pub ranked: Option<RankedSet>,
    /// The size of the ring, if the scheduler can pick from a crowd.
    ring: Option<usize>,
    /// What the list has lately cost more than a set would, and the step up to which that is reckoned.
    excess_cost: u64,
    costed_until: u64,
}

impl EnabledSet {
    pub fn new(n: usize, may_rank: bool) -> Self {
        Self { ring: may_rank.then_some(n), ..Self::default() }
    }

    /// For the caller to fill in, after so many `steps`.
    pub fn cleared(&mut self, steps: u64) -> &mut Vec<usize> {
        self.ranked = None;
        self.excess_cost = 0;
        self.costed_until = steps;
        &mut self.list
    }

    /// The list, brought up to date.
    pub fn listed(&mut self) -> &mut Vec<usize> {
        if let Some(ranked) = self.ranked.take() {
            self.list.splice(.., ranked.members());
        }
        &mut self.list
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.ranked.as_ref().map_or(self.list.len(), RankedSet::len)
    }

    /// Processor `from`, which has this `rank`, gives its place to its neighbour `to`, on the same side of the seam.
    #[inline(always)]
    pub fn pass_on(&mut self, rank: usize, from: usize, to: usize, steps: u64) {
        if self.ranked.is_none() {
            self.list[rank] = to;
        } else {
            self.toggle_in_large_set(&[from, to], 0, steps);
        }
    }

    /// Puts processor `i` in, or takes it out.
    #[inline(always)]
    pub fn update(&mut self, i: usize, Change { was, is }: Change, steps: u64) {
        if was == is {
            return;
        }
        if self.list.len() as u64 > LENGTH_OF_A_STEP && self.ring.is_some() {
            self.toggle_in_large_set(&[i], self.len() as u64, steps);
        } else {
            self.toggle_in_list(i);
        }
    }

    #[inline(always)]
    fn toggle_in_list(&mut self, i: usize) {
        match self.list.binary_search(&i) {
            Ok(place) => drop(self.list.remove(place)),
            Err(place) => self.list.insert(place, i),
        }
    }

    /// Toggles some processors of a long list, which would shift so much of it, and then takes the cheaper form.
    #[inline(never)]
    fn toggle_in_large_set(&mut self, processors: &[usize], shifted: u64, steps: u64) {
        for &i in processors {
            match &mut self.ranked {
                Some(ranked) => ranked.toggle(i),
                None => self.toggle_in_list(i),
            }
        }
        let (n, len) = (self.ring.expect("only then is there a crowd"), self.len() as u64);
        let price = SHIFTS_TO_RANK * len + n as u64 / 16;
        let paid = LENGTH_OF_A_STEP.saturating_mul(steps - std::mem::replace(&mut self.costed_until, steps));
        self.excess_cost = (self.excess_cost.saturating_sub(paid) + shifted).min(price);
        if self.excess_cost == 0 || len <= LENGTH_OF_A_STEP / 2 {
            self.listed();
        } else if self.excess_cost == price && self.ranked.is_none() && len > LENGTH_OF_A_STEP {
            self.ranked = Some(RankedSet::of(n, &self.list));
        }
    }
}
