//! One trial to one outcome. Every engine gives the outcome that `reference` gives; see docs/engines.md.

mod active;
mod certain;
mod choice;
mod frame;
mod laps;
mod packed;
mod profile;
mod reference;
mod service;
mod sweep;

pub(crate) use certain::{Watched, draws_nothing};
pub use choice::Engine;
pub(crate) use choice::Simulate;
pub(crate) use profile::{Profile, Profiler, checkpoint, checkpoints_before};
pub(crate) use reference::Walk;

use crate::protocol::{Adversary, Model, Start};
use crate::random::TrialKey;
use crate::scheduler::{Picker, Scheduler};
use serde::{Deserialize, Serialize};
use std::{ops::Range, sync::Arc};

/// What a trial measures.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Measure {
    /// The way to the first legitimate configuration.
    #[default]
    Stabilization,
    /// From there, the steps until the token has advanced n places, and n * n places.
    Service,
}

/// Everything that decides a trial but its number.
pub(crate) struct Setup<M: Model> {
    pub model: Arc<M>,
    pub start: Start<M::Cell>,
    pub scheduler: Scheduler,
    pub adversary: Option<Arc<dyn Adversary<M::Cell>>>,
    pub measure: Measure,
    /// A trial of more steps is censored. At least 1 and at most [`LARGEST_LIMIT`].
    pub limit: u64,
    pub seed: u64,
}

/// Leaves room above every count of steps, so that sums of a few of them cannot overflow.
pub(crate) const LARGEST_LIMIT: u64 = 1 << 62;

/// The largest ring: `sweep` packs a processor's number into 28 bits.
pub(crate) const LARGEST_RING: usize = 250_000_000;

impl<M: Model> Setup<M> {
    /// The start `random` under `scheduler`, with seed 0 and the default limit.
    pub fn new(model: Arc<M>, scheduler: Scheduler) -> Self {
        let limit = model.max_steps().clamp(1, LARGEST_LIMIT);
        Self { model, start: Start::Random, scheduler, adversary: None, measure: Measure::default(), limit, seed: 0 }
    }

    #[inline]
    pub fn key(&self, trial: u64) -> TrialKey {
        TrialKey::new(self.seed, self.model.n(), trial)
    }

    fn picker(&self) -> Picker<M::Cell> {
        Picker::new(self.scheduler.clone(), self.adversary.clone())
    }

    pub fn metrics(&self) -> Vec<&'static str> {
        match self.measure {
            Measure::Stabilization => M::metrics(),
            Measure::Service => service::METRICS.to_vec(),
        }
    }
}

impl<M: Model> Clone for Setup<M> {
    fn clone(&self) -> Self {
        let (model, adversary) = (self.model.clone(), self.adversary.clone());
        Self { model, start: self.start.clone(), scheduler: self.scheduler.clone(), adversary, ..*self }
    }
}

/// What became of a trial. A censored one has the limit as its steps, and the other metrics as they stood then.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Outcome {
    pub censored: bool,
    /// It is censored because it could never have ended, whatever the limit.
    pub stuck: bool,
    /// In the order of [`Setup::metrics`], then zeros. A count that overflowed is `u64::MAX`.
    pub values: [u64; 4],
}

/// How far a shared-state trial has come; engines pass it on when they hand a trial over.
#[derive(Clone, Copy, Debug, Default)]
struct Progress {
    steps: u64,
    moves: u64,
    rounds: u64,
    /// The steps so far, until the milestone is reached; 0 if the protocol has none.
    milestone: u64,
}

impl Progress {
    /// The outcome of a trial that ends here: legitimate, or else stuck or at the limit.
    fn outcome(self, legitimate: bool, limit: u64) -> Outcome {
        let steps = if legitimate { self.steps } else { limit };
        let stuck = !legitimate && self.steps < limit;
        Outcome { censored: !legitimate, stuck, values: [steps, self.moves, self.rounds, self.milestone] }
    }
}

/// An engine, set up for one experiment on one thread. It keeps its buffers from trial to trial.
pub(crate) trait Runner {
    /// Runs the trials, and gives each one's number and outcome to `sink`, in any order.
    fn run(&mut self, trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome));
}

/// A function from a trial's number to its outcome is an engine.
impl<F: FnMut(u64) -> Outcome> Runner for F {
    fn run(&mut self, trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome)) {
        trials.for_each(|trial| sink(trial, self(trial)));
    }
}

/// Runs scalar `work`, which must be inlined, with the bit instructions that came with AVX2 if the processor has them.
#[inline(always)]
fn with_bit_instructions<T>(level: fearless_simd::Level, work: impl FnOnce() -> T) -> T {
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if let Some(avx2) = level.as_avx2() {
        return fearless_simd::Simd::vectorize(avx2, work);
    }
    let _ = level;
    work()
}

#[cfg(test)]
mod tests;
