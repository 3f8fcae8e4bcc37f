//! Higham and Myers' SSTC with a non-producer timer between n and 2n.

use ringlab::protocol::{About, Dice, Event, MessagePassing, Parameters};

pub(crate) struct Impatient {
    n: u32,
    timer: u32,
}

/// A producer's flip (heads is true) and count, or a non-producer's count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum State {
    P(bool, u32),
    N(u32),
}

/// A flip and a count.
type Envelope = (bool, u32);

impl MessagePassing for Impatient {
    type State = State;
    type Message = Envelope;

    const ABOUT: About = About::new("impatient", "Higham and Myers' SSTC with a shorter non-producer timer")
        .bound("n log n")
        .smallest(2)
        .parameters(&[("factor", "the timer over n, from 1 to 2 (1.5)")]);

    fn new(n: usize, parameters: &mut Parameters) -> ringlab::Result<Self> {
        match parameters.number("factor")?.unwrap_or(1.5) {
            factor @ 1.0..=2.0 => Ok(Self { n: n as u32, timer: (factor * n as f64) as u32 }),
            factor => Err(ringlab::Error::Input(format!("factor must be from 1 to 2, not {factor}"))),
        }
    }

    fn random_state(&self, dice: &mut impl Dice) -> State {
        if dice.coin() { State::P(dice.coin(), 1 + dice.below(self.n)) } else { State::N(1 + dice.below(self.timer)) }
    }

    fn random_message(&self, dice: &mut impl Dice) -> Option<Envelope> {
        dice.coin().then(|| (dice.coin(), 1 + dice.below(self.n)))
    }

    fn step(&self, state: State, received: Option<Envelope>, dice: &mut impl Dice) -> (State, Option<Envelope>, Event) {
        let event = match (state, received) {
            (State::P(false, _), Some((true, _))) => return (State::N(self.timer), None, Event::Loss),
            (State::P(..), Some(_)) => Event::Quiet,
            (State::N(_), Some((_, 1))) | (State::P(_, 1) | State::N(1), None) => Event::TimeOut,
            (State::N(_), Some((flip, count))) => return (State::N(self.timer), Some((flip, count - 1)), Event::Quiet),
            (State::P(flip, count), None) => return (State::P(flip, count - 1), None, Event::Quiet),
            (State::N(count), None) => return (State::N(count - 1), None, Event::Quiet),
        };
        let flip = dice.coin();
        (State::P(flip, self.n), Some((flip, self.n)), event)
    }

    fn is_leader(&self, state: State) -> bool {
        matches!(state, State::P(..))
    }
}

fn main() -> std::process::ExitCode {
    ringlab::cli::main(ringlab::Catalog::default().with_message_passing::<Impatient>())
}
