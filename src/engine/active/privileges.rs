//! A shortcut through the first phase of `johnen`, in which Privileges merge.

use super::Active;
use crate::protocol::johnen::{Johnen, MARKS};
use crate::protocol::{SharedState, View, right_of};

impl Active<'_, Johnen> {
    /// [`Self::advance`] under a serial scheduler, for as long as there are several Privileges and several Marks.
    /// Such a ring is not legitimate whatever its Tokens, so they are counted only afterwards.
    pub(in crate::engine) fn merge_privileges(&mut self, until: u64) {
        let (rules, n, coins, mut books) = (self.model.rules, self.model.n, self.coins, self.books);
        let (ring, since, enabled) = (&mut self.ring[..n], &mut self.since[..n], &mut self.enabled);
        while books.progress.steps < until && enabled.len() > 1 && books.counts[MARKS] > 1 {
            books.begin_step::<Johnen>(enabled.len(), 1);
            let rank = self.picker.pick_one(ring, enabled);
            let (i, right) = (enabled[rank], right_of(enabled[rank], n));
            let before = View::at(ring, i);
            let mut p = before;
            rules.act(&mut p, &mut coins.of_move(books.progress.steps, i));
            ring[i] = p.me;
            books.end_wait(&mut since[i]);
            let [was, is] = [before, p].map(|p| View { left: p.me, me: p.right, ..p });
            if rules.mark(&before) {
                books.counts[MARKS] += u32::from(rules.mark(&p)) + u32::from(rules.mark(&is));
                books.counts[MARKS] -= 1 + u32::from(rules.mark(&was));
            }
            if !rules.privilege(&was) {
                (enabled[rank], since[right]) = (right, books.progress.steps);
                if right == 0 {
                    enabled.rotate_right(1);
                }
            } else {
                enabled.remove(rank);
                if !rules.privilege(&is) {
                    books.end_wait(&mut since[right]);
                    enabled.remove(if right == 0 { 0 } else { rank });
                }
            }
        }
        if books.progress.steps > self.books.progress.steps {
            self.books = books;
            self.survey();
        }
    }
}
