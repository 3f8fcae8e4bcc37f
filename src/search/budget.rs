//! How much a search may do, and its own random numbers.

use crate::random::{Stream, TrialKey};
use std::time::{Duration, Instant};

/// Work is counted in moves of about this duration, and never timed, so that a search without a deadline is repeatable.
const SECONDS_PER_MOVE: f64 = 1e-7;

/// A budget of trials allows this many moves for each.
const MOVES_PER_TRIAL: f64 = 100.0;

#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// In moves, over all threads. With a deadline it is only an estimate, by which the work is divided.
    pub work: f64,
    pub trials: f64,
    pub deadline: Option<Instant>,
}

impl Budget {
    pub fn of_time(time: Duration, threads: usize) -> Self {
        Self {
            deadline: Instant::now().checked_add(time),
            ..Self::of_processor_time(time.as_secs_f64() * threads as f64)
        }
    }

    pub fn of_processor_time(seconds: f64) -> Self {
        Self { work: seconds / SECONDS_PER_MOVE, trials: f64::INFINITY, deadline: None }
    }

    pub fn of_trials(trials: u64) -> Self {
        Self { work: trials as f64 * MOVES_PER_TRIAL, trials: trials as f64, deadline: None }
    }

    /// A share for one of several tasks, which have the same deadline.
    pub fn part(self, share: f64) -> Self {
        Self { work: share * self.work, trials: share * self.trials, ..self }
    }

    /// Splits off this share of what is left, for a phase that begins now.
    pub fn take(&mut self, share: f64) -> Self {
        let Some(deadline) = self.deadline else {
            let phase = self.part(share);
            *self = self.part(1.0 - share);
            return phase;
        };
        let time = deadline.saturating_duration_since(Instant::now()).mul_f64(share);
        Self::of_time(time, rayon::current_num_threads())
    }

    /// If it has a deadline, with the work that can be done at this share of the usual speed.
    pub fn paced(self, pace: f64) -> Self {
        if self.deadline.is_some() { Self { work: pace * self.work, ..self } } else { self }
    }

    pub fn is_late(self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}

/// What has been spent of a budget.
#[derive(Clone, Copy)]
pub struct Meter {
    pub budget: Budget,
    pub work: f64,
    pub trials: f64,
}

impl Meter {
    pub fn new(budget: Budget) -> Self {
        Self { budget, work: 0.0, trials: 0.0 }
    }

    /// The share that is spent.
    pub fn fraction(&self) -> f64 {
        (self.work / self.budget.work).max(self.trials / self.budget.trials)
    }

    pub fn is_spent(&self) -> bool {
        self.fraction() >= 1.0 || self.budget.is_late()
    }
}

/// The random choices of the search itself.
pub struct Chooser(Stream);

impl Chooser {
    pub fn new(seed: u64, task: u64) -> Self {
        Self(TrialKey::new(seed, 0, task).scheduler())
    }

    pub fn below(&mut self, k: usize) -> usize {
        self.0.below(k)
    }

    /// Uniform in [0, 1).
    pub fn fraction(&mut self) -> f64 {
        (self.0.word() >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn chance(&mut self, p: f64) -> bool {
        self.fraction() < p
    }

    /// Uniform from `low` to `high`, with both.
    pub fn between(&mut self, low: i64, high: i64) -> i64 {
        low + self.below((high - low + 1) as usize) as i64
    }

    pub fn one_of<'a, T>(&mut self, some: &'a [T]) -> &'a T {
        &some[self.below(some.len())]
    }
}
