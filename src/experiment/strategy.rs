//! Schedulers that follow a plan of their own, and may remember the trial so far.

use crate::ir::RuleResult;

/// An adversary of a ring file, a schedule, or the solver's optimal policy, at work in one trial.
pub trait Strategy: Send + Sync {
    /// Begins a trial.
    fn restart(&mut self);

    /// Tells it that a fault has changed the ring since it last picked.
    fn note_fault(&mut self) {}

    /// Adds a non-empty subset of `enabled` to the empty `picked`, both in ring order. `state` gives the number of a
    /// processor's state. The caller then moves just those.
    fn pick(&mut self, state: &dyn Fn(usize) -> u64, enabled: &[usize], picked: &mut Vec<usize>) -> RuleResult<()>;

    /// Which of its moves a processor that was just picked makes, counted from 0. With none, it draws one.
    fn choice(&self, _mover: usize) -> Option<usize> {
        None
    }

    /// A hash of all that decides its choices to come besides the ring; `None` if it never remembers anything.
    fn memory(&self) -> Option<u64>;

    /// A copy that remembers the same.
    fn duplicate(&self) -> Box<dyn Strategy>;
}
