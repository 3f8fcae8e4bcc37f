//! Higham and Myers' protocols, and the engines of their Algorithm 1.

mod offers;
mod packed;
mod rules;
mod sweep;
mod timed;

pub use offers::{offers, offers_of_relatives};
pub use rules::{Attrition, Dual, Envelope, HighamMyers, Processor};
pub use timed::{asynchronous, describe_asynchronous};
