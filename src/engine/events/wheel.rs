//! The network of `events`: a wheel with the arrivals of each coming step, and timers as deadlines. It jumps over steps in which
//! nothing happens. In a step the arrivals come first, and then the timers that are still due.

use super::links::{LinkNumbers, Links};
use super::reactions::CachedReaction;
use super::timers::{NEVER, Timers};
use super::trial_state::{Packet, TrialState};
use crate::ir::MESSAGES;
use crate::protocol::{left_of, right_of};
use crate::random::Departure;
use bitvec::vec::BitVec;

/// The most steps between two checks of whether anything can still happen: a few times the longest timer.
const LONGEST_LEAP: u64 = 1 << 34;

#[derive(Clone)]
pub struct Wheel {
    /// The packets that arrive in step `t` are in slot `t` modulo their number, which is a power of two.
    slots: Vec<Vec<Packet>>,
    /// Which of several slots have any.
    occupied: BitVec,
    numbers: LinkNumbers,
    /// For each link, the step in which the last message that was sent on it arrives.
    last_arrivals: Vec<u64>,
    timers: Timers,
    /// The packets of the step under way, on a ring with delays, losses or two-way links.
    hand: Vec<Packet>,
}

impl Wheel {
    /// A last arrival, a timer and a packet.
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
        let last_arrival = &mut self.last_arrivals[self.numbers.of_packet(packet)];
        *last_arrival = arrival.max(*last_arrival);
    }

    /// Doubles the slots, for a queue that reaches beyond them. The packets of step `now` have been taken out.
    #[cold]
    fn grow(&mut self, now: u64) {
        let (count, before) = (self.slots.len(), self.clone());
        self.slots = vec![Vec::new(); 2 * count];
        self.occupied = BitVec::repeat(false, 2 * count);
        before.each_packet(now, &mut |packet, wait| self.post(now + wait, packet));
    }

    /// Step `t` on two-way links, in which the packets of the `hand` arrive. Those from the left are handled first.
    fn step_both_ways(&mut self, trial_state: &mut TrialState, hand: &mut Vec<Packet>, t: u64) {
        trial_state.events += hand.len() as u64;
        for goes_left in [false, true] {
            for &Packet { to: i, message } in hand.iter() {
                if trial_state.goes_left(message) == goes_left {
                    let timer = self.react_and_send(trial_state, t, i, Some(message));
                    self.timers.hear(t, i, timer);
                }
            }
        }
        hand.clear();
        while let Some(i) = self.timers.pop_due(t, trial_state.events) {
            trial_state.events += 1;
            let timer = self.react_and_send(trial_state, t, i, None);
            self.timers.set(t, i, timer.unwrap_or(0));
        }
    }

    /// Gives what the reaction sets the timer to.
    fn react_and_send(&mut self, trial_state: &mut TrialState, t: u64, i: usize, received: Option<u64>) -> Option<u32> {
        let reaction = trial_state.react(t, i, received);
        for (departure, packet) in trial_state.departures(t, i, received, reaction) {
            trial_state.now.messages += 1;
            let previous = self.last_arrivals[self.numbers.of_packet(packet)];
            let Some(arrival) = trial_state.arrival(departure, packet.message, previous) else { continue };
            if arrival - t > self.slots.len() as u64 {
                self.grow(t);
            }
            self.post(arrival, packet);
        }
        reaction.timer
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
            if trial_state.is_two_way() {
                self.step_both_ways(trial_state, &mut hand, t);
                continue;
            }
            steps(trial_state, &mut self.timers, &mut hand, t, t);
            for packet in hand.drain(..) {
                let departure = Departure { t, i: left_of(packet.to, n), way: 0 };
                if let Some(arrival) = trial_state.arrival(departure, packet.message, self.last_arrivals[packet.to]) {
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
    fn new(numbers: LinkNumbers, longest_delay: u32) -> Self {
        let slots = longest_delay.next_power_of_two() as usize;
        Self {
            slots: vec![Vec::new(); slots],
            occupied: BitVec::repeat(false, slots),
            numbers,
            last_arrivals: vec![0; numbers.links],
            timers: Timers::new(numbers.n),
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
    fn set_timer(&mut self, now: u64, i: usize, timer: u32) {
        self.timers.set(now, i, timer);
    }

    #[inline(always)]
    fn put(&mut self, now: u64, packet: Packet) {
        self.post(now + 1, packet);
    }

    fn withdraw(&mut self, now: u64, i: usize) -> Option<u64> {
        let slot = self.slot(now + 1);
        let place = self.slots[slot].iter().position(|packet| packet.to == i)?;
        let packet = self.slots[slot].swap_remove(place);
        let last_arrival = &mut self.last_arrivals[self.numbers.of_packet(packet)];
        *last_arrival -= u64::from(*last_arrival == now + 1);
        Some(packet.message)
    }

    fn advance(&mut self, trial_state: &mut TrialState, until: u64) {
        if trial_state.totals.counts[MESSAGES] == 0 && self.timers.have_run_out() {
            trial_state.now.steps = until;
        } else if trial_state.is_prompt() && !trial_state.is_two_way() {
            self.advance_promptly(trial_state, until.min(trial_state.now.steps + LONGEST_LEAP));
        } else {
            self.advance_with_hazards(trial_state, until.min(trial_state.now.steps + LONGEST_LEAP));
        }
    }

    fn timer(&self, now: u64, i: usize) -> u32 {
        self.timers.value(now, i)
    }

    fn expects(&self, now: u64, i: usize) -> bool {
        self.numbers.to(i).any(|link| self.last_arrivals[link] > now)
    }

    fn each_packet(&self, now: u64, visit: &mut dyn FnMut(Packet, u64)) {
        for wait in 1..=self.slots.len() as u64 {
            self.slots[self.slot(now + wait)].iter().for_each(|&packet| visit(packet, wait));
        }
    }
}

/// Makes step `t`, in which these packets arrive, and puts those that are sent in their place. If it can, it makes more
/// steps up to step `until`, in which those arrive. Gives the last step that it has made.
#[inline(always)]
pub fn steps(
    trial_state: &mut TrialState,
    timers: &mut Timers,
    packets: &mut Vec<Packet>,
    mut t: u64,
    until: u64,
) -> u64 {
    trial_state.events += packets.len() as u64;
    let mut k = 0;
    while k < packets.len() {
        let from = t;
        (t, k) = forward(trial_state, timers, packets, (t, k), if trial_state.is_eventful { t } else { until });
        let forwarded = (t - from) * packets.len() as u64;
        trial_state.events += forwarded;
        trial_state.now.messages += forwarded;

        let Some(&Packet { to: i, message }) = packets.get(k) else { break };
        let reaction = trial_state.react(t, i, Some(message));
        timers.hear(t, i, reaction.timer);
        match reaction.sent {
            Some(message) => {
                packets[k] = Packet { to: right_of(i, trial_state.states.len()), message };
                k += 1;
            }
            None => _ = packets.swap_remove(k),
        }
    }
    while let Some(i) = timers.pop_due(t, trial_state.events) {
        time_out(trial_state, timers, packets, t, i);
    }
    trial_state.now.messages += packets.len() as u64;
    t
}

/// From packet `k` of step `t` on, forwards packets by the cache, step after step. Gives the step and the place of the
/// first packet that the cache cannot serve; or else the end of step `last`, or of one in which a timer is due.
#[inline(never)]
fn forward(
    trial_state: &mut TrialState,
    timers: &mut Timers,
    packets: &mut [Packet],
    at: (u64, usize),
    last: u64,
) -> (u64, usize) {
    let [only] = packets else { return forward_all(trial_state, timers, packets, at, last) };
    // Each hop of a lone packet waits for the one before, and so it is kept in registers.
    let mut alone = [*only];
    let stopped = forward_all(trial_state, timers, &mut alone, at, last);
    [*only] = alone;
    stopped
}

#[inline(always)]
fn forward_all(
    TrialState { reactions, states, coins, last_draw, .. }: &mut TrialState,
    timers: &mut Timers,
    packets: &mut [Packet],
    (mut t, mut first): (u64, usize),
    last: u64,
) -> (u64, usize) {
    let (cache, states, horizon) = (reactions.cache(), &mut states[..], timers.horizon);
    let n = states.len();
    loop {
        let deadlines = &mut timers.deadlines[..n];
        for (k, packet) in packets.iter_mut().enumerate().skip(first) {
            let i = packet.to;
            let cached = cache.of(
                i,
                states[i],
                packet.message,
                #[inline(always)]
                || {
                    *last_draw = t;
                    coins.ring_coin(0, t, i)
                },
            );
            let deadline = match cached.timer() {
                timer @ 1..CachedReaction::KEEPS_THE_TIMER => t + u64::from(timer),
                0 => NEVER,
                CachedReaction::KEEPS_THE_TIMER => deadlines[i].max(t + 1),
                _ => return (t, k),
            };
            if deadline < horizon && deadline != deadlines[i] {
                return (t, k);
            }
            deadlines[i] = deadline;
            states[i] ^= cached.flipped();
            *packet = Packet { to: right_of(i, n), message: cached.sent() };
        }
        if t >= last || !timers.are_quiet(t) {
            return (t, packets.len());
        }
        t += 1;
        first = 0;
    }
}

#[inline(never)]
fn time_out(trial_state: &mut TrialState, timers: &mut Timers, packets: &mut Vec<Packet>, t: u64, i: usize) {
    trial_state.events += 1;
    let reaction = trial_state.react(t, i, None);
    timers.set(t, i, reaction.timer.unwrap_or(0));
    packets.extend(reaction.sent.map(|message| Packet { to: right_of(i, trial_state.states.len()), message }));
}
