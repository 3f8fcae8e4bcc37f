//! Plans, and running them on rayon.

mod cautions;
mod decimals;
mod experiment;
mod forecast;
mod goal;
mod merge;
mod opening;
mod options;
mod plan;
mod queue;
mod shard;
mod sizes;
mod supervisor;
mod variation;
mod worker;

pub use merge::merge;
pub use options::{Campaign, Progress};
pub use plan::Plan;
pub use sizes::parse_sizes;
pub use variation::Variation;

pub(crate) use experiment::Experiment;
pub(crate) use forecast::Forecast;
pub(crate) use goal::Goal;
pub(crate) use merge::merge_until;

pub(crate) use shard::Shard;
