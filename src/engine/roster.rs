//! Who is enabled in a walk of `active`, and whom its round still waits for.

use super::Progress;
use super::census::{Census, Change};
use super::lineup::Lineup;
use std::hint::select_unpredictable;

#[derive(Clone, Default)]
pub struct Roster {
    pub enabled: Lineup,
    /// For an enabled processor, the steps made when it last moved or became enabled. The current round waits for it
    /// exactly if that is no later than the round's beginning, so beginning a round touches no processor.
    pub since: Vec<u64>,
    pub clock: Clock,
    // Buffers of one step.
    pub movers: Vec<usize>,
    pub woken: Vec<usize>,
}

/// The numbers of a trial, apart from its lists; the hot loop copies them into registers.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub progress: Progress,
    round_began: u64,
    /// How many processors the round still waits for.
    awaiting: usize,
}

impl Clock {
    #[inline(always)]
    pub fn begin_step(&mut self, enabled: usize, movers: usize) {
        let new_round = self.awaiting == 0;
        self.progress.rounds += u64::from(new_round);
        self.round_began = select_unpredictable(new_round, self.progress.steps, self.round_began);
        self.awaiting = select_unpredictable(new_round, enabled, self.awaiting);
        self.progress.steps += 1;
        self.progress.moves += movers as u64;
    }

    /// An enabled processor has moved or been disabled.
    #[inline(always)]
    pub fn end_wait(&mut self, since: &mut u64) {
        self.awaiting -= usize::from(*since <= self.round_began);
        *since = self.progress.steps;
    }

    pub fn end_round(&mut self) {
        self.awaiting = 0;
    }

    pub fn is_between_rounds(&self) -> bool {
        self.awaiting == 0
    }
}

impl Roster {
    pub fn restart(&mut self, n: usize) {
        self.clock = Clock::default();
        self.since.clear();
        self.since.resize(n, 0);
    }

    /// Whether the round waits for processor `i`, which is enabled.
    pub fn awaits(&self, i: usize) -> bool {
        !self.clock.is_between_rounds() && self.since[i] <= self.clock.round_began
    }

    /// Goes on from this `progress`, in a round that waits for just these processors. If there are any, a step has been made.
    pub fn resume(&mut self, progress: Progress, awaited: &[usize]) {
        self.clock = Clock { progress, round_began: 0, awaiting: awaited.len() };
        self.since.fill(progress.steps);
        awaited.iter().for_each(|&i| self.since[i] = 0);
    }

    /// Begins or ends the wait of processor `i`.
    #[inline(always)]
    pub fn note(&mut self, clock: &mut Clock, i: usize, Change { was, is }: Change) {
        if was && !is {
            clock.end_wait(&mut self.since[i]);
        } else if is && !was {
            self.since[i] = clock.progress.steps;
        }
    }

    /// Merges those who are still enabled with those who were woken.
    pub fn relist_all(&mut self, census: &Census) {
        // Only the seam can have put them out of order.
        self.woken.sort_unstable();
        let enabled = &mut self.enabled.list;
        std::mem::swap(enabled, &mut self.movers);
        enabled.clear();
        let mut woken = self.woken.iter().copied().peekable();
        for &i in self.movers.iter().filter(|&&i| census.is_enabled(i)) {
            while let Some(j) = woken.next_if(|&j| j < i) {
                enabled.push(j);
            }
            enabled.push(i);
        }
        enabled.extend(woken);
        self.woken.clear();
    }
}
