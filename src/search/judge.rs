//! Trials of candidate starts, against a budget, and what the threads of a search learn from them together.

use super::start_space::StartSpace;
use crate::ir::{Cell, RuleError};
use crate::random::mix;
use fearless_simd::Level;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// A start leads if its mean is the largest after this many standard errors are taken off.
const DOUBT: f64 = 2.0;

#[derive(Clone)]
pub struct Candidate {
    pub ring: Vec<Cell>,
    /// The start that it was reached from.
    pub from: String,
    pub mean: f64,
}

#[derive(Default)]
pub struct Board {
    /// The first that some trial has met. It ends the search.
    pub rule_error: OnceLock<RuleError>,
    /// How many changes were tried.
    pub tried: AtomicU64,
    /// Some trial has ended, and some trial was slow.
    pub has_timed: AtomicBool,
    pub is_slow: AtomicBool,
    /// Nobody waits for the search any more.
    pub is_over: AtomicBool,
    /// The best start so far, with a mean that it surely has.
    leader: Mutex<Option<Candidate>>,
}

impl Board {
    fn lock(&self) -> MutexGuard<'_, Option<Candidate>> {
        self.leader.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Enters a start with the `values` of some trials that it was not chosen by.
    pub fn enter(&self, candidate: &Candidate, values: &[f64]) {
        // A stabilization time's standard deviation is seldom above its mean.
        let sure = mean(values) / (1.0 + DOUBT / (values.len() as f64).sqrt());
        let mut leader = self.lock();
        if leader.as_ref().is_none_or(|leader| leader.mean < sure) {
            *leader = Some(Candidate { mean: sure, ..candidate.clone() });
        }
    }

    pub fn crown(&self, winner: Candidate) {
        *self.lock() = Some(Candidate { mean: f64::INFINITY, ..winner });
    }

    pub fn leader(&self) -> Option<Candidate> {
        self.lock().clone()
    }
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Batches double from the first size, so that a hopeless candidate costs little, and grow by at most the second,
/// so that the budget is looked at often.
const FIRST_BATCH: usize = 16;
const LARGEST_BATCH: usize = 4096;

/// Against the clock, a batch takes no longer than this, unless it is one trial.
const LONGEST_BATCH: Duration = Duration::from_millis(10);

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
    pub space: &'a StartSpace,
    pub n: usize,
    pub stop: &'a AtomicBool,
    pub board: &'a Board,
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
            || self.arena.board.is_over.load(Ordering::Relaxed)
            || self.arena.board.rule_error.get().is_some()
            || match self.budget {
                Budget::Time(time) => self.began.elapsed() >= time,
                Budget::Trials(trials) => self.trials >= trials,
            }
    }

    pub fn reseed(&mut self) {
        self.seed = mix(self.seed.wrapping_add(1));
    }

    /// The first metric of trials `0..count` from `ring`, or of as many as the budget allows.
    pub fn sample(&mut self, ring: &[Cell], count: u64) -> Vec<f64> {
        self.sample_while(ring, count, &|_| true)
    }

    /// The first metric of up to `count` trials from `ring`, run in batches while `go_on` accepts the values so far.
    pub fn sample_while(&mut self, ring: &[Cell], count: u64, go_on: &dyn Fn(&[f64]) -> bool) -> Vec<f64> {
        let trials = self.arena.space.starting_at(ring, self.seed);
        let mut runner = trials.engines().cheapest().runner(Level::new());
        let (board, began) = (self.arena.board, Instant::now());
        let mut values = Vec::new();
        let is_wanted = |values: &[f64]| (values.len() as u64) < count && (values.len() < FIRST_BATCH || go_on(values));
        while values.is_empty() || (is_wanted(&values) && !self.spent()) {
            let first = values.len();
            let batch = first.clamp(FIRST_BATCH, LARGEST_BATCH).min(self.affordable(first, began.elapsed()));
            values.resize((first + batch).min(count as usize), 0.0);
            runner.run(first as u64..values.len() as u64, &mut |trial, outcome| {
                values[trial as usize] = outcome.values[0] as f64;
                if let Some(rule_error) = outcome.rule_error {
                    board.rule_error.get_or_init(|| rule_error);
                }
            });
            self.trials += (values.len() - first) as u64;
        }
        // A start whose trials are slow leads to others like it.
        if began.elapsed().mul_f64(FIRST_BATCH as f64 / values.len() as f64) > LONGEST_BATCH {
            board.is_slow.store(true, Ordering::Relaxed);
        }
        board.has_timed.store(true, Ordering::Relaxed);
        values
    }

    /// The most trials of the next batch, given the time `taken` by those that are `done`.
    fn affordable(&self, done: usize, taken: Duration) -> usize {
        let Board { has_timed, is_slow, .. } = self.arena.board;
        match self.budget {
            Budget::Trials(_) => usize::MAX,
            Budget::Time(_) if done > 0 => (done as f64 * LONGEST_BATCH.div_duration_f64(taken)).max(1.0) as usize,
            Budget::Time(_) if has_timed.load(Ordering::Relaxed) && !is_slow.load(Ordering::Relaxed) => FIRST_BATCH,
            Budget::Time(_) => 1,
        }
    }
}
