//! `active`: any shared-state protocol, at a cost that follows the enabled processors and not the ring.

use super::Walk;
use super::progress::{Milestones, Progress};
use crate::experiment::{Outcome, Setup};
use crate::protocol::{Counts, ENABLED, Flags, Reach, StateModel, corrupt, left_of, right_of};
use crate::random::{Coins, TrialKey};
use crate::scheduler::Picker;
use std::hint::select_unpredictable;

/// Some fields are open, so that a protocol's own engine can take a shortcut through part of a trial.
pub struct Active<M: StateModel> {
    setup: Setup<M>,
    key: TrialKey,
    pub coins: Coins,
    pub picker: Picker<M::Cell>,
    pub ring: Vec<M::Cell>,
    flags: Vec<Flags>,
    /// For an enabled processor, the steps made when it last moved or became enabled. The current round waits for it
    /// exactly if that is no later than the round's beginning, so beginning a round touches no processor.
    pub since: Vec<u64>,
    /// In ring order.
    pub enabled: Vec<usize>,
    pub scalars: Scalars,
    /// Kept by `step` alone, so that the hot loop does not pay for it.
    drew: bool,
    // Buffers of one step.
    movers: Vec<usize>,
    states: Vec<M::Cell>,
    woken: Vec<usize>,
}

/// The numbers of a trial, apart from its lists; the hot loop copies them into registers.
#[derive(Clone, Copy)]
pub struct Scalars {
    pub progress: Progress,
    pub counts: Counts,
    milestones: Milestones,
    round_began: u64,
    /// How many processors the round still waits for.
    awaiting: usize,
}

impl Scalars {
    const AT_FIRST: Self = Self {
        progress: Progress { steps: 0, moves: 0, rounds: 0 },
        counts: [0; _],
        milestones: Milestones::UNREACHED,
        round_began: 0,
        awaiting: 0,
    };

    #[inline(always)]
    pub fn begin_step(&mut self, model: &impl StateModel, enabled: usize, movers: usize) {
        let new_round = self.awaiting == 0;
        self.progress.rounds += u64::from(new_round);
        self.round_began = select_unpredictable(new_round, self.progress.steps, self.round_began);
        self.awaiting = select_unpredictable(new_round, enabled, self.awaiting);
        self.milestones.observe(model.shape().milestones, &self.counts, self.progress.steps);
        self.progress.steps += 1;
        self.progress.moves += movers as u64;
    }

    /// An enabled processor has moved or been disabled.
    #[inline(always)]
    pub fn end_wait(&mut self, since: &mut u64) {
        self.awaiting -= usize::from(*since <= self.round_began);
        *since = self.progress.steps;
    }
}

impl<M: StateModel> Active<M> {
    pub fn new(setup: &Setup<M>) -> Self {
        Self {
            setup: setup.clone(),
            key: TrialKey::default(),
            coins: Coins::default(),
            picker: setup.picker(),
            ring: Vec::new(),
            flags: Vec::new(),
            since: Vec::new(),
            enabled: Vec::new(),
            scalars: Scalars::AT_FIRST,
            drew: false,
            movers: Vec::new(),
            states: Vec::new(),
            woken: Vec::new(),
        }
    }

    /// Steps until the ring is legitimate or stuck, `until` steps are made, or `enough` says so of the counts.
    pub fn advance(&mut self, until: u64, enough: impl Fn(&Counts) -> bool) {
        let mut scalars = self.scalars;
        let goes_on = |active: &Self, Scalars { progress, counts, .. }: &Scalars| {
            let ended = active.setup.model.legitimate(counts) || active.enabled.is_empty();
            progress.steps < until && !ended && !enough(counts)
        };
        if self.setup.scheduler.serial() {
            while goes_on(self, &scalars) {
                self.move_one(&mut scalars);
            }
        } else {
            while goes_on(self, &scalars) {
                self.move_several(&mut scalars);
            }
        }
        self.scalars = scalars;
    }

