//! Heuristic adversaries of Johnen's protocols. They give lower bounds on the worst case.

use super::johnen::{Johnen, JohnenWeak, Variables};
use super::{Adversary, SharedState, View, right_of};

/// Never merges Privileges if it can help it, wastes every step that it can on processors without a Mark, and
/// otherwise moves the Mark that has the most room ahead compared with the room behind.
pub struct Slow(pub Johnen);

impl Adversary<Variables> for Slow {
    fn pick(&self, ring: &[Variables], enabled: &[usize], picked: &mut Vec<usize>) {
        let (rules, n) = (&self.0, ring.len());
        if enabled.len() == n && n == 3 {
            // One move would leave one Privilege, and the scheduler no choice ever again.
            return picked.extend(enabled);
        }
        let mark = |i: usize| rules.mark(&View::at(ring, i % n));
        let spares_privileges = |&i: &usize| enabled.len() == n || !rules.privilege(&View::at(ring, right_of(i, n)));
        let free = || enabled.iter().copied().filter(spares_privileges);
        let room = |i: usize| {
            let ahead = (1..=n).find(|d| mark(i + d)).unwrap_or(n);
            let behind = (1..=n).find(|d| mark(i + n - d)).unwrap_or(n);
            ahead * n / behind
        };
        picked.extend(free().find(|&i| !mark(i)).or_else(|| free().max_by_key(|&i| room(i))));
    }
}

/// While there are several Marks, moves one whose right neighbour has none; with one Mark, moves a processor whose
/// right neighbour is not enabled. Neither move can merge anything.
pub struct Starve(pub JohnenWeak);

impl Adversary<Variables> for Starve {
    fn pick(&self, ring: &[Variables], enabled: &[usize], picked: &mut Vec<usize>) {
        let (rules, n) = (&self.0, ring.len());
        let marks = || enabled.iter().copied().filter(|&i| rules.mark(&View::at(ring, i)));
        let right = |i: usize| View::at(ring, right_of(i, n));
        let harmless = match marks().nth(1) {
            Some(_) => marks().find(|&i| !rules.mark(&right(i))),
            None => enabled.iter().copied().find(|&i| !rules.enabled(&right(i))),
        };
        // On a full ring something must merge, and a Mark's move leaves two of its kind if n >= 4.
        picked.push(harmless.or_else(|| marks().next()).unwrap_or(enabled[0]));
    }

    fn max_steps(&self) -> Option<u64> {
        Some(10_000 + 100 * self.0.n as u64)
    }
}
