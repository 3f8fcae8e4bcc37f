//! The network of `reference`: in every step each timer counts down, and each link is a queue.

use super::links::{Links, Packet};
use super::trial_state::TrialState;
use crate::ir::{Cell, MESSAGES};
use crate::protocol::right_of;
use std::collections::VecDeque;
use std::convert::Infallible;

#[derive(Clone)]
pub struct Lockstep {
    timers: Vec<u32>,
    /// For each processor, the messages on their way to it, each after the step in which it arrives.
    links: Vec<VecDeque<(u64, u64)>>,
}

impl Lockstep {
    /// A timer, a queue, and the least room that a queue takes.
    pub const BYTES_PER_PROCESSOR: usize = 4 + 32 + 80;

    fn receive(&mut self, t: u64, i: usize) -> Option<u64> {
        self.links[i].pop_front_if(|(arrival, _)| *arrival == t).map(|(_, message)| message)
    }
}

impl Links for Lockstep {
    fn new(n: usize, _: u32) -> Self {
        Self { timers: vec![0; n], links: vec![VecDeque::new(); n] }
    }

    fn clear(&mut self) {
        self.timers.fill(0);
        self.links.iter_mut().for_each(VecDeque::clear);
    }

    fn put(&mut self, now: u64, i: usize, timer: u32, received: Option<u64>) {
        self.timers[i] = timer;
        if let Some(message) = received {
            self.links[i].push_front((now + 1, message));
        }
    }

    fn withdraw(&mut self, now: u64, i: usize) -> bool {
        self.receive(now + 1, i).is_some()
    }

    fn advance(&mut self, trial_state: &mut TrialState, until: u64) {
        let (n, t) = (self.timers.len(), trial_state.now.steps + 1);
        if trial_state.totals.counts[MESSAGES] == 0 && self.timers.iter().all(|&timer| timer == 0) {
            trial_state.now.steps = until;
            return;
        }
        for i in 0..n {
            let received = self.receive(t, i);
            let cell = Cell { state: trial_state.states[i], timer: self.timers[i], message: received };
            let Ok((Cell { timer, message: sent, .. }, _)) = cell.step(|| {
                trial_state.events += 1;
                Ok::<_, Infallible>(trial_state.react(t, i, received))
            });
            self.timers[i] = timer;
            if let Some(message) = sent {
                trial_state.now.messages += 1;
                let link = &mut self.links[right_of(i, n)];
                let previous = link.back().map_or(0, |&(arrival, _)| arrival);
                link.extend(trial_state.arrival(t, i, previous).map(|arrival| (arrival, message)));
            }
        }
        trial_state.now.steps = t;
        trial_state.close_step();
    }

    fn timer(&self, _: u64, i: usize) -> u32 {
        self.timers[i]
    }

    fn expects(&self, _: u64, i: usize) -> bool {
        !self.links[i].is_empty()
    }

    fn each_packet(&self, now: u64, visit: &mut dyn FnMut(Packet, u64)) {
        for (to, link) in self.links.iter().enumerate() {
            link.iter().for_each(|&(arrival, message)| visit(Packet { to, message }, arrival - now));
        }
    }
}
