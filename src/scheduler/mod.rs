//! Who moves. A choice depends on the enabled processors in ring order, never on an engine's bookkeeping.

mod bounded;
mod kind;
mod picker;
mod ranked;

pub use kind::{FORMS, Scheduler};
pub use picker::Picker;
pub use ranked::RankedSet;

#[cfg(test)]
mod tests;
