//! Heuristic adversaries of Johnen's protocols. They give lower bounds on the worst case.

use super::variables::{Johnen, JohnenWeak, Variables};
use crate::protocol::{Adversary, View, right_of};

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
        let mark = |i: usize| rules.mark(&View::at(ring, i));
        // Only the last of a row of Privileges can move without merging. Rows are long and few, so bisect for it.
        let row_end = |first: usize| {
            let (mut last, mut beyond) = (first, enabled.len());
            while last + 1 < beyond {
                let middle = last.midpoint(beyond);
                let unbroken = enabled[middle] - enabled[first] == middle - first;
                if unbroken {
                    last = middle;
                } else {
                    beyond = middle;
                }
            }
            last
        };
        let ends =
            || std::iter::successors(Some(row_end(0)), |&end| (end + 1 < enabled.len()).then(|| row_end(end + 1)));
        let free = || ends().map(|end| enabled[end]).filter(|&i| i + 1 < n || enabled[0] != 0);
        let room = |i: usize| {
            let around = || (i + 1..n).chain(0..i);
            (1 + around().position(mark).unwrap_or(n)) * n / (1 + around().rev().position(mark).unwrap_or(n))
        };
        let choice = free().find(|&i| !mark(i)).or_else(|| free().max_by_key(|&i| room(i)));
        // On a full ring something must merge.
        picked.push(choice.or_else(|| (0..n).find(|&i| !mark(i))).unwrap_or(0));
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
            None => enabled.iter().copied().find(|&i| !rules.is_enabled(&right(i))),
        };
        // On a full ring something must merge, and a Mark's move leaves two of its kind if n >= 4.
        picked.push(harmless.or_else(|| marks().next()).unwrap_or(enabled[0]));
    }

    fn max_steps(&self) -> Option<u64> {
        Some(10_000 + 100 * self.0.n as u64)
    }
}
