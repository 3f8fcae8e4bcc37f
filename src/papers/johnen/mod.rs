//! Johnen's two protocols, with their adversaries and their own engines.

mod engines;
mod frame;
mod lap_profile;
mod laps;
mod leap;
mod meetings;
mod merging;
mod packed;
mod passes;
mod privileged;
mod queues;
mod rules;
mod variables;

pub use engines::{engines, weak_engines};
pub use privileged::{Privileged, SUFFIX};
pub use rules::{PRIVILEGES, TOKENS};
pub use variables::{Johnen, JohnenWeak, Sstc, Variables};
