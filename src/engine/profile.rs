//! Counts against time: how many of the first two counted things a trial has at each of some fixed steps.

use super::{Outcome, Walk};

/// A trial's counts at each checkpoint. After its last step they stay as they were.
pub type Profile = [[u32; 2]];

/// Runs a trial and fills in its profile.
pub type Profiler<'a> = Box<dyn FnMut(u64, &mut Profile) -> Outcome + 'a>;

/// Checkpoint number `k`: 0, 1, 2, 3, 4, 6, 8, 12, 16 and so on.
pub fn checkpoint(k: usize) -> u64 {
    if k < 2 { k as u64 } else { (2 + k as u64 % 2) << (k / 2 - 1) }
}

/// The number of checkpoints before step `t`.
#[inline]
pub fn checkpoints_before(t: u64) -> usize {
    match t.checked_sub(1) {
        Some(last @ 2..) => 2 * last.ilog2() as usize + (last >> (last.ilog2() - 1) & 1) as usize + 1,
        _ => t as usize,
    }
}

/// The end of a trial is known only in hindsight, so it is walked twice. A stuck ring may still change, up to the limit.
pub fn walked<'a>(mut walk: impl Walk + 'a) -> Profiler<'a> {
    Box::new(move |trial, profile| {
        walk.begin(trial);
        let outcome = walk.stabilize();

        walk.begin(trial);
        for (k, counts) in profile.iter_mut().enumerate() {
            let until = if walk.inert() { 0 } else { checkpoint(k).min(outcome.values[0]) };
            while walk.time() < until && walk.step() {}
            counts.copy_from_slice(&walk.counts()[..2]);
        }
        outcome
    })
}
