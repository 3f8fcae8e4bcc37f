//! `reference`: the papers' pseudocode over an array of structs, for any protocol.

mod message_passing;
mod shared_state;

pub use message_passing::PassingWalk;
pub use shared_state::SharedWalk;

use super::Outcome;
use crate::protocol::Counts;

/// An engine that goes through every configuration of a trial, and so can be watched.
pub trait Walk {
    type Cell;

    /// Puts the ring in the first configuration of a trial.
    fn begin(&mut self, trial: u64);
    /// Makes a step, unless no processor is enabled.
    fn step(&mut self) -> bool;
    /// Goes on until the outcome is known, which may be after the first legitimate configuration.
    fn stabilize(&mut self) -> Outcome;
    /// Whether the counts are known never to change again.
    fn inert(&self) -> bool {
        false
    }
    /// The steps made.
    fn time(&self) -> u64;
    fn ring(&self) -> &[Self::Cell];
    fn counts(&self) -> Counts;
    /// Bit `k` says whether processor `i` holds the `k`th thing that is counted.
    fn holdings(&self, i: usize) -> u8;
}
