//! The threads' work: a shared queue of blocks of trials, and the workers that turn blocks into tallies.

use super::experiment::Experiment;
use crate::base::error::{Error, Result};
use crate::base::limits::{catch_panic, unless_stopped};
use crate::engine::{Profiler, Runner};
use crate::experiment::{Outcome, checkpoints_before};
use crate::stats::{Moments, Recorder};
use crate::store::{Block, Tally};
use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::SyncSender;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

/// Blocks grow to about the long time. Near an experiment's end they shrink, down to the short one.
const LONG_BLOCK_SECONDS: f64 = 0.1;
const SHORT_BLOCK_SECONDS: f64 = 0.004;

/// An engine with lanes gets up to this many trials for each, within this time.
const TRIALS_OF_A_LANE: u64 = 16;
const LONGEST_RUN_SECONDS: f64 = 2.0;

struct Slot {
    missing: VecDeque<Range<u64>>,
    left: u64,
    memory: u64,
    lanes: u64,
    /// The seconds of one trial, and how many trials that estimate rests on.
    seconds: f64,
    timed: u64,
}

struct State {
    slots: Vec<Slot>,
    /// The slots with missing trials.
    open: BTreeSet<usize>,
    free_memory: u64,
}

/// The trials still to run, shared by the threads. Costly experiments go first, so that the cheap ones fill the end.
pub struct Queue {
    state: Mutex<State>,
    changed: Condvar,
    /// It is set only under the lock, so that no waiting thread misses it.
    pub is_closed: Arc<AtomicBool>,
    threads: u64,
    largest_block: u64,
}

impl Queue {
    /// A slot for each experiment, in the order in which they are to be taken.
    pub fn new<'a>(
        experiments: impl Iterator<Item = &'a Experiment>,
        memory: u64,
        threads: usize,
        largest_block: u64,
    ) -> Self {
        let slot = |e: &Experiment| Slot {
            missing: VecDeque::new(),
            left: 0,
            memory: e.memory,
            lanes: e.lanes,
            seconds: e.cost,
            timed: 0,
        };
        let state = State { slots: experiments.map(slot).collect(), open: BTreeSet::new(), free_memory: memory };
        Self {
            state: Mutex::new(state),
            changed: Condvar::new(),
            is_closed: Arc::default(),
            threads: threads as u64,
            largest_block,
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, slot: usize, trials: Vec<Range<u64>>) {
        let mut state = self.lock();
        state.slots[slot].left += trials.iter().map(|range| range.end - range.start).sum::<u64>();
        state.slots[slot].missing.extend(trials);
        if state.slots[slot].left > 0 {
            state.open.insert(slot);
        }
        self.changed.notify_all();
    }

    /// Sends the threads home once their blocks are done or abandoned.
    pub fn close(&self) {
        let _state = self.lock();
        self.is_closed.store(true, Ordering::Relaxed);
        self.changed.notify_all();
    }

    /// Waits for an experiment that has work and fits in the free memory, and reserves that memory.
    pub fn acquire_slot(&self) -> Option<usize> {
        let mut state = self.lock();
        while !self.is_closed.load(Ordering::Relaxed) {
            if let Some(slot) = state.open.iter().copied().find(|&slot| state.slots[slot].memory <= state.free_memory) {
                state.free_memory -= state.slots[slot].memory;
                return Some(slot);
            }
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        None
    }

    pub fn release_slot(&self, slot: usize) {
        let mut state = self.lock();
        state.free_memory += state.slots[slot].memory;
        self.changed.notify_all();
    }

    /// The next trials of an experiment, given the number and the seconds of this thread's last. They may be several blocks,
    /// since an engine with many lanes idles at the end of each run.
    pub fn take(&self, index: usize, last: Option<(u64, f64)>) -> Option<Range<u64>> {
        let mut state = self.lock();
        let closed = self.is_closed.load(Ordering::Relaxed);
        let slot = &mut state.slots[index];
        if let Some((trials, seconds)) = last {
            slot.seconds = (slot.seconds * slot.timed as f64 + seconds) / (slot.timed + trials) as f64;
            slot.timed += trials;
        }
        let range = slot.missing.front_mut().filter(|_| !closed)?;
        let lasting = |seconds: f64| (seconds / slot.seconds) as u64;
        let fair = if self.threads > 1 {
            (slot.left / (2 * self.threads)).max(lasting(SHORT_BLOCK_SECONDS))
        } else {
            u64::MAX
        };
        // The guess at an untimed experiment may be far too low.
        let trusted = if slot.timed == 0 { lasting(SHORT_BLOCK_SECONDS).min(16) } else { 16 * slot.timed };
        // Lanes idle at the end of each run, so they get several trials each if the time allows, and one each if it does not.
        let refills = if slot.timed == 0 || slot.lanes == 1 {
            0
        } else {
            lasting(LONGEST_RUN_SECONDS).min(TRIALS_OF_A_LANE * slot.lanes)
        };
        let for_lanes = refills.max(slot.lanes).min(slot.left.div_ceil(self.threads));
        let most = lasting(LONG_BLOCK_SECONDS).min(fair).min(trusted).max(for_lanes).min(self.largest_block).max(1);
        // They end on the grid of their size, where the next can be one block.
        let (furthest, grid) = (range.start + most, 1 << most.ilog2());
        let grid = if slot.lanes > 1 { (grid / 4).max(1) } else { grid };
        let trials = range.start..if furthest >= range.end { range.end } else { furthest / grid * grid };
        range.start = trials.end;
        slot.left -= trials.end - trials.start;
        slot.missing.pop_front_if(|range| range.is_empty());
        if slot.left == 0 {
            state.open.remove(&index);
        }
        Some(trials)
    }

    /// The seconds of one trial of each experiment, as far as they are known.
    pub fn seconds(&self) -> Vec<f64> {
        self.lock().slots.iter().map(|slot| slot.seconds).collect()
    }
}

pub struct FinishedBlock {
    pub block: Block,
    pub tally: Tally,
    /// In the order of the trials; empty unless single trials are kept.
    pub outcomes: Vec<Outcome>,
}

enum TrialRunner<'a> {
    Outcomes(Box<dyn Runner + 'a>),
    Profiles(Profiler),
}

/// An experiment's engine on one thread.
pub struct Worker<'a> {
    experiment: &'a Experiment,
    runner: TrialRunner<'a>,
}

