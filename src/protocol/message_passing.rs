//! The message-passing model: a synchronous ring on which each link carries at most one message a step.

use super::{About, Adversary, Dice, Model, NamedStart, Parameters, Schedulers, Value, configuration};
use crate::Result;
use crate::random::{Sampler, outcomes};
use configuration::Dictionary;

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

/// A protocol that elects a leader and circulates one message, on a synchronous ring of one size.
///
/// A configuration gives each processor its state and the message that it is about to receive. It is legitimate when
/// it has one leader and one message, and no disturbance can ever follow. Only a disturbance may change the number
/// of leaders or of messages.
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

    /// Whether a ring with so many leaders and messages can never become legitimate.
    fn stuck(&self, leaders: u32, messages: u32) -> bool {
        let _ = (leaders, messages);
        false
    }

    /// Whether a ring with so many leaders and messages keeps them for ever. It only speeds up profiles of stuck trials.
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
        configuration::word(state)
    }

    /// The message as a word, which is joined to its receiver's by `>`.
    fn show_message(&self, message: Self::Message) -> String {
        configuration::word(message)
    }

    /// The default of `--max-steps`: far beyond any trial that converges.
    fn max_steps(&self, n: u64) -> u64 {
        10_000 + 1000 * n * u64::from(n.ilog2())
    }
}

/// A [`MessagePassing`] protocol as a [`Model`].
pub(crate) struct Passing<P> {
    pub rules: P,
    pub n: usize,
}

impl<P: MessagePassing> Passing<P> {
    /// Every state, with its probability in the start `random`.
    pub fn all_states(&self) -> Vec<(P::State, f64)> {
        outcomes(|dice| self.rules.random_state(dice))
    }

    /// Every content of a link, with its probability in the start `random`.
    pub fn all_messages(&self) -> Vec<(Option<P::Message>, f64)> {
        outcomes(|dice| self.rules.random_message(dice))
    }
}

impl<P: MessagePassing> Model for Passing<P> {
    type Cell = (P::State, Option<P::Message>);
    const SHARED_STATE: bool = false;
    const ABOUT: About = About {
        counts: if P::ABOUT.counts.len() == 2 { P::ABOUT.counts } else { &["messages", "leaders"] },
        smallest: if P::ABOUT.smallest < 2 { 2 } else { P::ABOUT.smallest },
        schedulers: Schedulers::Synchronous,
        needs_a_token: false,
        ..P::ABOUT
    };

    fn new(n: usize, parameters: &mut Parameters) -> Result<Self> {
        Ok(Self { rules: P::new(n, parameters)?, n })
    }

    #[inline(always)]
    fn n(&self) -> usize {
        self.n
    }

    fn metrics() -> Vec<&'static str> {
        vec!["steps", "messages", "timeouts"]
    }

    fn max_steps(&self) -> u64 {
        self.rules.max_steps(self.n as u64)
    }

    fn curve(&self) -> Option<String> {
        None
    }

    fn states(&self) -> u64 {
        self.all_states().len() as u64
    }

    fn adversary(&self, _: &str) -> Option<Box<dyn Adversary<Self::Cell>>> {
        None
    }

    #[inline(always)]
    fn random_cell(&self, dice: &mut impl Dice) -> Self::Cell {
        (self.rules.random_state(dice), self.rules.random_message(dice))
    }

    fn vary(&self, cell: Self::Cell, dice: &mut impl Dice) -> Self::Cell {
        if dice.coin() { (self.rules.random_state(dice), cell.1) } else { (cell.0, self.rules.random_message(dice)) }
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        self.rules.check_start(start)
    }

    #[inline(always)]
    fn draw_named(&self, start: &NamedStart, dice: &mut Sampler, mut put: impl FnMut(usize, Self::Cell, &mut Sampler)) {
        // Processor 0 receives what the last one has sent, so the last one is drawn first.
        let last = self.rules.start(start, self.n - 1, dice.fresh());
        let mut received = last.1;
        for i in 0..self.n {
            let (state, sent) = if i + 1 < self.n { self.rules.start(start, i, dice.fresh()) } else { last };
            put(i, (state, received), dice);
            received = sent;
        }
    }

    fn holdings(&self, ring: &[Self::Cell], i: usize) -> u8 {
        u8::from(ring[i].1.is_some()) | u8::from(self.rules.is_leader(ring[i].0)) << 1
    }

    fn show(&self, (state, received): Self::Cell) -> String {
        received.map_or_else(String::new, |message| self.rules.show_message(message) + ">") + &self.rules.show(state)
    }

    fn reader(&self) -> impl FnMut(&str) -> std::result::Result<Self::Cell, String> {
        let states = Dictionary::new(self.all_states().into_iter().map(|(s, _)| (self.rules.show(s), s)));
        let messages = self.all_messages().into_iter().filter_map(|(message, _)| message);
        let messages = Dictionary::new(messages.map(|message| (self.rules.show_message(message), message)));
        move |word| match word.split_once('>') {
            Some((sent, state)) => Ok((states.look_up("state", state)?, Some(messages.look_up("message", sent)?))),
            None => Ok((states.look_up("state", word)?, None)),
        }
    }
}
