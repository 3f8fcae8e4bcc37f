//! A [`MessagePassing`] protocol as a [`Protocol`].

use super::description::Description;
use super::instance::Protocol;
use super::message_passing::{LEADERS, MessagePassing, PAIR, is_a_pair};
use super::named_start::NamedStart;
use super::numbering::Numbering;
use super::rules::{Parsed, Rules};
use super::topology::View;
use crate::base::error::Result;
use crate::ir::{Cell, Condition, Effect, Flags, MESSAGES, Position, RuleResult, Totals};
use crate::random::{Dice, outcomes, values_within};
use std::sync::Arc;

/// A processor's state with a message, in the protocol's own types.
pub type TypedCell<P> = (<P as MessagePassing>::State, Option<<P as MessagePassing>::Message>);

pub struct MessagePassingAdapter<P: MessagePassing> {
    pub rules: Arc<P>,
    pub states: Arc<Numbering<P::State>>,
    pub messages: Arc<Numbering<P::Message>>,
}

impl<P: MessagePassing> Clone for MessagePassingAdapter<P> {
    fn clone(&self) -> Self {
        Self { rules: self.rules.clone(), states: self.states.clone(), messages: self.messages.clone() }
    }
}

impl<P: MessagePassing> MessagePassingAdapter<P> {
    pub fn new(rules: P) -> Self {
        let rules = Arc::new(rules);
        let (of_states, of_messages) = (rules.clone(), rules.clone());
        let states = move |most| values_within(most, &mut |dice| of_states.random_state(dice));
        let messages = move |most| {
            Some(values_within(most, &mut |dice| of_messages.random_message(dice))?.into_iter().flatten().collect())
        };
        Self {
            rules,
            states: Arc::new(Numbering::new(P::ABOUT.name, "state", states)),
            messages: Arc::new(Numbering::new(P::ABOUT.name, "message", messages)),
        }
    }

    /// The protocol on a ring of `n`, which is the size that the rules were made for.
    pub fn protocol(&self, n: usize) -> Protocol {
        let plain = Protocol::new(Description::of_messages(&P::ABOUT).into(), n, PAIR, Arc::new(self.clone()));
        Protocol {
            max_steps: self.rules.max_steps(n as u64),
            quiet_steps: Some(self.rules.quiet_steps(n as u64)),
            ..plain
        }
    }

    pub fn typed(&self, cell: Cell) -> TypedCell<P> {
        (self.states.value(cell.state), cell.message.map(|message| self.messages.value(message)))
    }

    pub fn numbered(&self, (state, message): TypedCell<P>) -> RuleResult<Cell> {
        let state = self.states.checked_number(state)?;
        Ok(Cell { state, timer: 0, message: message.map(|message| self.messages.checked_number(message)).transpose()? })
    }

    /// A cell as a word of a start file.
    pub fn show(&self, (state, received): TypedCell<P>) -> String {
        received.map_or_else(String::new, |message| self.rules.show_message(message) + ">") + &self.rules.show(state)
    }
}

impl<P: MessagePassing> Rules for MessagePassingAdapter<P> {
    fn states(&self) -> u64 {
        self.states.listed().len() as u64
    }

    fn messages(&self) -> u64 {
        self.messages.listed().len() as u64
    }

    fn has_few_states(&self) -> bool {
        self.states.is_short() && self.messages.is_short()
    }

    fn flags(&self, p: &View<u64>) -> RuleResult<Flags> {
        Ok(Flags::from(self.rules.is_leader(self.states.value(p.me))) << LEADERS)
    }

    fn act(&self, p: &View<u64>, received: Option<u64>, mut dice: &mut dyn Dice) -> RuleResult<Effect> {
        let (state, received) = self.typed(Cell { state: p.me, timer: 0, message: received });
        let (state, sent, event) = self.rules.step(state, received, &mut dice);
        let Cell { state, message: sent, .. } = self.numbered((state, sent))?;
        Ok(Effect { sent, tags: event.tags(), ..Effect::writing([p.left, state, p.right]) })
    }

    fn acts_in_every_step(&self) -> bool {
        true
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64> {
        Ok(match condition {
            Condition::Property(k) => P::ABOUT.property(k, &totals.counts[..PAIR.counts]),
            _ => is_a_pair(totals).into(),
        })
    }

    fn is_stuck(&self, totals: &Totals) -> bool {
        self.rules.stuck(totals.counts[LEADERS], totals.counts[MESSAGES])
    }

    fn is_inert(&self, totals: &Totals) -> bool {
        self.rules.inert(totals.counts[LEADERS], totals.counts[MESSAGES])
    }

    fn random_state(&self, mut dice: &mut dyn Dice) -> Cell {
        Cell::of_state(self.states.number(self.rules.random_state(&mut dice)))
    }

    fn random_message(&self, mut dice: &mut dyn Dice) -> Option<u64> {
        self.rules.random_message(&mut dice).map(|message| self.messages.number(message))
    }

    fn messages_before_none(&self) -> u64 {
        outcomes(|dice| self.rules.random_message(dice)).iter().take_while(|(message, _)| message.is_some()).count()
            as u64
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        self.rules.check_start(start)
    }

    fn start(&self, start: &NamedStart, position: Position, mut dice: &mut dyn Dice) -> RuleResult<Cell> {
        self.numbered(self.rules.start(start, position.i, &mut dice))
    }

    fn show_state(&self, cell: Cell) -> String {
        self.rules.show(self.states.value(cell.state))
    }

    fn read_state(&self, word: &str) -> Parsed<Cell> {
        self.states.read(word, self.rules.read_state(word), |state| self.rules.show(state)).map(Cell::of_state)
    }

    fn show_message(&self, message: u64) -> String {
        self.rules.show_message(self.messages.value(message))
    }

    fn read_message(&self, word: &str) -> Parsed<u64> {
        self.messages.read(word, self.rules.read_message(word), |message| self.rules.show_message(message))
    }
}
