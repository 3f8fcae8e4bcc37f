//! Trials of candidate starts, against a budget.

use crate::builtin::Landscape;
use crate::protocol::{Bug, Number};
use crate::random::mix;
use fearless_simd::Level;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// Batches double from the first size, so that a hopeless candidate costs little, and grow by at most the second,
/// so that the budget is looked at often.
const FIRST_BATCH: usize = 16;
const LARGEST_BATCH: usize = 4096;

#[derive(Clone, Copy, Debug)]
pub enum Budget {
    Time(Duration),
    Trials(u64),
}

impl Budget {
    pub fn share(self, share: f64) -> Self {
        match self {
            Self::Time(time) => Self::Time(time.mul_f64(share)),
            Self::Trials(trials) => Self::Trials((trials as f64 * share) as u64),
        }
    }
}

/// What every judge of a search has.
#[derive(Clone, Copy)]
pub struct Arena<'a> {
    pub landscape: &'a dyn Landscape,
    pub n: usize,
    pub stop: &'a AtomicBool,
    /// The first that some trial has met. It ends the search.
    pub bug: &'a OnceLock<Bug>,
}

pub struct Judge<'a> {
    pub arena: Arena<'a>,
    pub seed: u64,
    pub began: Instant,
    budget: Budget,
    trials: u64,
}

impl<'a> Judge<'a> {
    pub fn new(arena: Arena<'a>, seed: u64, budget: Budget) -> Self {
        Self { arena, seed, began: Instant::now(), budget, trials: 0 }
    }

    pub fn spent(&self) -> bool {
        self.arena.stop.load(Ordering::Relaxed)
            || self.arena.bug.get().is_some()
            || match self.budget {
                Budget::Time(time) => self.began.elapsed() >= time,
                Budget::Trials(trials) => self.trials >= trials,
            }
    }

    pub fn reseed(&mut self) {
        self.seed = mix(self.seed.wrapping_add(1));
    }

    /// The first metric of trials `0..count` from `ring`, or of as many as the budget allows.
    pub fn sample(&mut self, ring: &[Number], count: u64) -> Vec<f64> {
        self.sample_while(ring, count, &|_| true)
    }

    /// The same, in batches while `go_on` accepts the values so far.
    pub fn sample_while(&mut self, ring: &[Number], count: u64, go_on: &dyn Fn(&[f64]) -> bool) -> Vec<f64> {
        let trials = self.arena.landscape.trials(ring, self.seed);
        let mut runner = trials.offers().cheapest().runner(Level::new());
        let mut values = Vec::new();
        while values.is_empty() || ((values.len() as u64) < count && go_on(&values) && !self.spent()) {
            let first = values.len();
            values.resize((2 * first).clamp(FIRST_BATCH, first + LARGEST_BATCH).min(count as usize), 0.0);
            runner.run(first as u64..values.len() as u64, &mut |trial, outcome| {
                values[trial as usize] = outcome.values[0] as f64;
                if let Some(bug) = outcome.bug {
                    self.arena.bug.get_or_init(|| bug);
                }
            });
            self.trials += (values.len() - first) as u64;
        }
        values
    }
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}
