//! A thread's work: blocks of trials into tallies.

use super::{Experiment, queue::Queue};
use crate::engine::{Outcome, Runner};
use crate::error::{Error, Result};
use crate::stats::Recorder;
use crate::store::{Block, Tally};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{sync::mpsc::SyncSender, time::Instant};

pub struct Finished {
    pub slot: usize,
    pub block: Block,
    pub tally: Tally,
    /// In the order of the trials; empty unless single trials are kept.
    pub outcomes: Vec<Outcome>,
}

/// Runs a block, and gives its tally and, if `raw`, its outcomes.
pub fn run_block(
    experiment: &Experiment,
    runner: &mut dyn Runner,
    block: Block,
    raw: bool,
) -> Result<(Tally, Vec<Outcome>)> {
    let mut recorders: Vec<Recorder> = experiment.id.metrics.iter().map(|_| Recorder::default()).collect();
    let (mut censored, mut outcomes) = (0, vec![Outcome::default(); if raw { block.count as usize } else { 0 }]);
    runner.run(block.trials(), &mut |trial, outcome| {
        censored += u64::from(outcome.censored);
        recorders.iter_mut().zip(outcome.values).for_each(|(recorder, value)| recorder.record(trial, value));
        if raw {
            outcomes[(trial - block.first) as usize] = outcome;
        }
    });
    let tally = Tally { censored, metrics: recorders.into_iter().map(Recorder::finish).collect() };
    match tally.metrics.iter().find(|metric| metric.max == u64::MAX) {
        Some(metric) => Err(Error::Failed(format!(
            "a count of trial {} of {} passed 2^64; lower n or --max-steps",
            metric.max_trial, experiment.id
        ))),
        None => Ok((tally, outcomes)),
    }
}

/// Works until the queue closes. A panic, which a user's protocol may cause, is reported and not left to hang the run.
pub fn work(queue: &Queue, experiments: &[Experiment], raw: bool, results: &SyncSender<Result<Finished>>) {
    while let Some(slot) = queue.join() {
        let experiment = &experiments[slot];
        let attempt = catch_unwind(AssertUnwindSafe(|| {
            let (mut runner, mut last) = (None, None);
            while let Some(block) = queue.take(slot, last) {
                let began = Instant::now();
                let runner = runner.get_or_insert_with(|| experiment.trials.runner(experiment.engine));
                let done = run_block(experiment, &mut **runner, block, raw);
                last = Some((block.count, began.elapsed().as_secs_f64()));
                // Nobody listens once the run is over.
                results.send(done.map(|(tally, outcomes)| Finished { slot, block, tally, outcomes })).ok();
            }
        }));
        queue.leave(slot);
        if attempt.is_err() {
            results.send(Err(Error::Failed(format!("a trial of {} panicked", experiment.id)))).ok();
            return;
        }
    }
}
