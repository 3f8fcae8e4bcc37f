//! The reference engine of the state model.

use super::Walk;
use crate::engine::{Outcome, Progress, Setup};
use crate::protocol::{Counts, Reach, Shared, SharedState, View, left_of, right_of};
use crate::{random::Coins, scheduler::Picker};

pub struct SharedWalk<'a, P: SharedState> {
    setup: &'a Setup<Shared<P>>,
    coins: Coins,
    picker: Picker<P::State>,
    ring: Vec<P::State>,
    flags: Vec<u8>,
    counts: Counts,
    /// In ring order.
    enabled: Vec<usize>,
    /// Whether the current round still waits for each processor, and for how many it does.
    awaited: Vec<bool>,
    awaiting: usize,
    before_milestone: bool,
    progress: Progress,
    movers: Vec<usize>,
    moved: Vec<View<P::State>>,
}

impl<'a, P: SharedState> SharedWalk<'a, P> {
    pub fn new(setup: &'a Setup<Shared<P>>) -> Self {
        Self {
            setup,
            coins: Coins::default(),
            picker: setup.picker(),
            ring: Vec::new(),
            flags: vec![0; setup.model.n],
            counts: Counts::default(),
            enabled: Vec::new(),
            awaited: vec![false; setup.model.n],
            awaiting: 0,
            before_milestone: true,
            progress: Progress::default(),
            movers: Vec::new(),
            moved: Vec::new(),
        }
    }

    fn stop_awaiting(&mut self, i: usize) {
        self.awaiting -= usize::from(std::mem::take(&mut self.awaited[i]));
    }

    /// Updates what is known of processor `i`, and says whether it is enabled.
    fn examine(&mut self, i: usize) -> bool {
        let flags = self.setup.model.flags(&self.setup.model.view(&self.ring, i));
        Shared::<P>::recount(&mut self.counts, std::mem::replace(&mut self.flags[i], flags), flags);
        let enabled = flags & Shared::<P>::ENABLED != 0;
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

impl<P: SharedState> Walk for SharedWalk<'_, P> {
    type Cell = P::State;

    fn begin(&mut self, trial: u64) {
        let Setup { model, start, scheduler, .. } = self.setup;
        let key = self.setup.key(trial);
        start.fill(&**model, key, &mut self.ring);
        self.picker.reset(key, model.n);
        self.awaited.fill(false);
        (self.coins, self.awaiting, self.progress) = (key.coins(scheduler.serial()), 0, Progress::default());
        self.before_milestone = true;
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
        self.before_milestone &= !Shared::<P>::at_milestone(&self.counts);
        self.picker.pick(&self.ring, &self.enabled, &mut self.movers);
        self.progress.steps += 1;
        self.progress.moves += self.movers.len() as u64;
        self.progress.milestone += u64::from(self.before_milestone);

        self.moved.clear();
        for &i in &self.movers {
            let mut p = model.view(&self.ring, i);
            model.rules.act(&mut p, &mut self.coins.of_move(self.progress.steps, i));
            self.moved.push(p);
        }
        for place in 0..self.movers.len() {
            let (i, p) = (self.movers[place], self.moved[place]);
            self.ring[i] = p.me;
            if P::ABOUT.reach == Reach::WritesBoth {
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
        let Setup { model, limit, .. } = self.setup;
        while !model.legitimate(&self.counts) && self.progress.steps < *limit && self.step() {}
        self.progress.outcome(model.legitimate(&self.counts), *limit)
    }

    fn time(&self) -> u64 {
        self.progress.steps
    }

    fn ring(&self) -> &[P::State] {
        &self.ring
    }

    fn counts(&self) -> Counts {
        self.counts
    }

    fn holdings(&self, i: usize) -> u8 {
        self.flags[i] & !Shared::<P>::ENABLED
    }
}
