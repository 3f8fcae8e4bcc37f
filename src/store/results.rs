//! Summaries of finished trials.

use super::caution::{caution, twins};
use super::{Convergence, Labels, Ledger, Series, Table, Tally, row};
use crate::experiment::{Environment, Identity, Measure, Threshold, checkpoint, checkpoints_before};
use crate::stats::{Bin, Moments, Sample, proportion_interval};
use std::{collections::BTreeMap, sync::Arc};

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
    pub histogram: Vec<Bin>,
    pub(crate) environment: Option<Environment>,
}

impl Row {
    /// Of a row of availability: the faults that keep coming, such as `corrupt:0.01`, or `none`.
    pub fn faults(&self) -> Option<String> {
        self.environment.map(|environment| environment.faults.to_string())
    }

    /// Of a row of availability: the steps of a trial. The mean over these is the availability.
    pub fn window(&self) -> Option<u64> {
        self.environment.map(|environment| environment.window)
    }
}

/// How likely a trial is to exceed a number of steps.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Tail {
    /// The row of the experiment's first metric.
    pub row: Row,
    /// The number of steps.
    pub threshold: u64,
    /// The trials known to exceed it.
    pub exceeding: u64,
    /// The trials that may or may not: those in the threshold's own bucket, and those censored below it.
    pub unresolved: u64,
    /// A 95% interval for the probability, whichever way the unresolved trials fall.
    pub interval: (f64, f64),
}

impl Tail {
    /// The table that `ringlab tail` prints.
    pub fn table(tails: &[Self]) -> Table {
        let cells = |Self { row: r, threshold, exceeding, unresolved, interval: (low, high) }: &Self| {
            let what = row![&r.protocol, &r.scheduler, &r.start, r.n, &r.metric, r.seed, r.trials];
            let probability = *exceeding as f64 / r.trials as f64;
            ([what, row![*threshold, *exceeding, *unresolved, probability, *low, *high]].concat(), r.environment)
        };
        let columns =
            "protocol,scheduler,start,n,metric,seed,trials,threshold,exceeding,unresolved,probability,ci_low,ci_high";
        Table::of_experiments(columns, tails.iter().map(cells))
    }
}

/// The results of some experiments, in a fixed order.
#[derive(Clone, Debug, Default)]
pub struct Results {
    /// The experiments, and their profiles.
    pub(crate) tallies: Vec<(Identity, Tally)>,
    pub(crate) warnings: Vec<String>,
    pub(crate) files: Files,
    pub(crate) labels: Labels,
}

/// The texts of ring files, by the names of their protocols.
pub type Files = BTreeMap<String, Arc<str>>;

impl Results {
    pub(crate) fn of(ledger: &Ledger) -> Self {
        let sums = ledger.0.iter().filter_map(|(id, blocks)| Some((id.clone(), blocks.sum_before(u64::MAX)?)));
        let mut tallies: Vec<_> = sums.collect();
        tallies.sort_by(|a, b| a.0.row_order(&b.0));
        Self { tallies, ..Self::default() }
    }

    /// What the reader should be told: censored trials, too few trials, damaged records, missing shards.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Adds a warning for each experiment whose means or intervals cannot be taken at face value.
    pub(crate) fn with_cautions(mut self) -> Self {
        let cautions: Vec<String> = self.experiments().filter_map(|(id, tally)| caution(id, tally)).collect();
        self.warnings.extend(cautions);
        self.warnings.extend(twins(self.experiments()));
        self
    }

    /// Takes back the warnings of too few trials.
    pub(crate) fn forget_too_few_trials(&mut self) {
        let uncensored = self.experiments().filter(|(_, tally)| tally.censored == 0);
        let unwanted: Vec<String> = uncensored.filter_map(|(id, tally)| caution(id, tally)).collect();
        self.warnings.retain(|warning| !unwanted.contains(warning));
    }

    pub(crate) fn experiments(&self) -> impl Iterator<Item = &(Identity, Tally)> {
        self.tallies.iter().filter(|(id, _)| id.profile.is_empty())
    }

    /// Each count of each profile, up to the first checkpoint that no trial outlasted.
    pub(crate) fn convergence(&self) -> Vec<(&Identity, u64, Convergence)> {
        let mut all = Vec::new();
        for (id, tally) in &self.tallies {
            for (what, name) in id.profile.iter().enumerate().take(2) {
                let protocol = id.protocol.clone();
                let scheduler = id.scheduler.clone();
                let start = id.start.clone();
                let moments =
                    tally.profile.iter().take(checkpoints_before(tally.metrics[0].max) + 1).map(|pair| &pair[what]);
                let point = |(k, count): (usize, &Moments)| {
                    (checkpoint(k), count.mean(), count.sample().map(Sample::symmetric_interval))
                };
                let points = moments.enumerate().map(point).collect();
                all.push((
                    id,
                    tally.trials(),
                    Convergence {
                        series: Series { protocol, scheduler, start, metric: name.clone(), ..Series::default() },
                        n: id.n,
                        points,
                    },
                ));
            }
        }
        all
    }

