//! Israeli and Jalfon, "Token management schemes and random walks yield self-stabilizing mutual exclusion", as in
//! PRISM's model: on the tokens themselves, and not on the registers that encode them.

use crate::base::error::Result;
use crate::protocol::{About, NamedStart, Parameters, Reach, SharedState, View};
use crate::random::Dice;

pub struct IsraeliJalfon;

impl SharedState for IsraeliJalfon {
    /// Whether the processor has a token.
    type State = bool;

    const ABOUT: About = About::new("israeli-jalfon", "tokens walk at random on a bidirectional ring, and merge")
        .bound("n^2")
        .reach(Reach::WritesBoth)
        .needs_a_token()
        .starts(&[("full", "everyone has a token")]);

    fn new(_: usize, _: &mut Parameters) -> Result<Self> {
        Ok(Self)
    }

    #[inline(always)]
    fn enabled(&self, p: &View<bool>) -> bool {
        p.me
    }

    #[inline(always)]
    fn act(&self, p: &mut View<bool>, dice: &mut impl Dice) {
        let rightward = dice.coin();
        p.left |= !rightward;
        p.me = false;
        p.right |= rightward;
    }

    fn random_state(&self, dice: &mut impl Dice) -> bool {
        dice.coin()
    }

    fn start(&self, _: &NamedStart, _: usize, _: &mut impl Dice) -> bool {
        true
    }

    fn show(&self, token: bool) -> String {
        u8::from(token).to_string()
    }
}
