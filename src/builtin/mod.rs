//! The built-in protocols, a folder for each paper that has engines of its own, and the catalog that names protocols.

mod bcd;
mod bgj;
mod catalog;
mod dijkstra;
mod examination;
mod executions;
mod gallery;
mod herman;
pub(crate) mod higham_myers;
mod instance;
mod israeli_jalfon;
pub(crate) mod johnen;
mod landscape;
mod named;
mod trials;

pub use catalog::Catalog;

pub(crate) use catalog::{COMPILERS, ENGINES};
pub(crate) use examination::{CLOSURE, CONVERGENCE, DEADLOCK, Examination, Finding, Inquiry, RANGE, Replay, examine};
pub(crate) use instance::{Equipped, Instance};
pub(crate) use landscape::Landscape;
pub(crate) use named::{Named, Spelling};
pub(crate) use trials::Trials;

#[cfg(test)]
mod file_tests;
#[cfg(test)]
mod message_tests;
#[cfg(test)]
mod state_tests;
#[cfg(test)]
mod tests;
