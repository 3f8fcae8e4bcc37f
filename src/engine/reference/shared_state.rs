//! The reference engine of the state model.

use crate::engine::Walk;
use crate::engine::progress::{Milestones, Progress};
use crate::experiment::{Outcome, Setup};
use crate::protocol::{Counts, ENABLED, Flags, Reach, StateModel, View, corrupt, left_of, right_of};
use crate::random::{Coins, TrialKey};
use crate::scheduler::Picker;

pub struct SharedWalk<M: StateModel> {
    setup: Setup<M>,
    key: TrialKey,
    coins: Coins,
    picker: Picker<M::Cell>,
    ring: Vec<M::Cell>,
    flags: Vec<Flags>,
    counts: Counts,
    /// In ring order.
    enabled: Vec<usize>,
    /// Whether the current round still waits for each processor, and for how many it does.
    awaited: Vec<bool>,
    awaiting: usize,
    milestones: Milestones,
    drew: bool,
    progress: Progress,
    movers: Vec<usize>,
    moved: Vec<View<M::Cell>>,
}

impl<M: StateModel> SharedWalk<M> {
    pub fn new(setup: &Setup<M>) -> Self {
        Self {
            setup: setup.clone(),
            key: TrialKey::default(),
            coins: Coins::default(),
            picker: setup.picker(),
            ring: Vec::new(),
            flags: vec![0; setup.model.n()],
            counts: Counts::default(),
            enabled: Vec::new(),
            awaited: vec![false; setup.model.n()],
            awaiting: 0,
            milestones: Milestones::UNREACHED,
            drew: false,
            progress: Progress::default(),
            movers: Vec::new(),
            moved: Vec::new(),
        }
    }

    fn end_round(&mut self) {
        self.awaited.fill(false);
        self.awaiting = 0;
    }

    fn stop_awaiting(&mut self, i: usize) {
        self.awaiting -= usize::from(std::mem::take(&mut self.awaited[i]));
    }

    /// Updates what is known of processor `i`, and says whether it is enabled.
    fn examine(&mut self, i: usize) -> bool {
        let flags = self.setup.model.flags(&self.setup.model.view(&self.ring, i));
        self.setup.model.recount(&mut self.counts, std::mem::replace(&mut self.flags[i], flags), flags);
        let enabled = flags & ENABLED != 0;
        if !enabled {
            self.stop_awaiting(i);
        }
        enabled
    }

    fn examine_all(&mut self) {
        self.enabled.clear();
        for i in 0..self.ring.len() {
            if self.examine(i) {
                self.enabled.push(i);
            }
        }
    }

    /// A move changes processors within one place of the mover, and so guards within two.
    fn examine_around(&mut self, mover: usize) {
        let n = self.ring.len();
        let (left, right) = (left_of(mover, n), right_of(mover, n));
        for i in [left_of(left, n), left, mover, right, right_of(right, n)] {
            match (self.examine(i), self.enabled.binary_search(&i)) {
                (true, Err(place)) => self.enabled.insert(place, i),
                (false, Ok(place)) => drop(self.enabled.remove(place)),
                _ => {}
            }
        }
    }
}

impl<M: StateModel> Walk for SharedWalk<M> {
    fn begin(&mut self, trial: u64) {
        self.key = self.setup.key(trial);
        self.setup.start.fill(&*self.setup.model, self.key, &mut self.ring);
        self.picker.reset(self.key, self.ring.len());
        self.coins = self.key.coins(self.setup.scheduler.serial());
        self.progress = Progress::default();
        self.milestones = Milestones::UNREACHED;
        self.drew = false;
        self.end_round();
        self.examine_all();
    }

    fn step(&mut self) -> bool {
        if self.enabled.is_empty() {
            return false;
        }
        let (model, n) = (&self.setup.model, self.ring.len());
        if self.awaiting == 0 {
            self.progress.rounds += 1;
            self.awaiting = self.enabled.len();
            self.enabled.iter().for_each(|&i| self.awaited[i] = true);
        }
        self.milestones.observe(model.shape().milestones, &self.counts, self.progress.steps);
        self.drew |= self.enabled.len() > 1 && self.setup.scheduler.random();
        self.picker.pick(&self.ring, &self.enabled, &mut self.movers);
        self.progress.steps += 1;
        self.progress.moves += self.movers.len() as u64;

        self.moved.clear();
        for &i in &self.movers {
            let mut p = model.view(&self.ring, i);
            let mut dice = self.coins.of_move(self.progress.steps, i);
            model.act(&mut p, &mut dice);
            self.drew |= dice.drew();
            self.moved.push(p);
        }
        for place in 0..self.movers.len() {
            let (i, p) = (self.movers[place], self.moved[place]);
            self.ring[i] = p.me;
            if self.setup.model.shape().reach == Reach::WritesBoth {
                (self.ring[left_of(i, n)], self.ring[right_of(i, n)]) = (p.left, p.right);
            }
            self.stop_awaiting(i);
        }
        match self.movers[..] {
            [mover] => self.examine_around(mover),
            _ => self.examine_all(),
        }
        true
    }

    fn stabilize(&mut self) -> Outcome {
        while !self.settled() && self.progress.steps < self.setup.limit && self.step() {}
        let milestones = self.milestones.steps_before(self.setup.model.shape().milestones.len(), self.progress.steps);
        self.progress.outcome(self.settled(), self.setup.limit, milestones)
    }

    fn n(&self) -> usize {
        self.setup.model.n()
    }

    fn time(&self) -> u64 {
        self.progress.steps
    }

    fn counts(&self) -> Counts {
        self.counts
    }

    fn holdings(&self, i: usize) -> Flags {
        self.flags[i] & !ENABLED
    }

    fn words(&self) -> Vec<String> {
        self.ring.iter().map(|&state| self.setup.model.show(state)).collect()
    }

    fn settled(&self) -> bool {
        self.setup.model.legitimate(&self.counts)
    }

    fn drew(&self) -> bool {
        self.drew
    }

    fn corrupt(&mut self, i: usize) {
        let dice = self.key.fault(self.time(), i);
        corrupt(&*self.setup.model, &mut self.ring, i, dice);
        // A fault ends the round.
        self.end_round();
        self.examine_all();
    }

    fn fork(&self, branch: u64) -> Box<dyn Walk> {
        let mut fork = Self {
            setup: self.setup.clone(),
            picker: self.picker.clone(),
            ring: self.ring.clone(),
            flags: self.flags.clone(),
            enabled: self.enabled.clone(),
            awaited: self.awaited.clone(),
            movers: Vec::new(),
            moved: Vec::new(),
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
