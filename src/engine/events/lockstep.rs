//! The network of `reference`: in every step each timer counts down, and each link is a queue.

use super::links::{LinkNumbers, Links};
use super::trial_state::{Packet, TrialState};
use crate::ir::{Cell, MESSAGES};
use std::collections::VecDeque;
use std::convert::Infallible;

#[derive(Clone)]
pub struct Lockstep {
    numbers: LinkNumbers,
    timers: Vec<u32>,
    /// The messages on each link, each after the step in which it arrives.
    links: Vec<VecDeque<(u64, u64)>>,
}

impl Lockstep {
    /// A timer, a queue, and the least room that a queue takes.
    pub const BYTES_PER_PROCESSOR: usize = 4 + 32 + 80;

    fn receive(&mut self, t: u64, link: usize) -> Option<u64> {
        self.links.get_mut(link)?.pop_front_if(|(arrival, _)| *arrival == t).map(|(_, message)| message)
    }
}

impl Links for Lockstep {
    fn new(numbers: LinkNumbers, _: u32) -> Self {
        Self { numbers, timers: vec![0; numbers.n], links: vec![VecDeque::new(); numbers.links] }
    }

    fn clear(&mut self) {
        self.timers.fill(0);
        self.links.iter_mut().for_each(VecDeque::clear);
    }

    fn set_timer(&mut self, _: u64, i: usize, timer: u32) {
        self.timers[i] = timer;
    }

    fn put(&mut self, now: u64, packet: Packet) {
        self.links[self.numbers.of_packet(packet)].push_front((now + 1, packet.message));
    }

    fn withdraw(&mut self, now: u64, i: usize) -> Option<u64> {
        self.numbers.to(i).find_map(|link| self.receive(now + 1, link))
    }

    fn advance(&mut self, trial_state: &mut TrialState, until: u64) {
        let (n, t) = (self.timers.len(), trial_state.now.steps + 1);
        if trial_state.totals.counts[MESSAGES] == 0 && self.timers.iter().all(|&timer| timer == 0) {
            trial_state.now.steps = until;
            return;
        }

        let mut departures = Vec::new();
        for i in 0..n {
            let [message, leftward] = [i, n + i].map(|link| self.receive(t, link));
            let cell = Cell { state: trial_state.states[i], timer: self.timers[i], message, leftward };
            let Ok(Cell { timer, .. }) = cell.step(|_, received| {
                trial_state.events += 1;
                let reaction = trial_state.react(t, i, received);
                departures.extend(trial_state.departures(t, i, received, reaction));
                Ok::<_, Infallible>(reaction)
            });
            self.timers[i] = timer;
        }
        for (departure, packet) in departures {
            trial_state.now.messages += 1;
            let link = &mut self.links[self.numbers.of_packet(packet)];
            let previous = link.back().map_or(0, |&(arrival, _)| arrival);
            link.extend(
                trial_state.arrival(departure, packet.message, previous).map(|arrival| (arrival, packet.message)),
            );
        }
        trial_state.now.steps = t;
        trial_state.close_step();
    }

    fn timer(&self, _: u64, i: usize) -> u32 {
        self.timers[i]
    }

    fn expects(&self, _: u64, i: usize) -> bool {
        self.numbers.to(i).any(|link| !self.links[link].is_empty())
    }

    fn each_packet(&self, now: u64, visit: &mut dyn FnMut(Packet, u64)) {
        for (to, link) in (0..self.numbers.n).cycle().zip(&self.links) {
            link.iter().for_each(|&(arrival, message)| visit(Packet { to, message }, arrival - now));
        }
    }
}
