//! The draws of a move. Each takes the next of the move's coins, so a circuit has to know how many a processor has spent.

use super::gates::{Gates, Input, Signal, digit};
use crate::random::{Draw, Probability};

#[derive(Clone)]
pub struct CoinOffset {
    /// Signal `k` is true of those who have spent `k` coins.
    exactly: Vec<Signal>,
    /// True instead of those who have made a draw of no fixed length. The program counts their coins as it runs.
    adrift: Signal,
}

impl Default for CoinOffset {
    fn default() -> Self {
        Self { exactly: vec![Signal::TRUE], adrift: Signal::FALSE }
    }
}

impl CoinOffset {
    /// After two branches have joined.
    pub fn choose(gates: &mut Gates, test: Signal, yes: &Self, no: &Self) -> Self {
        Self {
            exactly: gates.choose_each(test, &yes.exactly, &no.exactly),
            adrift: gates.choose(test, yes.adrift, no.adrift),
        }
    }

    /// The binary digits of the answer, the least first. Only those on this `path` make the draw.
    pub fn draw(&mut self, gates: &mut Gates, path: Signal, draw: Draw) -> Vec<Signal> {
        let digits = draw.digits();
        if digits == 0 {
            return Vec::new();
        }
        // A rejection, or a bias of several digits, takes as many coins as it must.
        let is_fixed = match draw {
            Draw::Below(k) => k.is_power_of_two(),
            Draw::Chance(p) => p == Probability::HALF,
        };
        let who = gates.and(path, self.adrift);
        let mut answers = vec![gates.draw(draw, who, None)];
        for (first, &coin_offset) in (0..).zip(&self.exactly) {
            answers.push(if is_fixed {
                let read = |place| {
                    // A chance comes true if its coin is below the bias's digit.
                    let coin = gates.input(Input::Coin(first + place)).negated_if(matches!(draw, Draw::Chance(_)));
                    gates.and(coin_offset, coin)
                };
                (0..digits).rev().map(read).collect()
            } else {
                let who = gates.and(path, coin_offset);
                gates.draw(draw, who, Some(first))
            });
        }
        if is_fixed {
            self.exactly.splice(..0, (0..digits).map(|_| Signal::FALSE));
        } else {
            *self = Self { exactly: Vec::new(), adrift: Signal::TRUE };
        }
        (0..digits as usize).map(|k| gates.any(answers.iter().map(|answer| digit(answer, k)))).collect()
    }
}
