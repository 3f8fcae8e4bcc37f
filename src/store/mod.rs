//! Result files: the journal of a folder, the tables derived from it, and the tables that users bring.
//! docs/results.md describes the formats.

mod folder;
mod import;
mod journal;
mod ledger;
mod numbers;
mod results;
mod sheet;
mod table;

pub use import::Dataset;
pub use results::{Results, Row, Tail};

pub(crate) use folder::Folder;
pub(crate) use import::{Convergence, Observation, Series};
pub(crate) use journal::{Archive, Assignment, Journal, replace};
pub(crate) use ledger::{Block, Blocks, Identity, Ledger, Tally};
pub(crate) use table::{Cell, Table, row};
