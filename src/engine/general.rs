//! The offers of the engines that serve any protocol of a model.

use super::active::Active;
use super::choice::{EngineChoice, WalkMaker};
use super::events::{Lockstep, MessageSimulator, Wheel, packet_bytes};
use super::move_cache::move_cache;
use super::name::Engine;
use super::packed::{HostMaker, compiled_host, numbered_host, packed_engines};
use super::reference::{PassingWalk, Reference};
use super::simulator::Simulator;
use crate::experiment::{Measure, Scheduler, Setup};
use crate::protocol::{Dynamic, Evented, MessageModel, Model, ReactionTable, StateModel};
use std::rc::Rc;
use std::sync::Arc;

/// Nothing is known of a protocol's steps before it runs. The classics take about n^2 / 10 moves, of 10 ns each.
const SECONDS_PER_SQUARED_SIZE: f64 = 1e-9;

/// An election sends some tens of messages for each processor, of 10 ns each.
const SECONDS_OF_EVENTS_PER_PROCESSOR: f64 = 5e-7;

/// Besides the states: a processor's flags, its stamp, and its place in up to four lists.
const BYTES_OF_LISTS: usize = 40;

/// A processor's role, and that of its neighbourhood.
const BYTES_OF_ROLES: usize = 8;

/// What `bounded:K` keeps of a processor.
const BYTES_OF_BOUND: usize = 48;

/// The general engines of one model.
pub struct General<M: Model> {
    pub engines: fn(&Setup<M>) -> Vec<EngineChoice<'_>>,
    /// The fastest walk.
    pub simulator: WalkMaker<M>,
}

impl<M: Model> Clone for General<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Model> Copy for General<M> {}

/// The guess at a trial of the general engines. An engine of a protocol's own may be priced against it.
pub fn general_seconds(n: usize) -> f64 {
    SECONDS_PER_SQUARED_SIZE * (n as f64).powi(2)
}

/// An upper estimate of the memory of a walk in the state model.
pub fn state_simulator_bytes<M: StateModel>(setup: &Setup<M>) -> u64 {
    // The ring, and a view of three states for each mover.
    let states = 4 * size_of::<M::Cell>();
    let summands = setup.model.shape().sums * size_of::<i64>();
    let bound = if matches!(setup.scheduler, Scheduler::Bounded(_)) { BYTES_OF_BOUND } else { 0 };
    let roles = if setup.model.shape().is_anonymous() { 0 } else { BYTES_OF_ROLES };
    setup.model.n() as u64 * (states + summands + BYTES_OF_LISTS + bound + roles) as u64
}

/// `active`, by way of `simulator`, and `reference`; under `synchronous` also the rules on bit planes, by way of `host`.
fn state_offers<M: StateModel>(setup: &Setup<M>, simulator: WalkMaker<M>, host: HostMaker<M>) -> Vec<EngineChoice<'_>> {
    let (seconds, bytes) = (general_seconds(setup.model.n()), state_simulator_bytes(setup));
    let mut engines = Vec::new();
    if setup.scheduler == Scheduler::Synchronous && setup.measure == Measure::Stabilization {
        // The first of equal offers wins.
        engines.extend(packed_engines(seconds, bytes, setup.model.n(), Rc::new(move || host(setup))));
    }
    engines.push(EngineChoice::of_simulator(Engine::Active, seconds, bytes, setup, simulator));
    engines.push(EngineChoice::of_simulator(Engine::Reference, seconds, bytes, setup, |setup| {
        Box::new(Reference::new(setup))
    }));
    engines
}

pub fn active_walk<M: StateModel>(setup: &Setup<M>) -> Box<dyn Simulator> {
    Box::new(Active::new(setup))
}

/// Each walk has a table of its own, so a sweep of many sizes holds only those that are running.
fn tabulated(setup: &Setup<Dynamic>) -> Active<Dynamic> {
    let Some(roles) = setup.model.roles() else { return Active::new(setup) };
    let shortcut = setup.scheduler.serial().then(|| move_cache(&setup.model, &roles)).flatten();
    let mut active = Active::new(&Setup { model: Arc::new(setup.model.tabulated(roles)), ..setup.clone() });
    active.shortcut = shortcut;
    active
}

fn tabulated_walk(setup: &Setup<Dynamic>) -> Box<dyn Simulator> {
    Box::new(tabulated(setup))
}

fn passing_walk<M: MessageModel>(setup: &Setup<M>) -> Box<dyn Simulator> {
    Box::new(PassingWalk::new(setup))
}

pub fn event_walk(setup: &Setup<Evented>) -> Box<dyn Simulator> {
    Box::new(MessageSimulator::<Wheel>::new(setup, ReactionTable::tabulated(setup.model.handlers.clone())))
}

/// It asks the handlers at every event, and so tests their table.
fn lockstep_walk(setup: &Setup<Evented>) -> Box<dyn Simulator> {
    Box::new(MessageSimulator::<Lockstep>::new(setup, ReactionTable::asking(setup.model.handlers.clone())))
}

/// An upper estimate of the memory of a walk of handlers, whose network keeps so many bytes of each processor.
fn event_walk_bytes<M: Model>(setup: &Setup<M>, network: usize) -> u64 {
    // The state, and an entry of a shuffled start.
    const BYTES_OF_A_PROCESSOR: usize = 8 + 4;
    let n = setup.model.n();
    (n * (BYTES_OF_A_PROCESSOR + network) + packet_bytes(n, setup.scheduler.longest_delay())) as u64
}

/// `events`, by way of `simulator`.
pub fn events_engine<M: Model>(setup: &Setup<M>, simulator: WalkMaker<M>) -> EngineChoice<'_> {
    let seconds = SECONDS_OF_EVENTS_PER_PROCESSOR * setup.model.n() as f64;
    let table = ReactionTable::learnt_bytes(setup.model.n()) as u64;
    let bytes = event_walk_bytes(setup, Wheel::BYTES_PER_PROCESSOR) + table;
    let mut choice = EngineChoice::of_simulator(Engine::Events, seconds, bytes, setup, simulator);
    choice.shared_bytes = table;
    choice
}

impl General<Evented> {
    pub const OF_HANDLERS: Self = Self {
        engines: |setup| {
            let (seconds, bytes) =
                (general_seconds(setup.model.n()), event_walk_bytes(setup, Lockstep::BYTES_PER_PROCESSOR));
            vec![
                events_engine(setup, event_walk),
                EngineChoice::of_simulator(Engine::Reference, seconds, bytes, setup, lockstep_walk),
            ]
        },
        simulator: event_walk,
    };
}

impl<M: StateModel> General<M> {
    pub const OF_STATES: Self =
        Self { engines: |setup| state_offers(setup, active_walk, compiled_host), simulator: active_walk };
}

impl General<Dynamic> {
    /// `reference` asks the rules at every move, and so tests the table.
    pub const OF_RULES: Self = Self {
        engines: |setup| state_offers(setup, tabulated_walk, |setup| numbered_host(setup, tabulated)),
        simulator: tabulated_walk,
    };
}

impl<M: MessageModel> General<M> {
    pub const OF_MESSAGES: Self = Self {
        engines: |setup| {
            let n = setup.model.n();
            let bytes = (n * size_of::<M::Cell>()) as u64;
            vec![EngineChoice::of_simulator(Engine::Reference, general_seconds(n), bytes, setup, passing_walk)]
        },
        simulator: passing_walk,
    };
}
