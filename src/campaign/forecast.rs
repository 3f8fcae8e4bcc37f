//! What a campaign would cost, from a short pilot.

use super::worker::Worker;
use super::{Campaign, Experiment, Goal};
use crate::store::{Block, Blocks, Tally};
use crate::{Error, Result};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// The pilot of all the experiments together.
const PILOT: Duration = Duration::from_secs(3);

pub struct Forecast {
    pub experiment: Experiment,
    /// The trials that the goal takes; for a precision, `None` if no pilot tells.
    pub trials: Option<u64>,
    /// How many of them this run, or this shard, would still have to do.
    pub to_run: Option<u64>,
    /// The trials that the precision asked for needs, or that 1% does.
    pub for_precision: Option<u64>,
    /// Of one trial on one thread.
    pub seconds: Option<f64>,
    /// 0 if the figures are extrapolated from smaller rings.
    pub pilot_trials: u64,
}

/// Times ever larger blocks for about `budget`, and gives the seconds of a trial and the tally. A trial that outlasts
/// `patience` is left to end in the background.
fn pilot(experiment: &Experiment, budget: Duration, patience: Duration) -> Option<(f64, Tally)> {
    let (experiment, (sender, results)) = (experiment.clone(), mpsc::channel());
    std::thread::spawn(move || {
        let (mut worker, mut blocks, mut done) = (Worker::new(&experiment), Blocks::default(), 0);
        let began = Instant::now();
        while done == 0 || began.elapsed() < budget / 2 {
            let block = Block { first: done, count: done.max(1) };
            blocks.record(block, worker.run(block, false).ok()?.0);
            done += block.count;
            sender.send((began.elapsed().as_secs_f64() / done as f64, blocks.sum_before(done)?)).ok()?;
        }
        Some(())
    });
    let deadline = Instant::now() + patience;
    std::iter::from_fn(|| results.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()).last()
}

impl Campaign {
    /// Checks the campaign as [`Self::run`] would, and changes nothing on the disk.
    pub(crate) fn forecast(&self) -> Result<Vec<Forecast>> {
        let jobs = self.jobs()?;
        let mut ledger = self.stored()?.ledger;
        let (budget, began) = ((PILOT / jobs.len().max(1) as u32).min(PILOT / 3), Instant::now());
        let mut forecasts: Vec<Forecast> = Vec::new();
        for (experiment, goal) in jobs {
            if self.stop.load(std::sync::atomic::Ordering::Relaxed) {
                return Err(Error::Interrupted);
            }
            let expected = extrapolate(&forecasts, &experiment);
            let affordable = expected.is_none_or(|seconds| seconds < 0.5) && began.elapsed() < 3 * PILOT;
            let sample = affordable.then(|| pilot(&experiment, budget, budget + PILOT / 2)).flatten();
            let share = if let Goal::Precision(share) = goal { share } else { 0.01 };
            // The spread of a few trials says little; that of the next smaller ring says more.
            let own = sample
                .as_ref()
                .filter(|(_, tally)| tally.trials() >= 16)
                .and_then(|(_, tally)| Goal::trials_needed(share, tally));
            let smaller =
                forecasts.last().filter(|last| same_series(last, &experiment)).and_then(|last| last.for_precision);
            let for_precision = own.map(|needed| needed.ceil() as u64).or(smaller);
            let trials = if let Goal::Trials(trials) = goal { Some(trials) } else { for_precision };
            let gaps =
                trials.map(|trials| ledger.entry(&experiment.id).map(|blocks| blocks.gaps(0..trials))).transpose()?;
            let to_run =
                gaps.map(|gaps| gaps.iter().map(|gap| gap.end - gap.start).sum::<u64>().div_ceil(self.shard.count));
            let (seconds, pilot_trials) =
                sample.map_or((expected, 0), |(seconds, tally)| (Some(seconds), tally.trials()));
            forecasts.push(Forecast { experiment, trials, to_run, for_precision, seconds, pilot_trials });
        }
        Ok(forecasts)
    }
}

fn same_series(forecast: &Forecast, experiment: &Experiment) -> bool {
    let (a, b) = (&forecast.experiment.id, &experiment.id);
    (&a.protocol, &a.scheduler, &a.start) == (&b.protocol, &b.scheduler, &b.start)
}

/// The seconds of a trial, scaled from the next smaller ring as the engines' costs scale.
fn extrapolate(forecasts: &[Forecast], experiment: &Experiment) -> Option<f64> {
    let last = forecasts.last().filter(|last| same_series(last, experiment))?;
    Some(last.seconds? * experiment.cost / last.experiment.cost)
}
