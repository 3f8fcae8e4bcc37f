//! What the trials of an experiment say of one metric.

use super::flaw::{FlawKinds, Flaws};
use super::ledger::Tally;
use crate::experiment::{Environment, Identity, name_beside};
use crate::stats::{Bin, Sample};

/// One metric of one experiment: a row of `summary.csv`, with its histogram.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// The protocol, with its parameters.
    pub protocol: String,
    /// The scheduler.
    pub scheduler: String,
    /// The start.
    pub start: String,
    /// The size of the ring.
    pub n: u64,
    /// The metric.
    pub metric: String,
    /// The seed.
    pub seed: u64,
    /// The trials, censored ones included.
    pub trials: u64,
    /// The trials that were stuck or passed the limit. If there are any, the mean is a lower bound.
    pub censored: u64,
    /// How many of those were stuck, unless their journal does not say.
    pub stuck: Option<u64>,
    /// The experiment makes no random choice, so its mean has no error.
    pub exact: bool,
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation; one trial has none.
    pub sd: Option<f64>,
    /// The standard error of the mean.
    pub se: Option<f64>,
    /// The 95% interval of the mean, longer on the side of a long tail. A mean with censored trials has none.
    pub interval: Option<(f64, f64)>,
    /// The trials that the interval needs, judging by the skew of these. If there are fewer, it is not to be trusted.
    pub trials_needed: Option<u64>,
    /// The least value.
    pub min: u64,
    /// The 50%, 90%, 99% and 99.9% quantiles, by nearest rank.
    pub quantiles: [u64; 4],
    /// No quantile is too high by this much or more, and none is too low; 1 means that they are exact.
    pub resolution: u64,
    /// The greatest value.
    pub max: u64,
    /// The first trial that has it.
    pub max_trial: u64,
    /// Up to 64 bins of one width, without the empty ones.
    pub(crate) histogram: Vec<Bin>,
    pub(crate) environment: Option<Environment>,
    pub(crate) flaws: FlawKinds,
}

impl Row {
    pub(super) fn of(id: &Identity, tally: &Tally, metric: usize, flaws: &Flaws) -> Self {
        let values = &tally.metrics[metric];
        let quantiles = [500, 900, 990, 999].map(|per_mille| values.quantile(per_mille));
        let mean = values.moments.mean();
        let sample = if tally.exact { None } else { values.sample(id.window()) };
        let uncensored = sample.filter(|_| tally.censored == 0);
        let no_error = tally.exact.then_some(0.0);
        Self {
            protocol: id.protocol.clone(),
            scheduler: name_beside(&id.metrics[metric], &id.scheduler).into(),
            start: name_beside(&id.metrics[metric], &id.start).into(),
            n: id.n,
            metric: id.metrics[metric].clone(),
            seed: id.seed,
            trials: tally.trials(),
            censored: tally.censored,
            stuck: tally.known_stuck(),
            exact: tally.exact,
            mean,
            sd: no_error.or(sample.map(|sample| sample.sd)),
            se: no_error.or(sample.map(Sample::se)),
            interval: tally.exact.then_some((mean, mean)).or(uncensored.map(Sample::interval)),
            trials_needed: uncensored.map(Sample::trials_needed),
            min: values.min,
            quantiles: quantiles.map(|bucket| bucket.high),
            resolution: quantiles.iter().map(|bucket| bucket.high - bucket.low + 1).max().unwrap_or(1),
            max: values.max,
            max_trial: values.max_trial,
            histogram: values.histogram(),
            environment: id.environment,
            flaws: flaws.of(&id.subject()),
        }
    }

    /// What is known against its protocol, scheduler and start: `range`, `closure` or `convergence` if that property fails on some
    /// ring, and `unfinished` if their latest run is.
    pub fn flaws(&self) -> Vec<&'static str> {
        self.flaws.iter().map(|kind| kind.name()).collect()
    }

    /// Of a row of availability: the faults that keep coming, such as `corrupt:0.01`, or `none`.
    pub fn faults(&self) -> Option<String> {
        self.environment.map(|environment| environment.faults.to_string())
    }

    /// Of a row of availability: the steps of a trial. The mean over these is the availability.
    pub fn window(&self) -> Option<u64> {
        self.environment.map(|environment| environment.window)
    }
}
