//! `laps`: `johnen` once a single Privilege is left, visiting only the Marks.
//!
//! The scheduler then has no choice, and the Privilege advances one place a step. After one lap of it, colours differ
//! only at Marks and at the Privilege, and no Mark that waits has a Token. So the ring is legitimate as soon as one
//! Mark is left, and the colours can be forgotten.

use super::frame::{Charges, Frame, add_colours};
use super::privileges::merge_privileges;
use super::rules::{MARKS, PRIVILEGES};
use super::variables::Johnen;
use crate::engine::packed::with_bit_instructions;
use crate::engine::{Active, Progress, Walk};
use crate::experiment::{Outcome, Profile, Setup, checkpoint};
use crate::protocol::Shared;
use crate::random::{Coins, Dice};
use crate::scheduler::Scheduler;
use fearless_simd::Level;
use std::collections::VecDeque;

pub struct Laps<'a> {
    setup: &'a Setup<Shared<Johnen>>,
    level: Level,
    /// The engines of the phase with several Privileges.
    active: Active<Shared<Johnen>>,
    frame: Frame<'a, true>,
    /// For each Mark, the step in which its holder moves next; increasing.
    turns: Vec<u64>,
    charges: Vec<u8>,
}

impl<'a> Laps<'a> {
    pub fn new(setup: &'a Setup<Shared<Johnen>>, level: Level) -> Self {
        Self {
            setup,
            level,
            active: Active::new(setup),
            frame: Frame::new(setup, level),
            turns: vec![],
            charges: vec![],
        }
    }

    pub fn trial(&mut self, trial: u64) -> Outcome {
        let Setup { model, scheduler, limit, .. } = self.setup;
        if *scheduler == Scheduler::Synchronous {
            // Privileges that move together never merge.
            self.frame.begin(trial);
            if self.frame.privileges() > 1 {
                return self.frame.finish();
            }
        }
        self.active.begin(trial);
        if scheduler.serial() {
            merge_privileges(&mut self.active, model, *limit);
        }
        self.active.advance(*limit, |counts| counts[PRIVILEGES] == 1);
        // One more step ends the round under way; from then on every step is a round.
        self.active.advance(*limit.min(&(self.active.time() + 1)), |_| false);
        if self.active.counts()[MARKS] == 1 || self.active.time() == *limit {
            return self.active.stabilize();
        }

        let (before, n, privilege) = (self.active.scalars.progress, model.n, self.active.enabled[0]);
        self.turns.resize(n, 0);
        self.charges.resize(n, 0);
        let mut marks = 0;
        for (turn, i) in (before.steps + 1..).zip((privilege..n).chain(0..privilege)) {
            (self.turns[marks], self.charges[marks]) = (turn, Charges::at(&model.rules, &self.active.ring, i).mark);
            marks += usize::from(self.charges[marks] != 0);
        }
        self.turns.truncate(marks);
        self.charges.truncate(marks);
        let coins = self.active.coins;
        let merged = with_bit_instructions(
            self.level,
            #[inline(always)]
            || {
                if scheduler.serial() {
                    self.merge(
                        #[inline(always)]
                        |t, guess| serial_halt(&coins, t, guess),
                    )
                } else {
                    let offset = (privilege + n) as u64 - (before.steps + 1) % n as u64;
                    self.merge(
                        #[inline(always)]
                        |t, _| ring_halt(&coins, t, ((t + offset) % n as u64) as usize, n),
                    )
                }
            },
        );
        if merged <= before.steps + n as u64 {
            // Within the first lap the colours still matter.
            return self.active.stabilize();
        }
        let steps = merged.min(*limit);
        let (moves, rounds) = (before.moves + (steps - before.steps), before.rounds + (steps - before.steps));
        Progress { steps, moves, rounds }.outcome(merged <= *limit, *limit, [steps])
    }

