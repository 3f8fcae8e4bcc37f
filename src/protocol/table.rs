//! What some [`Rules`] answer in every view, worked out in advance.

use super::{Dice, ENABLED, Flags, Reach, Rules, Shape, Tags, View};
use crate::random::{Draw, Script};

/// Filling a table of so many views takes a few milliseconds, and it stays in the second-level cache.
const MOST_VIEWS: f64 = 32_768.0;
const MOST_NODES: usize = 1 << 17;

/// Dearer rules would take over a tenth of a second to fill one.
const MOST_COST: f64 = 500.0;

/// Bounds the recursion over one move's draws.
const MOST_DRAWS: usize = 32;

/// A move is a tree of draws.
#[derive(Clone, Copy)]
enum Node {
    /// The node for answer 0 is at this index, and those of the other answers follow it.
    Draw(Draw, u32),
    /// The left neighbour, the processor and the right neighbour afterwards.
    Done([u8; 3], Tags),
}

pub struct Table {
    shape: Shape,
    states: u64,
    flags: Vec<Flags>,
    summands: Vec<i64>,
    /// The first are the roots of the views.
    nodes: Vec<Node>,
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
        let nodes = vec![Node::Done([0; 3], 0); shape.view_count(rules.n(), states) as usize];
        let mut table = Self { shape, states, flags: Vec::new(), summands: Vec::new(), nodes };
        for (root, (_, p)) in shape.views(rules.n(), states).enumerate() {
            let flags = rules.flags(&p).ok()?;
            table.flags.push(flags);
            for which in 0..shape.sums {
                table.summands.push(rules.summand(which, &p).ok()?);
            }
            if flags & ENABLED != 0 {
                table.grow(root, rules, p, &[])?;
            }
        }
        Some(table)
    }

    /// Fills in the node that a move from `p` reaches with these `answers`, and all below it.
    fn grow(&mut self, node: usize, rules: &dyn Rules, p: View<u64>, answers: &[u32]) -> Option<()> {
        let mut script = Script::new(answers);
        let mut moved = p;
        let tags = rules.act(&mut moved, &mut script).ok()?;
        let Some(draw) = script.unanswered else {
            // There are fewer states than the root of the most views.
            self.nodes[node] = Node::Done([moved.left, moved.me, moved.right].map(|state| state as u8), tags);
            return Some(());
        };
        let first = self.nodes.len();
        let end = first + draw.answers() as usize;
        if end > MOST_NODES || answers.len() == MOST_DRAWS {
            return None;
        }
        self.nodes[node] = Node::Draw(draw, first as u32);
        self.nodes.resize(end, Node::Done([0; 3], 0));
        for answer in 0..draw.answers() {
            self.grow(first + answer as usize, rules, p, &[answers, &[answer]].concat())?;
        }
        Some(())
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
        let mut node = self.shape.view_index(self.states, p);
        loop {
            match self.nodes[node] {
                Node::Draw(draw, first) => node = (first + draw.from(dice)) as usize,
                Node::Done([left, me, right], tags) => {
                    p.me = me.into();
                    if self.shape.reach == Reach::WritesBoth {
                        p.left = left.into();
                        p.right = right.into();
                    }
                    return tags;
                }
            }
        }
    }
}
