//! Who is enabled in a walk of `active`, and whom its round still waits for.

use super::configuration::{Change, Progress, Status};
use super::enabled_set::EnabledSet;
use std::hint::select_unpredictable;

#[derive(Clone, Default)]
pub struct RoundTracker {
    pub enabled: EnabledSet,
    /// For an enabled processor, the parity of the round in which it last moved or became enabled. That is this round or the
    /// one before, and so says whether this one waits for it; and beginning a round touches no processor.
    pub stamps: Vec<bool>,
    pub clock: Clock,
    // Buffers of one step.
    pub movers: Vec<usize>,
    pub woken: Vec<usize>,
}

/// The numbers of a trial, apart from its lists; the hot loop copies them into registers.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub progress: Progress,
    /// How many processors the round still waits for.
    awaiting: usize,
}

impl Clock {
    #[inline(always)]
    pub fn begin_step(&mut self, enabled: usize, movers: usize) {
        let new_round = self.awaiting == 0;
        self.progress.rounds += u64::from(new_round);
        self.awaiting = select_unpredictable(new_round, enabled, self.awaiting);
        self.progress.steps += 1;
        self.progress.moves += movers as u64;
    }

    #[inline(always)]
    pub fn stamp(&self) -> bool {
        self.progress.rounds % 2 == 1
    }

    /// An enabled processor has moved or been disabled.
    #[inline(always)]
    pub fn end_wait(&mut self, stamp: &mut bool) {
        self.awaiting -= usize::from(*stamp != self.stamp());
        *stamp = self.stamp();
    }

    pub fn is_between_rounds(&self) -> bool {
        self.awaiting == 0
    }
}

impl RoundTracker {
    pub fn restart(&mut self, n: usize) {
        self.clock = Clock::default();
        self.stamps.clear();
        self.stamps.resize(n, false);
    }

    /// The next round waits for all who are enabled.
    pub fn end_round(&mut self) {
        self.clock.awaiting = 0;
        self.enabled.listed().iter().for_each(|&i| self.stamps[i] = self.clock.stamp());
    }

    /// Whether the round waits for processor `i`, which is enabled.
    pub fn awaits(&self, i: usize) -> bool {
        self.stamps[i] != self.clock.stamp()
    }

    /// Goes on from this `progress`, in a round that waits for just these processors.
    pub fn resume(&mut self, progress: Progress, awaited: &[usize]) {
        self.clock = Clock { progress, awaiting: awaited.len() };
        self.stamps.fill(self.clock.stamp());
        awaited.iter().for_each(|&i| self.stamps[i] ^= true);
    }

    /// Begins or ends the wait of processor `i`.
    #[inline(always)]
    pub fn note(&mut self, clock: &mut Clock, i: usize, Change { was, is }: Change) {
        if was && !is {
            clock.end_wait(&mut self.stamps[i]);
        } else if is && !was {
            self.stamps[i] = clock.stamp();
        }
    }

    /// Merges those who are still enabled with those who were woken.
    pub fn relist_all(&mut self, status: &Status) {
        // Only the seam can have put them out of order.
        self.woken.sort_unstable();
        let enabled = &mut self.enabled.list;
        std::mem::swap(enabled, &mut self.movers);
        enabled.clear();
        let mut woken = self.woken.iter().copied().peekable();
        for &i in self.movers.iter().filter(|&&i| status.is_enabled(i)) {
            while let Some(j) = woken.next_if(|&j| j < i) {
                enabled.push(j);
            }
            enabled.push(i);
        }
        enabled.extend(woken);
        self.woken.clear();
    }
}
