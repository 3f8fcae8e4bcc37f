//! Following every answer that a move can get from its dice: as a list of outcomes, or as a tree of its draws.

use super::coins::mix;
use super::dice::{Dice, Probability, Sealed};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use std::hash::Hash;

/// Replays one path through the tree of choices.
pub struct Enumerator {
    /// The answer to each choice, and how many it has.
    path: Vec<(u32, u32)>,
    depth: usize,
    probability: f64,
}

impl Enumerator {
    fn answer(&mut self, k: u32) -> u32 {
        if self.depth == self.path.len() {
            self.path.push((0, k));
        }
        self.depth += 1;
        self.path[self.depth - 1].0
    }

    /// Goes on to the next path, as an odometer does; false after the last.
    fn next_path(&mut self) -> bool {
        self.depth = 0;
        self.probability = 1.0;
        while self.path.pop_if(|(answer, k)| *answer + 1 >= *k).is_some() {}
        self.path.last_mut().map(|(answer, _)| *answer += 1).is_some()
    }
}

impl Sealed for Enumerator {
    fn tries_every_answer(&self) -> bool {
        true
    }
}

impl Dice for Enumerator {
    fn below(&mut self, k: u32) -> u32 {
        self.probability /= f64::from(k);
        self.answer(k)
    }

    fn chance(&mut self, p: Probability) -> bool {
        let yes = self.answer(2) == 1;
        self.probability *= if yes { p.value() } else { 1.0 - p.value() };
        yes
    }
}

/// The distinct values of `draw` with their probabilities, in the order in which they are first met.
pub fn outcomes<T: Clone + Eq + Hash>(mut draw: impl FnMut(&mut Enumerator) -> T) -> Vec<(T, f64)> {
    outcomes_within(u64::MAX, &mut draw).expect("there is no limit")
}

/// The distinct values of `draw` in the order in which they are first met, unless the draws can fall in more than `most` ways.
pub fn values_within<T: Clone + Eq + Hash>(most: u64, draw: &mut dyn FnMut(&mut Enumerator) -> T) -> Option<Vec<T>> {
    Some(outcomes_within(most, draw)?.into_iter().map(|(value, _)| value).collect())
}

/// The distinct values of `draw` with their probabilities, unless the draws can fall in more than `most` ways.
pub fn outcomes_within<T: Clone + Eq + Hash>(
    most: u64,
    draw: &mut dyn FnMut(&mut Enumerator) -> T,
) -> Option<Vec<(T, f64)>> {
    let mut dice = Enumerator { path: Vec::new(), depth: 0, probability: 1.0 };
    let mut found = IndexMap::<T, f64, FxBuildHasher>::default();
    for _ in 0..most {
        let value = draw(&mut dice);
        *found.entry(value).or_default() += dice.probability;
        if !dice.next_path() {
            return Some(found.into_iter().collect());
        }
    }
    None
}

/// A random choice, whose answers are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Draw {
    Below(u32),
    Chance(Probability),
}

impl Draw {
    pub fn answers(self) -> u32 {
        match self {
            Self::Below(k) => k,
            Self::Chance(_) => 2,
        }
    }

    /// The binary digits of an answer.
    pub fn digits(self) -> u32 {
        u32::BITS - (self.answers() - 1).leading_zeros()
    }

    #[inline(always)]
    pub fn from(self, dice: &mut impl Dice) -> u32 {
        match self {
            Self::Below(2) => dice.coin().into(),
            Self::Below(k) => dice.below(k),
            Self::Chance(p) => dice.chance(p).into(),
        }
    }
}

pub struct Script<'a> {
    answers: &'a [u32],
    /// From this draw on, the answers were made up.
    pub unanswered: Option<Draw>,
    made_up: u64,
}

impl<'a> Script<'a> {
    pub fn new(answers: &'a [u32]) -> Self {
        Self { answers, unanswered: None, made_up: 0 }
    }

    fn answer(&mut self, draw: Draw) -> u32 {
        self.answers.split_off_first().copied().unwrap_or_else(|| {
            self.unanswered.get_or_insert(draw);
            self.made_up += 1;
            // Compiled rules may draw until they like the answer, and so must not get the same one for ever.
            (mix(self.made_up) % u64::from(draw.answers())) as u32
        })
    }
}

/// How many answers each draw of `make` has, if all are answered with 0.
pub fn first_draws(make: &dyn Fn(&mut dyn Dice)) -> impl Iterator<Item = u32> {
    // A draw has two answers or more, so no number of a state takes more.
    const ZEROS: [u32; 64] = [0; 64];
    (0..ZEROS.len()).map_while(|answered| {
        let mut script = Script::new(&ZEROS[..answered]);
        make(&mut script);
        script.unanswered.map(Draw::answers)
    })
}

impl Sealed for Script<'_> {}

impl Dice for Script<'_> {
    fn below(&mut self, k: u32) -> u32 {
        // A move's dice spend no coin on a draw with one answer.
        if k == 1 { 0 } else { self.answer(Draw::Below(k)) }
    }

    fn chance(&mut self, p: Probability) -> bool {
        self.answer(Draw::Chance(p)) == 1
    }
}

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
