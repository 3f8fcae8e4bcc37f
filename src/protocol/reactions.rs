//! What some [`Handlers`] answer to every event, worked out in advance where the events are few.

use super::relays::{Relay, Relays, Strides};
use super::table::MOST_COST;
use super::{Dice, Flags, Handlers, Reaction};
use crate::random::Forest;
use std::sync::Arc;

/// Filling a table of so many events takes some hundredths of a second.
const MOST_EVENTS: u64 = 1 << 18;

/// A reaction that can fall in more ways is left to the handlers, and so are all once the table has so many nodes.
const MOST_NODES_OF_A_REACTION: usize = 32;
const MOST_NODES: usize = 1 << 19;

/// Events are in the order of `Handlers::events`.
pub struct Reactions {
    pub handlers: Arc<dyn Handlers>,
    /// The states, if the rules can tell the processors apart; otherwise 0.
    flags_of_a_place: usize,
    strides: Strides,
    /// These are empty if there is no table.
    relays: Vec<Relay>,
    pairs: Vec<[Relay; 2]>,
    flags: Vec<Option<Flags>>,
    reactions: Forest<Option<Reaction>>,
}

impl Reactions {
    /// With no table: every question goes to the handlers.
    pub fn asking(handlers: Arc<dyn Handlers>) -> Self {
        let reactions = Forest::new(0, None);
        Self {
            flags_of_a_place: 0,
            handlers,
            strides: Strides::default(),
            relays: Vec::new(),
            pairs: Vec::new(),
            flags: Vec::new(),
            reactions,
        }
    }

    pub fn suits(handlers: &(dyn Handlers + 'static)) -> bool {
        handlers.event_count() <= MOST_EVENTS && handlers.cost() <= MOST_COST
    }

    pub fn tabulated(handlers: Arc<dyn Handlers>) -> Self {
        let (states, places, events) = (handlers.states(), handlers.places(), handlers.event_count());
        if !Self::suits(&*handlers) {
            return Self::asking(handlers);
        }
        let of_a_state = handlers.messages() + 1;
        let mut table = Self {
            strides: Strides { place: if places > 1 { states * of_a_state } else { 0 }, state: of_a_state },
            flags_of_a_place: if places > 1 { states as usize } else { 0 },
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
        let as_relay = |reaction: Option<Reaction>| {
            Relay::of(reaction.filter(|reaction| reaction.tags == 0 && self.adds_alike(i, state, reaction.state))?)
        };
        let certain = self.reactions.certain(root).and_then(as_relay);
        let pair = self.reactions.tossed(root).and_then(|[tails, heads]| Some([as_relay(tails)?, as_relay(heads)?]));
        let relay = certain.or_else(|| self.tossing(pair?));
        self.relays.push(relay.unwrap_or(Relay::NONE));
    }

    /// Events that follow each other often have one pair, which then stays in the cache.
    fn tossing(&mut self, pair: [Relay; 2]) -> Option<Relay> {
        if self.pairs.last() != Some(&pair) {
            self.pairs.push(pair);
        }
        Some(Relay { state: 0, sent: (self.pairs.len() - 1).try_into().ok()?, timer: Relay::TOSSES })
    }

    /// Whether two states of processor `i` add the same to every total.
    fn adds_alike(&self, i: usize, one: u64, other: u64) -> bool {
        let summand = |which, state| self.handlers.summand(which, i, state);
        self.flags(i, one).is_some_and(|flags| Some(flags) == self.flags(i, other))
            && (0..self.handlers.shape().sums).all(|which| summand(which, one) == summand(which, other))
    }

    pub fn relays(&self) -> Relays<'_> {
        Relays { strides: self.strides, all: &self.relays, pairs: &self.pairs }
    }

    /// What [`Handlers::react`] gives, if that is in the table. Otherwise nothing has been drawn.
    #[inline(always)]
    pub fn reaction(&self, i: usize, state: u64, received: Option<u64>, dice: &mut impl Dice) -> Option<Reaction> {
        if self.relays.is_empty() {
            return None;
        }
        self.reactions.make(self.strides.index(i, state, received.unwrap_or(self.strides.state - 1)), dice)
    }

    /// Likewise.
    #[inline(always)]
    pub fn flags(&self, i: usize, state: u64) -> Option<Flags> {
        *self.flags.get(i * self.flags_of_a_place + state as usize)?
    }
}
