//! A shortcut through the first phase of `johnen`, in which Privileges merge.

use super::rules::MARKS;
use super::variables::Johnen;
use crate::engine::Active;
use crate::protocol::{Shared, SharedState, View, right_of};

/// [`Active::advance`] under a serial scheduler, for as long as there are several Privileges and several Marks.
/// Such a ring is not legitimate whatever its Tokens, so they are counted only afterwards.
pub fn merge_privileges(active: &mut Active<Shared<Johnen>>, model: &Shared<Johnen>, until: u64) {
    let (rules, n, coins) = (model.rules, model.n, active.coins);
    let mut scalars = active.scalars;
    let (ring, since, enabled) = (&mut active.ring[..n], &mut active.since[..n], &mut active.enabled);
    while scalars.progress.steps < until && enabled.len() > 1 && scalars.counts[MARKS] > 1 {
        scalars.begin_step(model, enabled.len(), 1);
        let rank = active.picker.pick_one(ring, enabled);
        let (i, right) = (enabled[rank], right_of(enabled[rank], n));
        let before = View::at(ring, i);
        let mut after = before;
        rules.act(&mut after, &mut coins.of_move(scalars.progress.steps, i));
        ring[i] = after.me;
        scalars.end_wait(&mut since[i]);

        let [right_before, right_after] = [before, after].map(|p| View { left: p.me, me: p.right, ..p });
        if rules.mark(&before) {
            scalars.counts[MARKS] += u32::from(rules.mark(&after)) + u32::from(rules.mark(&right_after));
            scalars.counts[MARKS] -= 1 + u32::from(rules.mark(&right_before));
        }
        if !rules.privilege(&right_before) {
            // The Privilege moves on, and keeps its place in the list unless it crosses the seam.
            enabled[rank] = right;
            since[right] = scalars.progress.steps;
            if right == 0 {
                enabled.rotate_right(1);
            }
        } else {
            // It merges with the next, and may cancel it.
            enabled.remove(rank);
            if !rules.privilege(&right_after) {
                scalars.end_wait(&mut since[right]);
                enabled.remove(if right == 0 { 0 } else { rank });
            }
        }
    }
    if scalars.progress.steps > active.scalars.progress.steps {
        active.scalars = scalars;
        active.survey();
    }
}
