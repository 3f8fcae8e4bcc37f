//! The built-in protocols, a folder for each paper that has engines of its own, and the catalog that names protocols.

mod bcd;
mod bgj;
mod catalog;
mod dijkstra;
mod herman;
pub(crate) mod higham_myers;
mod instance;
mod israeli_jalfon;
pub(crate) mod johnen;
mod landscape;
mod trials;

pub use catalog::Catalog;

pub(crate) use catalog::ENGINES;
pub(crate) use instance::{Instance, Solved};
pub(crate) use landscape::Landscape;
pub(crate) use trials::Trials;

#[cfg(test)]
mod made_at_run_time;
#[cfg(test)]
mod tests;