    /// Works out the flags, the counts and the enabled processors from the ring.
    pub fn survey(&mut self) {
        let model = &*self.setup.model;
        self.flags.clear();
        self.flags.extend((0..model.n()).map(|i| model.flags(&model.view(&self.ring, i))));
        self.enabled.resize(model.n(), 0);
        let (mut listed, mut counts) = (0, Counts::default());
        for (i, &flags) in self.flags.iter().enumerate() {
            model.recount(&mut counts, 0, flags);
            self.enabled[listed] = i;
            listed += usize::from(flags & ENABLED != 0);
        }
        self.enabled.truncate(listed);
        self.scalars.counts = counts;
    }

    /// Updates the flags of `i`, and says whether it was enabled and whether it is.
    #[inline(always)]
    fn examine(&mut self, scalars: &mut Scalars, i: usize) -> (bool, bool) {
        let after = self.setup.model.flags(&self.setup.model.view(&self.ring, i));
        let before = std::mem::replace(&mut self.flags[i], after);
        self.setup.model.recount(&mut scalars.counts, before, after);
        let (was, is) = (before & ENABLED != 0, after & ENABLED != 0);
        if was && !is {
            scalars.end_wait(&mut self.since[i]);
        } else if is && !was {
            self.since[i] = scalars.progress.steps;
        }
        (was, is)
    }

    #[inline(always)]
    fn relist(&mut self, i: usize, (was, is): (bool, bool)) {
        if was != is {
            match self.enabled.binary_search(&i) {
                Ok(place) => drop(self.enabled.remove(place)),
                Err(place) => self.enabled.insert(place, i),
            }
        }
    }

    /// Says whether the move drew from its dice.
    #[inline(always)]
    fn move_one(&mut self, scalars: &mut Scalars) -> bool {
        let n = self.ring.len();
        scalars.begin_step(&*self.setup.model, self.enabled.len(), 1);
        let rank = self.picker.pick_one(&self.ring, &self.enabled);
        let i = self.enabled[rank];
        let (left, right) = (left_of(i, n), right_of(i, n));
        let mut p = self.setup.model.view(&self.ring, i);
        let mut dice = self.coins.of_move(scalars.progress.steps, i);
        self.setup.model.act(&mut p, &mut dice);
        let drew = dice.drew();
        self.ring[i] = p.me;
        if self.setup.model.shape().reach == Reach::WritesBoth {
            (self.ring[left], self.ring[right]) = (p.left, p.right);
        }
        scalars.end_wait(&mut self.since[i]);

        let (here, there) = (self.examine(scalars, i), self.examine(scalars, right));
        if !here.1 && there == (false, true) && right != 0 {
            // The usual move hands something to the right, which keeps its place in the list.
            self.enabled[rank] = right;
        } else {
            self.relist(i, here);
            self.relist(right, there);
        }
        let others = match self.setup.model.shape().reach {
            Reach::ReadsLeft => 0,
            Reach::ReadsBoth => 1,
            Reach::WritesBoth => 3,
        };
        for j in [left, left_of(left, n), right_of(right, n)].into_iter().take(others) {
            let change = self.examine(scalars, j);
            self.relist(j, change);
        }
        drew
    }