    /// Runs a trial, and notes its counts. The one Token comes and goes with the colours, so this keeps them.
    pub fn profile(&mut self, trial: u64, profile: &mut Profile) -> Outcome {
        let (outcome, Setup { model, scheduler, .. }) = (self.trial(trial), self.setup);
        if *scheduler == Scheduler::Synchronous && self.frame.privileges() > 1 {
            self.frame.begin(trial);
            return self.frame.profile(profile);
        }
        let (n, end) = (model.n, outcome.values[0]);
        let mut notes = profile.iter_mut().enumerate().map(|(k, counts)| (checkpoint(k).min(end), counts)).peekable();
        // `active` goes on until one Privilege is left, and then for one lap.
        self.active.begin(trial);
        let mut lap_ends = u64::MAX;
        while let Some(&(t, _)) = notes.peek().filter(|(t, _)| *t <= lap_ends) {
            self.active.advance(t, |counts| lap_ends == u64::MAX && counts[PRIVILEGES] == 1);
            if self.active.counts()[PRIVILEGES] == 1 {
                lap_ends = lap_ends.min(self.active.time() + n as u64);
            }
            if let Some((_, counts)) = notes.next_if(|_| self.active.time() == t) {
                counts.copy_from_slice(&self.active.counts()[..2]);
            }
        }
        if notes.peek().is_none() {
            return outcome;
        }
        self.active.advance(lap_ends, |_| false);
        let (privilege, coins) = (self.active.enabled[0], self.active.coins);
        let at = |i| Charges::at(&model.rules, &self.active.ring, i);
        let ahead = (lap_ends + 1..).zip((privilege..n).chain(0..privilege)).map(|(turn, i)| (turn, at(i)));
        let mut marks: VecDeque<_> = ahead.filter(|(_, charges)| charges.mark != 0).collect();
        // The colour difference that travels with the Privilege.
        let mut carried = if at(privilege).mark == 0 { at(privilege).colour } else { 0 };
        let dice = |t: u64| coins.of_move(t, (privilege + ((t - lap_ends - 1) % n as u64) as usize) % n);
        while marks.len() > 1
            && notes.peek().is_some()
            && let Some((turn, mut mark)) = marks.pop_front()
        {
            let (count, meeting) = (marks.len() as u32 + 1, marks[0].0);
            let halted = (turn..meeting).find(|&t| dice(t).coin());
            mark.colour = add_colours(mark.colour, carried);
            while let Some((t, counts)) = notes.next_if(|(t, _)| *t < halted.unwrap_or(meeting - 1)) {
                *counts = [u32::from(if t + 1 < turn { carried != 0 } else { mark.colour == 0 }), count];
            }
            if let Some(t) = halted {
                let mut dice = dice(t);
                let new = if dice.coin() && mark.colour == 0 { 1 + u8::from(dice.coin()) } else { 0 };
                (carried, mark.colour) = ((3 - new) % 3, mark.colour + new);
                marks.push_back((t + n as u64, mark));
            } else {
                (carried, marks[0].1.mark) = (mark.colour, (marks[0].1.mark + mark.mark) % model.rules.m);
                if let Some((_, cancelled)) = marks.pop_front_if(|(_, next)| next.mark == 0) {
                    carried = add_colours(carried, cancelled.colour);
                }
            }
        }
        notes.for_each(|(_, counts)| *counts = [1, 1]);
        outcome
    }

