//! The network of `events`: a wheel with the arrivals of each coming step, and timers as deadlines. It jumps over steps in which
//! nothing happens.

use super::links::{Links, Packet};
use super::step::steps;
use super::timers::Timers;
use super::trial_state::TrialState;
use crate::ir::MESSAGES;
use crate::protocol::left_of;
use bitvec::vec::BitVec;

/// After so many steps it looks whether anything can still happen: a few times the longest timer.
const LONGEST_LEAP: u64 = 1 << 34;

#[derive(Clone)]
pub struct Wheel {
    /// The letters that arrive in step `t` are in slot `t` modulo their number, which is a power of two.
    slots: Vec<Vec<Packet>>,
    /// Which of several slots have any.
    occupied: BitVec,
    /// For each processor, the step in which the last message that was sent to it arrives.
    last_arrivals: Vec<u64>,
    timers: Timers,
    /// The letters of the step under way, on a ring that is not prompt.
    hand: Vec<Packet>,
}

impl Wheel {
    /// A last arrival, a timer and a letter.
    pub const BYTES_PER_PROCESSOR: usize = 8 + Timers::BYTES_PER_PROCESSOR + size_of::<Packet>();

    fn slot(&self, t: u64) -> usize {
        t as usize & (self.slots.len() - 1)
    }

    #[inline(always)]
    fn post(&mut self, arrival: u64, packet: Packet) {
        let slot = self.slot(arrival);
        if self.slots[slot].is_empty() {
            self.occupied.set(slot, true);
        }
        self.slots[slot].push(packet);
        self.last_arrivals[packet.to] = self.last_arrivals[packet.to].max(arrival);
    }

    /// The first step after `now` in which a message arrives.
    fn next_arrival(&self, now: u64) -> u64 {
        let (behind, ahead) = self.occupied.split_at(self.slot(now + 1));
        let wait = ahead.first_one().or_else(|| Some(ahead.len() + behind.first_one()?));
        wait.map_or(u64::MAX, |wait| now + 1 + wait as u64)
    }

    /// Where every message takes one step, what is sent in a step is what arrives in the next, and so stays in its list.
    fn advance_promptly(&mut self, trial_state: &mut TrialState, until: u64) {
        let (packets, timers) = (&mut self.slots[0], &mut self.timers);
        let mut t = trial_state.now.steps;
        while t < until {
            t = if packets.is_empty() { timers.wake().clamp(t + 1, until) } else { t + 1 };
            t = steps(trial_state, timers, packets, t, until);
            trial_state.now.steps = t;
            if trial_state.is_eventful && trial_state.close_step() {
                break;
            }
        }
        packets.iter().for_each(|packet| self.last_arrivals[packet.to] = t + 1);
    }

    fn advance_with_hazards(&mut self, trial_state: &mut TrialState, until: u64) {
        let n = trial_state.states.len();
        let mut hand = std::mem::take(&mut self.hand);
        let mut t = trial_state.now.steps;
        while t < until && !trial_state.is_eventful {
            if self.slots[self.slot(t + 1)].is_empty() {
                t = self.next_arrival(t).min(self.timers.wake()).clamp(t + 1, until);
            } else {
                t += 1;
            }
            let slot = self.slot(t);
            std::mem::swap(&mut hand, &mut self.slots[slot]);
            self.occupied.set(slot, false);
            steps(trial_state, &mut self.timers, &mut hand, t, t);
            for packet in hand.drain(..) {
                let sender = left_of(packet.to, n);
                if let Some(arrival) = trial_state.arrival(t, sender, self.last_arrivals[packet.to]) {
                    self.post(arrival, packet);
                }
            }
        }
        self.hand = hand;
        trial_state.now.steps = t;
        if trial_state.is_eventful {
            trial_state.close_step();
        }
    }
}

impl Links for Wheel {
    fn new(n: usize, longest_delay: u32) -> Self {
        let slots = longest_delay.next_power_of_two() as usize;
        Self {
            slots: vec![Vec::new(); slots],
            occupied: BitVec::repeat(false, slots),
            last_arrivals: vec![0; n],
            timers: Timers::new(n),
            hand: Vec::new(),
        }
    }

    fn clear(&mut self) {
        self.occupied.iter_ones().chain([0]).for_each(|slot| self.slots[slot].clear());
        self.occupied.fill(false);
        self.last_arrivals.fill(0);
        self.timers.clear();
    }

    #[inline(always)]
    fn put(&mut self, now: u64, i: usize, timer: u32, received: Option<u64>) {
        self.timers.set(now, i, timer);
        if let Some(message) = received {
            self.post(now + 1, Packet { to: i, message });
        }
    }

    fn withdraw(&mut self, now: u64, i: usize) -> bool {
        let slot = self.slot(now + 1);
        let Some(place) = self.slots[slot].iter().position(|packet| packet.to == i) else { return false };
        self.slots[slot].swap_remove(place);
        if self.last_arrivals[i] == now + 1 {
            self.last_arrivals[i] = now;
        }
        true
    }

    fn advance(&mut self, trial_state: &mut TrialState, until: u64) {
        if trial_state.totals.counts[MESSAGES] == 0 && self.timers.have_run_out() {
            trial_state.now.steps = until;
        } else if trial_state.is_prompt() {
            self.advance_promptly(trial_state, until.min(trial_state.now.steps + LONGEST_LEAP));
        } else {
            self.advance_with_hazards(trial_state, until.min(trial_state.now.steps + LONGEST_LEAP));
        }
    }

    fn timer(&self, now: u64, i: usize) -> u32 {
        self.timers.value(now, i)
    }

    fn expects(&self, now: u64, i: usize) -> bool {
        self.last_arrivals[i] > now
    }

    fn each_packet(&self, now: u64, visit: &mut dyn FnMut(Packet, u64)) {
        for wait in 1..=self.slots.len() as u64 {
            self.slots[self.slot(now + wait)].iter().for_each(|&packet| visit(packet, wait));
        }
    }
}