    /// Says whether some move drew from its dice.
    #[inline(always)]
    fn move_several(&mut self, scalars: &mut Scalars) -> bool {
        let n = self.ring.len();
        self.picker.pick(&self.ring, &self.enabled, &mut self.movers);
        scalars.begin_step(&*self.setup.model, self.enabled.len(), self.movers.len());
        let mut drew = false;
        self.states.clear();
        self.states.extend(self.movers.iter().map(|&i| {
            let mut p = self.setup.model.view(&self.ring, i);
            let mut dice = self.coins.of_move(scalars.progress.steps, i);
            self.setup.model.act(&mut p, &mut dice);
            drew |= dice.drew();
            p.me
        }));
        for (&i, &state) in self.movers.iter().zip(&self.states) {
            self.ring[i] = state;
            scalars.end_wait(&mut self.since[i]);
        }
        self.woken.clear();
        for place in 0..self.movers.len() {
            let i = self.movers[place];
            for j in [left_of(i, n), i, right_of(i, n)]
                .into_iter()
                .skip((self.setup.model.shape().reach == Reach::ReadsLeft).into())
            {
                if self.examine(scalars, j) == (false, true) {
                    self.woken.push(j);
                }
            }
        }
        // Only the seam can have put `woken` out of order.
        self.woken.sort_unstable();
        std::mem::swap(&mut self.enabled, &mut self.movers);
        self.enabled.clear();
        let mut woken = self.woken.iter().copied().peekable();
        for &i in self.movers.iter().filter(|&&i| self.flags[i] & ENABLED != 0) {
            while let Some(j) = woken.next_if(|&j| j < i) {
                self.enabled.push(j);
            }
            self.enabled.push(i);
        }
        self.enabled.extend(woken);
        drew
    }
}

impl<M: StateModel> Walk for Active<M> {
    fn begin(&mut self, trial: u64) {
        self.key = self.setup.key(trial);
        self.setup.start.fill(&*self.setup.model, self.key, &mut self.ring);
        self.picker.reset(self.key, self.ring.len());
        self.coins = self.key.coins(self.setup.scheduler.serial());
        self.scalars = Scalars::AT_FIRST;
        self.drew = false;
        self.since.clear();
        self.since.resize(self.ring.len(), 0);
        self.survey();
    }

    fn step(&mut self) -> bool {
        if self.enabled.is_empty() {
            return false;
        }
        let (mut scalars, serial) = (self.scalars, self.setup.scheduler.serial());
        self.drew |= self.enabled.len() > 1 && self.setup.scheduler.random();
        self.drew |= if serial { self.move_one(&mut scalars) } else { self.move_several(&mut scalars) };
        self.scalars = scalars;
        true
    }

    fn stabilize(&mut self) -> Outcome {
        self.advance(self.setup.limit, |_| false);
        let Scalars { progress, milestones, .. } = self.scalars;
        let milestones = milestones.steps_before(self.setup.model.shape().milestones.len(), progress.steps);
        progress.outcome(self.settled(), self.setup.limit, milestones)
    }

    fn n(&self) -> usize {
        self.setup.model.n()
    }

    fn time(&self) -> u64 {
        self.scalars.progress.steps
    }

    fn counts(&self) -> Counts {
        self.scalars.counts
    }

    fn holdings(&self, i: usize) -> Flags {
        self.flags[i] & !ENABLED
    }

    fn words(&self) -> Vec<String> {
        self.ring.iter().map(|&state| self.setup.model.show(state)).collect()
    }

    fn settled(&self) -> bool {
        self.setup.model.legitimate(&self.scalars.counts)
    }

    fn drew(&self) -> bool {
        self.drew
    }

    fn corrupt(&mut self, i: usize) {
        let dice = self.key.fault(self.time(), i);
        corrupt(&*self.setup.model, &mut self.ring, i, dice);
        // A fault ends the round.
        self.scalars.awaiting = 0;
        self.survey();
    }

    fn fork(&self, branch: u64) -> Box<dyn Walk> {
        let mut fork = Self {
            setup: self.setup.clone(),
            picker: self.picker.clone(),
            ring: self.ring.clone(),
            flags: self.flags.clone(),
            enabled: self.enabled.clone(),
            since: self.since.clone(),
            movers: Vec::new(),
            states: Vec::new(),
            woken: Vec::new(),
            ..*self
        };
        if branch > 0 {
            fork.key = self.key.branch(self.time(), branch);
            fork.coins = fork.key.coins(self.setup.scheduler.serial());
            fork.picker.redraw(fork.key);
        }
        Box::new(fork)
    }
}
