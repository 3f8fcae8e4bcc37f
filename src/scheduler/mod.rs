//! Who moves. A choice depends on the enabled processors in ring order, never on an engine's bookkeeping.

mod bounded;
mod kind;
mod picker;

pub use kind::{FORMS, Scheduler};
pub use picker::Picker;

#[cfg(test)]
mod tests;
