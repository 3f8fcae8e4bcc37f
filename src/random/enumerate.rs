//! Dice that give every answer in turn.

use super::dice::{Dice, Probability, Sealed};
use rustc_hash::FxHashMap;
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
}

impl Sealed for Enumerator {}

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
    enumerate(&mut draw)
}

/// Compiled once for each type, and not for each closure.
fn enumerate<T: Clone + Eq + Hash>(draw: &mut dyn FnMut(&mut Enumerator) -> T) -> Vec<(T, f64)> {
    let mut dice = Enumerator { path: Vec::new(), depth: 0, probability: 1.0 };
    let (mut found, mut places) = (Vec::new(), FxHashMap::default());
    loop {
        (dice.depth, dice.probability) = (0, 1.0);
        let place = *places.entry(draw(&mut dice)).or_insert_with_key(|value| {
            found.push((value.clone(), 0.0));
            found.len() - 1
        });
        found[place].1 += dice.probability;
        while dice.path.pop_if(|(answer, k)| *answer + 1 >= *k).is_some() {}
        match dice.path.last_mut() {
            Some((answer, _)) => *answer += 1,
            None => return found,
        }
    }
}
