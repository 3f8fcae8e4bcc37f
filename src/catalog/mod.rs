//! From names to protocols: the classic protocols, the gallery of ring files, and what users add.

mod bcd;
mod bgj;
mod dijkstra;
mod examination;
mod executions;
mod gallery;
mod herman;
mod instance;
mod israeli_jalfon;
mod landscape;
mod named;
mod registry;
mod trials;

pub use registry::Catalog;

pub(crate) use examination::{CLOSURE, CONVERGENCE, DEADLOCK, Examination, Finding, Inquiry, RANGE, Replay, examine};
pub(crate) use instance::{Equipped, Instance};
pub(crate) use landscape::Landscape;
pub(crate) use named::{Named, Spelling};
pub(crate) use registry::{COMPILERS, ENGINES};
pub(crate) use trials::Trials;

#[cfg(test)]
mod file_tests;
#[cfg(test)]
mod message_tests;
#[cfg(test)]
mod state_tests;
#[cfg(test)]
mod tests;
