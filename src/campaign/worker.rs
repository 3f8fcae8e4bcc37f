//! A thread's work: blocks of trials into tallies.

use super::experiment::Experiment;
use super::queue::Queue;
use crate::base::cancel::{catch_panic, unless_stopped};
use crate::base::error::{Error, Result, bad};
use crate::engine::{Profiler, Runner};
use crate::experiment::{Outcome, checkpoints_before};
use crate::stats::{Moments, Recorder};
use crate::store::{Block, Tally};
use std::ops::Range;
use std::sync::mpsc::SyncSender;
use std::time::Instant;

pub struct Finished {
    pub block: Block,
    pub tally: Tally,
    /// In the order of the trials; empty unless single trials are kept.
    pub outcomes: Vec<Outcome>,
}

enum Machine<'a> {
    Outcomes(Box<dyn Runner + 'a>),
    Profiles(Profiler),
}

/// An experiment's engine on one thread.
pub struct Worker<'a> {
    experiment: &'a Experiment,
    machine: Machine<'a>,
}

impl<'a> Worker<'a> {
    pub fn new(experiment: &'a Experiment) -> Self {
        let machine = match experiment.id.profile.is_empty() {
            true => Machine::Outcomes(experiment.runner()),
            false => Machine::Profiles(experiment.profiler()),
        };
        Self { experiment, machine }
    }

    /// Runs some trials, and gives each of their blocks; with its outcomes, if `raw` and this is no profile.
    pub fn run(&mut self, trials: Range<u64>, raw: bool) -> Result<Vec<Finished>> {
        let id = &self.experiment.id;
        let collector = |block| Collector::new(block, id.metrics.len(), raw && id.profile.is_empty());
        let mut collectors: Vec<_> = Block::covering(trials.clone()).map(collector).collect();
        match &mut self.machine {
            Machine::Outcomes(runner) => runner.run(trials, &mut |trial, outcome| {
                let own = collectors.iter_mut().rfind(|collector| collector.block.first <= trial);
                own.expect("the blocks cover the trials").add(trial, outcome)
            }),
            Machine::Profiles(profiler) => {
                let mut counts = vec![[0; 2]; checkpoints_before(id.limit + 1)];
                for collector in &mut collectors {
                    collector.profile.resize(counts.len(), [Moments::default(); 2]);
                    for trial in collector.block.trials() {
                        collector.add(trial, profiler(trial, &mut counts));
                        for (sum, &count) in collector.profile.as_flattened_mut().iter_mut().zip(counts.as_flattened())
                        {
                            sum.record(count.into());
                        }
                    }
                }
            }
        }
        collectors.into_iter().map(|collector| collector.finish(self.experiment)).collect()
    }
}

/// The outcomes of a block, as they come.
struct Collector {
    block: Block,
    recorders: Vec<Recorder>,
    censored: u64,
    stuck: u64,
    first_stuck: Option<u64>,
    /// The first trial that met a bug.
    spoilt: Option<(u64, Outcome)>,
    /// Empty unless single trials are kept.
    outcomes: Vec<Outcome>,
    last: Outcome,
    profile: Vec<[Moments; 2]>,
}

impl Collector {
    fn new(block: Block, metrics: usize, keeps_trials: bool) -> Self {
        Self {
            block,
            recorders: (0..metrics).map(|_| Recorder::default()).collect(),
            censored: 0,
            stuck: 0,
            first_stuck: None,
            spoilt: None,
            outcomes: vec![Outcome::default(); if keeps_trials { block.count as usize } else { 0 }],
            last: Outcome::default(),
            profile: Vec::new(),
        }
    }

    #[inline]
    fn add(&mut self, trial: u64, outcome: Outcome) {
        self.censored += u64::from(outcome.censored);
        if outcome.stuck {
            self.stuck += 1;
            self.first_stuck = Some(self.first_stuck.map_or(trial, |first| first.min(trial)));
        }
        for (recorder, &value) in self.recorders.iter_mut().zip(&outcome.values) {
            recorder.record(trial, value);
        }
        if outcome.rule_error.is_some() && self.spoilt.as_ref().is_none_or(|&(first, _)| trial < first) {
            self.spoilt = Some((trial, outcome.clone()));
        }
        if let Some(place) = self.outcomes.get_mut((trial - self.block.first) as usize) {
            place.clone_from(&outcome);
        }
        self.last = outcome;
    }

    fn finish(self, experiment: &Experiment) -> Result<Finished> {
        let (Self { block, recorders, censored, stuck, first_stuck, spoilt, outcomes, last, profile }, id) =
            (self, &experiment.id);
        spoilt.map_or(Ok(()), |(trial, outcome)| outcome.check(trial, id))?;
        let exact = censored == 0 && experiment.is_exact(&last);
        let metrics = recorders.into_iter().map(Recorder::finish).collect();
        let tally = Tally { censored, stuck: (censored > 0).then_some(stuck), first_stuck, exact, metrics, profile };
        match tally.metrics.iter().find(|metric| metric.max == u64::MAX).map(|metric| metric.max_trial) {
            Some(trial) => {
                Err(Error::Failed(format!("a count of trial {trial} of {id} passed 2^64; lower n or --max-steps")))
            }
            None => Ok(Finished { block, tally, outcomes }),
        }
    }
}

/// Works until the queue closes, and sends each block with its slot.
/// A panic, which a user's protocol may cause, is reported and not left to hang the run.
pub fn work(queue: &Queue, experiments: &[Experiment], raw: bool, results: &SyncSender<(usize, Result<Finished>)>) {
    while let Some(slot) = queue.join() {
        let experiment = &experiments[slot];
        let attempt = catch_panic(|| {
            let (mut worker, mut last) = (None, None);
            while let Some(trials) = queue.take(slot, last) {
                let began = Instant::now();
                let worker = worker.get_or_insert_with(|| Worker::new(experiment));
                let done = unless_stopped(&queue.is_closed, || worker.run(trials.clone(), raw)).flatten();
                last = Some((trials.end - trials.start, began.elapsed().as_secs_f64()));
                // Nobody listens once the run is over.
                match done {
                    Ok(blocks) => blocks.into_iter().for_each(|block| drop(results.send((slot, Ok(block))))),
                    Err(error) => drop(results.send((slot, Err(error)))),
                }
            }
        });
        queue.leave(slot);
        if let Err(message) = attempt {
            results.send((slot, Err(bad!("a trial of {} panicked: {message}", experiment.id)))).ok();
            return;
        }
    }
}
