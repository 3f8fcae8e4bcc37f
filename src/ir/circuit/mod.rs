//! Boolean circuits: what one processor does in a step, in a form that serves 64 processors at a time. It knows no protocol.
//!
//! The way is: [`Gates`] from arithmetic or from a truth table, and then a [`RowProgram`] over rows of words.

mod gates;
mod number;
mod row_program;
mod step;
mod synthesis;

pub use gates::{CoinOffset, Gates, Input, Signal};
pub use number::Number;
pub use row_program::{Drawing, Operand, Output, RowOp, RowProgram};
pub use step::{Planes, StepCircuit};
pub use synthesis::{Points, Synthesizer};

#[cfg(test)]
mod tests;
