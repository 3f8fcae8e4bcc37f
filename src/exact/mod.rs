//! Small rings, solved: the Markov chain of a protocol's rules, or its decision process under the worst scheduler.
//! docs/exact.md has the method and the limits.
//!
//! Only `chain.rs` knows a protocol's types. The rest works on numbered states, and is compiled once.

mod builder;
mod chain;
mod classes;
mod components;
mod graph;
mod local;
mod message_passing;
mod picks;
mod renamings;
mod shared_state;
mod solution;
mod start;
mod symmetry;
mod traps;
mod values;

pub use builder::Options;
pub use chain::Chain;
pub use graph::Graph;
pub use solution::{Answer, Solution};
