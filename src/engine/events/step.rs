//! The steps of `events`: first the arrivals, and then the timers that are still due.

use super::account::Account;
use super::letter::Letter;
use super::timers::{NEVER, Timers};
use crate::protocol::{Relay, right_of};

/// Makes step `t`, in which these letters arrive, and puts those that are sent in their place. If it can, it makes more steps
/// up to step `until`, in which those arrive. Gives the last step that it has made.
#[inline(always)]
pub fn steps(account: &mut Account, timers: &mut Timers, letters: &mut Vec<Letter>, mut t: u64, until: u64) -> u64 {
    account.events += letters.len() as u64;
    let mut k = 0;
    while k < letters.len() {
        let from = t;
        (t, k) = relay(account, timers, letters, (t, k), if account.is_eventful { t } else { until });
        let relayed = (t - from) * letters.len() as u64;
        account.events += relayed;
        account.now.messages += relayed;

        let Some(&Letter { to: i, message }) = letters.get(k) else { break };
        let reaction = account.react(t, i, Some(message));
        timers.hear(t, i, reaction.timer);
        match reaction.sent {
            Some(message) => {
                letters[k] = Letter { to: right_of(i, account.states.len()), message };
                k += 1;
            }
            None => _ = letters.swap_remove(k),
        }
    }
    while let Some(i) = timers.pop_due(t, account.events) {
        time_out(account, timers, letters, t, i);
    }
    account.now.messages += letters.len() as u64;
    t
}

/// From letter `k` of step `t` on, passes on letter after letter and step after step. Gives the step and the place of the first
/// that needs more than that; or else the end of step `last`, or of one that has timers to see to.
#[inline(never)]
fn relay(
    account: &mut Account,
    timers: &mut Timers,
    letters: &mut [Letter],
    at: (u64, usize),
    last: u64,
) -> (u64, usize) {
    let [only] = letters else { return relay_all(account, timers, letters, at, last) };
    // Each hop of a lone letter waits for the one before, and so it is kept in registers.
    let mut alone = [*only];
    let stopped = relay_all(account, timers, &mut alone, at, last);
    [*only] = alone;
    stopped
}

#[inline(always)]
fn relay_all(
    Account { reactions, states, coins, last_draw, .. }: &mut Account,
    timers: &mut Timers,
    letters: &mut [Letter],
    (mut t, mut first): (u64, usize),
    last: u64,
) -> (u64, usize) {
    let (relays, states, horizon) = (reactions.relays(), &mut states[..], timers.horizon);
    let n = states.len();
    loop {
        let deadlines = &mut timers.deadlines[..n];
        for (k, letter) in letters.iter_mut().enumerate().skip(first) {
            let i = letter.to;
            let relay = relays.of(
                i,
                states[i],
                letter.message,
                #[inline(always)]
                || {
                    *last_draw = t;
                    coins.ring_coin(0, t, i)
                },
            );
            let deadline = match relay.timer() {
                timer @ 1..Relay::KEEPS_THE_TIMER => t + u64::from(timer),
                0 => NEVER,
                Relay::KEEPS_THE_TIMER => deadlines[i].max(t + 1),
                _ => return (t, k),
            };
            if deadline < horizon && deadline != deadlines[i] {
                return (t, k);
            }
            deadlines[i] = deadline;
            states[i] ^= relay.flipped();
            *letter = Letter { to: right_of(i, n), message: relay.sent() };
        }
        if t >= last || !timers.are_quiet(t) {
            return (t, letters.len());
        }
        t += 1;
        first = 0;
    }
}

#[inline(never)]
fn time_out(account: &mut Account, timers: &mut Timers, letters: &mut Vec<Letter>, t: u64, i: usize) {
    account.events += 1;
    let reaction = account.react(t, i, None);
    timers.set(t, i, reaction.timer.unwrap_or(0));
    letters.extend(reaction.sent.map(|message| Letter { to: right_of(i, account.states.len()), message }));
}
