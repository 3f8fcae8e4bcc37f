//! Johnen's two protocols, with their adversaries and their own engines.

mod adversaries;
mod frame;
mod lap_profile;
mod laps;
mod offers;
mod packed;
mod privileges;
mod rules;
mod variables;

pub use offers::{offers, weak_offers};
pub use rules::{MARKS, PRIVILEGES, TOKENS};
pub use variables::{Johnen, JohnenWeak, Sstc, Variables};
