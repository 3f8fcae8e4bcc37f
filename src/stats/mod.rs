//! Tallies that add, intervals, histograms and growth fits. Nothing here knows of rings.

mod contest;
mod fit;
mod freed;
mod interval;
mod law;
mod least_squares;
mod means;
mod tally;

pub use fit::{Estimate, Fit, Point, Verdict, fit};
pub use law::Law;
pub use tally::Bin;

pub(crate) use fit::relative_verdict;
pub(crate) use interval::{Z95, proportion_interval, student_95};
pub(crate) use tally::{Distribution, Moments, Recorder};

#[cfg(test)]
mod tests;
