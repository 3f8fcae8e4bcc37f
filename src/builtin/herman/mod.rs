//! Herman's ring, and its kernel.

mod offers;
mod packed;
mod rules;

pub use offers::offers;
pub use rules::Herman;
