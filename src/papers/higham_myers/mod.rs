//! Higham and Myers' protocols, and their engines.

mod engines;
mod packed;
mod rules;
mod sweep;
mod timed;

pub use engines::{engines, engines_of_relatives};
pub use rules::{Attrition, Dual, Envelope, HighamMyers, Processor};
pub use timed::{asynchronous, describe_asynchronous};
