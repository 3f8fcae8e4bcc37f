//! Higham and Myers' protocols, and the engines of their Algorithm 1.

mod offers;
mod packed;
mod rules;
mod sweep;

pub use offers::offers;
pub use rules::{Attrition, Dual, Envelope, HighamMyers, Processor};
