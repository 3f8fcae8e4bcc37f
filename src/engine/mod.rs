//! The engines that serve any protocol, and the choice among offers. Every engine gives the outcome that `reference`
//! gives; see docs/engines.md.

mod active;
mod census;
mod chase;
mod cycles;
mod drivers;
mod events;
mod general;
mod lineup;
mod name;
mod offer;
pub(crate) mod packed;
mod progress;
mod reference;
mod relays;
mod ring;
mod roster;
mod splitting;
mod state_walk;
mod walk;
mod wired;

pub use name::Engine;

pub(crate) use active::{Active, Stop};
pub(crate) use chase::Chase;
pub(crate) use cycles::{Cycle, first_cycle};
pub(crate) use drivers::draws_nothing;
pub(crate) use general::{General, active_walk, event_walk, events_offer, general_seconds, state_walk_bytes};
pub(crate) use offer::{Offer, Offers, Profiler, Runner};
pub(crate) use packed::{
    Gatherer, Layout, MOST_LANES, Words, blend, coins, from_the_left, lanes, mix, splat, with_bit_instructions,
};
pub(crate) use progress::Progress;
pub(crate) use reference::PassingWalk;
pub(crate) use roster::Clock;
pub(crate) use splitting::{Population, Survivors};
pub(crate) use walk::Walk;

#[cfg(test)]
pub(crate) use wired::Circuit;
