//! The papers' protocols with a fault put in, to show that the checks can fail.

use crate::base::error::Result;
use crate::papers::higham_myers::{Envelope, HighamMyers, Processor};
use crate::papers::johnen::{Johnen, Variables};
use crate::protocol::{About, Event, MessagePassing, Parameters, SharedState, View};
use crate::random::Dice;

type Step = (Processor, Option<Envelope>, Event);

/// From a processor, what it received and its true step, to the step that it makes.
type Alteration = fn(Processor, Option<Envelope>, Step) -> Step;

pub struct Altered {
    rules: HighamMyers,
    alter: Alteration,
}

impl Altered {
    pub fn on(n: u32, alter: Alteration) -> Self {
        Self { rules: HighamMyers::on(n), alter }
    }
}

impl MessagePassing for Altered {
    type State = Processor;
    type Message = Envelope;
    const ABOUT: About = About::new("altered", "");

    fn new(n: usize, _: &mut Parameters) -> Result<Self> {
        Ok(Self::on(n as u32, |_, _, step| step))
    }

    fn random_state(&self, dice: &mut impl Dice) -> Processor {
        self.rules.random_state(dice)
    }

    fn random_message(&self, dice: &mut impl Dice) -> Option<Envelope> {
        self.rules.random_message(dice)
    }

    fn step(&self, p: Processor, received: Option<Envelope>, dice: &mut impl Dice) -> Step {
        (self.alter)(p, received, self.rules.step(p, received, dice))
    }

    fn is_leader(&self, p: Processor) -> bool {
        p.producer
    }
}

pub struct Tampered {
    pub rules: Johnen,
    /// From a mover's variables before and after its true move, to those that it ends with.
    pub tamper: fn(Variables, Variables) -> Variables,
}

impl SharedState for Tampered {
    type State = Variables;
    const ABOUT: About = About { name: "tampered", starts: &[], ..Johnen::ABOUT };

    fn new(n: usize, _: &mut Parameters) -> Result<Self> {
        Ok(Self { rules: Johnen::on(n), tamper: |_, after| after })
    }

    fn random_state(&self, dice: &mut impl Dice) -> Variables {
        self.rules.random_state(dice)
    }

    fn enabled(&self, p: &View<Variables>) -> bool {
        self.rules.enabled(p)
    }

    fn act(&self, p: &mut View<Variables>, dice: &mut impl Dice) {
        let before = p.me;
        self.rules.act(p, dice);
        p.me = (self.tamper)(before, p.me);
    }

    fn holds(&self, what: usize, p: &View<Variables>) -> bool {
        self.rules.holds(what, p)
    }

    fn legitimate(&self, counts: &[u32]) -> bool {
        self.rules.legitimate(counts)
    }
}
