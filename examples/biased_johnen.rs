//! Johnen's SSTC with a biased coin: a Mark is passed with probability p.

use ringlab::protocol::{About, Dice, Parameters, Probability, SharedState, View, smallest_non_divisor};

pub(crate) struct BiasedJohnen {
    m: u8,
    p: Probability,
}

/// The Privilege value, the Mark value and the colour.
type State = (u8, u8, u8);

impl BiasedJohnen {
    fn next(&self, value: u8) -> u8 {
        if value + 1 == self.m { 0 } else { value + 1 }
    }
}

impl SharedState for BiasedJohnen {
    type State = State;

    const ABOUT: About = About::new("biased-johnen", "Johnen's SSTC with a biased coin")
        .bound("n^3")
        .counts(&["tokens", "marks"])
        .parameters(&[("p", "the probability of passing a Mark (0.5)")]);

    fn new(n: usize, parameters: &mut Parameters) -> ringlab::Result<Self> {
        Ok(Self { m: smallest_non_divisor(n), p: parameters.probability("p")?.unwrap_or(Probability::HALF) })
    }

    fn random_state(&self, dice: &mut impl Dice) -> State {
        (dice.below(self.m.into()) as u8, dice.below(self.m.into()) as u8, dice.below(3) as u8)
    }

    fn enabled(&self, p: &View<State>) -> bool {
        p.me.0 != self.next(p.left.0)
    }

    fn holds(&self, what: usize, p: &View<State>) -> bool {
        let mark = p.me.1 != self.next(p.left.1);
        if what == 1 { mark } else { mark == (p.me.2 == p.left.2) }
    }

    fn act(&self, p: &mut View<State>, dice: &mut impl Dice) {
        let (token, mark) = (self.holds(0, p), self.holds(1, p));
        p.me.0 = self.next(p.left.0);
        if !mark || dice.chance(self.p) {
            (p.me.1, p.me.2) = (self.next(p.left.1), p.left.2);
        } else if token {
            p.me.2 = (p.me.2 + 1 + u8::from(dice.coin())) % 3;
        }
    }

    fn legitimate(&self, counts: &[u32]) -> bool {
        counts == [1, 1]
    }
}

fn main() -> std::process::ExitCode {
    ringlab::cli::main(ringlab::Catalog::default().with_shared_state::<BiasedJohnen>())
}
