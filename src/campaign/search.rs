//! The search for the start with the largest mean: iterated local search on common random numbers.
//!
//! A climb judges its moves on few trials at first and on more later, with new seeds at each stage, so that it cannot
//! settle on lucky ones. The climbs' ends then meet in a tournament.

use super::experiment::Request;
use super::{Campaign, Experiment, Goal, Plan};
use crate::engine::{Setup, Simulate};
use crate::error::{Error, Result, require};
use crate::protocol::{Dice, Start};
use crate::random::{Sampler, TrialKey, mix};
use crate::stats::Z95;
use rayon::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The trials that judge a move, at each stage of a climb.
const STAGES: [u64; 4] = [32, 128, 512, 2048];

/// The share of the budget that the tournament gets, and how many take part.
const TOURNAMENT: f64 = 0.15;
const FINALISTS: usize = 32;

/// With a budget of trials there are this many climbers whatever the threads, so that the search is repeatable.
const CLIMBERS: usize = 4;

/// Beyond this, a move of one processor changes the mean by far less than any affordable number of trials can see.
const LARGEST_RING: u64 = 4096;

#[derive(Clone, Copy)]
pub enum Budget {
    Time(Duration),
    Trials(u64),
}

impl Budget {
    fn share(self, share: f64) -> Self {
        match self {
            Self::Time(time) => Self::Time(time.mul_f64(share)),
            Self::Trials(trials) => Self::Trials((trials as f64 * share) as u64),
        }
    }
}

pub struct Search {
    pub budget: Budget,
    /// Whether the named starts are beginnings too.
    pub named: bool,
    /// The fresh trials that measure the result, unless a pilot is to choose their number.
    pub trials: Option<u64>,
    pub stop: Arc<AtomicBool>,
}

pub struct Found {
    /// The configuration, as a start file has it.
    pub text: String,
    /// How many configurations were tried, and the start that the best one was reached from.
    pub candidates: u64,
    pub from: String,
    /// The fresh trials that should measure it.
    pub trials: u64,
    pub experiment: Experiment,
}

#[derive(Clone)]
pub(super) struct Candidate<Cell> {
    pub ring: Vec<Cell>,
    pub from: String,
    mean: f64,
}

/// Runs trials against a budget.
struct Judge<'a, M: Simulate> {
    setup: Setup<M>,
    search: &'a Search,
    budget: Budget,
    began: Instant,
    trials: u64,
}

impl<'a, M: Simulate> Judge<'a, M> {
    fn new(setup: &Setup<M>, search: &'a Search, budget: Budget) -> Self {
        Self { setup: setup.clone(), search, budget, began: Instant::now(), trials: 0 }
    }

    fn spent(&self) -> bool {
        self.search.stop.load(Ordering::Relaxed)
            || match self.budget {
                Budget::Time(time) => self.began.elapsed() >= time,
                Budget::Trials(trials) => self.trials >= trials,
            }
    }

    /// The first metric of trials `0..count` from `ring`, in doubling batches while `go_on` and the budget allow.
    fn sample(&mut self, ring: &[M::Cell], count: u64, go_on: impl Fn(&[f64]) -> bool) -> Vec<f64> {
        self.setup.start = Start::Given(ring.into());
        let mut runner = M::runner(&self.setup, M::engines(&self.setup)[0], fearless_simd::Level::new());
        let mut values = Vec::new();
        while values.is_empty() || ((values.len() as u64) < count && go_on(&values) && !self.spent()) {
            let first = values.len();
            values.resize((2 * first).clamp(16, first + 4096).min(count as usize), 0.0);
            runner.run(first as u64..values.len() as u64, &mut |trial, outcome| {
                values[trial as usize] = outcome.values[0] as f64
            });
            self.trials += (values.len() - first) as u64;
        }
        values
    }

