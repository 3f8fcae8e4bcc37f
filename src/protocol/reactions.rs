//! What some [`Handlers`] answer to every event: worked out in advance where the events are few, and otherwise learnt.

use super::handlers::{Handlers, Reaction};
use super::relays::{CachedReaction, ReactionCache, Strides};
use super::table::MOST_COST;
use super::totals::Flags;
use crate::random::{Dice, DrawTrees};
use std::sync::Arc;

/// Filling a table of so many events takes some hundredths of a second.
const MOST_EVENTS: u64 = 1 << 18;

/// A reaction that can fall in more ways is left to the handlers, and so are all once the table has so many nodes.
const MOST_NODES_OF_A_REACTION: usize = 32;
const MOST_NODES: usize = 1 << 19;

/// Of more events, the relays of the first are noted as they occur. Where a message counts its hops, those of one state are a
/// few for each processor.
const LEARNT_PER_PROCESSOR: usize = 3;
const LEARNT_BESIDES: usize = 1 << 19;

/// Events are in the order of `Handlers::events`.
pub struct ReactionTable {
    pub handlers: Arc<dyn Handlers>,
    strides: Strides,
    /// The word of each event's relay, as far as those are known.
    cache: Vec<u64>,
    pairs: Vec<[CachedReaction; 2]>,
    /// These two are empty unless every event has been worked out.
    flags: Vec<Option<Flags>>,
    reactions: DrawTrees<Option<Reaction>>,
    /// The states, if the rules can tell the processors apart; otherwise 0.
    flags_of_a_place: usize,
}

impl ReactionTable {
    /// With no table: every question goes to the handlers.
    pub fn asking(handlers: Arc<dyn Handlers>) -> Self {
        let (strides, cache, pairs, flags) = Default::default();
        Self { handlers, strides, cache, pairs, flags, reactions: DrawTrees::new(0, None), flags_of_a_place: 0 }
    }

    /// Whether every event is worked out in advance.
    pub fn suits(handlers: &(dyn Handlers + 'static)) -> bool {
        handlers.event_count() <= MOST_EVENTS && handlers.cost() <= MOST_COST
    }

    /// The memory of the relays that a ring of `n` learns.
    pub fn learnt_bytes(n: usize) -> usize {
        (LEARNT_PER_PROCESSOR * n + LEARNT_BESIDES) * size_of::<CachedReaction>()
    }

    pub fn tabulated(handlers: Arc<dyn Handlers>) -> Self {
        let (states, events, is_numbered) = (handlers.states(), handlers.event_count(), handlers.places() > 1);
        if events == u64::MAX {
            return Self::asking(handlers);
        }
        let of_a_state = handlers.messages() + 1;
        let strides = Strides { place: if is_numbered { states * of_a_state } else { 0 }, state: of_a_state };
        let room = Self::learnt_bytes(handlers.n()) / size_of::<CachedReaction>();
        let mut table = Self { strides, cache: vec![0; events.min(room as u64) as usize], ..Self::asking(handlers) };
        if Self::suits(&*table.handlers) {
            let processors = (0..table.handlers.places()).flat_map(|i| (0..states).map(move |state| (i, state)));
            table.flags = processors.map(|(i, state)| table.handlers.flags(i, state).ok()).collect();
            table.flags_of_a_place = if is_numbered { states as usize } else { 0 };
            table.reactions = DrawTrees::new(events as usize, None);
            table.handlers.events().enumerate().for_each(|(index, event)| table.work_out(index, event));
        }
        table
    }

    fn work_out(&mut self, index: usize, (i, state, received): (usize, u64, Option<u64>)) {
        let most = MOST_NODES.min(self.reactions.nodes() + MOST_NODES_OF_A_REACTION);
        self.reactions.insert(index, most, &|dice| self.handlers.react(i, state, received, dice).ok().map(Some));
        let cached = |reaction: Option<Reaction>| self.as_cached(i, state, reaction?);
        let certain = self.reactions.certain(index).and_then(cached);
        let pair = self.reactions.tossed(index).and_then(|[tails, heads]| Some([cached(tails)?, cached(heads)?]));
        self.cache[index] = certain.or_else(|| self.tossing(pair?)).unwrap_or(CachedReaction::NONE).0;
    }

    fn as_cached(&self, i: usize, state: u64, reaction: Reaction) -> Option<CachedReaction> {
        CachedReaction::of(state, reaction).filter(|_| reaction.tags == 0 && self.adds_alike(i, state, reaction.state))
    }

    /// Whether two states of processor `i` add the same to every total.
    fn adds_alike(&self, i: usize, one: u64, other: u64) -> bool {
        let flags = |state| self.handlers.flags(i, state);
        let summand = |which, state| self.handlers.summand(which, i, state);
        let sums_are_alike =
            || (0..self.handlers.shape().sums).all(|which| summand(which, one) == summand(which, other));
        one == other || (flags(one) == flags(other) && sums_are_alike())
    }

    /// Events that follow each other often have one pair, which then stays in the cache.
    fn tossing(&mut self, pair: [CachedReaction; 2]) -> Option<CachedReaction> {
        if self.pairs.last() != Some(&pair) {
            self.pairs.push(pair);
        }
        CachedReaction::tossing(self.pairs.len() - 1)
    }

    /// Takes note of a reaction to a message that drew nothing. A table that is shared with a fork stays as it is.
    pub fn learn(table: &mut Arc<Self>, i: usize, state: u64, received: u64, reaction: Reaction) {
        let index = table.strides.index(i, state, received);
        if table.cache.get(index) == Some(&CachedReaction::NONE.0)
            && let Some(cached) = table.as_cached(i, state, reaction)
            && let Some(table) = Arc::get_mut(table)
        {
            table.cache[index] = cached.0;
        }
    }

    pub fn cache(&self) -> ReactionCache<'_> {
        ReactionCache { strides: self.strides, all: &self.cache, pairs: &self.pairs }
    }

    /// What [`Handlers::react`] gives, if that has been worked out. Otherwise nothing has been drawn.
    #[inline(always)]
    pub fn reaction(&self, i: usize, state: u64, received: Option<u64>, dice: &mut impl Dice) -> Option<Reaction> {
        if self.flags.is_empty() {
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
