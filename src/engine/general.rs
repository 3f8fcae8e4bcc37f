//! The offers of the engines that serve any protocol of a model.

use super::reference::{PassingWalk, SharedWalk};
use super::{Active, Engine, Offer, Walk};
use crate::experiment::Setup;
use crate::protocol::{MessageModel, Model, StateModel};
use crate::scheduler::Scheduler;
use std::rc::Rc;

/// Nothing is known of a protocol's steps before it runs. The classics take about n^2 / 10 moves, of 10 ns each.
const SECONDS_PER_SQUARED_SIZE: f64 = 1e-9;

/// Besides the states: a processor's flags, its wait, and its place in up to four lists.
const BYTES_OF_LISTS: usize = 48;

/// What `bounded:K` keeps of a processor.
const BYTES_OF_BOUND: usize = 48;

/// The general engines of one model.
pub struct General<M: Model> {
    pub offers: fn(&Setup<M>) -> Vec<Offer<'_>>,
    /// The fastest walk.
    pub walk: fn(&Setup<M>) -> Box<dyn Walk>,
}

impl<M: Model> Clone for General<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Model> Copy for General<M> {}

fn offer<M: Model>(setup: &Setup<M>, engine: Engine, bytes: u64, walk: fn(&Setup<M>) -> Box<dyn Walk>) -> Offer<'_> {
    let seconds = general_seconds(setup.model.n());
    Offer::of_walk(engine, seconds, bytes, setup.measure, setup.limit, Rc::new(move || walk(setup)))
}

/// The guess at a trial of the general engines. An engine of a protocol's own may be priced against it.
pub fn general_seconds(n: usize) -> f64 {
    SECONDS_PER_SQUARED_SIZE * (n as f64).powi(2)
}

/// An upper estimate of the memory of a walk in the state model.
pub fn state_walk_bytes<M: StateModel>(setup: &Setup<M>) -> u64 {
    // The ring, and a view of three states for each mover.
    let states = 4 * size_of::<M::Cell>();
    let bound = if matches!(setup.scheduler, Scheduler::Bounded(_)) { BYTES_OF_BOUND } else { 0 };
    setup.model.n() as u64 * (states + BYTES_OF_LISTS + bound) as u64
}

impl<M: StateModel> General<M> {
    pub const OF_STATES: Self = Self {
        offers: |setup| {
            let bytes = state_walk_bytes(setup);
            vec![
                offer(setup, Engine::Active, bytes, Self::OF_STATES_WALK),
                offer(setup, Engine::Reference, bytes, |setup| Box::new(SharedWalk::new(setup))),
            ]
        },
        walk: Self::OF_STATES_WALK,
    };
    const OF_STATES_WALK: fn(&Setup<M>) -> Box<dyn Walk> = |setup| Box::new(Active::new(setup));
}

impl<M: MessageModel> General<M> {
    pub const OF_MESSAGES: Self = Self {
        offers: |setup| {
            let bytes = (setup.model.n() * size_of::<M::Cell>()) as u64;
            vec![offer(setup, Engine::Reference, bytes, Self::OF_MESSAGES_WALK)]
        },
        walk: Self::OF_MESSAGES_WALK,
    };
    const OF_MESSAGES_WALK: fn(&Setup<M>) -> Box<dyn Walk> = |setup| Box::new(PassingWalk::new(setup));
}
