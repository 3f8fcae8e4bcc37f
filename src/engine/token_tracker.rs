//! Following the token, for service time. One that wanders counts its net advance, in either direction.

use crate::experiment::Outcome;
use crate::protocol::{left_of, right_of};

pub struct TokenTracker {
    n: usize,
    limit: u64,
    pub holder: usize,
    pub advance: i64,
    /// The steps of the first circulation.
    first_lap: Option<u64>,
}

impl TokenTracker {
    /// From a legitimate configuration, for up to `limit` steps.
    pub fn new(n: usize, limit: u64, has_token: impl Fn(usize) -> bool) -> Self {
        Self { n, limit, holder: (0..n).find(|&i| has_token(i)).unwrap_or(0), advance: 0, first_lap: None }
    }

    /// Finds the token again after so many `steps` of the chase, and gives the outcome if that is known.
    #[inline(always)]
    pub fn follow(&mut self, steps: u64, has_token: impl Fn(usize) -> bool) -> Option<Outcome> {
        let (n, holder) = (self.n, self.holder);
        let nearby = [(holder, 0), (right_of(holder, n), 1), (left_of(holder, n), -1)].into_iter();
        let mut places = nearby.chain((2..n).map(|ahead| ((holder + ahead) % n, ahead as i64)));
        let (place, moved) = places.find(|&(i, _)| has_token(i)).unwrap_or((holder, 0));
        self.holder = place;
        self.gain(steps, moved)
    }

    /// The same, for an engine that knows how many `places` the token has gone since it was last asked.
    #[inline(always)]
    pub fn gain(&mut self, steps: u64, places: i64) -> Option<Outcome> {
        if steps > self.limit {
            return Some(self.censored());
        }
        self.advance += places;
        let (advance, n) = (self.advance.unsigned_abs(), self.n as u64);
        let first_lap = *(advance >= n).then(|| self.first_lap.get_or_insert(steps))?;
        (advance >= n * n).then(|| Outcome::new(false, &[first_lap, steps]))
    }

    pub fn censored(&self) -> Outcome {
        Outcome::new(true, &[self.first_lap.unwrap_or(self.limit), self.limit])
    }

    /// Zeros are the only lower bounds that are known of a trial that never stabilizes.
    pub fn never_begun(stabilization: Outcome) -> Outcome {
        Outcome { values: [0, 0][..].into(), ..stabilization }
    }
}
