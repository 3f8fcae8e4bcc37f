//! Tallies that add, intervals, histograms and growth fits. Nothing here knows of rings.

mod estimate;
mod growth;
mod interval;
mod mean;
mod pairs;
mod tally;

pub use estimate::Estimate;
pub use growth::{Fit, Point, Verdict, fit};
pub use tally::Bin;

pub(crate) use growth::{Note, steady_ratio};
pub(crate) use interval::{Z95, proportion_interval, student_95};
pub(crate) use mean::Sample;
pub(crate) use pairs::Pairs;
pub(crate) use tally::{Distribution, Moments, Recorder};

#[cfg(test)]
mod tests;
