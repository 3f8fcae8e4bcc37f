//! Dice that give every answer in turn.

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

/// As [`outcomes`], unless the draws can fall in more than `most` ways.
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
