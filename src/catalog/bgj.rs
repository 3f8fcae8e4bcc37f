//! Beauquier, Gradinariu and Johnen, "Memory space requirements for self-stabilizing leader election protocols". For
//! odd n these are the rules of PRISM's model; for even n they are reconstructed from Johnen's Protocol 3.1.

use crate::base::error::Result;
use crate::protocol::{About, NamedStart, Parameters, SharedState, View, smallest_non_divisor};
use crate::random::Dice;

pub struct Bgj {
    m: u8,
}

impl Bgj {
    #[inline(always)]
    fn next(&self, value: u8) -> u8 {
        if value + 1 == self.m { 0 } else { value + 1 }
    }
}

impl SharedState for Bgj {
    /// d and p, both in 0..M: they show the deterministic and the probabilistic tokens.
    type State = (u8, u8);

    const ABOUT: About =
        About::new("bgj", "Beauquier, Gradinariu and Johnen's two kinds of token (reconstructed for even n)")
            .bound("n^3")
            .counts(&["tokens", "deterministic"])
            .starts(&[("full", "every variable 0, so everyone has both tokens")]);

    fn new(n: usize, _: &mut Parameters) -> Result<Self> {
        Ok(Self { m: smallest_non_divisor(n) })
    }

    #[inline(always)]
    fn enabled(&self, p: &View<(u8, u8)>) -> bool {
        p.me.0 != self.next(p.left.0)
    }

    #[inline(always)]
    fn holds(&self, what: usize, p: &View<(u8, u8)>) -> bool {
        if what == 0 { p.me.1 != self.next(p.left.1) } else { self.enabled(p) }
    }

    #[inline(always)]
    fn act(&self, p: &mut View<(u8, u8)>, dice: &mut impl Dice) {
        p.me.0 = self.next(p.left.0);
        if self.holds(0, p) && !dice.coin() {
            p.me.1 = self.next(p.left.1);
        }
    }

    fn random_state(&self, dice: &mut impl Dice) -> (u8, u8) {
        (dice.below(self.m.into()) as u8, dice.below(self.m.into()) as u8)
    }

    fn start(&self, _: &NamedStart, _: usize, _: &mut impl Dice) -> (u8, u8) {
        (0, 0)
    }

    fn symmetries(&self, (d, p): (u8, u8)) -> Vec<(u8, u8)> {
        vec![(self.next(d), p), (d, self.next(p))]
    }

    fn show(&self, (d, p): (u8, u8)) -> String {
        format!("d{d}p{p}")
    }

    fn curve(&self) -> Option<String> {
        Some(format!("M={}", self.m))
    }
}
