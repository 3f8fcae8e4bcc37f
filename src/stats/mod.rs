//! Tallies that add, intervals, histograms and growth fits. Nothing here knows of rings.

mod growth;
mod interval;
mod mean;
mod tally;

pub use growth::{Fit, Point, Verdict, fit};
pub use interval::Estimate;
pub use tally::Bin;

pub(crate) use growth::{Note, steady_ratio};
pub(crate) use interval::{Z95, proportion_interval, student_95};
pub(crate) use mean::{Pairs, Sample};
pub(crate) use tally::{Distribution, Moments, Recorder};

#[cfg(test)]
mod tests;