impl<'a> Worker<'a> {
    pub fn new(experiment: &'a Experiment) -> Self {
        let runner = match experiment.id.profile.is_empty() {
            true => TrialRunner::Outcomes(experiment.runner()),
            false => TrialRunner::Profiles(experiment.profiler()),
        };
        Self { experiment, runner }
    }

    /// Runs some trials, and gives each of their blocks; with its outcomes, if `raw` and this is no profile.
    pub fn run(&mut self, trials: Range<u64>, raw: bool) -> Result<Vec<FinishedBlock>> {
        let id = &self.experiment.id;
        let collector = |block| Collector::new(block, id.metrics.len(), raw && id.profile.is_empty());
        let mut collectors: Vec<_> = Block::covering(trials.clone()).map(collector).collect();
        match &mut self.runner {
            TrialRunner::Outcomes(runner) => runner.run(trials, &mut |trial, outcome| {
                let own = collectors.iter_mut().rfind(|collector| collector.block.first <= trial);
                own.expect("the blocks cover the trials").add(trial, outcome)
            }),
            TrialRunner::Profiles(profiler) => {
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
    /// The first trial that met a rule error.
    first_rule_error: Option<(u64, Outcome)>,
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
            first_rule_error: None,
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
        if outcome.rule_error.is_some() && self.first_rule_error.as_ref().is_none_or(|&(first, _)| trial < first) {
            self.first_rule_error = Some((trial, outcome.clone()));
        }
        if let Some(place) = self.outcomes.get_mut((trial - self.block.first) as usize) {
            place.clone_from(&outcome);
        }
        self.last = outcome;
    }

    fn finish(self, experiment: &Experiment) -> Result<FinishedBlock> {
        let (Self { block, recorders, censored, stuck, first_stuck, first_rule_error, outcomes, last, profile }, id) =
            (self, &experiment.id);
        first_rule_error.map_or(Ok(()), |(trial, outcome)| outcome.check(trial, id))?;
        let exact = censored == 0 && experiment.is_deterministic(&last);
        let metrics = recorders.into_iter().map(Recorder::finish).collect();
        let tally = Tally { censored, stuck: (censored > 0).then_some(stuck), first_stuck, exact, metrics, profile };
        match tally.metrics.iter().find(|metric| metric.max == u64::MAX).map(|metric| metric.max_trial) {
            Some(trial) => {
                Err(Error::Failed(format!("a count of trial {trial} of {id} passed 2^64; lower n or --max-steps")))
            }
            None => Ok(FinishedBlock { block, tally, outcomes }),
        }
    }
}

/// Works until the queue closes, and sends each block with its slot.
/// A panic, which a user's protocol may cause, is reported and not left to hang the run.
pub fn work(
    queue: &Queue,
    experiments: &[Experiment],
    raw: bool,
    results: &SyncSender<(usize, Result<FinishedBlock>)>,
) {
    while let Some(slot) = queue.acquire_slot() {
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
        queue.release_slot(slot);
        if let Err(message) = attempt {
            // Only rules in Rust can panic. With a ring file the bug is ringlab's, and no flaw of the protocol.
            let error = if experiment.setup.description().source.is_some() { Error::Failed } else { Error::Input };
            results.send((slot, Err(error(format!("a trial of {} panicked: {message}", experiment.id))))).ok();
            return;
        }
    }
}
