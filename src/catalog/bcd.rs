//! Beauquier, Cordier and Delaët's protocol, *reconstructed* from Johnen's description of it: the paper was not
//! available, and its coin may be biased. This is the Mark layer of `johnen-weak`.

use crate::base::error::Result;
use crate::protocol::{About, NamedStart, Parameters, SharedState, View, smallest_non_divisor};
use crate::random::Dice;

pub struct Bcd {
    m: u8,
}

impl Bcd {
    #[inline(always)]
    fn next(&self, value: u8) -> u8 {
        if value + 1 == self.m { 0 } else { value + 1 }
    }
}

impl SharedState for Bcd {
    /// v, in 0..M.
    type State = u8;

    const ABOUT: About = About::new("bcd", "Beauquier, Cordier and Delaët's randomly delayed tokens (reconstructed)")
        .starts(&[("full", "every value 0, so everyone has a token")]);

    fn new(n: usize, _: &mut Parameters) -> Result<Self> {
        Ok(Self { m: smallest_non_divisor(n) })
    }

    #[inline(always)]
    fn enabled(&self, p: &View<u8>) -> bool {
        p.me != self.next(p.left)
    }

    #[inline(always)]
    fn act(&self, p: &mut View<u8>, dice: &mut impl Dice) {
        if !dice.coin() {
            p.me = self.next(p.left);
        }
    }

    fn random_state(&self, dice: &mut impl Dice) -> u8 {
        dice.below(self.m.into()) as u8
    }

    fn start(&self, _: &NamedStart, _: usize, _: &mut impl Dice) -> u8 {
        0
    }

    fn symmetries(&self, value: u8) -> Vec<u8> {
        vec![self.next(value)]
    }

    fn curve(&self) -> Option<String> {
        Some(format!("M={}", self.m))
    }
}
