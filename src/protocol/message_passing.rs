//! The message-passing model: a synchronous ring on which each link carries at most one message a step.

use super::about::{About, Reach};
use super::named_start::NamedStart;
use super::numbering::default_word;
use super::parameters::Parameters;
use super::shape::Shape;
use super::topology::Value;
use crate::base::error::Result;
use crate::ir::{DISTURBS, Tags, Totals};
use crate::random::Dice;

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
