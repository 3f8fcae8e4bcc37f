//! The search for the start with the largest mean: iterated local search on common random numbers.
//!
//! A climb judges its moves on few trials at first and on more later, with new seeds at each stage, so that it cannot
//! settle on lucky ones. The climbs' ends then meet in a tournament.

mod board;
mod climb;
mod judge;
mod timekeeper;
mod whole;

pub use timekeeper::Found;
pub use whole::Search;
