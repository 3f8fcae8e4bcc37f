//! Result files: the journal of a folder, the tables derived from it, and the tables that users bring.
//! docs/results.md describes the formats.

mod archive;
mod atomic;
mod caution;
mod folder;
mod import;
mod journal;
mod ledger;
mod numbers;
mod record;
mod results;
mod sheet;
mod table;

pub use import::Dataset;
pub use results::{Results, Row, Tail};

pub(crate) use archive::Archive;
pub(crate) use atomic::replace;
pub(crate) use folder::Folder;
pub(crate) use import::{Convergence, Observation, Series};
pub(crate) use journal::Journal;
pub(crate) use ledger::{Block, Blocks, Identity, Ledger, Tally};
pub(crate) use record::Assignment;
pub(crate) use table::{Cell, Table, row};
