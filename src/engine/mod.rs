//! The engines that serve any protocol, and the choice among offers. Every engine gives the outcome that `reference`
//! gives; see docs/engines.md.

mod active;
mod census;
mod choice;
mod cycles;
mod drivers;
mod enabled_set;
mod events;
mod general;
mod move_cache;
mod name;
pub(crate) mod packed;
mod progress;
mod reference;
mod ring;
mod round_tracker;
pub mod simd;
mod simulator;
mod splitting;
mod state_walk;
mod token_tracker;

pub use name::Engine;

pub(crate) use active::{Active, Stop};
pub(crate) use choice::{EngineChoice, EngineChoices, Profiler, Runner};
pub(crate) use cycles::{Cycle, first_cycle};
pub(crate) use drivers::draws_nothing;
pub(crate) use general::{General, active_walk, event_walk, events_engine, general_seconds, state_simulator_bytes};
pub(crate) use progress::Progress;
pub(crate) use reference::PassingWalk;
pub(crate) use round_tracker::Clock;
pub(crate) use simulator::Simulator;
pub(crate) use splitting::{Population, Survivors};
pub(crate) use token_tracker::TokenTracker;

#[cfg(test)]
pub(crate) use packed::Circuit;
