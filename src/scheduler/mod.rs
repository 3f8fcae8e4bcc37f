//! Who moves. A choice depends on the enabled processors in ring order, never on an engine's bookkeeping.

mod bounded;
mod kind;
mod picker;
mod ranked;
mod worst;

pub use kind::{FORMS, Scheduler};
pub use picker::Picker;
pub use ranked::RankedSet;
pub use worst::{called_worst, name_beside, not_called_worst};

#[cfg(test)]
mod tests;
