//! From names to protocols: the classic protocols, the gallery of ring files, and what users add.

mod bcd;
mod bgj;
mod counterexample;
mod dijkstra;
mod gallery;
mod herman;
mod instance;
mod israeli_jalfon;
mod model_check;
mod named;
mod registry;
mod space;
mod trials;

pub use registry::Catalog;

pub(crate) use instance::{Equipped, Instance};
pub(crate) use model_check::{
    CLOSURE, CONVERGENCE, CheckOptions, DEADLOCK, Finding, ModelCheck, RANGE, Replay, model_check,
};
pub(crate) use named::{Named, Spelling};
pub(crate) use registry::{COMPILERS, ENGINES};
pub(crate) use space::StartSpace;
pub(crate) use trials::Trials;

#[cfg(test)]
mod file_tests;
#[cfg(test)]
mod message_tests;
#[cfg(test)]
mod state_tests;
#[cfg(test)]
mod tests;
