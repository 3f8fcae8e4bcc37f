//! Small rings, solved: the Markov chain of a protocol's rules, or its decision process under the worst scheduler.
//! docs/exact.md has the method and the limits.
//!
//! Only `chain.rs` knows a protocol's types. The rest works on numbered states, and is compiled once.

mod builder;
mod chain;
mod classes;
mod components;
mod flaws;
mod graph;
mod local;
mod message_passing;
mod picks;
mod range;
mod renamings;
mod shared_state;
mod solution;
mod start;
mod symmetry;
mod traps;
mod values;

pub use builder::{LARGEST_RING, Options};
pub use chain::Chain;
pub use flaws::Witness;
pub use graph::Graph;
pub use range::{bug_of_rules, doubtful_starts};
pub use solution::{Answer, Solution};
