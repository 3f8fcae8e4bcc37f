//! Two engines that are priced alike, timed against each other on the trials that have to be run anyway. Both give the same outcomes,
//! so the clock decides nothing but the speed.

use super::runner::Runner;
use crate::experiment::Outcome;
use std::ops::Range;
use std::time::Instant;

/// A shorter run would not repay setting up the rival.
const SECONDS_BEFORE_A_TRY: f64 = 0.02;

/// A try takes about this share of the leader's time so far.
const SHARE_OF_A_TRY: f64 = 0.02;

/// The rival is tried again once the trials have grown this many times.
const TRIALS_PER_TRY: u64 = 16;

/// A rival that is this many times slower is not tried again.
const HOPELESS: f64 = 2.0;

pub struct Entrant {
    runner: Box<dyn Runner>,
    lanes: u64,
    /// As last measured; `None` until it has run, which may fill a table or make a circuit.
    seconds_per_step: Option<f64>,
}

impl Entrant {
    pub fn new(runner: Box<dyn Runner>, lanes: u64) -> Self {
        Self { runner, lanes, seconds_per_step: None }
    }

    /// Gives the seconds that the trials took.
    fn run(&mut self, trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome)) -> f64 {
        let (began, mut steps) = (Instant::now(), 0.0);
        self.runner.run(trials, &mut |trial, outcome| {
            // A trial that is stuck has its limit as its steps, and one of no steps still takes time.
            steps += 1.0 + outcome.values[0].min(outcome.values[1]) as f64;
            sink(trial, outcome);
        });
        let seconds = began.elapsed().as_secs_f64();
        self.seconds_per_step = Some(seconds / steps);
        seconds
    }
}

pub struct Race {
    leader: Entrant,
    rival: Entrant,
    /// The leader's so far, and the trials after which the rival is tried.
    seconds: f64,
    trials: u64,
    next_try: u64,
}

impl Race {
    pub fn new(leader: Entrant, rival: Entrant) -> Self {
        Self { next_try: TRIALS_PER_TRY.max(rival.lanes), leader, rival, seconds: 0.0, trials: 0 }
    }
}

impl Runner for Race {
    fn run(&mut self, mut trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome)) {
        let mut take = |count: u64| {
            let first = trials.start;
            trials.start = trials.end.min(first.saturating_add(count));
            (first..trials.start, trials.end - trials.start)
        };
        if self.seconds >= SECONDS_BEFORE_A_TRY && self.trials >= self.next_try && take(0).1 > self.rival.lanes {
            if self.rival.seconds_per_step.is_none() {
                self.rival.run(take(1).0, sink);
            }
            let (mut count, mut spent) = (self.rival.lanes, 0.0);
            while spent < SHARE_OF_A_TRY * self.seconds && take(0).1 >= count {
                count *= 2;
                spent += self.rival.run(take(count).0, sink);
            }
            let slower = self
                .rival
                .seconds_per_step
                .zip(self.leader.seconds_per_step)
                .map_or(1.0, |(rival, leader)| rival / leader);
            if slower < 1.0 {
                std::mem::swap(&mut self.leader, &mut self.rival);
            }
            self.next_try = if slower.max(slower.recip()) < HOPELESS {
                self.trials.saturating_mul(TRIALS_PER_TRY)
            } else {
                u64::MAX
            };
        }
        if !trials.is_empty() {
            self.trials += trials.end - trials.start;
            self.seconds += self.leader.run(trials, sink);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_engine_with_the_cheaper_step_takes_over_and_every_trial_is_run_once() {
        // Each engine marks its outcomes. The one that claims 10^15 steps a trial has the cheaper step on any machine.
        let entrant = |steps: u64| Entrant::new(Box::new(move |_| Outcome::new(false, &[steps, steps])), 1);
        for (leader, rival) in [(0, 1 << 50), (1 << 50, 0)] {
            let (mut race, mut seen) =
                (Race { seconds: 1.0, ..Race::new(entrant(leader), entrant(rival)) }, Vec::new());
            for first in (0..1000).step_by(100) {
                race.run(first..first + 100, &mut |trial, outcome| seen.push((trial, outcome.values[0])));
            }
            assert!(seen.iter().map(|&(trial, _)| trial).eq(0..1000));
            assert!(seen[200..].iter().all(|&(_, steps)| steps > 0) && seen.iter().any(|&(_, steps)| steps == 0));
        }
    }
}
