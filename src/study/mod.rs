//! and traces.

mod checking;
mod fitting;
mod listing;
mod search;
mod solving;
mod tails;
mod trace;
mod trial;

pub use checking::{Check, Checks};
pub use fitting::Curve;
pub use search::{Found, Search};
pub use solving::Exact;
pub use tails::ExactTail;
pub use trace::Trace;
pub use trial::{Ending, Trial};

pub(crate) use trial::Fault;