    /// The step after which one Mark is left, or some step past the limit. `halt(t, _)` is the first step from `t` on
    /// whose coin keeps a Mark where it is.
    #[inline(always)]
    fn merge(&mut self, halt: impl Fn(u64, u64) -> u64) -> u64 {
        let (n, m, limit) = (self.setup.model.n as u64, self.setup.model.rules.m, self.setup.limit);
        let (turns, charges) = (&mut self.turns, &mut self.charges);
        loop {
            let Some(mut from) = laps_without_meeting(turns, n, limit, &halt) else { return u64::MAX };
            // The rest of this lap, closing up the list behind the Marks that vanish.
            let (mut kept, mut left, count) = (from, turns.len(), turns.len());
            while from < count {
                let ahead = if from + 1 < count { from + 1 } else { 0 };
                let halted = halt(turns[from], turns[from]);
                if halted < turns[ahead] {
                    (turns[kept], charges[kept]) = (halted + n, charges[from]);
                    kept += 1;
                } else {
                    charges[ahead] = (charges[ahead] + charges[from]) % m;
                    let cancelled = charges[ahead] == 0;
                    left -= 1 + usize::from(cancelled);
                    if left == 1 {
                        return turns[ahead] - 1;
                    }
                    from += usize::from(cancelled);
                }
                from += 1;
            }
            turns.truncate(kept);
            charges.truncate(kept);
            if charges[0] == 0 {
                turns.remove(0);
                charges.remove(0);
            }
        }
    }
}

/// Goes round until some Mark is about to reach the next, and gives its index; `None` once past the limit.
#[inline(always)]
fn laps_without_meeting(turns: &mut [u64], n: u64, limit: u64, halt: &impl Fn(u64, u64) -> u64) -> Option<usize> {
    // Most laps have few Marks, which a loop of known length keeps in registers. Each then waits on its own last
    // coins, unless the next are fetched early, from where it would be had it not moved.
    #[inline(always)]
    fn few<const K: usize>(turns: &mut [u64], n: u64, limit: u64, halt: &impl Fn(u64, u64) -> u64) -> Option<usize> {
        let mut copy: [u64; K] = std::array::from_fn(|j| turns[j]);
        let mut guesses = copy;
        let meeting = any(
            &mut copy,
            n,
            limit,
            #[inline(always)]
            |j, t| halt(t, std::mem::replace(&mut guesses[j], t + n)),
        );
        turns.copy_from_slice(&copy);
        meeting
    }
    #[inline(always)]
    fn any(turns: &mut [u64], n: u64, limit: u64, mut halt: impl FnMut(usize, u64) -> u64) -> Option<usize> {
        let count = turns.len();
        while turns[0] <= limit {
            for j in 0..count {
                let halted = halt(j, turns[j]);
                if halted >= turns[if j + 1 < count { j + 1 } else { 0 }] {
                    return Some(j);
                }
                turns[j] = halted + n;
            }
        }
        None
    }
    match turns.len() {
        2 => few::<2>(turns, n, limit, halt),
        3 => few::<3>(turns, n, limit, halt),
        4 => few::<4>(turns, n, limit, halt),
        _ => any(
            turns,
            n,
            limit,
            #[inline(always)]
            |_, t| halt(t, t),
        ),
    }
}

/// Coins addressed by step: a run of passes is a run of zeros in one word, or rarely in more. `guess` is a step at or
/// before `t`, which is usually in the same word.
#[inline(always)]
fn serial_halt(coins: &Coins, mut t: u64, guess: u64) -> u64 {
    let halted = t + u64::from((coins.time_word(0, guess / 64) >> (t % 64)).trailing_zeros());
    if halted <= guess | 63 {
        return halted;
    }
    std::hint::cold_path();
    loop {
        let ahead = coins.time_word(0, t / 64) >> (t % 64);
        if ahead != 0 {
            return t + u64::from(ahead.trailing_zeros());
        }
        t = (t | 63) + 1;
    }
}

/// Coins addressed by step and processor; the Privilege is at `i` in step `t`. Four at a time, since a branch on each
/// would be a coin flip for the processor too.
#[inline(always)]
fn ring_halt(coins: &Coins, mut t: u64, mut i: usize, n: usize) -> u64 {
    loop {
        let mut ahead = 0u32;
        for k in 0..4 {
            ahead |= u32::from(coins.ring_coin(0, t + k, i)) << k;
            i = crate::protocol::right_of(i, n);
        }
        if ahead != 0 {
            return t + u64::from(ahead.trailing_zeros());
        }
        t += 4;
    }
}
