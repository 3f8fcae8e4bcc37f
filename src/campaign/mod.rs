//! Plans, and running them on rayon.

mod catalog;
mod experiment;
mod fitting;
mod forecast;
mod memory;
mod merge;
mod plan;
mod queue;
mod replay;
mod run;
mod search;
mod shard;
mod sizes;
mod solving;
mod supervisor;
mod worker;

pub use catalog::Catalog;
pub use fitting::Curve;
pub use merge::merge;
pub use plan::Plan;
pub use run::{Campaign, Progress};
pub use sizes::parse_sizes;
pub use solving::Exact;

pub(crate) use experiment::Experiment;
pub(crate) use fitting::fits_table;
pub(crate) use forecast::Forecast;
pub(crate) use merge::merge_until;
pub(crate) use plan::Goal;
pub(crate) use replay::{Extent, Trace};
pub(crate) use search::{Budget, Search};
pub(crate) use shard::Shard;
