//! What names a curve, and a curve against time.

use crate::experiment::Environment;

/// What the points of one curve share. A name that the data do not give is empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Series {
    pub protocol: String,
    pub scheduler: String,
    pub start: String,
    pub metric: String,
    /// Of availability.
    pub environment: Option<Environment>,
    /// What a user's file has in the columns that split it.
    pub group: String,
}

/// The lower and the upper end.
pub type Interval = (f64, f64);

/// The mean of one count against time; the series' metric is the count's name.
#[derive(Clone, Debug)]
pub struct Convergence {
    pub series: Series,
    pub n: u64,
    /// The step, the mean and its interval.
    pub points: Vec<(u64, f64, Option<Interval>)>,
}
