//! A whole search: the named starts, the climbs, and the tournament.

use super::climb::{Climber, FINALISTS, STAGES};
use super::judge::{Arena, Budget, Candidate, Judge, mean};
use crate::protocol::Description;
use crate::random::{TrialKey, mix};
use crate::stats::Z95;
use rayon::prelude::*;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

/// The share of the budget that the tournament gets. Ranking the named starts, and the last pilot, each take a little more.
const TOURNAMENT: f64 = 0.15;
const PILOT: f64 = 0.05;

/// Measuring what was found may take this share more.
const MEASURING: f64 = 0.5;

/// The tournament of a search that is told to stop.
const LAST_CALL: Duration = Duration::from_millis(400);

/// The trials that rank a named start, and the most that a finalist gets in a round.
const NAMED_TRIALS: u64 = 256;
const FINALIST_TRIALS: u64 = 1 << 22;

/// With a budget of trials there are this many climbers whatever the threads, so that the search is repeatable.
const CLIMBERS: usize = 4;

/// The start that is found is measured to this share of its mean, on the usual number of trials or more. A short
/// budget allows fewer, down to a handful.
const PRECISION: f64 = 0.005;
const USUAL_TRIALS: f64 = 1000.0;
const FEWEST_TRIALS: f64 = 16.0;

/// How to search for the start with the largest mean; see [`Campaign::search`](crate::Campaign::search).
#[derive(Clone, Debug)]
pub struct Search {
    pub(crate) budget: Budget,
    named_starts: bool,
    pub(crate) trials: Option<u64>,
}

impl Search {
    /// A search of this `time`, which includes the trials that measure the result, unless their number is given.
    pub fn for_time(time: Duration) -> Self {
        Self { budget: Budget::Time(time), named_starts: true, trials: None }
    }

    /// A search of about this many trials. Unlike a search for some time, it finds the same start on any machine.
    pub fn for_trials(trials: u64) -> Self {
        Self { budget: Budget::Trials(trials), named_starts: true, trials: None }
    }

    /// Whether the protocol's named starts are beginnings too, as they are by default.
    pub fn named_starts(self, named_starts: bool) -> Self {
        Self { named_starts, ..self }
    }

    /// The fresh trials that measure the result. By default a pilot chooses their number.
    pub fn measured_on(self, trials: u64) -> Self {
        Self { trials: Some(trials), ..self }
    }

    /// Crowns the best start, and gives the trials that should measure it. A search for some time has until the `deadline`.
    pub(crate) fn run(&self, arena: Arena, protocol: &Description, seed: u64, deadline: Option<Instant>) -> u64 {
        let left = || deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let shares = 1.0 + 2.0 * PILOT + if self.trials.is_some() { 0.0 } else { MEASURING };
        let budget = left().map_or(self.budget, |left| Budget::Time(left.div_f64(shares)));
        let winner = Self { budget, ..*self }.winner(arena, protocol, seed);
        arena.board.crown(winner.clone());
        if self.trials.is_some() || arena.stop.load(Ordering::Relaxed) {
            return self.trials.unwrap_or(0);
        }
        let mut judge = Judge::new(arena, seed, budget.share(PILOT));
        judge.reseed();
        let pilot = judge.sample(&winner.ring, STAGES[3]);
        let affordable = match (budget.share(MEASURING), left().unwrap_or_default()) {
            (Budget::Trials(trials), _) => (trials as f64).max(FEWEST_TRIALS),
            (Budget::Time(time), left) => {
                let each_thread = time.min(left).div_duration_f64(judge.began.elapsed()) * pilot.len() as f64;
                each_thread.floor() * rayon::current_num_threads() as f64
            }
        };
        trials_for_precision(&pilot).min(affordable) as u64
    }

    fn winner(&self, arena: Arena, protocol: &Description, seed: u64) -> Candidate {
        let mut judge = Judge::new(arena, seed, self.budget.share(PILOT));
        judge.reseed();
        let mut named = Vec::new();
        for start in protocol.starts.iter().filter(|_| self.named_starts) {
            if let Some(ring) = arena.space.draw(&start.name, TrialKey::new(judge.seed, arena.n, 0)) {
                let values = judge.sample(&ring, NAMED_TRIALS);
                let candidate = Candidate { mean: mean(&values), ring, from: start.name.clone() };
                arena.board.enter(&candidate, &values);
                named.push(candidate);
            }
        }
        named.sort_by(|a, b| a.mean.total_cmp(&b.mean));

        let (climbers, budget) = match self.budget {
            Budget::Time(_) => (rayon::current_num_threads(), self.budget.share(1.0 - TOURNAMENT)),
            Budget::Trials(_) => (CLIMBERS, self.budget.share((1.0 - TOURNAMENT) / CLIMBERS as f64)),
        };
        let climb = |climber: usize| {
            let judge = Judge::new(arena, mix(mix(seed) ^ mix(climber as u64 + 2)), budget);
            // The best named starts go to different climbers, and are climbed first.
            Climber::run(judge, named.iter().rev().skip(climber).step_by(climbers).cloned()).ends
        };
        let mut finalists: Vec<_> = (0..climbers).into_par_iter().with_max_len(1).flat_map_iter(climb).collect();
        finalists.sort_by(|a, b| b.mean.total_cmp(&a.mean));
        finalists.truncate(FINALISTS);
        finalists.splice(0..0, named);
        let is_stopped = || arena.stop.load(Ordering::Relaxed);
        let winner =
            (!is_stopped()).then(|| tournament(arena, judge.seed, self.budget.share(TOURNAMENT), finalists.clone()));
        winner.filter(|_| !is_stopped()).unwrap_or_else(|| {
            tournament(Arena { stop: &arena.board.is_over, ..arena }, judge.seed, Budget::Time(LAST_CALL), finalists)
        })
    }
}

/// Successive halving: each round measures the survivors on new common seeds, and keeps the better half.
fn tournament(arena: Arena, seed: u64, budget: Budget, mut finalists: Vec<Candidate>) -> Candidate {
    let rounds = finalists.len().next_power_of_two().ilog2();
    for round in 0..rounds {
        let turns = match budget {
            Budget::Time(_) => finalists.len().div_ceil(rayon::current_num_threads()),
            Budget::Trials(_) => finalists.len(),
        };
        let budget = budget.share(1.0 / (f64::from(rounds) * turns as f64));
        finalists.par_iter_mut().with_max_len(1).for_each(|finalist| {
            let mut judge = Judge::new(arena, seed, budget);
            (0..=round).for_each(|_| judge.reseed());
            let values = judge.sample(&finalist.ring, FINALIST_TRIALS);
            finalist.mean = mean(&values);
            arena.board.enter(finalist, &values);
        });
        finalists.sort_by(|a, b| b.mean.total_cmp(&a.mean));
        finalists.truncate(finalists.len().div_ceil(2));
    }
    finalists.swap_remove(0)
}

/// The trials that give a mean to [`PRECISION`], judging by some.
fn trials_for_precision(pilot: &[f64]) -> f64 {
    let centre = mean(pilot).max(1.0);
    let variance = mean(&pilot.iter().map(|value| (value / centre - 1.0).powi(2)).collect::<Vec<_>>());
    (variance * (Z95 / PRECISION).powi(2)).max(USUAL_TRIALS)
}