    fn reseed(&mut self) {
        self.setup.seed = mix(self.setup.seed.wrapping_add(1));
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Whether the paired differences so far leave the challenger a chance.
fn may_win(challenger: &[f64], holder: &[f64]) -> bool {
    let count = challenger.len() as f64;
    let (sum, squares) =
        challenger.iter().zip(holder).fold((0.0, 0.0), |(s, q), (a, b)| (s + (a - b), q + (a - b) * (a - b)));
    sum > -1.5 * (squares - sum * sum / count).max(0.0).sqrt() && (squares > 0.0 || count < 64.0)
}

/// One or a few changes: a processor drawn anew, two swapped, or one moved elsewhere.
fn mutate<M: Simulate>(model: &M, ring: &mut [M::Cell], dice: &mut Sampler) {
    loop {
        let [i, j] = [(); 2].map(|()| dice.fresh().below(ring.len() as u32) as usize);
        match dice.below(8) {
            0 => ring.swap(i, j),
            1 => ring[i.min(j)..=i.max(j)].rotate_left(1),
            2 => ring[i] = ring[j],
            _ => ring[i] = model.vary(ring[i], dice),
        }
        if dice.below(3) > 0 {
            return;
        }
    }
}

impl Search {
    /// The best configuration, and how many were tried.
    pub(super) fn run<M: Simulate>(&self, setup: &Setup<M>) -> Result<(Candidate<M::Cell>, u64)> {
        let starts = M::ABOUT
            .starts
            .iter()
            .filter(|_| self.named)
            .filter_map(|(name, _)| Start::parse(&*setup.model, name).ok());
        let mut judge = Judge::new(setup, self, self.budget.share(0.05));
        judge.reseed();
        let named = |(start, from): (Start<M::Cell>, String)| {
            let mut ring = Vec::new();
            start.fill(&*setup.model, judge.setup.key(0), &mut ring);
            Candidate { mean: mean(&judge.sample(&ring, 256, |_| true)), ring, from }
        };
        let mut named: Vec<_> = starts.map(named).collect();
        named.sort_by(|a, b| a.mean.total_cmp(&b.mean));

        let (climbers, budget) = match self.budget {
            Budget::Time(_) => (rayon::current_num_threads(), self.budget.share(1.0 - TOURNAMENT)),
            Budget::Trials(_) => (CLIMBERS, self.budget.share((1.0 - TOURNAMENT) / CLIMBERS as f64)),
        };
        let climb = |climber: usize| {
            let mut judge = Judge::new(setup, self, budget);
            judge.setup.seed = mix(mix(setup.seed) ^ mix(climber as u64 + 2));
            // The best named starts go to different climbers, and are climbed first.
            self.climbs(judge, named.iter().rev().skip(climber).step_by(climbers).cloned())
        };
        let (ends, tried): (Vec<_>, Vec<u64>) = (0..climbers).into_par_iter().with_max_len(1).map(climb).unzip();
        let mut finalists: Vec<_> = ends.into_iter().flatten().collect();
        finalists.sort_by(|a, b| b.mean.total_cmp(&a.mean));
        finalists.truncate(FINALISTS);
        finalists.splice(0..0, named);
        let winner = self.tournament(&judge.setup, finalists);
        if self.stop.load(Ordering::Relaxed) {
            return Err(Error::Interrupted);
        }
        Ok((winner, tried.iter().sum()))
    }

    /// The trials that give the mean from `ring` to ±0.5%, or as many as half the budget again affords.
    pub(super) fn trials_to_measure<M: Simulate>(&self, setup: &Setup<M>, ring: &[M::Cell]) -> u64 {
        let mut judge = Judge::new(setup, self, self.budget.share(0.05));
        judge.reseed();
        let pilot = judge.sample(ring, STAGES[3], |_| true);
        let centre = mean(&pilot).max(1.0);
        let spread = mean(&pilot.iter().map(|value| (value / centre - 1.0).powi(2)).collect::<Vec<_>>());
        let affordable = match self.budget.share(0.5) {
            Budget::Time(time) => {
                time.div_duration_f64(judge.began.elapsed()) * (pilot.len() * rayon::current_num_threads()) as f64
            }
            Budget::Trials(trials) => trials as f64,
        };
        (spread * (Z95 / 0.005).powi(2)).max(1000.0).min(affordable).max(16.0) as u64
    }

    /// Climbs from the given beginnings, and then in turn from a random configuration and from a shaken best one.
    fn climbs<M: Simulate>(
        &self,
        mut judge: Judge<M>,
        mut given: impl Iterator<Item = Candidate<M::Cell>>,
    ) -> (Vec<Candidate<M::Cell>>, u64) {
        let (model, n) = (judge.setup.model.clone(), judge.setup.model.n());
        let mut dice = TrialKey::new(judge.setup.seed, n, u64::MAX).start();
        let (mut ends, mut tried): (Vec<Candidate<M::Cell>>, u64) = (Vec::new(), 0);
        while ends.is_empty() || !judge.spent() {
            let best = ends.first().cloned();
            let mut here = given.next().unwrap_or_else(|| match best.clone().filter(|_| dice.fresh().coin()) {
                Some(mut shaken) => {
                    (0..3).for_each(|_| mutate(&*model, &mut shaken.ring, &mut dice));
                    shaken
                }
                None => Candidate {
                    ring: (0..n).map(|_| model.random_cell(dice.fresh())).collect(),
                    from: "random".into(),
                    mean: 0.0,
                },
            });
            if !model.admits(&here.ring) {
                continue;
            }
            for trials in STAGES {
                judge.reseed();
                let mut holder = judge.sample(&here.ring, trials, |_| true);
                // The later stages are for climbs that may beat the best.
                if trials > STAGES[1] && best.as_ref().is_some_and(|best| mean(&holder) < 0.88 * best.mean) {
                    break;
                }
                let mut failures = 0;
                while failures < 100 + 20 * n && !judge.spent() {
                    let mut ring = here.ring.clone();
                    mutate(&*model, &mut ring, &mut dice);
                    failures += 1;
                    if ring != here.ring && model.admits(&ring) {
                        let challenger = judge.sample(&ring, trials, |so_far| may_win(so_far, &holder));
                        tried += 1;
                        if challenger == holder[..challenger.len().min(holder.len())] {
                            here.ring = ring;
                        } else if challenger.len() == holder.len() && mean(&challenger) > mean(&holder) {
                            (here.ring, holder, failures) = (ring, challenger, 0);
                        }
                    }
                }
            }
            judge.reseed();
            here.mean = mean(&judge.sample(&here.ring, 2 * STAGES[3], |_| true));
            // A climb that the budget cut short has no reliable mean, so it goes to the tournament in any case.
            if judge.spent() {
                here.mean = f64::INFINITY;
            }
            ends.insert(ends.partition_point(|end| end.mean > here.mean), here);
            ends.truncate(FINALISTS);
        }
        (ends, tried)
    }

    /// Successive halving: each round measures the survivors on new common seeds, and keeps the better half.
    fn tournament<M: Simulate>(&self, setup: &Setup<M>, mut finalists: Vec<Candidate<M::Cell>>) -> Candidate<M::Cell> {
        let rounds = finalists.len().next_power_of_two().ilog2();
        for round in 0..rounds {
            let threads =
                if let Budget::Time(_) = self.budget { rayon::current_num_threads().min(finalists.len()) } else { 1 };
            let budget = self.budget.share(TOURNAMENT * threads as f64 / (f64::from(rounds) * finalists.len() as f64));
            finalists.par_iter_mut().with_max_len(1).for_each(|finalist| {
                let mut judge = Judge::new(setup, self, budget);
                (0..=round).for_each(|_| judge.reseed());
                finalist.mean = mean(&judge.sample(&finalist.ring, 1 << 22, |_| true));
            });
            finalists.sort_by(|a, b| b.mean.total_cmp(&a.mean));
            finalists.truncate(finalists.len().div_ceil(2));
        }
        finalists.swap_remove(0)
    }
}

impl Campaign {
    /// Searches the ring of a plan of one experiment. The start that it finds is called `name`, and is ready to be
    /// measured on the plan's seed, which the search has not used.
    pub(crate) fn search(&self, plan: &Plan, search: &Search, name: &str) -> Result<Found> {
        search.trials.map(Goal::Trials).into_iter().try_for_each(Goal::check)?;
        let pool = super::run::pool(self.resources()?.0)?;
        let find = |protocol: &str, n: u64, request: Request| {
            require!(
                n <= LARGEST_RING,
                "the search takes rings of up to {LARGEST_RING}; compare named starts with `run`"
            );
            let (ring, protocol) = self.catalog.ring(protocol, n)?;
            pool.install(|| ring.search(&protocol, request, search))
        };
        let mut found = plan.map(find)?.swap_remove(0);
        found.experiment.id.start = name.into();
        Ok(found)
    }
}
