//! A whole search: the named starts, the climbs, and the tournament.

use super::climb::{Candidate, Climber, FINALISTS, STAGES};
use super::judge::{Arena, Budget, Judge, mean};
use crate::campaign::{Campaign, Experiment, Goal, Plan, pool};
use crate::engine::Engine;
use crate::error::{Error, Result, require};
use crate::experiment::{Measure, Request};
use crate::protocol::{Description, Number};
use crate::random::{TrialKey, mix};
use crate::stats::Z95;
use crate::store::Results;
use rayon::prelude::*;
use std::sync::OnceLock;
use std::sync::atomic::Ordering;
use std::time::Duration;

/// The share of the budget that the tournament gets. Ranking the named starts, and the last pilot, each take a little more.
const TOURNAMENT: f64 = 0.15;
const PILOT: f64 = 0.05;

/// So many trials rank the named starts; a finalist gets up to so many in a round.
const NAMED_TRIALS: u64 = 256;
const FINALIST_TRIALS: u64 = 1 << 22;

/// With a budget of trials there are this many climbers whatever the threads, so that the search is repeatable.
const CLIMBERS: usize = 4;

/// Beyond this, a move of one processor changes the mean by far less than any affordable number of trials can see.
const LARGEST_RING: u64 = 4096;

/// The start that is found is measured to this share of its mean, on the usual number of trials or more. A short
/// budget allows fewer, down to a handful.
const PRECISION: f64 = 0.005;
const USUAL_TRIALS: f64 = 1000.0;
const FEWEST_TRIALS: f64 = 16.0;

/// How to search for the start with the largest mean; see [`Campaign::search`].
#[derive(Clone, Debug)]
pub struct Search {
    budget: Budget,
    named_starts: bool,
    trials: Option<u64>,
}

/// The worst start that a search has found. Its mean is a lower bound on the worst case.
#[non_exhaustive]
pub struct Found {
    /// The configuration, as a start file has it.
    pub configuration: String,
    /// How many configurations were tried.
    pub candidates: u64,
    /// The start that the best one was reached from.
    pub from: String,
    /// The fresh trials that should measure it.
    trials: u64,
    pub(crate) experiment: Experiment,
}

impl Search {
    /// For about so long.
    pub fn for_time(time: Duration) -> Self {
        Self { budget: Budget::Time(time), named_starts: true, trials: None }
    }

    /// For about so many trials. Unlike a search for some time, it finds the same start on any machine.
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

