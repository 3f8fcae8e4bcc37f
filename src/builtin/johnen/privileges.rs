//! A shortcut through the first phase of `johnen`, in which Privileges merge.

use super::rules::MARKS;
use super::variables::Johnen;
use crate::engine::Active;
use crate::protocol::{Shared, SharedState, View, right_of};

/// [`Active::advance`] under a serial scheduler, for as long as there are several Privileges and several Marks.
/// Such a ring is not legitimate whatever its Tokens, so they are counted only afterwards.
pub fn merge_privileges(active: &mut Active<Shared<Johnen>>, model: &Shared<Johnen>, until: u64) {
    let (rules, n) = (model.rules, model.n);
    let coins = active.ring.coins;
    let mut clock = active.roster.clock;
    let mut marks = active.ring.census.totals.counts[MARKS];
    let ring = &mut active.ring.cells[..n];
    let since = &mut active.roster.since[..n];
    let enabled = active.roster.enabled.listed();
    while clock.progress.steps < until && enabled.len() > 1 && marks > 1 {
        clock.begin_step(enabled.len(), 1);
        let rank = active.ring.picker.pick_one(ring, enabled);
        let i = enabled[rank];
        let right = right_of(i, n);
        let before = View::at(ring, i);
        let mut after = before;
        rules.act(&mut after, &mut coins.of_move(clock.progress.steps, i));
        ring[i] = after.me;
        clock.end_wait(&mut since[i]);

        let [right_before, right_after] = [before, after].map(|p| View { left: p.me, me: p.right, ..p });
        if rules.mark(&before) {
            marks += u32::from(rules.mark(&after)) + u32::from(rules.mark(&right_after));
            marks -= 1 + u32::from(rules.mark(&right_before));
        }
        if !rules.privilege(&right_before) {
            // The Privilege moves on, and keeps its place in the list unless it crosses the seam.
            enabled[rank] = right;
            since[right] = clock.progress.steps;
            if right == 0 {
                enabled.rotate_right(1);
            }
        } else {
            // It merges with the next, and may cancel it.
            enabled.remove(rank);
            if !rules.privilege(&right_after) {
                clock.end_wait(&mut since[right]);
                enabled.remove(if right == 0 { 0 } else { rank });
            }
        }
    }
    if clock.progress.steps > active.roster.clock.progress.steps {
        active.roster.clock = clock;
        active.survey();
    }
}
