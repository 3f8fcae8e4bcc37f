//! An experiment that is checked, has its engine, and is ready to run.

use crate::base::error::{Result, bad};
use crate::base::limits::Limits;
use crate::base::text;
use crate::catalog::Named;
use crate::engine::{Engine, Profiler, Runner, draws_nothing};
use crate::experiment::{Identity, Outcome, Setup};
use fearless_simd::Level;
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
pub struct Experiment {
    pub id: Identity,
    pub engine: Engine,
    /// The bytes that each thread needs.
    pub memory: u64,
    /// A guess at the seconds of a trial, for the order of work and until one has been timed.
    pub cost: f64,
    pub trials: Setup,
    /// What [`Named::is_built_in`] and [`Named::is_tested`] say of its protocol.
    pub is_built_in: bool,
    pub is_tested: bool,
    /// Whether its trials make no random choice; the first thread to finish one finds out.
    exact: Arc<OnceLock<bool>>,
}

impl Experiment {
    /// `protocol` and `start` are their names in the results.
    pub fn new(trials: Setup, protocol: &str, start: &str, engine: Engine, limits: Limits) -> Result<Self> {
        let id = trials.identity(protocol, start);
        let (engine, memory, cost) = {
            let engines = trials.engines();
            let choice = engines.of(engine).ok_or_else(|| {
                let others = text::listed(engines.iter().map(|choice| choice.engine));
                bad!("engine {engine} does not apply to {id}; those that do are auto, {others}")
            })?;
            if let Some(reason) = (engine != Engine::Auto).then(|| choice.fallback()).flatten() {
                return Err(bad!("engine {engine} does not apply to {id}: {reason}; leave out --engine"));
            }
            (choice.engine, limits.weigh(choice.bytes, choice.reserved), choice.seconds)
        };
        Ok(Self { id, engine, memory, cost, trials, is_built_in: false, is_tested: false, exact: Arc::default() })
    }

    /// This experiment, without the checks that its `protocol` does not need.
    pub fn of(self, protocol: &Named) -> Self {
        Self { is_built_in: protocol.is_built_in(), is_tested: protocol.is_tested(), ..self }
    }

    /// Refuses to measure a time that does not exist.
    pub fn check_ends(&self) -> Result<()> {
        match self.trials.protocol.never_settles.clone().filter(|_| self.id.environment.is_none()) {
            None => Ok(()),
            Some(why) => Err(bad!(
                "{} never stabilizes, so it has no mean: {why}. Ask how often it is legitimate, with --measure availability \
                 --window W",
                self.id
            )),
        }
    }

    /// The profile of this experiment, as an experiment of its own, so that it resumes, shards and merges as one.
    pub fn profile(&self) -> Self {
        let profile = self.trials.description().counts.iter().take(2).cloned().collect();
        let id = Identity { profile, metrics: self.id.metrics[..1].into(), ..self.id.clone() };
        let (memory, _) = self.trials.engines().profiler(self.engine);
        Self { id, memory, ..self.clone() }
    }

    pub fn runner(&self) -> Box<dyn Runner> {
        self.trials.engines().of(self.engine).expect("its engine has made an offer").runner(Level::new())
    }

    pub fn profiler(&self) -> Profiler {
        self.trials.engines().profiler(self.engine).1()
    }

    /// Whether all its trials are one trial. `outcome` is that of any one that was not censored.
    pub fn is_exact(&self, outcome: &Outcome) -> bool {
        *self.exact.get_or_init(|| {
            // Walking messages costs n a step, which an experiment that has a faster engine cannot afford.
            let too_dear = self.trials.description().passes_messages
                && !self.trials.engines().iter().all(|choice| choice.is_a_simulator());
            let fault_times = self.id.environment.is_some_and(|environment| !environment.faults.corrupt.is_zero());
            let is_alike = || draws_nothing(&mut *self.trials.simulator(), self.id.measure, outcome, self.id.limit);
            !too_dear && !fault_times && !self.trials.start_draws() && is_alike()
        })
    }
}
