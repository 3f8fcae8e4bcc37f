//! What the threads of a search know together. The caller can take its best start at any moment.

use crate::ir::{Cell, RuleError};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// A start leads if its mean is the largest after so many standard errors are taken off.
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
