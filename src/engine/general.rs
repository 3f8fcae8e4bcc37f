//! The offers of the engines that serve any protocol of a model.

use super::active::Active;
use super::events::{EventWalk, Lockstep, Wheel, letter_bytes};
use super::name::Engine;
use super::offer::{Offer, WalkMaker};
use super::reference::{PassingWalk, SharedWalk};
use super::relays::relays;
use super::walk::Walk;
use super::wired::{HostMaker, compiled_host, numbered_host, wired_offers};
use crate::experiment::{Measure, Scheduler, Setup};
use crate::protocol::{Dynamic, Evented, MessageModel, Model, Reactions, StateModel};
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
    pub offers: fn(&Setup<M>) -> Vec<Offer<'_>>,
    /// The fastest walk.
    pub walk: WalkMaker<M>,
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
pub fn state_walk_bytes<M: StateModel>(setup: &Setup<M>) -> u64 {
    // The ring, and a view of three states for each mover.
    let states = 4 * size_of::<M::Cell>();
    let summands = setup.model.shape().sums * size_of::<i64>();
    let bound = if matches!(setup.scheduler, Scheduler::Bounded(_)) { BYTES_OF_BOUND } else { 0 };
    let roles = if setup.model.shape().is_anonymous() { 0 } else { BYTES_OF_ROLES };
    setup.model.n() as u64 * (states + summands + BYTES_OF_LISTS + bound + roles) as u64
}

/// `active`, by way of `walk`, and `reference`; under `synchronous` also the rules on bit planes, by way of `host`.
fn state_offers<M: StateModel>(setup: &Setup<M>, walk: WalkMaker<M>, host: HostMaker<M>) -> Vec<Offer<'_>> {
    let (seconds, bytes) = (general_seconds(setup.model.n()), state_walk_bytes(setup));
    let mut offers = Vec::new();
    if setup.scheduler == Scheduler::Synchronous && setup.measure == Measure::Stabilization {
        // The first of equal offers wins.
        offers.extend(wired_offers(seconds, bytes, setup.model.n(), Rc::new(move || host(setup))));
    }
    offers.push(Offer::of_walk(Engine::Active, seconds, bytes, setup, walk));
    offers.push(Offer::of_walk(Engine::Reference, seconds, bytes, setup, |setup| Box::new(SharedWalk::new(setup))));
    offers
}

pub fn active_walk<M: StateModel>(setup: &Setup<M>) -> Box<dyn Walk> {
    Box::new(Active::new(setup))
}

/// Each walk has a table of its own, so a sweep of many sizes holds only those that are running.
fn tabulated(setup: &Setup<Dynamic>) -> Active<Dynamic> {
    let Some(roles) = setup.model.roles() else { return Active::new(setup) };
    let shortcut = setup.scheduler.serial().then(|| relays(&setup.model, &roles)).flatten();
    let mut active = Active::new(&Setup { model: Arc::new(setup.model.tabulated(roles)), ..setup.clone() });
    active.shortcut = shortcut;
    active
}

fn tabulated_walk(setup: &Setup<Dynamic>) -> Box<dyn Walk> {
    Box::new(tabulated(setup))
}

fn passing_walk<M: MessageModel>(setup: &Setup<M>) -> Box<dyn Walk> {
    Box::new(PassingWalk::new(setup))
}

pub fn event_walk(setup: &Setup<Evented>) -> Box<dyn Walk> {
    Box::new(EventWalk::<Wheel>::new(setup, Reactions::tabulated(setup.model.handlers.clone())))
}

/// It asks the handlers at every event, and so tests their table.
fn lockstep_walk(setup: &Setup<Evented>) -> Box<dyn Walk> {
    Box::new(EventWalk::<Lockstep>::new(setup, Reactions::asking(setup.model.handlers.clone())))
}

/// An upper estimate of the memory of a walk of handlers, whose network keeps so many bytes of each processor.
fn event_walk_bytes<M: Model>(setup: &Setup<M>, network: usize) -> u64 {
    // The state, and an entry of a shuffled start.
    const BYTES_OF_A_PROCESSOR: usize = 8 + 4;
    let n = setup.model.n();
    (n * (BYTES_OF_A_PROCESSOR + network) + letter_bytes(n, setup.scheduler.longest_delay())) as u64
}

/// `events`, by way of `walk`.
pub fn events_offer<M: Model>(setup: &Setup<M>, walk: WalkMaker<M>) -> Offer<'_> {
    let seconds = SECONDS_OF_EVENTS_PER_PROCESSOR * setup.model.n() as f64;
    let table = Reactions::learnt_bytes(setup.model.n()) as u64;
    let bytes = event_walk_bytes(setup, Wheel::BYTES_PER_PROCESSOR) + table;
    let mut offer = Offer::of_walk(Engine::Events, seconds, bytes, setup, walk);
    offer.shared_bytes = table;
    offer
}

impl General<Evented> {
    pub const OF_HANDLERS: Self = Self {
        offers: |setup| {
            let (seconds, bytes) =
                (general_seconds(setup.model.n()), event_walk_bytes(setup, Lockstep::BYTES_PER_PROCESSOR));
            vec![
                events_offer(setup, event_walk),
                Offer::of_walk(Engine::Reference, seconds, bytes, setup, lockstep_walk),
            ]
        },
        walk: event_walk,
    };
}

impl<M: StateModel> General<M> {
    pub const OF_STATES: Self =
        Self { offers: |setup| state_offers(setup, active_walk, compiled_host), walk: active_walk };
}

impl General<Dynamic> {
    /// `reference` asks the rules at every move, and so tests the table.
    pub const OF_RULES: Self = Self {
        offers: |setup| state_offers(setup, tabulated_walk, |setup| numbered_host(setup, tabulated)),
        walk: tabulated_walk,
    };
}

impl<M: MessageModel> General<M> {
    pub const OF_MESSAGES: Self = Self {
        offers: |setup| {
            let n = setup.model.n();
            let bytes = (n * size_of::<M::Cell>()) as u64;
            vec![Offer::of_walk(Engine::Reference, general_seconds(n), bytes, setup, passing_walk)]
        },
        walk: passing_walk,
    };
}
