//! Small rings, solved: the Markov chain of a protocol's rules, or its decision process under the worst scheduler.
//! docs/exact.md has the method and the limits.
//!
//! Only `chain.rs` and `stepped.rs` know a protocol's types. The rest works on numbered states, and is compiled once.

mod batch;
mod builder;
mod cells;
mod chain;
mod classes;
mod coding;
mod components;
mod elimination;
mod flaws;
mod graph;
mod handled;
mod hindsight;
mod judge;
mod local;
mod message_passing;
mod options;
mod picks;
mod range;
mod renamings;
mod shared_state;
mod solution;
mod start;
mod stepped;
mod survival;
mod symmetry;
mod system;
mod traps;
mod values;

pub use builder::LARGEST_RING;
pub use chain::Chain;
pub use graph::{Graph, Witness};
pub use options::{Options, Stage};
pub use range::Searchable;
pub use solution::{Answer, Solution};
pub use survival::Survival;
