//! The offers of the engines that serve any protocol of a model.

use super::offer::WalkMaker;
use super::reference::{PassingWalk, SharedWalk};
use super::{Active, Engine, Offer, Walk};
use crate::experiment::Setup;
use crate::protocol::{Dynamic, MessageModel, Model, StateModel};
use crate::scheduler::Scheduler;
use std::sync::Arc;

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
    setup.model.n() as u64 * (states + summands + BYTES_OF_LISTS + bound) as u64
}

/// `active`, by way of `walk`, and `reference`.
fn state_offers<M: StateModel>(setup: &Setup<M>, walk: WalkMaker<M>) -> Vec<Offer<'_>> {
    let (seconds, bytes) = (general_seconds(setup.model.n()), state_walk_bytes(setup));
    vec![
        Offer::of_walk(Engine::Active, seconds, bytes, setup, walk),
        Offer::of_walk(Engine::Reference, seconds, bytes, setup, |setup| Box::new(SharedWalk::new(setup))),
    ]
}

pub fn active_walk<M: StateModel>(setup: &Setup<M>) -> Box<dyn Walk> {
    Box::new(Active::new(setup))
}

/// Each walk has a table of its own, so a sweep of many sizes holds only those that are running.
fn tabulated_walk(setup: &Setup<Dynamic>) -> Box<dyn Walk> {
    active_walk(&Setup { model: Arc::new(setup.model.tabulated()), ..setup.clone() })
}

fn passing_walk<M: MessageModel>(setup: &Setup<M>) -> Box<dyn Walk> {
    Box::new(PassingWalk::new(setup))
}

impl<M: StateModel> General<M> {
    pub const OF_STATES: Self = Self { offers: |setup| state_offers(setup, active_walk), walk: active_walk };
}

impl General<Dynamic> {
    /// `reference` asks the rules at every move, and so tests the table.
    pub const OF_RULES: Self = Self { offers: |setup| state_offers(setup, tabulated_walk), walk: tabulated_walk };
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
