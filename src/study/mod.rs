//! Questions that take many trials, one replay or the solver: fits, exact values, worst starts and traces.

mod checking;
mod fitting;
mod listing;
mod search;
mod solving;
mod trace;
mod trial;

pub use checking::{Check, Checks};
pub use fitting::Curve;
pub use search::{Found, Search};
pub use solving::Exact;
pub use trace::Trace;
pub use trial::{Ending, Trial};

pub(crate) use trial::Fault;
