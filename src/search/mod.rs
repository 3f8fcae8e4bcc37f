//! The worst case of a ring that is too large to solve. docs/worst.md has the method.
//!
//! A *candidate* is a pattern for the start and some keys for the scheduler, neither of which mentions a size. Candidates are
//! annealed on small rings, and the best are tried on larger ones. At a size that is asked for, the best execution is then
//! improved processor by processor and step by step.

mod annealing;
mod beam;
mod budget;
mod candidate;
mod detours;
mod evaluator;
mod finals;
mod keys;
mod ladder;
mod pattern;
mod player;
mod polynomial;
mod problem;
mod standing;
mod start_text;
mod starts;
mod witness;

pub use budget::{Budget, Meter};
pub use evaluator::Sample;
pub use finals::Winner;
pub use ladder::{Ladder, Observer};
pub use polynomial::Polynomials;
pub use problem::{Family, Instance, Problem, WrittenProtocol};
pub use witness::{SchedulerForm, StartForm, Witness};

#[cfg(test)]
mod tests;
