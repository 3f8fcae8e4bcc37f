//! The reactions that an engine can make without telling anybody.

use super::Reaction;

/// A reaction to a message that sends another, and changes no total and no metric but the messages. Most are such.
#[derive(Clone, Copy, PartialEq)]
pub struct Relay {
    pub state: u16,
    pub sent: u16,
    /// What it sets the timer to, or one of the three values below. In eight bytes, more relays stay in the cache.
    pub timer: u32,
}

impl Relay {
    pub const KEEPS_THE_TIMER: u32 = u32::MAX - 2;
    /// A coin chooses between two relays, and `sent` is the number of that pair.
    pub const TOSSES: u32 = u32::MAX - 1;
    pub const IS_NONE: u32 = u32::MAX;
    pub const NONE: Self = Self { state: 0, sent: 0, timer: Self::IS_NONE };

    pub fn of(Reaction { state, sent, timer, .. }: Reaction) -> Option<Self> {
        let timer =
            timer.map_or(Some(Self::KEEPS_THE_TIMER), |timer| (timer < Self::KEEPS_THE_TIMER).then_some(timer))?;
        Some(Self { state: state.try_into().ok()?, sent: sent?.try_into().ok()?, timer })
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

/// The relay of every event. It is copied into a loop, which then need not look for it again.
#[derive(Clone, Copy)]
pub struct Relays<'a> {
    pub(super) strides: Strides,
    pub(super) all: &'a [Relay],
    pub(super) pairs: &'a [[Relay; 2]],
}

impl Relays<'_> {
    /// It is never one that tosses: if need be, `toss` is asked for the coin.
    #[inline(always)]
    pub fn of(self, i: usize, state: u64, received: u64, toss: impl FnOnce() -> bool) -> Relay {
        let relay = self.all.get(self.strides.index(i, state, received)).copied().unwrap_or(Relay::NONE);
        if relay.timer != Relay::TOSSES {
            return relay;
        }
        self.pairs[usize::from(relay.sent)][usize::from(toss())]
    }
}
