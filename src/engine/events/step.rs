//! The steps of `events`: first the arrivals, and then the timers that are still due.

use super::links::Packet;
use super::reactions::CachedReaction;
use super::timers::{NEVER, Timers};
use super::trial_state::TrialState;
use crate::protocol::right_of;

/// Makes step `t`, in which these letters arrive, and puts those that are sent in their place. If it can, it makes more steps
/// up to step `until`, in which those arrive. Gives the last step that it has made.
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

/// From letter `k` of step `t` on, passes on letter after letter and step after step. Gives the step and the place of the first
/// that needs more than that; or else the end of step `last`, or of one that has timers to see to.
#[inline(never)]
fn forward(
    trial_state: &mut TrialState,
    timers: &mut Timers,
    packets: &mut [Packet],
    at: (u64, usize),
    last: u64,
) -> (u64, usize) {
    let [only] = packets else { return forward_all(trial_state, timers, packets, at, last) };
    // Each hop of a lone letter waits for the one before, and so it is kept in registers.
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
