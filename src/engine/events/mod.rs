//! Trials of [`Handlers`](crate::protocol::Handlers). Two networks carry their messages and keep their timers: `events` visits
//! only what happens, and `reference` every processor in every step. All the rest is shared.

mod account;
mod letter;
mod lockstep;
mod network;
mod step;
mod timers;
mod walk;
mod wheel;

pub use letter::letter_bytes;
pub use lockstep::Lockstep;
pub use walk::EventWalk;
pub use wheel::Wheel;
