//! Johnen's two protocols, with their adversaries and their own engines.

mod adversaries;
mod cell;
mod compiler;
mod frame;
mod halts;
mod lanes;
mod lap_profile;
mod laps;
mod leap;
mod offers;
mod packed;
mod passes;
mod privileges;
mod queues;
mod rules;
mod variables;

pub use compiler::{Privileged, SUFFIX};
pub use offers::{offers, weak_offers};
pub use rules::{PRIVILEGES, TOKENS};
pub use variables::{Johnen, JohnenWeak, Sstc, Variables};
