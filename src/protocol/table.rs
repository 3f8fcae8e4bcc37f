//! What some [`Rules`] answer in every view, worked out in advance.

use super::{Dice, ENABLED, Flags, Reach, Rules, Shape, Tags, View};
use crate::random::Forest;

/// Filling a table of so many views takes a few milliseconds, and it stays in the second-level cache.
const MOST_VIEWS: f64 = 32_768.0;
const MOST_NODES: usize = 1 << 17;

/// Dearer rules would take over a tenth of a second to fill one.
pub(super) const MOST_COST: f64 = 500.0;

pub struct Table {
    shape: Shape,
    states: u64,
    flags: Vec<Flags>,
    summands: Vec<i64>,
    /// The left neighbour, the processor and the right neighbour after the move from each view.
    moves: Forest<([u8; 3], Tags)>,
}

impl Table {
    pub fn suits(rules: &dyn Rules) -> bool {
        rules.shape().view_count(rules.n(), rules.states()) <= MOST_VIEWS && rules.cost() <= MOST_COST
    }

    /// There is none if it would be large, or if some view meets a bug, which only the rules can explain.
    pub fn of(rules: &dyn Rules) -> Option<Self> {
        let (shape, states) = (rules.shape(), rules.states());
        if !Self::suits(rules) {
            return None;
        }
        let moves = Forest::new(shape.view_count(rules.n(), states) as usize, ([0; 3], 0));
        let mut table = Self { shape, states, flags: Vec::new(), summands: Vec::new(), moves };
        for (root, (_, p)) in shape.views(rules.n(), states).enumerate() {
            let flags = rules.flags(&p).ok()?;
            table.flags.push(flags);
            for which in 0..shape.sums {
                table.summands.push(rules.summand(which, &p).ok()?);
            }
            if flags & ENABLED != 0 {
                table.moves.plant(root, MOST_NODES, &|dice| {
                    let mut moved = p;
                    let tags = rules.act(&mut moved, dice).ok()?;
                    // There are fewer states than the root of the most views.
                    Some(([moved.left, moved.me, moved.right].map(|state| state as u8), tags))
                })?;
            }
        }
        Some(table)
    }

    #[inline(always)]
    pub fn flags(&self, p: &View<u64>) -> Flags {
        self.flags[self.shape.view_index(self.states, p)]
    }

    #[inline(always)]
    pub fn summand(&self, which: usize, p: &View<u64>) -> i64 {
        self.summands[self.shape.view_index(self.states, p) * self.shape.sums + which]
    }

    #[inline(always)]
    pub fn act(&self, p: &mut View<u64>, dice: &mut impl Dice) -> Tags {
        let ([left, me, right], tags) = self.moves.make(self.shape.view_index(self.states, p), dice);
        p.me = me.into();
        if self.shape.reach == Reach::WritesBoth {
            p.left = left.into();
            p.right = right.into();
        }
        tags
    }
}
