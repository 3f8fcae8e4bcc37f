//! Which law some means follow, and what that says of a claimed bound. docs/fitting.md explains the method.

mod contest;
mod fit;
mod formula;
mod note;
mod point;

mod verdict;

pub use fit::{Fit, fit};
pub use point::Point;
pub use verdict::Verdict;

pub(crate) use note::Note;
pub(crate) use verdict::steady_ratio;

#[cfg(test)]
mod tests;
