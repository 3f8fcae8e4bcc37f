//! `packed` and `packed+active` for any protocol of the state model under `synchronous`.
//!
//! The rules become a circuit, which is run a gate at a time over rows of 64 words of bit planes. Whatever is rare or
//! hard to do that way (a bug, a cycle, a ring that has become sparse) goes to `active`.

mod circuit;
mod coins;
mod host;
mod machine;
mod offers;
mod row;
mod runner;

pub use host::{HostMaker, compiled_host, numbered_host};
pub use offers::wired_offers;

#[cfg(test)]
pub use circuit::Circuit;
