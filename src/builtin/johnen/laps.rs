//! `laps`: `johnen` once a single Privilege is left, visiting only the Marks.
//!
//! The scheduler then has no choice, and the Privilege advances one place a step. After one lap of it, colours differ
//! only at Marks and at the Privilege, and no Mark that waits has a Token. So the ring is legitimate as soon as one
//! Mark is left, and the colours can be forgotten.

use super::frame::{Charges, Frame};
use super::passes;
use super::privileges::merge_privileges;
use super::queues::skip_waiting;
use super::rules::{MARKS, PRIVILEGES};
use super::variables::Johnen;
use crate::engine::packed::with_bit_instructions;
use crate::engine::{Active, Chase, Progress, Stop, Walk};
use crate::experiment::{Outcome, Setup};
use crate::protocol::Shared;
use crate::random::Coins;
use crate::scheduler::Scheduler;
use fearless_simd::Level;

pub struct Laps<'a> {
    pub(super) setup: &'a Setup<Shared<Johnen>>,
    level: Level,
    /// The engines of the phase with several Privileges.
    pub(super) active: Active<Shared<Johnen>>,
    pub(super) frame: Frame<'a, true>,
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
        match scheduler {
            Scheduler::RoundRobin => passes::skip_passes(&mut self.active, &mut self.frame, *limit),
            Scheduler::Adversary(_) => skip_waiting(&mut self.active, *limit),
            _ => {}
        }
        if scheduler.serial() {
            merge_privileges(&mut self.active, model, *limit);
        }
        self.active.advance(*limit, Stop::LegitimateOrOne(PRIVILEGES));
        // One more step ends the round under way; from then on every step is a round.
        self.active.advance(*limit.min(&(self.active.time() + 1)), Stop::Legitimate);
        if self.active.counts()[MARKS] == 1 || self.active.time() == *limit {
            return self.active.stabilize();
        }

        let before = self.active.roster.clock.progress;
        self.list_marks();
        let merged = self.merge_marks();
        if merged <= before.steps + model.n as u64 {
            // Within the first lap the colours still matter.
            return self.active.stabilize();
        }
        let steps = merged.min(*limit);
        let since = steps - before.steps;
        let progress = Progress { steps, moves: before.moves + since, rounds: before.rounds + since };
        progress.outcome(merged <= *limit, *limit, [steps])
    }

    /// Under `round-robin`.
    pub fn service(&mut self, trial: u64) -> Outcome {
        self.active.begin(trial);
        passes::skip_passes(&mut self.active, &mut self.frame, self.setup.limit);
        match self.active.stabilize() {
            stabilization if stabilization.censored => Chase::never_begun(stabilization),
            _ => passes::service(&mut self.active, &mut self.frame, self.setup.limit),
        }
    }

    /// Lists the Marks in the order in which the Privilege will reach them.
    fn list_marks(&mut self) {
        let (rules, n) = (&self.setup.model.rules, self.setup.model.n);
        let privilege = self.active.roster.enabled.list[0];
        self.turns.resize(n, 0);
        self.charges.resize(n, 0);
        let mut marks = 0;
        for (turn, i) in (self.active.time() + 1..).zip((privilege..n).chain(0..privilege)) {
            // Every processor is written and only the Marks are kept, which spares a branch that is hard to predict.
            self.turns[marks] = turn;
            self.charges[marks] = Charges::at(rules, &self.active.ring.cells, i).mark;
            marks += usize::from(self.charges[marks] != 0);
        }
        self.turns.truncate(marks);
        self.charges.truncate(marks);
    }

    /// [`Self::merge`], with the coins as the scheduler addresses them.
    fn merge_marks(&mut self) -> u64 {
        let (coins, n) = (self.active.ring.coins, self.setup.model.n);
        // In step t the Privilege is at t + offset, modulo n.
        let offset = (self.active.roster.enabled.list[0] + n) as u64 - (self.active.time() + 1) % n as u64;
        with_bit_instructions(
            self.level,
            #[inline(always)]
            || {
                if self.setup.scheduler.serial() {
                    self.merge(
                        #[inline(always)]
                        |t, guess| serial_halt(&coins, t, guess),
                    )
                } else {
                    self.merge(
                        #[inline(always)]
                        |t, _| ring_halt(&coins, t, ((t + offset) % n as u64) as usize, n),
                    )
                }
            },
        )
    }

    /// The step after which one Mark is left, or some step past the limit. `halt(t, _)` is the first step from `t` on
    /// whose coin keeps a Mark where it is.
    #[inline(always)]
    fn merge(&mut self, halt: impl Fn(u64, u64) -> u64) -> u64 {
        let Johnen { n, m } = self.setup.model.rules;
        let (n, limit) = (n as u64, self.setup.limit);
        let (turns, charges) = (&mut self.turns, &mut self.charges);
        loop {
            let Some(mut from) = laps_without_meeting(turns, n, limit, &halt) else { return u64::MAX };
            // The rest of this lap, closing up the list behind the Marks that vanish.
            let count = turns.len();
            let mut kept = from;
            let mut left = count;
            while from < count {
                let ahead = if from + 1 < count { from + 1 } else { 0 };
                let halted = halt(turns[from], turns[from]);
                if halted < turns[ahead] {
                    turns[kept] = halted + n;
                    charges[kept] = charges[from];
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
    let end_of_word = guess | 63;
    if halted <= end_of_word {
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
