//! The reactions that an engine can make without telling anybody.

use super::handlers::Reaction;

/// A reaction to a message that sends another, and changes no total and no metric but the messages. Most are such.
/// It is one word, so that more stay in the cache, and that word is 0 where there is no relay.
#[derive(Clone, Copy, PartialEq)]
pub struct CachedReaction(pub(super) u64);

impl CachedReaction {
    // What `timer` gives besides the timer's new value.
    pub const KEEPS_THE_TIMER: u32 = u32::MAX - 2;
    /// A coin chooses between two relays, and `sent` is the number of that pair.
    const TOSSES: u32 = u32::MAX - 1;

    pub(super) const NONE: Self = Self(0);

    /// The low bits of the word are the timer's, the next the message's, and the rest the state's.
    const MESSAGE_BITS: u32 = 24;

    fn new(timer: u32, sent: u64, flipped: u64) -> Option<Self> {
        let high = u32::try_from(u128::from(flipped) << Self::MESSAGE_BITS | u128::from(sent)).ok()?;
        (sent >> Self::MESSAGE_BITS == 0).then_some(Self(u64::from(high) << u32::BITS | u64::from(timer + 1)))
    }

    /// Of a processor that was in this `state`, unless the reaction does not fit in a word.
    pub(super) fn of(state: u64, reaction: Reaction) -> Option<Self> {
        let fitting = |timer| (timer < Self::KEEPS_THE_TIMER).then_some(timer);
        Self::new(reaction.timer.map_or(Some(Self::KEEPS_THE_TIMER), fitting)?, reaction.sent?, state ^ reaction.state)
    }

    pub(super) fn tossing(pair: usize) -> Option<Self> {
        Self::new(Self::TOSSES, pair as u64, 0)
    }

    #[inline(always)]
    pub fn timer(self) -> u32 {
        (self.0 as u32).wrapping_sub(1)
    }

    #[inline(always)]
    pub fn sent(self) -> u64 {
        (self.0 >> u32::BITS) % (1 << Self::MESSAGE_BITS)
    }

    /// The bits of the state's number that it changes: none, as a rule.
    #[inline(always)]
    pub fn flipped(self) -> u64 {
        self.0 >> (u32::BITS + Self::MESSAGE_BITS)
    }
}

/// What the index of an event gains from one processor to the next, and from one state to the next.
#[derive(Clone, Copy, Default)]
pub struct Strides {
    pub place: u64,
    pub state: u64,
}

impl Strides {
    #[inline(always)]
    pub fn index(self, i: usize, state: u64, event: u64) -> usize {
        (i as u64 * self.place + state * self.state + event) as usize
    }
}

/// The relays of the first events. It is copied into a loop, which then need not look for it again.
#[derive(Clone, Copy)]
pub struct ReactionCache<'a> {
    pub(super) strides: Strides,
    pub(super) all: &'a [u64],
    pub(super) pairs: &'a [[CachedReaction; 2]],
}

impl ReactionCache<'_> {
    /// It is never one that tosses: if need be, `toss` is asked for the coin.
    #[inline(always)]
    pub fn of(self, i: usize, state: u64, received: u64, toss: impl FnOnce() -> bool) -> CachedReaction {
        let cached = self
            .all
            .get(self.strides.index(i, state, received))
            .map_or(CachedReaction::NONE, |&word| CachedReaction(word));
        if cached.timer() == CachedReaction::TOSSES {
            self.pairs[cached.sent() as usize][usize::from(toss())]
        } else {
            cached
        }
    }
}
