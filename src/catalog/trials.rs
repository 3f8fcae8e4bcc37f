//! The trials of one experiment, with the protocol's types erased.

use crate::engine::{EngineChoice, EngineChoices, General, Simulator};
use crate::experiment::{FaultTimes, Faults, Identity, Measure, Scheduler, Setup};
use crate::protocol::{Description, Model, Variable};

/// The offers of a protocol's own engines. Those for another measure than the setup's are dropped.
pub type OwnOffers<M> = fn(&Setup<M>) -> Vec<EngineChoice<'_>>;

pub trait Trials: Send + Sync {
    fn description(&self) -> &Description;
    fn scheduler(&self) -> &Scheduler;
    /// `protocol` and `start` are their names in the results.
    fn identity(&self, protocol: &str, start: &str) -> Identity;
    fn engines(&self) -> EngineChoices<'_>;
    /// The general engines' fastest walk. It is for looking at configurations, where [`EngineChoices::simulator_maker`] is for forking.
    fn simulator(&self) -> Box<dyn Simulator>;
    fn fault_times(&self, trial: u64) -> FaultTimes;
    /// Why no ring stays legitimate, if that is known.
    fn never_settles(&self) -> Option<String>;
    fn variables(&self) -> &[Variable];
    fn seconds_per_move(&self) -> f64;
    /// Whether trials can begin differently.
    fn start_draws(&self) -> bool;
    /// The same trials without faults, up to their first legitimate configuration or this limit.
    fn stabilization(&self, limit: u64) -> Box<dyn Trials>;
}

pub struct Typed<M: Model> {
    pub setup: Setup<M>,
    pub general: General<M>,
    pub own: OwnOffers<M>,
}

impl<M: Model> Typed<M> {
    pub fn with(&self, setup: Setup<M>) -> Self {
        Self { setup, general: self.general, own: self.own }
    }
}

impl<M: Model> Trials for Typed<M> {
    fn description(&self) -> &Description {
        self.setup.model.description()
    }

    fn scheduler(&self) -> &Scheduler {
        &self.setup.scheduler
    }

    fn identity(&self, protocol: &str, start: &str) -> Identity {
        self.setup.identity(protocol, start)
    }

    fn engines(&self) -> EngineChoices<'_> {
        let mut own = (self.own)(&self.setup);
        own.retain(|choice| choice.is_a_simulator() || self.setup.measure == choice.measure);
        let mut general = (self.general.engines)(&self.setup);
        // Only walks leave their draws to the dice.
        [&mut own, &mut general]
            .into_iter()
            .for_each(|engines| engines.retain(|choice| choice.is_a_simulator() || !self.setup.fair_coins));
        EngineChoices::new(own, general)
    }

    fn simulator(&self) -> Box<dyn Simulator> {
        (self.general.simulator)(&self.setup)
    }

    fn fault_times(&self, trial: u64) -> FaultTimes {
        self.setup.fault_times(trial)
    }

    fn never_settles(&self) -> Option<String> {
        self.setup.model.never_settles()
    }

    fn variables(&self) -> &[Variable] {
        self.setup.model.variables()
    }

    fn seconds_per_move(&self) -> f64 {
        self.setup.model.seconds_per_move()
    }

    fn start_draws(&self) -> bool {
        self.setup.start.draws(&*self.setup.model)
    }

    fn stabilization(&self, limit: u64) -> Box<dyn Trials> {
        Box::new(self.with(Setup {
            measure: Measure::Stabilization,
            limit,
            faults: Faults::default(),
            ..self.setup.clone()
        }))
    }
}
