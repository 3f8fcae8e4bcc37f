//! `active`: any shared-state protocol, at a cost that follows the enabled processors and not the ring.

use super::census::{Census, Change};
use super::ring::Ring;
use super::roster::{Clock, Roster};
use super::state_walk::StateWalk;
use super::{Progress, Walk};
use crate::experiment::Setup;
use crate::protocol::{Reach, StateModel, left_of, right_of};

/// Its parts are open, so that a protocol's own engine can take a shortcut through some of a trial.
pub struct Active<M: StateModel> {
    pub ring: Ring<M>,
    pub roster: Roster,
    /// The new states of one step's movers.
    states: Vec<M::Cell>,
}

/// Where [`Active::advance`] stops early.
#[derive(Clone, Copy, PartialEq)]
pub enum Stop {
    Nowhere,
    Legitimate,
    /// There, or where this count is 1.
    LegitimateOrOne(usize),
}

const WOKEN: Change = Change { was: false, is: true };

impl<M: StateModel> Active<M> {
    pub fn new(setup: &Setup<M>) -> Self {
        Self { ring: Ring::new(setup), roster: Roster::default(), states: Vec::new() }
    }

    /// Steps until `until` steps are made, the ring is stuck, or it has come to its `stop`.
    #[inline(never)]
    pub fn advance(&mut self, until: u64, stop: Stop) {
        let mut clock = self.roster.clock;
        if self.ring.setup.scheduler.serial() {
            while clock.progress.steps < until && self.goes_on(stop) {
                self.move_one(&mut clock);
            }
        } else {
            while clock.progress.steps < until && self.goes_on(stop) {
                self.move_several(&mut clock);
            }
        }
        self.roster.clock = clock;
    }

    #[inline(always)]
    fn goes_on(&self, stop: Stop) -> bool {
        let census = &self.ring.census;
        let has_arrived = match stop {
            Stop::Nowhere => false,
            Stop::Legitimate => census.legitimate,
            Stop::LegitimateOrOne(what) => census.legitimate || census.totals.counts[what] == 1,
        };
        !has_arrived && !self.roster.enabled.is_empty() && census.bug.is_none()
    }

    /// Takes up a trial between two rounds, where another engine left it with these cells and this census.
    pub fn resume(&mut self, trial: u64, progress: Progress, census: &Census, cells: impl Iterator<Item = M::Cell>) {
        self.ring.begin(trial);
        self.ring.cells.splice(.., cells);
        self.ring.census.clone_from(census);
        self.roster.restart(self.n());
        self.roster.clock.progress = progress;
        self.survey();
    }

    /// Works out the census and the enabled processors from the configuration.
    pub fn survey(&mut self) {
        self.ring.survey(self.time(), &mut self.roster.enabled);
    }

    #[inline(always)]
    fn examine(&mut self, clock: &mut Clock, i: usize) -> Change {
        let change = self.ring.examine(i);
        self.roster.note(clock, i, change);
        change
    }

    #[inline(always)]
    fn move_one(&mut self, clock: &mut Clock) {
        let Self { ring, roster, .. } = self;
        let n = ring.cells.len();
        clock.begin_step(roster.enabled.len(), 1);
        let rank = ring.picker.pick_one(&ring.cells, &roster.enabled);
        let i = roster.enabled[rank];
        let moved = ring.move_of(i, clock.progress.steps);
        ring.write(i, moved);
        clock.end_wait(&mut roster.since[i]);

        let (left, right) = (left_of(i, n), right_of(i, n));
        let here = self.examine(clock, i);
        let there = self.examine(clock, right);
        if !here.is && there == WOKEN && right != 0 {
            // The usual move hands something to the right, which keeps its place in the list.
            self.roster.enabled[rank] = right;
        } else {
            self.roster.relist(i, here);
            self.roster.relist(right, there);
        }
        let others = match self.ring.setup.model.shape().reach {
            Reach::ReadsLeft => 0,
            Reach::ReadsBoth => 1,
            Reach::WritesBoth => 3,
        };
        for j in [left, left_of(left, n), right_of(right, n)].into_iter().take(others) {
            let change = self.examine(clock, j);
            self.roster.relist(j, change);
        }
        self.ring.judge(clock.progress.steps);
    }

    #[inline(always)]
    fn move_several(&mut self, clock: &mut Clock) {
        let Self { ring, roster, states } = self;
        let n = ring.cells.len();
        ring.picker.pick(&ring.cells, &roster.enabled, &mut roster.movers);
        clock.begin_step(roster.enabled.len(), roster.movers.len());
        states.clear();
        states.extend(roster.movers.iter().map(|&i| ring.move_of(i, clock.progress.steps)[1]));
        for (&i, &state) in roster.movers.iter().zip(&*states) {
            ring.cells[i] = state;
            clock.end_wait(&mut roster.since[i]);
        }
        // A mover's left neighbour sees it only if rules read to the right.
        let unaffected = usize::from(ring.setup.model.shape().reach == Reach::ReadsLeft);
        for place in 0..roster.movers.len() {
            let i = self.roster.movers[place];
            for j in [left_of(i, n), i, right_of(i, n)].into_iter().skip(unaffected) {
                if self.examine(clock, j) == WOKEN {
                    self.roster.woken.push(j);
                }
            }
        }
        self.roster.relist_all(&self.ring.census);
        self.ring.judge(clock.progress.steps);
    }
}

impl<M: StateModel> StateWalk for Active<M> {
    type Model = M;

    fn ring(&self) -> &Ring<M> {
        &self.ring
    }

    fn ring_mut(&mut self) -> &mut Ring<M> {
        &mut self.ring
    }

    fn progress(&self) -> Progress {
        self.roster.clock.progress
    }

    fn restart(&mut self) {
        self.roster.restart(self.n());
        self.survey();
    }

    fn recover(&mut self, i: usize) {
        let n = self.n();
        // The next round waits for all who are enabled, so nobody's wait needs a note.
        self.roster.clock.end_round();
        for j in [left_of(i, n), i, right_of(i, n)] {
            let change = self.ring.examine(j);
            self.roster.relist(j, change);
        }
        self.ring.judge(self.time());
    }

    fn idle(&mut self, until: u64) {
        self.roster.clock.progress.steps = until;
    }

    fn make_step(&mut self) -> bool {
        let before = self.time();
        // Only here, so that the hot loop does not pay for it.
        self.ring.drew |= self.roster.enabled.len() > 1 && self.ring.setup.scheduler.random();
        self.advance(before + 1, Stop::Nowhere);
        self.time() > before
    }

    fn settle(&mut self, until: u64) {
        self.advance(until, Stop::Legitimate);
    }

    fn with_ring(&self, ring: Ring<M>) -> Self {
        Self { ring, roster: self.roster.clone(), states: Vec::new() }
    }
}
