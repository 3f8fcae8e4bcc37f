//! The enabled processors of a walk of `active`, in ring order.
//!
//! A sorted list is quickest while they are few, or only hand something on. Where many come and go, each would shift
//! half of it, so a scheduler that needs only ranks gets a [`RankedSet`] for as long as that lasts.

use super::census::Change;
use crate::base::bits::RankedSet;

/// A step with a ranked set costs as much more as shifting a list of this length, as measured.
const LENGTH_OF_A_STEP: u64 = 512;

/// Making the set costs about as much as shifting the list so many times.
const SHIFTS_TO_RANK: u64 = 2;

#[derive(Clone, Default)]
pub struct Lineup {
    /// While there is a `crowd`, this is out of date, but not empty.
    pub list: Vec<usize>,
    pub crowd: Option<RankedSet>,
    /// The size of the ring, if the scheduler can pick from a crowd.
    ring: Option<usize>,
    /// What the list has lately cost more than a set would, and the step up to which that is reckoned.
    debt: u64,
    dated: u64,
}

impl Lineup {
    pub fn new(n: usize, may_crowd: bool) -> Self {
        Self { ring: may_crowd.then_some(n), ..Self::default() }
    }

    /// For the caller to fill in, after so many `steps`.
    pub fn anew(&mut self, steps: u64) -> &mut Vec<usize> {
        self.crowd = None;
        self.debt = 0;
        self.dated = steps;
        &mut self.list
    }

    /// The list, brought up to date.
    pub fn listed(&mut self) -> &mut Vec<usize> {
        if let Some(crowd) = self.crowd.take() {
            self.list.splice(.., crowd.members());
        }
        &mut self.list
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.crowd.as_ref().map_or(self.list.len(), RankedSet::len)
    }

    /// Processor `from`, which has this `rank`, gives its place to its neighbour `to`, on the same side of the seam.
    #[inline(always)]
    pub fn hand_on(&mut self, rank: usize, from: usize, to: usize, steps: u64) {
        if self.crowd.is_none() {
            self.list[rank] = to;
        } else {
            self.change_crowd(&[from, to], 0, steps);
        }
    }

    /// Puts processor `i` in, or takes it out.
    #[inline(always)]
    pub fn relist(&mut self, i: usize, Change { was, is }: Change, steps: u64) {
        if was == is {
            return;
        }
        if self.list.len() as u64 > LENGTH_OF_A_STEP && self.ring.is_some() {
            self.change_crowd(&[i], self.len() as u64, steps);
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
    fn change_crowd(&mut self, processors: &[usize], shifted: u64, steps: u64) {
        for &i in processors {
            match &mut self.crowd {
                Some(crowd) => crowd.toggle(i),
                None => self.toggle_in_list(i),
            }
        }
        let (n, len) = (self.ring.expect("only then is there a crowd"), self.len() as u64);
        let price = SHIFTS_TO_RANK * len + n as u64 / 16;
        let paid = LENGTH_OF_A_STEP.saturating_mul(steps - std::mem::replace(&mut self.dated, steps));
        self.debt = (self.debt.saturating_sub(paid) + shifted).min(price);
        if self.debt == 0 || len <= LENGTH_OF_A_STEP / 2 {
            self.listed();
        } else if self.debt == price && self.crowd.is_none() && len > LENGTH_OF_A_STEP {
            self.crowd = Some(RankedSet::of(n, &self.list));
        }
    }
}
