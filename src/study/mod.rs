//! Questions that take many trials, one replay or the solver: fits, comparisons, exact values, rare tails, worst starts
//! and traces.

mod checking;
mod comparing;
mod fitting;
mod frames;
mod listing;
mod rare;
mod searching;

mod solving;
mod tails;
mod trace;
mod trial;

pub use checking::{Check, Checks};
pub use comparing::Comparison;
pub use fitting::Curve;
pub use rare::{RareTail, Splitting};
pub use searching::Found;
pub use solving::Exact;
pub use tails::ExactTail;
pub use trace::Trace;
pub use trial::{Ending, Trial};

pub(crate) use solving::Partial;
pub(crate) use tails::RowCount;
pub(crate) use trial::Fault;
