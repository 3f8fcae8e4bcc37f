//! Trials of message passing. One simulator decides when a trial ends, and one of three networks makes its steps: the wheel of
//! `events` visits only what happens, and the two of `reference` visit every processor in every step.

mod compiled;
mod links;
mod lockstep;
mod reactions;
mod simulator;
mod timers;
mod trial_state;
mod wheel;

pub use compiled::CompiledRing;
pub use links::{Links, packet_bytes};
pub use lockstep::Lockstep;
pub use reactions::ReactionTable;
pub use wheel::Wheel;
