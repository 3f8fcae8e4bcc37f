//! What a campaign would cost, from a short pilot.

use super::experiment::Experiment;
use super::options::Campaign;
use super::worker::Worker;
use crate::base::error::Result;
use crate::store::{Block, Blocks, Goal, Tally};
use std::sync::mpsc;
use std::time::{Duration, Instant};

/// The pilot of all the experiments together.
const PILOT: Duration = Duration::from_secs(3);

/// A trial that is expected to take longer gets no pilot, and neither does any once the pilots have overrun so far.
const LONGEST_TRIAL_SECONDS: f64 = 0.5;
const OVERRUN: u32 = 3;

/// The spread of fewer trials says less than that of the next smaller ring.
const FEWEST_FOR_A_SPREAD: u64 = 16;

/// What the trials are counted for, unless the goal is a precision.
const USUAL_PRECISION: f64 = 0.01;

pub struct Forecast {
    pub experiment: Experiment,
    /// The trials that the goal takes; for a precision, `None` if no pilot tells.
    pub trials: Option<u64>,
    /// How many of them this run, or this shard, would still have to do.
    pub to_run: Option<u64>,
    /// The trials that the precision asked for needs, or that 1% does.
    pub for_precision: Option<u64>,
    /// The seconds of one trial on one thread.
    pub seconds: Option<f64>,
    /// 0 if the figures are extrapolated from smaller rings.
    pub pilot_trials: u64,
}

/// Times ever larger blocks for about `budget`, and gives the seconds of a trial and the tally. A trial that outlasts
/// `patience` is left to end in the background.
fn pilot(experiment: &Experiment, budget: Duration, patience: Duration) -> Option<(f64, Tally)> {
    let (experiment, (sender, results)) = (experiment.clone(), mpsc::channel());
    std::thread::spawn(move || {
        let mut worker = Worker::new(&experiment);
        let mut blocks = Blocks::default();
        let mut done = 0;
        let began = Instant::now();
        while done == 0 || began.elapsed() < budget / 2 {
            let block = Block { first: done, count: done.max(1) };
            blocks.record(block, worker.run(block.trials(), false).ok()?.pop()?.tally);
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
        let stored = self.stored()?;
        self.check_clashes(&jobs, &stored)?;
        let mut ledger = stored.ledger;
        let budget = PILOT / jobs.len().max(3) as u32;
        let began = Instant::now();
        let mut forecasts: Vec<Forecast> = Vec::new();
        for (experiment, goal) in jobs {
            self.limits().check_stop()?;
            let smaller = forecasts.last().filter(|last| same_series(last, &experiment));
            // The seconds scale from the next smaller ring as the engines' costs do.
            let expected = smaller.and_then(|last| Some(last.seconds? * experiment.cost / last.experiment.cost));
            let is_quick = expected.is_none_or(|seconds| seconds < LONGEST_TRIAL_SECONDS);
            let affordable = is_quick && began.elapsed() < OVERRUN * PILOT;
            let (timed, tally) = affordable.then(|| pilot(&experiment, budget, budget + PILOT / 2)).flatten().unzip();
            let pilot_trials = tally.as_ref().map_or(0, Tally::trials);

            let share = if let Goal::Precision(share) = goal { share } else { USUAL_PRECISION };
            let telling = tally.filter(|tally| tally.trials() >= FEWEST_FOR_A_SPREAD);
            let needed = telling.and_then(|tally| Goal::trials_needed(share, &experiment.id, &tally));
            let for_precision =
                needed.map(|needed| needed.ceil() as u64).or(smaller.and_then(|last| last.for_precision));
            let trials = if let Goal::Trials(trials) = goal { Some(trials) } else { for_precision };

            let stored = ledger.entry(&experiment.id);
            let missing = |trials: u64| stored.gaps(0..trials).iter().map(|gap| gap.end - gap.start).sum::<u64>();
            let to_run = trials.map(|trials| missing(trials).div_ceil(self.shard.count));
            let seconds = timed.or(expected);
            forecasts.push(Forecast { experiment, trials, to_run, for_precision, seconds, pilot_trials });
        }
        Ok(forecasts)
    }
}

fn same_series(forecast: &Forecast, experiment: &Experiment) -> bool {
    let (a, b) = (&forecast.experiment.id, &experiment.id);
    (&a.protocol, &a.scheduler, &a.start, a.environment) == (&b.protocol, &b.scheduler, &b.start, b.environment)
}
