//! Experiments that leave nothing to chance: all their trials are one trial, so their means are exact.

use super::{Measure, Outcome, Setup, Simulate, Walk};

/// A walk that knows whether chance has had a part in it.
pub trait Watched: Walk {
    /// Whether a move or the scheduler has made a random choice in some [`Walk::step`] of this trial.
    fn drew(&self) -> bool;
    /// Whether the ring is known to be legitimate.
    fn settled(&self) -> bool;
}

/// Whether a trial makes no random choice from start to end. `outcome` is that of any one that was not censored.
pub fn draws_nothing<M: Simulate>(setup: &Setup<M>, outcome: Outcome) -> bool {
    // Watching messages costs n a step, and the protocol that has faster engines tosses coins on every lap.
    let too_dear = !M::SHARED_STATE && M::engines(setup).len() > 1;
    if too_dear || setup.start.draws(&*setup.model) {
        return false;
    }
    let mut walk = M::walk(setup);
    walk.begin(0);
    while !walk.drew() && !walk.settled() && walk.step() {}
    let service = if setup.measure == Measure::Service { outcome.values[1] } else { 0 };
    let end = walk.time() + service;
    while !walk.drew() && walk.time() < end && walk.step() {}
    !walk.drew()
}
