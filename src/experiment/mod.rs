//! What decides a trial, what it yields, and the identity of an experiment.

mod faults;
mod identity;
mod measure;
mod outcome;
mod picker;
mod scheduler;
mod setup;
mod start;
pub mod start_file;
mod typed_setup;

pub use measure::{Measure, Threshold};

pub(crate) use faults::{Environment, FAULTS, FaultTimes, Faults};
pub(crate) use identity::{Identity, Subject, base_name, subject};
pub(crate) use measure::{LEGITIMATE_STEPS, Profile, checkpoint, checkpoints_before};
pub(crate) use outcome::{Metrics, Outcome};
pub(crate) use picker::Picker;
pub(crate) use scheduler::{FORMS, Scheduler, name_beside, not_called_worst};
pub(crate) use setup::{LARGEST_LIMIT, LARGEST_RING, MOST_TRIALS, Request, Setup};
pub(crate) use start::{Start, permutation};
pub(crate) use typed_setup::{StartRules, TypedSetup};

#[cfg(test)]
mod tests;
