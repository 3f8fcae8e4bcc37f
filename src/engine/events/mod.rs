//! Trials of [`Handlers`](crate::protocol::Handlers). Two networks carry their messages and keep their timers: `events` visits
//! only what happens, and `reference` every processor in every step. All the rest is shared.

mod letter;
mod lockstep;
mod network;
mod simulator;
mod step;
mod timers;
mod trial_state;
mod wheel;

pub use letter::packet_bytes;
pub use lockstep::Lockstep;
pub use simulator::MessageSimulator;
pub use wheel::Wheel;