    /// The rows of `profile.csv`: the mean counts against time of the plans that asked for a profile.
    pub fn profiles(&self) -> Table {
        let rows = |(id, trials, Convergence { series, points, .. }): (&Identity, u64, Convergence)| {
            let what = row![series.protocol, series.scheduler, series.start, id.n, series.metric, id.seed, trials];
            points.into_iter().map(move |(step, mean, ends)| {
                [what.clone(), row![step, mean, ends.map(|e| e.0), ends.map(|e| e.1)]].concat()
            })
        };
        self.labels.add_to(Table::new(
            "protocol,scheduler,start,n,metric,seed,trials,step,mean,ci_low,ci_high",
            self.convergence().into_iter().flat_map(rows),
        ))
    }

    /// A row for each metric of each experiment.
    pub fn rows(&self) -> Vec<Row> {
        self.experiments().flat_map(|(id, tally)| (0..id.metrics.len()).map(move |k| summarize(id, tally, k))).collect()
    }

    /// For each experiment, the probability that its first metric exceeds `threshold`.
    pub fn tails(&self, threshold: u64) -> Vec<Tail> {
        self.tails_beyond(Threshold::Steps(threshold))
    }

    /// The same, for a threshold that may be a multiple of each experiment's own mean.
    pub fn tails_beyond(&self, threshold: Threshold) -> Vec<Tail> {
        let tail = |(id, tally): &(Identity, Tally)| {
            let threshold = threshold.steps(tally.metrics[0].moments.mean());
            let (mut surely, mut perhaps) = tally.metrics[0].exceeding(threshold);
            if id.measure == Measure::Service {
                // Unknown are the trials that never stabilized, at 0, and perhaps those at the limit.
                let unstable = tally.trials() - tally.metrics[0].exceeding(0).0;
                let at_limit =
                    if threshold >= id.limit { tally.metrics[0].exceeding(id.limit.saturating_sub(1)).1 } else { 0 };
                perhaps += (unstable + at_limit).min(tally.censored);
            } else if threshold >= id.limit {
                // A censored trial is recorded at the limit, and is beyond it by an unknown amount.
                surely = if threshold == id.limit { tally.censored } else { 0 };
                perhaps = tally.censored;
            }
            let interval =
                (proportion_interval(surely, tally.trials()).0, proportion_interval(perhaps, tally.trials()).1);
            Tail { row: summarize(id, tally, 0), threshold, exceeding: surely, unresolved: perhaps - surely, interval }
        };
        self.experiments().map(tail).collect()
    }

    /// The rows of `summary.csv`.
    pub fn summary(&self) -> Table {
        let columns = "protocol,scheduler,start,n,metric,seed,trials,censored,mean,sd,se,ci_low,ci_high,\
                       min,p50,p90,p99,p999,max,max_trial,resolution,stuck,trials_needed";
        let cells = |r: Row| {
            let ((low, high), [p50, p90, p99, p999]) = (r.interval.unzip(), r.quantiles);
            let what = row![r.protocol, r.scheduler, r.start, r.n, r.metric, r.seed, r.trials, r.censored];
            let spread = row![r.min, p50, p90, p99, p999, r.max, r.max_trial, r.resolution];
            (
                [what, row![r.mean, r.sd, r.se, low, high], spread, row![r.stuck, r.trials_needed]].concat(),
                r.environment,
            )
        };
        self.labels.add_to(Table::of_experiments(columns, self.rows().into_iter().map(cells)))
    }

    /// The rows of `histogram.csv`.
    pub fn histograms(&self) -> Table {
        let bins = |r: Row| {
            let cells = |bin: &Bin| {
                let cells =
                    row![&r.protocol, &r.scheduler, &r.start, r.n, &r.metric, r.seed, bin.low, bin.high, bin.count];
                (cells, r.environment)
            };
            r.histogram.iter().map(cells).collect::<Vec<_>>()
        };
        self.labels.add_to(Table::of_experiments(
            "protocol,scheduler,start,n,metric,seed,low,high,count",
            self.rows().into_iter().flat_map(bins),
        ))
    }
}

fn summarize(id: &Identity, tally: &Tally, metric: usize) -> Row {
    let values = &tally.metrics[metric];
    let quantiles = [500, 900, 990, 999].map(|per_mille| values.quantile(per_mille));
    let mean = values.moments.mean();
    let sample = if tally.exact { None } else { values.sample(id.window()) };
    let uncensored = sample.filter(|_| tally.censored == 0);
    let no_error = tally.exact.then_some(0.0);
    Row {
        protocol: id.protocol.clone(),
        scheduler: id.scheduler.clone(),
        start: id.start.clone(),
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
    }
}
