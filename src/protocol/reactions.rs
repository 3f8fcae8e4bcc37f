//! What some [`Handlers`] answer to every event, worked out in advance where the events are few.

use super::table::MOST_COST;
use super::{Checked, Dice, Flags, Handlers, Reaction};
use crate::random::Forest;
use std::sync::Arc;

/// Filling a table of so many events takes some hundredths of a second.
const MOST_EVENTS: u64 = 1 << 18;

/// A reaction that can fall in more ways is left to the handlers, and so are all once the table has so many nodes.
const MOST_NODES_OF_A_REACTION: usize = 32;
const MOST_NODES: usize = 1 << 19;

/// A reaction to a message that sends another, draws nothing, and changes no total and no metric but the messages. Most are
/// such, and an engine need tell nobody of them.
#[derive(Clone, Copy)]
pub struct Relay {
    pub state: u32,
    pub sent: u32,
    pub timer: Option<u32>,
}

/// Events are in the order of `Handlers::events`.
pub struct Reactions {
    pub handlers: Arc<dyn Handlers>,
    /// What the index of an event gains from one processor to the next, and from one state to the next.
    place_stride: u64,
    state_stride: u64,
    /// These are empty if there is no table.
    relays: Vec<Option<Relay>>,
    flags: Vec<Option<Flags>>,
    reactions: Forest<Option<Reaction>>,
}

impl Reactions {
    /// With no table: every question goes to the handlers.
    pub fn asking(handlers: Arc<dyn Handlers>) -> Self {
        let reactions = Forest::new(0, None);
        Self { handlers, place_stride: 0, state_stride: 0, relays: Vec::new(), flags: Vec::new(), reactions }
    }

    pub fn suits(handlers: &(dyn Handlers + 'static)) -> bool {
        handlers.event_count() <= MOST_EVENTS && handlers.cost() <= MOST_COST
    }

    pub fn tabulated(handlers: Arc<dyn Handlers>) -> Self {
        let (states, places, events) = (handlers.states(), handlers.places(), handlers.event_count());
        if !Self::suits(&*handlers) {
            return Self::asking(handlers);
        }
        let state_stride = handlers.messages() + 1;
        let mut table = Self {
            place_stride: if places > 1 { states * state_stride } else { 0 },
            state_stride,
            reactions: Forest::new(events as usize, None),
            ..Self::asking(handlers)
        };
        let processors = (0..places).flat_map(|i| (0..states).map(move |state| (i, state)));
        table.flags = processors.map(|(i, state)| table.handlers.flags(i, state).ok()).collect();
        table.handlers.events().for_each(|(i, state, received)| table.add(i, state, received));
        table
    }

    /// Works out the next event.
    fn add(&mut self, i: usize, state: u64, received: Option<u64>) {
        let root = self.relays.len();
        let most = MOST_NODES.min(self.reactions.nodes() + MOST_NODES_OF_A_REACTION);
        self.reactions.plant(root, most, &|dice| self.handlers.react(i, state, received, dice).ok().map(Some));
        let is_silent = |reaction: &Reaction| reaction.tags == 0 && self.adds_alike(i, state, reaction.state);
        let relay = self.reactions.certain(root).flatten().filter(is_silent).and_then(|reaction| {
            Some(Relay { state: reaction.state as u32, sent: reaction.sent? as u32, timer: reaction.timer })
        });
        self.relays.push(relay);
    }

    /// Whether two states of processor `i` add the same to every total.
    fn adds_alike(&self, i: usize, one: u64, other: u64) -> bool {
        let summand = |which, state| self.handlers.summand(which, i, state);
        self.flags(i, one) == self.flags(i, other)
            && (0..self.handlers.shape().sums).all(|which| summand(which, one) == summand(which, other))
    }

    /// Without a table, whatever this gives is beyond the end.
    #[inline(always)]
    fn index(&self, i: usize, state: u64, event: u64) -> usize {
        (i as u64 * self.place_stride + state * self.state_stride + event) as usize
    }

    #[inline(always)]
    pub fn relay(&self, i: usize, state: u64, received: u64) -> Option<Relay> {
        *self.relays.get(self.index(i, state, received))?
    }

    /// As [`Handlers::react`] does.
    #[inline(always)]
    pub fn react(&self, i: usize, state: u64, received: Option<u64>, dice: &mut impl Dice) -> Checked<Reaction> {
        // A root that is blank has drawn nothing.
        if !self.relays.is_empty()
            && let Some(reaction) =
                self.reactions.make(self.index(i, state, received.unwrap_or(self.state_stride - 1)), dice)
        {
            return Ok(reaction);
        }
        self.handlers.react(i, state, received, dice)
    }

    #[inline(always)]
    pub fn flags(&self, i: usize, state: u64) -> Checked<Flags> {
        let first = if self.place_stride == 0 { 0 } else { i as u64 * (self.place_stride / self.state_stride) };
        match self.flags.get((first + state) as usize) {
            Some(&Some(flags)) => Ok(flags),
            _ => self.handlers.flags(i, state),
        }
    }
}
