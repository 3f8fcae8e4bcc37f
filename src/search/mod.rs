//! The search for the start with the largest mean: iterated local search on common random numbers.
//!
//! A climb judges its moves on few trials at first and on more later, with new seeds at each stage, so that it cannot
//! settle on lucky ones. The climbs' ends then meet in a tournament.

mod climb;
mod judge;
mod start_space;
mod whole;

pub use judge::{Arena, Board, Budget};
pub use start_space::StartSpace;
pub use whole::Search;
