//! An experiment that is checked, has its engine, and is ready to run.

use crate::base::error::{Result, bad};
use crate::base::limits::Limits;
use crate::base::text;
use crate::catalog::NamedProtocol;
use crate::engine::{Engine, Profiler, Runner, draws_nothing};
use crate::experiment::{Identity, Outcome, Setup};
use fearless_simd::Level;
use std::sync::{Arc, OnceLock};

/// A setup with its engine, and its identity in the results.
#[derive(Clone)]
pub struct Experiment {
    pub id: Identity,
    pub engine: Engine,
    /// The user has left the choice of engine open.
    is_automatic: bool,
    /// The bytes that each thread needs.
    pub memory: u64,
    /// A guess at the seconds of a trial, for the order of work and until one has been timed.
    pub cost: f64,
    /// How many trials its engine makes at once.
    pub lanes: u64,
    pub setup: Setup,
    /// What [`NamedProtocol::is_built_in`] and [`NamedProtocol::is_tested`] say of its protocol.
    pub is_built_in: bool,
    pub is_tested: bool,
    /// Whether its trials make no random choice; the first thread to finish one finds out.
    is_deterministic: Arc<OnceLock<bool>>,
}

impl Experiment {
    /// `protocol` and `start` are their names in the results.
    pub fn new(setup: Setup, protocol: &str, start: &str, engine: Engine, limits: Limits) -> Result<Self> {
        let id = setup.identity(protocol, start);
        let is_automatic = engine == Engine::Auto;
        let (engine, memory, cost, lanes) = {
            let engines = setup.engines();
            let choice = engines.of(engine).ok_or_else(|| {
                let others = text::listed(engines.iter().map(|choice| choice.engine));
                bad!(
                    "engine {engine} does not apply to {id}; those that do are auto, {others}. It is for {}",
                    engine.scope()
                )
            })?;
            if let Some(reason) = (engine != Engine::Auto).then(|| choice.fallback()).flatten() {
                return Err(bad!("engine {engine} does not apply to {id}: {reason}; leave out --engine"));
            }
            (choice.engine, limits.weigh(choice.bytes, choice.reserved), choice.seconds, engines.lanes(engine))
        };
        Ok(Self {
            id,
            engine,
            is_automatic,
            memory,
            cost,
            lanes,
            setup,
            is_built_in: false,
            is_tested: false,
            is_deterministic: Arc::default(),
        })
    }

    /// Notes where its `protocol` comes from, which decides the checks that it needs.
    pub fn with_origin(self, protocol: &NamedProtocol) -> Self {
        Self { is_built_in: protocol.is_built_in(), is_tested: protocol.is_tested(), ..self }
    }

    /// Refuses to measure a time that does not exist.
    pub fn check_ends(&self) -> Result<()> {
        self.setup.scheduler.check_timed()?;
        match self.setup.protocol.never_stabilizes.clone().filter(|_| self.id.environment.is_none()) {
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
        let profile = self.setup.description().counts.iter().take(2).cloned().collect();
        let id = Identity { profile, metrics: self.id.metrics[..1].into(), ..self.id.clone() };
        let (memory, _) = self.setup.engines().profiler(self.engine);
        Self { id, memory, lanes: 1, ..self.clone() }
    }

    pub fn runner(&self) -> Box<dyn Runner> {
        let engines = self.setup.engines();
        if self.is_automatic {
            engines.fastest(Level::new())
        } else {
            engines.of(self.engine).expect("its engine applies").runner(Level::new())
        }
    }

    pub fn profiler(&self) -> Profiler {
        self.setup.engines().profiler(self.engine).1()
    }

    /// Whether no trial makes a random choice. `outcome` is that of any one that was not censored.
    pub fn is_deterministic(&self, outcome: &Outcome) -> bool {
        *self.is_deterministic.get_or_init(|| {
            // Simulating messages costs n a step, which an experiment that has a faster engine cannot afford.
            let too_slow = self.setup.description().passes_messages
                && !self.setup.engines().iter().all(|choice| choice.is_a_simulator());
            let fault_times = self.id.environment.is_some_and(|environment| !environment.faults.corrupt.is_zero());
            let is_alike = || draws_nothing(&mut *self.setup.simulator(), self.id.measure, outcome, self.id.limit);
            !too_slow && !fault_times && !self.setup.start_draws() && is_alike()
        })
    }
}
