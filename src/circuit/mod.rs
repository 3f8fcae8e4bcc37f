//! Boolean circuits: what one processor does in a step, in a form that serves 64 processors at a time. It knows no protocol.
//!
//! The way is: [`Gates`] from arithmetic or from a truth table, and then a [`Program`] over rows of words.

mod gates;
mod number;
mod program;
mod spent;
mod synthesis;

pub use gates::{Gates, Input, Signal};
pub use number::Number;
pub use program::{Drawing, Operand, Operation, Output, Program};
pub use spent::Spent;
pub use synthesis::{Points, Synthesizer};

#[cfg(test)]
mod tests;
