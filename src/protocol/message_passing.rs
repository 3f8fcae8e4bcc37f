//! The public trait of message passing, on a synchronous ring whose links carry at most one message a step, and its adapter to a
//! [`Protocol`].

use super::about::{About, Reach};
use super::description::Description;
use super::instance::Protocol;
use super::numbering::{Numbering, default_word};
use super::parameters::{NamedStart, Parameters};
use super::rules::{Parsed, Rules};
use super::shape::Shape;
use super::topology::{Value, View};
use crate::base::error::Result;
use crate::ir::{Cell, Condition, DISTURBS, Effect, Flags, MESSAGES, Position, RuleResult, Tags, Totals};
use crate::random::{Dice, outcomes, values_within};
use std::sync::Arc;

/// What a processor's step amounted to. Time-outs and losses are *disturbances*.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Event {
    /// Something that also happens on a settled ring.
    Quiet,
    /// A counter ran out.
    TimeOut,
    /// A competition was lost.
    Loss,
}

impl Event {
    /// As a rule of a ring file would have them. The one metric that counts moves counts the time-outs.
    pub(crate) fn tags(self) -> Tags {
        match self {
            Self::Quiet => 0,
            Self::TimeOut => DISTURBS | 1,
            Self::Loss => DISTURBS,
        }
    }
}

/// The shape of every such protocol: it counts messages and leaders, and time-outs.
pub const PAIR: Shape = Shape {
    reach: Reach::ReadsLeft,
    distinguished: false,
    numbered: false,
    counts: 2,
    sums: 0,
    milestones: 0,
    move_counts: 1,
};

/// The place of the leaders among the counts of such a protocol.
pub const LEADERS: usize = 1;

/// Whether there is one message and one leader.
pub fn is_a_pair(totals: &Totals) -> bool {
    totals.counts[..2] == [1, 1]
}

/// A protocol that elects a leader and circulates one message, on a synchronous ring of one size.
///
/// A configuration gives each processor its state and the message that it is about to receive. It is legitimate when
/// it has one leader and one message, and no disturbance can ever follow. Only a disturbance may change the number
/// of leaders or of messages; a trial in which anything else does is stopped with an error.
pub trait MessagePassing: Sized + Send + Sync + 'static {
    /// One processor's variables.
    type State: Value;

    /// What travels on a link.
    type Message: Value;

    /// The name and the fixed properties.
    const ABOUT: About;

    /// The protocol for a ring of `n`, or [`Error::Input`](crate::Error::Input) if there is none.
    fn new(n: usize, parameters: &mut Parameters) -> Result<Self>;

    /// A processor of the start `random`. It must be able to yield every state.
    fn random_state(&self, dice: &mut impl Dice) -> Self::State;

    /// A link of the start `random`. It must be able to yield every message, and none.
    fn random_message(&self, dice: &mut impl Dice) -> Option<Self::Message>;

    /// One step of one processor: its new state, what it sends to the right, and what happened.
    fn step(
        &self,
        state: Self::State,
        received: Option<Self::Message>,
        dice: &mut impl Dice,
    ) -> (Self::State, Option<Self::Message>, Event);

    /// Whether a processor in this state is a (candidate) leader.
    fn is_leader(&self, state: Self::State) -> bool;

    /// After this many steps with one leader, one message and no disturbance, none can follow. A value that is too
    /// large only costs time; one that is too small gives wrong results, which `exact` reveals.
    fn quiet_steps(&self, n: u64) -> u64 {
        2 * n
    }

    /// Whether a ring with these numbers of leaders and messages can never become legitimate.
    fn stuck(&self, leaders: u32, messages: u32) -> bool {
        let _ = (leaders, messages);
        false
    }

    /// Whether a ring with these numbers of leaders and messages keeps them for ever. It only speeds up profiles of
    /// stuck trials.
    fn inert(&self, leaders: u32, messages: u32) -> bool {
        let _ = (leaders, messages);
        false
    }

    /// Processor `i` of one of the [`About::starts`], and what it has just *sent*. Processors are drawn independently.
    fn start(&self, start: &NamedStart, i: usize, dice: &mut impl Dice) -> (Self::State, Option<Self::Message>) {
        let _ = (start, i);
        (self.random_state(dice), self.random_message(dice))
    }

    /// Refuses a start whose numbers do not suit this ring.
    fn check_start(&self, start: &NamedStart) -> Result<()> {
        let _ = start;
        Ok(())
    }

    /// The state as one word of a start file. Different states must differ in more than letter case.
    fn show(&self, state: Self::State) -> String {
        default_word(state)
    }

    /// The message as a word, which is joined to its receiver's by `>`.
    fn show_message(&self, message: Self::Message) -> String {
        default_word(message)
    }

    /// The inverse of [`Self::show`], in any letter case; an error lists the states, such as `0 to 9`. Without it a start file is
    /// read by showing every one, which is slow if there are millions.
    fn read_state(&self, word: &str) -> Option<std::result::Result<Self::State, String>> {
        let _ = word;
        None
    }

    /// The inverse of [`Self::show_message`], in any letter case; an error lists the messages, such as `0 to 9`. Without it a start file is
    /// read by showing every one, which is slow if there are millions.
    fn read_message(&self, word: &str) -> Option<std::result::Result<Self::Message, String>> {
        let _ = word;
        None
    }

    /// The default of `--max-steps`: far beyond any trial that converges.
    fn max_steps(&self, n: u64) -> u64 {
        10_000 + 1000 * n * u64::from(n.ilog2())
    }
}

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
        Ok(Cell {
            message: message.map(|message| self.messages.checked_number(message)).transpose()?,
            ..Cell::of_state(state)
        })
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
        let (state, received) = self.typed(Cell { message: received, ..Cell::of_state(p.me) });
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
