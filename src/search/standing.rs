//! The best that is known of one ring.

use super::candidate::Candidate;
use super::evaluator::{Failure, Sample};
use crate::experiment::Schedule;
use std::sync::Arc;

/// The candidates that are kept, and the most of them that may have one exact value.
const KEPT: usize = 12;
const KEPT_TIES: usize = 3;

/// Where trials are random, each term of a candidate must pay for itself with this share of the mean.
const PRICE_OF_A_TERM: f64 = 3e-4;

#[derive(Clone)]
pub struct Entry {
    pub candidate: Candidate,
    /// The movers, if they are no longer those of the candidate's scheduler.
    pub schedule: Option<Arc<Schedule>>,
    pub sample: Sample,
    pub complexity: f64,
}

impl Entry {
    /// Whether it makes sense on a ring of any size.
    pub fn is_general(&self) -> bool {
        self.schedule.is_none() && self.candidate.is_general()
    }

    /// The mean less some standard errors, and less a little for complexity: between exact values, that only breaks ties.
    pub fn score(&self, doubt: f64) -> f64 {
        let price = if self.sample.is_exact { 1e-3 } else { PRICE_OF_A_TERM * self.sample.mean() };
        self.sample.mean() - doubt * self.sample.error() - price * self.complexity
    }

    /// What entries are ordered by. A few lucky trials must not lead.
    pub fn rank(&self) -> f64 {
        self.score(1.5)
    }
}

#[derive(Clone, Default)]
pub struct Standing {
    /// Those for any size, and those for this one alone; each the best first.
    pub general: Vec<Arc<Entry>>,
    pub special: Vec<Arc<Entry>>,
    pub failure: Option<(Candidate, Failure)>,
    /// The work of trying candidates that came from other rings.
    pub work: f64,
}

impl Standing {
    pub fn find(&self, candidate: &Candidate) -> Option<&Arc<Entry>> {
        self.general.iter().find(|entry| entry.candidate == *candidate)
    }

    pub fn best(&self) -> Option<&Arc<Entry>> {
        self.special.iter().take(1).chain(self.general.first()).max_by(|a, b| a.rank().total_cmp(&b.rank()))
    }

    /// Whether nothing slower can be found: some execution fails, or has no end within the limit.
    pub fn is_closed(&self) -> bool {
        self.failure.is_some() || self.best().is_some_and(|best| best.sample.censored == best.sample.trials)
    }

    /// Adds an entry, or its trials to those of the same candidate.
    pub fn enter(&mut self, mut entry: Entry) {
        let entries = if entry.is_general() { &mut self.general } else { &mut self.special };
        let is_same = |known: &Arc<Entry>| known.candidate == entry.candidate && known.schedule == entry.schedule;
        if let Some(place) = entries.iter().position(is_same) {
            let known = entries.remove(place);
            if !entry.sample.is_exact {
                entry.sample.merge(&known.sample);
            }
        }
        let (place, sample) = (entries.partition_point(|known| known.rank() >= entry.rank()), entry.sample);
        entries.insert(place, Arc::new(entry));
        let mut ties = 0;
        entries.retain(|known| {
            let is_tied = sample.is_exact && known.sample.mean() == sample.mean();
            ties += usize::from(is_tied);
            !is_tied || ties <= KEPT_TIES
        });
        entries.truncate(KEPT);
    }
}
