//! What every engine does: it runs trials by their numbers.

use crate::experiment::Outcome;
use std::ops::Range;

/// An engine, set up for one experiment on one thread. It keeps its buffers from trial to trial.
pub trait Runner {
    /// Runs the trials, and gives each one's number and outcome to `sink`, in any order.
    fn run(&mut self, trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome));

    fn outcome(&mut self, trial: u64) -> Outcome {
        let mut found = Outcome::default();
        self.run(trial..trial + 1, &mut |_, outcome| found = outcome);
        found
    }
}

/// A function from a trial's number to its outcome is an engine.
impl<F: FnMut(u64) -> Outcome> Runner for F {
    fn run(&mut self, trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome)) {
        trials.for_each(|trial| sink(trial, self(trial)));
    }
}

impl Runner for Box<dyn Runner + '_> {
    fn run(&mut self, trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome)) {
        (**self).run(trials, sink);
    }
}