    /// The best configuration, and how many were tried.
    fn run(&self, arena: Arena, protocol: &Description, seed: u64) -> Result<(Candidate, u64)> {
        let mut judge = Judge::new(arena, seed, self.budget.share(PILOT));
        judge.reseed();
        let mut named = Vec::new();
        for start in protocol.starts.iter().filter(|_| self.named_starts) {
            if let Some(ring) = arena.landscape.draw(&start.name, TrialKey::new(judge.seed, arena.n, 0)) {
                named.push(Candidate {
                    mean: mean(&judge.sample(&ring, NAMED_TRIALS)),
                    ring,
                    from: start.name.clone(),
                });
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
            let Climber { ends, tried, .. } =
                Climber::run(judge, named.iter().rev().skip(climber).step_by(climbers).cloned());
            (ends, tried)
        };
        let (ends, tried): (Vec<_>, Vec<u64>) = (0..climbers).into_par_iter().with_max_len(1).map(climb).unzip();
        let mut finalists: Vec<_> = ends.into_iter().flatten().collect();
        finalists.sort_by(|a, b| b.mean.total_cmp(&a.mean));
        finalists.truncate(FINALISTS);
        finalists.splice(0..0, named);
        let winner = self.tournament(arena, judge.seed, finalists);
        if let Some(bug) = arena.bug.get() {
            return Err(bug.clone().into());
        }
        if arena.stop.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        Ok((winner, tried.iter().sum()))
    }

    /// Successive halving: each round measures the survivors on new common seeds, and keeps the better half.
    fn tournament(&self, arena: Arena, seed: u64, mut finalists: Vec<Candidate>) -> Candidate {
        let rounds = finalists.len().next_power_of_two().ilog2();
        for round in 0..rounds {
            let at_once = match self.budget {
                Budget::Time(_) => rayon::current_num_threads().min(finalists.len()),
                Budget::Trials(_) => 1,
            };
            let budget = self.budget.share(TOURNAMENT * at_once as f64 / (f64::from(rounds) * finalists.len() as f64));
            finalists.par_iter_mut().with_max_len(1).for_each(|finalist| {
                let mut judge = Judge::new(arena, seed, budget);
                (0..=round).for_each(|_| judge.reseed());
                finalist.mean = mean(&judge.sample(&finalist.ring, FINALIST_TRIALS));
            });
            finalists.sort_by(|a, b| b.mean.total_cmp(&a.mean));
            finalists.truncate(finalists.len().div_ceil(2));
        }
        finalists.swap_remove(0)
    }

    /// The trials that give the mean from `ring` to [`PRECISION`], or as many as half the budget again affords.
    fn trials_to_measure(&self, arena: Arena, seed: u64, ring: &[Number]) -> u64 {
        let mut judge = Judge::new(arena, seed, self.budget.share(PILOT));
        judge.reseed();
        let pilot = judge.sample(ring, STAGES[3]);
        let centre = mean(&pilot).max(1.0);
        let variance = mean(&pilot.iter().map(|value| (value / centre - 1.0).powi(2)).collect::<Vec<_>>());
        let affordable = match self.budget.share(0.5) {
            Budget::Time(time) => {
                time.div_duration_f64(judge.began.elapsed()) * (pilot.len() * rayon::current_num_threads()) as f64
            }
            Budget::Trials(trials) => trials as f64,
        };
        (variance * (Z95 / PRECISION).powi(2)).max(USUAL_TRIALS).min(affordable).max(FEWEST_TRIALS) as u64
    }
}

impl Campaign {
    /// Searches the ring of a plan of one experiment, whatever its start, with this campaign's catalog and threads.
    pub fn search(&self, plan: &Plan, search: &Search) -> Result<Found> {
        plan.check_single()?;
        if let Some(trials) = search.trials {
            Goal::Trials(trials).check()?;
        }
        let pool = pool(self.resources()?.0)?;
        let named = plan.protocol(&self.catalog)?;
        let find = |n: u64, request: Request| {
            require!(
                n <= LARGEST_RING,
                "the search takes rings of up to {LARGEST_RING}; compare named starts with `run`"
            );
            require!(
                request.measure != Measure::Availability,
                "the search is for the longest time, and availability is none; compare starts with `run`"
            );
            let (instance, protocol) = named.instance(n)?;
            // Only message passing can be known never to settle, and the trials of a worst scheduler are dear to make.
            if named.description().passes_messages {
                let (trials, start) = instance.trials(Request { start: "random", ..request })?;
                Experiment::new(trials, &protocol, &start, Engine::Auto)?.check_ends()?;
            }
            let landscape = instance.landscape(request)?;
            let bug = OnceLock::new();
            let arena = Arena { landscape: &*landscape, n: n as usize, stop: &self.stop, bug: &bug };
            let description = named.description();
            let (Candidate { ring, from, .. }, candidates) =
                pool.install(|| search.run(arena, description, request.seed))?;
            let trials =
                search.trials.unwrap_or_else(|| pool.install(|| search.trials_to_measure(arena, request.seed, &ring)));
            let experiment = Experiment::new(landscape.trials(&ring, request.seed), &protocol, "found", Engine::Auto)?;
            Ok(Found { configuration: landscape.text(&ring), candidates, from, trials, experiment })
        };
        Ok(plan.map(find)?.swap_remove(0))
    }

    /// Measures the start that a search found, on the plan's own seed, which the search has not used.
    pub fn measure(&self, found: &Found) -> Result<Results> {
        self.check_options()?;
        self.run_jobs(vec![(found.experiment.clone(), Goal::Trials(found.trials))])
    }
}
