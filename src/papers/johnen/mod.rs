//! Johnen's two protocols, with their adversaries and their own engines.

mod adversaries;
mod cell;
mod compiler;
mod engines;
mod frame;
mod halts;
mod lanes;
mod lap_profile;
mod laps;
mod leap;
mod packed;
mod passes;
mod privileges;
mod queues;
mod rules;
mod variables;

pub use compiler::{Privileged, SUFFIX};
pub use engines::{engines, weak_engines};
pub use rules::{PRIVILEGES, TOKENS};
pub use variables::{Johnen, JohnenWeak, Sstc, Variables};
