//! The reference engine of the state model.

use crate::engine::progress::Progress;
use crate::engine::ring::Ring;
use crate::engine::simulator::Simulator;
use crate::engine::state_walk::StateSimulator;
use crate::experiment::Setup;
use crate::protocol::{ENABLED, StateModel, left_of, right_of};

pub struct Reference<M: StateModel> {
    ring: Ring<M>,
    lists: Lists,
    moved: Vec<[M::Cell; 3]>,
}

#[derive(Clone, Default)]
struct Lists {
    progress: Progress,
    /// In ring order.
    enabled: Vec<usize>,
    movers: Vec<usize>,
    /// Whether the current round still waits for each processor, and for how many it does.
    awaited: Vec<bool>,
    awaiting: usize,
}

impl Lists {
    fn end_round(&mut self, n: usize) {
        self.awaited.clear();
        self.awaited.resize(n, false);
        self.awaiting = 0;
    }

    fn begin_step(&mut self) {
        if self.awaiting == 0 {
            self.progress.rounds += 1;
            self.awaiting = self.enabled.len();
            self.enabled.iter().for_each(|&i| self.awaited[i] = true);
        }
        self.progress.steps += 1;
        self.progress.moves += self.movers.len() as u64;
    }

    fn stop_awaiting(&mut self, i: usize) {
        self.awaiting -= usize::from(std::mem::take(&mut self.awaited[i]));
    }

    fn update(&mut self, i: usize, is_enabled: bool) {
        match (is_enabled, self.enabled.binary_search(&i)) {
            (true, Err(place)) => self.enabled.insert(place, i),
            (false, Ok(place)) => drop(self.enabled.remove(place)),
            _ => {}
        }
    }
}

impl<M: StateModel> Reference<M> {
    pub fn new(setup: &Setup<M>) -> Self {
        Self { ring: Ring::new(setup), lists: Lists::default(), moved: Vec::new() }
    }

    fn examine_all(&mut self) {
        self.ring.survey(self.lists.progress.steps, &mut self.lists.enabled);
        for (awaited, flags) in self.lists.awaited.iter_mut().zip(&self.ring.status.flags) {
            let is_disabled = *awaited & (flags & ENABLED == 0);
            *awaited ^= is_disabled;
            self.lists.awaiting -= usize::from(is_disabled);
        }
    }

    /// A move changes processors within one place of the mover, and so guards within two.
    fn examine_around(&mut self, mover: usize) {
        let n = self.n();
        let (left, right) = (left_of(mover, n), right_of(mover, n));
        for i in [left_of(left, n), left, mover, right, right_of(right, n)] {
            let is_enabled = self.ring.examine(i).is;
            self.lists.update(i, is_enabled);
            if !is_enabled {
                self.lists.stop_awaiting(i);
            }
        }
        self.ring.judge(self.lists.progress.steps);
    }
}

impl<M: StateModel> StateSimulator for Reference<M> {
    type Model = M;

    fn ring(&self) -> &Ring<M> {
        &self.ring
    }

    fn ring_mut(&mut self) -> &mut Ring<M> {
        &mut self.ring
    }

    fn progress(&self) -> Progress {
        self.lists.progress
    }

    fn restart(&mut self) {
        self.lists.progress = Progress::default();
        self.recover(0);
    }

    fn idle(&mut self, until: u64) {
        self.lists.progress.steps = until;
    }

    fn recover(&mut self, _: usize) {
        self.lists.end_round(self.n());
        self.examine_all();
    }

    fn make_step(&mut self) -> bool {
        let Self { ring, lists, moved } = self;
        if lists.enabled.is_empty() || ring.status.rule_error.is_some() {
            return false;
        }
        ring.drew |= lists.enabled.len() > 1 && ring.setup.scheduler.random();
        ring.picker.pick(&ring.cells, &lists.enabled, &mut lists.movers);
        lists.begin_step();

        moved.clear();
        for &i in &lists.movers {
            moved.push(ring.move_of(i, lists.progress.steps).0);
        }
        for (place, &states) in moved.iter().enumerate() {
            let i = lists.movers[place];
            ring.write(i, states);
            lists.stop_awaiting(i);
        }
        match lists.movers[..] {
            [mover] => self.examine_around(mover),
            _ => self.examine_all(),
        }
        true
    }

    fn settle(&mut self, until: u64) {
        while !self.settled() && self.time() < until && self.step() {}
    }

    fn with_ring(&self, ring: Ring<M>) -> Self {
        Self { ring, lists: self.lists.clone(), moved: Vec::new() }
    }
}
