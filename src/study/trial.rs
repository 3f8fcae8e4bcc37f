//! One trial in the caller's hands.

use crate::builtin::Catalog;
use crate::campaign::{Experiment, Plan};
use crate::engine::Walk;
use crate::error::{Result, require};
use crate::experiment::{MOST_TRIALS, Outcome};
use crate::protocol::Description;
use std::sync::Arc;

/// What became of one trial.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ending {
    /// It was stuck or passed the limit. Its steps are then the limit, and the other metrics as they stood.
    pub censored: bool,
    /// It could never have ended, whatever the limit.
    pub stuck: bool,
    /// Each metric's name and value.
    pub metrics: Vec<(String, u64)>,
    /// The error that cut it short, such as a value out of range. Its metrics then mean nothing.
    pub bug: Option<String>,
}

impl Ending {
    pub(super) fn new(names: &[String], Outcome { censored, stuck, values, bug }: Outcome) -> Self {
        Self {
            censored,
            stuck,
            metrics: names.iter().cloned().zip(values).collect(),
            bug: bug.map(|bug| bug.text().into()),
        }
    }
}

/// A trial under way, which can be stepped, watched, disturbed and forked.
///
/// ```
/// use ringlab::{Catalog, Plan};
///
/// let mut trial = Plan::new("herman", [9]).starts(["full"]).trial(&Catalog::default(), 0)?;
/// assert_eq!(trial.counts(), [("tokens", 9)]);
/// trial.step();
/// let mut same = trial.fork(0);
/// assert_eq!(trial.stabilize(), same.stabilize());
/// # Ok::<(), ringlab::Error>(())
/// ```
pub struct Trial {
    pub(crate) walk: Box<dyn Walk>,
    pub(crate) protocol: Arc<Description>,
}

impl Plan {
    /// Trial `number` of a plan of one experiment, at its first configuration. It is the one that a run gives.
    pub fn trial(&self, catalog: &Catalog, number: u64) -> Result<Trial> {
        Ok(Trial::of(&self.single(catalog, number)?, number))
    }

    /// The one experiment, of which trial `number` is wanted.
    pub(super) fn single(&self, catalog: &Catalog, number: u64) -> Result<Experiment> {
        self.check_single()?;
        require!(number < MOST_TRIALS, "trials are numbered below 1e15");
        Ok(self.experiments(catalog)?.swap_remove(0))
    }
}

impl Trial {
    pub(super) fn of(experiment: &Experiment, number: u64) -> Self {
        let mut walk = experiment.trials.walk();
        walk.begin(number);
        Self { walk, protocol: Arc::new(experiment.trials.description().clone()) }
    }

    /// Makes a step, legitimate or not; false if no processor is enabled, or a rule has met a bug.
    pub fn step(&mut self) -> bool {
        self.walk.step()
    }

    /// Steps until the ring is known to be legitimate or the trial is censored. The metrics and the limit count from the
    /// start, so a trial that is corrupted again and again needs a large [`Plan::max_steps`]. In the state model it stops
    /// at once on a legitimate ring, so steps that the caller has made beyond the first legitimate one count too.
    pub fn stabilize(&mut self) -> Ending {
        Ending::new(&self.protocol.metrics, self.walk.stabilize())
    }

    /// The steps made.
    pub fn time(&self) -> u64 {
        self.walk.time()
    }

    /// How many there are of each thing that the protocol counts.
    pub fn counts(&self) -> Vec<(&str, u32)> {
        self.protocol.counts.iter().map(String::as_str).zip(self.walk.counts()).collect()
    }

    /// The configuration, as a start file has it.
    pub fn configuration(&self) -> String {
        self.walk.words().join(" ")
    }

    /// Draws a processor anew, as the start `random` does. The same trial, time and processor give the same fault.
    pub fn corrupt(&mut self, processor: usize) -> Result<()> {
        let n = self.walk.n();
        require!(processor < n, "there is no processor {processor}; they are numbered from 0 to {}", n - 1);
        self.walk.corrupt(processor);
        Ok(())
    }

    /// A copy that goes on with coins and scheduler choices of its own. Branch 0 goes on as this trial does.
    pub fn fork(&self, branch: u64) -> Self {
        Self { walk: self.walk.fork(branch), protocol: self.protocol.clone() }
    }
}
