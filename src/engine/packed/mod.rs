//! `packed` and `packed+active` for any protocol of the state model under `synchronous`.
//!
//! The rules become a circuit, which is run a gate at a time over rows of 64 words of bit planes. Whatever is rare or
//! hard to do that way (a rule error, a cycle, a ring that has become sparse) goes to `active`.

mod circuit;
mod engines;
mod machine;
mod row;
mod runner;

pub use engines::packed_engines;

#[cfg(test)]
pub use circuit::{Circuit, circuit_from_table};
