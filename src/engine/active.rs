//! `active`: any shared-state protocol, at a cost that follows the enabled processors and not the ring.

use super::census::{Census, Change};
use super::lineup::Lineup;
use super::progress::Progress;
use super::ring::Ring;
use super::roster::{Clock, Roster};
use super::state_walk::StateWalk;
use super::walk::Walk;
use crate::experiment::Setup;
use crate::protocol::{Reach, StateModel, Tags, left_of, right_of};

/// Its parts are open, so that a protocol's own engine can take a shortcut through some of a trial.
pub struct Active<M: StateModel> {
    pub ring: Ring<M>,
    pub roster: Roster,
    /// The new states of one step's movers.
    states: Vec<M::Cell>,
    pub shortcut: Option<Box<dyn Shortcut<M>>>,
}

/// A quicker way to the same end as [`Active::advance`] comes to with [`Stop::Legitimate`].
pub trait Shortcut<M: StateModel>: Send {
    fn settle(&mut self, active: &mut Active<M>, until: u64);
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
        let ring = Ring::new(setup);
        let enabled = Lineup::new(setup.model.n(), ring.picker.needs_only_ranks());
        Self { ring, roster: Roster { enabled, ..Roster::default() }, states: Vec::new(), shortcut: None }
    }

    /// Steps until `until` steps are made, the ring is stuck, or it has come to its `stop`.
    #[inline(never)]
    pub fn advance(&mut self, until: u64, stop: Stop) {
        let mut clock = self.roster.clock;
        if self.ring.setup.scheduler.serial() {
            while clock.progress.steps < until && self.goes_on(stop) {
                let Lineup { list, crowd, .. } = &self.roster.enabled;
                let (rank, i) = match crowd {
                    Some(crowd) => self.ring.picker.pick_from(crowd),
                    None => {
                        let rank = self.ring.picker.pick_one(&self.ring.cells, list);
                        (rank, list[rank])
                    }
                };
                self.move_one(&mut clock, rank, i);
            }
        } else {
            while clock.progress.steps < until && self.goes_on(stop) {
                self.move_several(&mut clock);
            }
        }
        self.roster.clock = clock;
    }

    #[inline(always)]
    pub fn goes_on(&self, stop: Stop) -> bool {
        let census = &self.ring.census;
        let has_arrived = match stop {
            Stop::Nowhere => false,
            Stop::Legitimate => census.legitimate,
            Stop::LegitimateOrOne(what) => census.legitimate || census.totals.counts[what] == 1,
        };
        !has_arrived && !self.roster.enabled.list.is_empty() && census.bug.is_none()
    }

    /// Takes up a trial between two rounds, where another engine left it with these cells and this census.
    pub fn resume(&mut self, trial: u64, progress: Progress, census: &Census, cells: impl Iterator<Item = M::Cell>) {
        self.ring.begin(trial);
        self.ring.cells.splice(.., cells);
        self.ring.census.clone_from(census);
        self.roster.restart(self.n());
        self.take_up(progress, &[]);
    }

    /// Goes on from cells that a shortcut has written, in a round that waits for these processors.
    pub fn take_up(&mut self, progress: Progress, awaited: &[usize]) {
        self.roster.resume(progress, awaited);
        self.survey();
    }

    /// Works out the census and the enabled processors from the configuration.
    pub fn survey(&mut self) {
        let steps = self.time();
        self.ring.survey(steps, self.roster.enabled.anew(steps));
    }

    /// A step in which the scheduler has picked only the processor of this `rank` in the list. Says whether the move is
    /// plain: it draws nothing, meets no bug, and counts toward no metric of the protocol's own.
    pub fn move_alone(&mut self, rank: usize) -> bool {
        let mut clock = self.roster.clock;
        let had_drawn = std::mem::take(&mut self.ring.drew);
        let tags = self.move_one(&mut clock, rank, self.roster.enabled.list[rank]);
        let is_plain = tags == 0 && !self.ring.drew && self.ring.census.bug.is_none();
        self.ring.drew |= had_drawn;
        self.roster.clock = clock;
        is_plain
    }

    #[inline(always)]
    fn examine(&mut self, clock: &mut Clock, i: usize) -> Change {
        let change = self.ring.examine(i);
        self.roster.note(clock, i, change);
        change
    }

    #[inline(always)]
    fn move_one(&mut self, clock: &mut Clock, rank: usize, i: usize) -> Tags {
        let Self { ring, roster, .. } = self;
        let n = ring.cells.len();
        clock.begin_step(roster.enabled.len(), 1);
        let steps = clock.progress.steps;
        let (moved, tags) = ring.move_of(i, steps);
        ring.write(i, moved);
        clock.end_wait(&mut roster.stamps[i]);

        let (left, right) = (left_of(i, n), right_of(i, n));
        let here = self.examine(clock, i);
        let there = self.examine(clock, right);
        if !here.is && there == WOKEN && right != 0 {
            // The usual move hands something to the right, which keeps its place in the list.
            self.roster.enabled.hand_on(rank, i, right, steps);
        } else {
            self.roster.enabled.relist(i, here, steps);
            self.roster.enabled.relist(right, there, steps);
        }
        let others = match self.ring.setup.model.shape().reach {
            Reach::ReadsLeft => 0,
            Reach::ReadsBoth => 1,
            Reach::WritesBoth => 3,
        };
        for j in [left, left_of(left, n), right_of(right, n)].into_iter().take(others) {
            let change = self.examine(clock, j);
            self.roster.enabled.relist(j, change, steps);
        }
        self.ring.judge(steps);
        tags
    }

    #[inline(always)]
    fn move_several(&mut self, clock: &mut Clock) {
        let Self { ring, roster, states, .. } = self;
        let n = ring.cells.len();
        ring.picker.pick(&ring.cells, &roster.enabled.list, &mut roster.movers);
        clock.begin_step(roster.enabled.len(), roster.movers.len());
        states.clear();
        states.extend(roster.movers.iter().map(|&i| ring.move_of(i, clock.progress.steps).0[1]));
        for (&i, &state) in roster.movers.iter().zip(&*states) {
            ring.cells[i] = state;
            clock.end_wait(&mut roster.stamps[i]);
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
        for j in [left_of(i, n), i, right_of(i, n)] {
            let change = self.ring.examine(j);
            self.roster.enabled.relist(j, change, self.time());
        }
        self.roster.end_round();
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
        match self.shortcut.take() {
            Some(mut shortcut) => {
                shortcut.settle(self, until);
                self.shortcut = Some(shortcut);
            }
            None => self.advance(until, Stop::Legitimate),
        }
    }

    fn with_ring(&self, ring: Ring<M>) -> Self {
        Self { ring, roster: self.roster.clone(), states: Vec::new(), shortcut: None }
    }
}
