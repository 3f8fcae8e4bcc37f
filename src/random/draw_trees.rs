//! Moves worked out in advance, each as a tree of its draws.

use super::dice::Dice;
use super::script::{Draw, Script};

/// Bounds the recursion over one move's draws.
const MOST_DRAWS: usize = 32;

#[derive(Clone, Copy)]
enum Node<T> {
    /// The node for answer 0 is at this index, and those of the other answers follow it.
    Draw(Draw, u32),
    Done(T),
}

pub struct DrawTrees<T> {
    /// The first are the roots.
    nodes: Vec<Node<T>>,
    /// What a move gives that has not been worked out.
    blank: T,
}

/// Makes a move with some dice, unless it fails.
type Move<'a, T> = &'a dyn Fn(&mut dyn Dice) -> Option<T>;

impl<T: Copy> DrawTrees<T> {
    pub fn new(roots: usize, blank: T) -> Self {
        Self { nodes: vec![Node::Done(blank); roots], blank }
    }

    pub fn nodes(&self) -> usize {
        self.nodes.len()
    }

    /// Works out the move of a root. The root stays blank if the move can fail, or if the forest would pass `most` nodes.
    pub fn insert(&mut self, root: usize, most: usize, make: Move<T>) -> Option<()> {
        let before = self.nodes.len();
        let grown = self.grow(root, most, make, &[]);
        if grown.is_none() {
            self.nodes.truncate(before);
            self.nodes[root] = Node::Done(self.blank);
        }
        grown
    }

    /// Fills in the node that the move reaches with these `answers`, and all below it.
    fn grow(&mut self, node: usize, most: usize, make: Move<T>, answers: &[u32]) -> Option<()> {
        let mut script = Script::new(answers);
        let made = make(&mut script)?;
        let Some(draw) = script.unanswered else {
            self.nodes[node] = Node::Done(made);
            return Some(());
        };
        let first = self.nodes.len();
        let end = first + draw.answers() as usize;
        if end > most || answers.len() == MOST_DRAWS {
            return None;
        }
        self.nodes[node] = Node::Draw(draw, first as u32);
        self.nodes.resize(end, Node::Done(self.blank));
        for answer in 0..draw.answers() {
            self.grow(first + answer as usize, most, make, &[answers, &[answer]].concat())?;
        }
        Some(())
    }

    /// What the move of a root gives, if it draws nothing.
    pub fn certain(&self, root: usize) -> Option<T> {
        match self.nodes[root] {
            Node::Draw(..) => None,
            Node::Done(made) => Some(made),
        }
    }

    /// What it gives for tails and for heads, if all that it draws is one coin.
    pub fn tossed(&self, root: usize) -> Option<[T; 2]> {
        let Node::Draw(Draw::Below(2), tails) = self.nodes[root] else { return None };
        Some([self.certain(tails as usize)?, self.certain(tails as usize + 1)?])
    }

    #[inline(always)]
    pub fn make(&self, root: usize, dice: &mut impl Dice) -> T {
        let mut node = root;
        loop {
            match self.nodes[node] {
                Node::Draw(draw, first) => node = (first + draw.from(dice)) as usize,
                Node::Done(made) => return made,
            }
        }
    }
}
