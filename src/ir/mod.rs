//! The intermediate representation (IR): a ring file's rules for one ring size, and all that evaluates them.
//!
//! A [`Program`] has integer expressions in one flat list, each with its range, and statements that refer to them.
//! `interpreter.rs` runs it at one processor, and `to_circuit.rs` translates it to gates that serve 64 at a time.

mod analysis;
pub mod circuit;
mod effect;
mod expression;
mod interpreter;
mod layout;
mod preference;
mod program;
mod semantics;
mod to_circuit;
mod totals;

pub use analysis::{lints, may_overlap};
pub use effect::{Cell, DISTURBS, Effect, Position, RuleError, RuleResult, Tags};
pub use expression::{
    Expr, Expressions, Fact, Gap, NEGATIVE_DIVISOR, Op, Operator, Probe, Side, Undefined, apply, range_len,
};
pub use interpreter::{Inputs, Interpreter};
pub use layout::{Digit, Layout, NOBODY, Variable};
pub use preference::{Preference, Ties};
pub use program::{GuardedCommand, Instruction, Program, StartCode};
pub use to_circuit::to_circuit;
pub use totals::{
    Condition, Counts, ENABLED, Flags, MESSAGES, MOST_COUNTED, MOST_SUMS, Total, TotalBounds, Totals, recount,
};
