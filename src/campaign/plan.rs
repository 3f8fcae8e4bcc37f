//! What to run: the product of some sizes, starts and schedulers of one protocol.

use super::experiment::Request;
use super::{Campaign, Catalog, Experiment};
use crate::engine::{Engine, Measure};
use crate::error::{Result, require};
use crate::store::{Results, Tally};

pub(crate) const MOST_EXPERIMENTS: usize = 10_000;
pub(crate) const MOST_TRIALS: u64 = 1_000_000_000_000_000;

/// How many trials an experiment gets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Goal {
    Trials(u64),
    /// Until the first metric's interval is within this share of its mean, on either side.
    Precision(f64),
}

impl Goal {
    /// A precision is first tested on this many trials, and then at four fixed prefixes in each doubling.
    const FIRST_TEST: u64 = 128;

    pub fn check(self) -> Result<()> {
        match self {
            Self::Trials(trials) => {
                require!((1..=MOST_TRIALS).contains(&trials), "--trials must be from 1 to 1e15, not {trials}")
            }
            Self::Precision(share) => {
                require!(
                    (1e-6..=0.5).contains(&share),
                    "--precision must be from 0.0001% to 50%, not {}%; try 1%",
                    share * 100.0
                );
            }
        }
        Ok(())
    }

    /// The first prefix of the trials at which the goal may be met.
    pub fn first_prefix(self) -> u64 {
        match self {
            Self::Trials(trials) => trials,
            Self::Precision(_) => Self::FIRST_TEST,
        }
    }

    pub fn next_prefix(prefix: u64) -> u64 {
        prefix + (1 << (prefix.ilog2() - 2))
    }

    /// The trials that a precision needs, judging by some. A skewed sample with a narrow interval has most likely just
    /// missed its tail, so it also needs enough trials for its skew.
    pub fn trials_needed(share: f64, tally: &Tally) -> Option<f64> {
        let needed = if tally.exact { 0.0 } else { tally.metrics[0].sample()?.trials_for_precision(share) };
        Some(needed.max(Self::FIRST_TEST as f64))
    }
}

/// A sweep of one protocol over sizes, starts and schedulers. Names are those of the command line, and are checked
/// when the plan is run.
#[derive(Clone, Debug)]
pub struct Plan {
    protocol: String,
    sizes: Vec<u64>,
    starts: Vec<String>,
    /// Empty for the protocol's default.
    schedulers: Vec<String>,
    pub(crate) goal: Goal,
    seed: u64,
    measure: Measure,
    max_steps: Option<u64>,
    engine: Engine,
    profile: bool,
}

impl Plan {
    /// 1,000 trials at each size, from `random` under `synchronous`, with seed 0.
    pub fn new(protocol: &str, sizes: impl IntoIterator<Item = u64>) -> Self {
        Self {
            protocol: protocol.into(),
            sizes: sizes.into_iter().take(MOST_EXPERIMENTS + 1).collect(),
            starts: vec!["random".into()],
            schedulers: Vec::new(),
            goal: Goal::Trials(1000),
            seed: 0,
            measure: Measure::default(),
            max_steps: None,
            engine: Engine::Auto,
            profile: false,
        }
    }

    /// The starts, such as `full` or `faults:3`.
    pub fn starts(self, starts: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { starts: starts.into_iter().map(Into::into).collect(), ..self }
    }

    /// The schedulers, such as `central` or `distributed:0.3`.
    pub fn schedulers(self, schedulers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { schedulers: schedulers.into_iter().map(Into::into).collect(), ..self }
    }

    /// Runs trials `0..trials` of each experiment.
    pub fn trials(self, trials: u64) -> Self {
        Self { goal: Goal::Trials(trials), ..self }
    }

    /// Runs each experiment until the 95% interval of its first metric is within `share` of the mean: 0.01 for ±1%.
    pub fn precision(self, share: f64) -> Self {
        Self { goal: Goal::Precision(share), ..self }
    }

    /// The seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// What is measured.
    pub fn measure(self, measure: Measure) -> Self {
        Self { measure, ..self }
    }

    /// Censors trials of more steps.
    pub fn max_steps(self, limit: u64) -> Self {
        Self { max_steps: Some(limit), ..self }
    }

    /// The engine. It changes only the speed.
    pub fn engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// Also measures the mean counts against time, for a folder's `profile.csv`. Each trial is then run twice.
    pub fn profile(self, profile: bool) -> Self {
        Self { profile, ..self }
    }

    /// Runs the plan on every core, with the built-in protocols. [`Campaign`] has the other options.
    pub fn run(&self) -> Result<Results> {
        Campaign::new([self.clone()]).run()
    }

    /// Calls `each` with every combination of the plan.
    pub(crate) fn map<'a, T>(&'a self, mut each: impl FnMut(&str, u64, Request<'a>) -> Result<T>) -> Result<Vec<T>> {
        let schedulers: Vec<_> = self.schedulers.iter().map(|name| Some(name.as_str())).collect();
        let schedulers = if schedulers.is_empty() { vec![None] } else { schedulers };
        let count = self.sizes.len().saturating_mul(self.starts.len()).saturating_mul(schedulers.len());
        require!(count > 0, "the plan is empty; give at least one size and one start");
        require!(
            count <= MOST_EXPERIMENTS,
            "the plan has {count} experiments, and the most is {MOST_EXPERIMENTS}; split it"
        );
        let Self { measure, max_steps: limit, seed, engine, .. } = *self;
        let mut all = Vec::new();
        for &scheduler in &schedulers {
            for start in &self.starts {
                for &n in &self.sizes {
                    all.push(each(&self.protocol, n, Request { start, scheduler, measure, limit, seed, engine })?);
                }
            }
        }
        Ok(all)
    }

    pub(crate) fn experiments(&self, catalog: &Catalog) -> Result<Vec<Experiment>> {
        self.goal.check()?;
        require!(
            !self.profile || self.measure == Measure::Stabilization,
            "--profile follows stabilization; leave out --measure service"
        );
        // `worst` takes seconds to prepare, so every name is checked first.
        self.map(|protocol, n, request| catalog.ring(protocol, n)?.0.check(request))?;
        let mut all = self.map(|protocol, n, request| {
            catalog.ring(protocol, n).and_then(|(ring, name)| ring.prepare(&name, request))
        })?;
        let counts = catalog.entry(&self.protocol)?.about.counts;
        all.extend(
            all.iter().filter(|_| self.profile).map(|experiment| experiment.profile(counts)).collect::<Vec<_>>(),
        );
        Ok(all)
    }
}
