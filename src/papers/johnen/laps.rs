//! `laps`: `johnen` at the cost of its Marks. Each scheduler has a shortcut of its own while there are several Privileges.
//!
//! With one left, the scheduler has no choice, and the Privilege advances one place a step. After one lap of it, colours differ
//! only at Marks and at the Privilege, and no Mark that waits has a Token. So the ring is legitimate as soon as one
//! Mark is left, and the colours can be forgotten.

use super::cell::Charges;
use super::frame::Frame;
use super::halts::{Course, are_sparse, ring_halt, serial_halt, serial_laps};
use super::merging::merge_privileges;
use super::passes;
use super::queues::skip_waiting;
use super::rules::{MARKS, PRIVILEGES, SstcSetup};
use super::variables::Johnen;
use crate::engine::simd::with_bit_instructions;
use crate::engine::{Active, Progress, Simulator, Stop, TokenTracker};
use crate::experiment::{Outcome, Scheduler, Setup};
use crate::protocol::SharedStateAdapter;
use fearless_simd::Level;
use std::rc::Rc;

/// On a smaller ring the Marks too often merge first, and the trial has to be made again with its colours.
const SMALLEST_BLIND: usize = 12;

pub struct Laps {
    pub(super) setup: Rc<SstcSetup<true>>,
    level: Level,
    /// The engines of the phase with several Privileges.
    pub(super) active: Active<SharedStateAdapter<Johnen>>,
    pub(super) frame: Frame<true>,
    /// For each Mark, the step in which its holder moves next; increasing.
    turns: Vec<u64>,
    charges: Vec<u8>,
    courses: Vec<Course>,
}

impl Laps {
    pub fn new(setup: Rc<SstcSetup<true>>, level: Level) -> Self {
        Self {
            active: Active::new(&setup),
            frame: Frame::new(setup.clone(), level),
            setup,
            level,
            turns: vec![],
            charges: vec![],
            courses: vec![],
        }
    }

    pub fn trial(&mut self, trial: u64) -> Outcome {
        let setup = self.setup.clone();
        let Setup { scheduler, limit, .. } = &**setup;
        if *scheduler == Scheduler::Synchronous {
            // Privileges that move together never merge.
            self.frame.begin(trial);
            if self.frame.privileges() > 1 {
                return self.frame.finish();
            }
        }
        self.active.begin(trial);
        let is_colour_blind =
            *scheduler == Scheduler::Central && setup.n >= SMALLEST_BLIND && self.active.counts()[PRIVILEGES] > 1;
        match scheduler {
            _ if is_colour_blind => merge_privileges(&mut self.active, self.setup.key(trial).scheduler(), *limit),
            Scheduler::RoundRobin => passes::skip_passes(&mut self.active, &mut self.frame, *limit),
            Scheduler::Adversary(_) => skip_waiting(&mut self.active, *limit),
            _ => {}
        }
        self.active.advance(*limit, Stop::LegitimateOrOne(PRIVILEGES));
        // One more step ends the round under way; from then on every step is a round.
        self.active.advance(*limit.min(&(self.active.time() + 1)), Stop::Legitimate);
        let before = self.active.tracker.clock.progress;
        let merged = match self.active.counts()[MARKS] {
            1 => before.steps,
            _ if before.steps == *limit => return self.active.stabilize(),
            _ => self.merge_marks(),
        };
        if merged <= before.steps + setup.n as u64 {
            // Within the first lap the colours still matter.
            if is_colour_blind {
                self.active.begin(trial);
            }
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
            stabilization if stabilization.censored => TokenTracker::never_begun(stabilization),
            _ => passes::service(&mut self.active, &mut self.frame, self.setup.limit),
        }
    }

    /// Lists the Marks in the order in which the Privilege will reach them.
    fn list_marks(&mut self) {
        let (rules, n) = (&*self.setup.rules.rules, self.setup.n);
        let privilege = self.active.tracker.enabled.list[0];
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
        self.list_marks();
        let (coins, n, limit, level) = (self.active.ring.coins, self.setup.n, self.setup.limit, self.level);
        // In step t the Privilege is at t + offset, modulo n.
        let offset = (self.active.tracker.enabled.list[0] + n) as u64 - (self.active.time() + 1) % n as u64;
        let skip = |turns: &mut [u64], courses: &mut Vec<Course>| {
            if are_sparse(turns.len(), n as u64) {
                fearless_simd::dispatch!(level, simd => serial_laps(simd, &coins, turns, courses, n as u64, limit));
            }
        };
        with_bit_instructions(
            level,
            #[inline(always)]
            || match self.setup.scheduler.serial() {
                true => self.merge(
                    #[inline(always)]
                    |t| serial_halt(&coins, t),
                    skip,
                ),
                false => self.merge(
                    #[inline(always)]
                    |t| ring_halt(&coins, t, ((t + offset) % n as u64) as usize, n),
                    |_, _| {},
                ),
            },
        )
    }

    /// The step after which one Mark is left, or some step past the limit. `halt(t)` is the first step from `t` on whose
    /// coin keeps a Mark where it is, and `skip` may make some laps in which none meet.
    #[inline(always)]
    fn merge(&mut self, halt: impl Fn(u64) -> u64, skip: impl Fn(&mut [u64], &mut Vec<Course>)) -> u64 {
        let (rules, n, limit) = (*self.setup.rules.rules, self.setup.n as u64, self.setup.limit);
        let (turns, charges) = (&mut self.turns, &mut self.charges);
        while turns[0] <= limit {
            skip(turns, &mut self.courses);
            // One lap, closing up the list behind the Marks that vanish.
            let count = turns.len();
            let (mut from, mut kept, mut left) = (0, 0, count);
            while from < count {
                let ahead = if from + 1 < count { from + 1 } else { 0 };
                let halted = halt(turns[from]);
                if halted < turns[ahead] {
                    turns[kept] = halted + n;
                    charges[kept] = charges[from];
                    kept += 1;
                } else {
                    charges[ahead] = rules.add(charges[ahead], charges[from]);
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
        u64::MAX
    }
}
