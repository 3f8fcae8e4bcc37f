//! `bounded:K`: while a processor stays enabled without moving, no other moves more than K times.

use crate::random::Stream;
use std::collections::VecDeque;

/// The longest wait holds every other wait, so it is enough to count the moves made during it.
#[derive(Clone, Default)]
pub struct Bound {
    steps: u64,
    /// For each processor, the steps done when it was last seen enabled, plus one; 0 if it never was.
    seen: Vec<u64>,
    /// For each enabled processor, the steps done when its wait began.
    since: Vec<u64>,
    /// The movers of the steps of the longest wait, and how often each processor is among them.
    log: VecDeque<usize>,
    moves: Vec<u32>,
    allowed: Vec<usize>,
}

impl Bound {
    pub fn reset(&mut self, n: usize) {
        self.steps = 0;
        self.log.clear();
        self.seen.clear();
        self.seen.resize(n, 0);
        self.since.resize(n, 0);
        self.moves.clear();
        self.moves.resize(n, 0);
    }

    /// The mover's place in `enabled`. Whoever has waited longest has no move in the log, so someone is allowed.
    pub fn pick(&mut self, k: u32, enabled: &[usize], stream: &mut Stream) -> usize {
        let mut longest = 0;
        for &i in enabled {
            if self.steps == 0 || self.seen[i] != self.steps {
                self.since[i] = self.steps;
            }
            self.seen[i] = self.steps + 1;
            longest = longest.max(self.steps - self.since[i]);
        }
        for i in self.log.drain(..self.log.len() - longest as usize) {
            self.moves[i] -= 1;
        }
        self.allowed.clear();
        self.allowed.extend((0..enabled.len()).filter(|&rank| self.moves[enabled[rank]] < k));
        let rank = self.allowed[stream.below(self.allowed.len())];
        let mover = enabled[rank];
        self.steps += 1;
        self.since[mover] = self.steps;
        self.moves[mover] += 1;
        self.log.push_back(mover);
        rank
    }
}
