//! What running a rule or a start gives: an effect, a cell, or an error.

use crate::base::error::Error;
use crate::random::Dice;
use std::sync::Arc;

/// A mistake of a protocol that shows only when a rule runs, such as a value out of range. It ends the trial, and then the
/// command. It is one word, so that the loops that may meet one stay small.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RuleError(Arc<ErrorText>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct ErrorText {
    text: String,
    is_input: bool,
}

/// What a rule gives, unless it meets an error.
pub type RuleResult<T> = Result<T, RuleError>;

impl RuleError {
    /// An error of rules that the user gave as input. The first line of `text` says it all; any others show the place.
    pub fn in_input(text: String) -> Self {
        Self(Arc::new(ErrorText { text, is_input: true }))
    }

    /// An error of rules that were compiled into the program.
    pub fn in_program(text: String) -> Self {
        Self(Arc::new(ErrorText { text, is_input: false }))
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    pub fn headline(&self) -> &str {
        self.text().lines().next().unwrap_or_default()
    }

    /// This error, with a line on where it was met.
    pub fn noting(&self, note: &str) -> Self {
        Self(Arc::new(ErrorText { text: format!("{}\n  = note: {note}", self.text()), is_input: self.0.is_input }))
    }
}

impl From<RuleError> for Error {
    fn from(rule_error: RuleError) -> Self {
        if rule_error.0.is_input {
            Self::Input(rule_error.text().into())
        } else {
            Self::Failed(rule_error.text().into())
        }
    }
}

/// Bit `k` says that a rule counts toward the `k`th of the metrics that count moves.
pub type Tags = u16;

/// The bit of [`Tags`] that marks a rule which never runs on a legitimate ring.
pub const DISTURBS: Tags = 1 << (Tags::BITS - 1);

/// What one move does, in the state model and in message passing alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Effect {
    /// The states of the left neighbour, the processor and the right neighbour after the move.
    pub states: [u64; 3],
    /// The value that it sets its timer to.
    pub timer: Option<u32>,
    /// The message that it sends to the right.
    pub sent: Option<u64>,
    /// The tags of the rule that ran.
    pub tags: Tags,
}

impl Effect {
    /// The effect of a move that leaves these states and does nothing else.
    pub fn writing(states: [u64; 3]) -> Self {
        Self { states, timer: None, sent: None, tags: 0 }
    }

    /// The state of the processor that moved.
    #[inline(always)]
    pub fn state(&self) -> u64 {
        self.states[1]
    }
}

/// One processor's part of a configuration. The state model has only `state`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cell {
    pub state: u64,
    /// It falls by 1 a step, is due at 1, and is off at 0.
    pub timer: u32,
    /// The message that the processor is about to receive. A named start gives the one that it has just *sent* instead.
    pub message: Option<u64>,
}

impl Cell {
    pub fn of_state(state: u64) -> Self {
        Self { state, ..Self::default() }
    }

    /// One step of message passing: the cell afterwards, with the message that it has sent, and the tags of its rule. `act`
    /// is called only if a message arrives or the timer is due. A due timer waits for a step without a message.
    pub fn step<E>(self, act: impl FnOnce() -> std::result::Result<Effect, E>) -> std::result::Result<(Self, Tags), E> {
        let (is_due, receives) = (self.timer == 1, self.message.is_some());
        let effect = if receives || is_due { act()? } else { Effect::writing([self.state; 3]) };
        let fallen = if receives && is_due { 1 } else { self.timer.saturating_sub(1) };
        Ok((Self { state: effect.state(), timer: effect.timer.unwrap_or(fallen), message: effect.sent }, effect.tags))
    }
}

/// Where a processor is, as a start sees it.
#[derive(Clone, Copy)]
pub struct Position {
    pub i: usize,
    /// Its entry in one uniform permutation of 0..n, if the start reads `shuffled`.
    pub shuffled: usize,
}

impl Position {
    /// The position of a processor that is drawn on its own, by a start that `shuffles` or does not.
    pub fn alone(shuffles: bool, n: usize, i: usize, dice: &mut dyn Dice) -> Self {
        let shuffled = if shuffles { dice.below(n as u32) } else { 0 };
        Self { i, shuffled: shuffled as usize }
    }
}
