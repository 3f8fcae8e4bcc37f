//! Message passing in which a processor acts only when a message arrives or its timer is due. Such a protocol can bear
//! delays, and an engine need visit nothing else.

use super::bug::RuleResult;
use super::description::Description;
use super::named_start::NamedStart;
use super::property::Lint;
use super::rules::Position;
use super::totals::{Condition, Flags, Shape, Tags, Totals};
use super::variable::Variable;
use crate::random::Dice;

/// The bit of a reaction's tags that marks a rule which never runs on a legitimate ring.
pub const DISTURBS: Tags = 1 << (Tags::BITS - 1);

/// The number of a processor's state, and its timer. A timer falls by 1 a step, is due at 1, and is off at 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Timed {
    pub state: u64,
    pub timer: u32,
}

/// A processor with a message: the one that it is about to receive, or in a start the one that it has sent.
pub type Post = (Timed, Option<u64>);

/// What a processor does about a message, or about its timer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reaction {
    pub state: u64,
    pub sent: Option<u64>,
    /// The value that it sets its timer to.
    pub timer: Option<u32>,
    pub tags: Tags,
}

impl Reaction {
    /// Of a processor in this state that has no rule for what happened.
    pub fn none(state: u64) -> Self {
        Self { state, sent: None, timer: None, tags: 0 }
    }
}

/// One step of one processor: what it becomes, what it sends, and the tags of its rule. `react` is asked only if something
/// happens to it.
pub fn step_of<E>(
    (Timed { state, timer }, received): Post,
    react: impl FnOnce() -> Result<Reaction, E>,
) -> Result<(Post, Tags), E> {
    let is_due = timer == 1;
    let reaction = if received.is_some() || is_due { react()? } else { Reaction::none(state) };
    let fallen = if received.is_some() && is_due { 1 } else { timer.saturating_sub(1) };
    Ok(((Timed { state: reaction.state, timer: reaction.timer.unwrap_or(fallen) }, reaction.sent), reaction.tags))
}

/// The rules on a ring of one size, whose messages take at most some number of steps. States and messages are numbered from
/// 0. [`Rules`](super::Rules) and [`MessagePassing`](super::MessagePassing) explain the methods that they have too.
pub trait Handlers: Send + Sync {
    fn description(&self) -> &Description;
    fn n(&self) -> usize;
    /// Count 0 is that of the messages under way, and no processor's flags have its bit.
    fn shape(&self) -> Shape;
    fn states(&self) -> u64;
    fn messages(&self) -> u64;
    fn longest_timer(&self) -> u32;
    fn variables(&self) -> &[Variable] {
        &[]
    }
    fn cost(&self) -> f64 {
        1.0
    }
    fn max_steps(&self) -> u64;
    fn curve(&self) -> Option<String> {
        None
    }

    /// The two halves of a processor of the start `random`, unless the protocol has one of its own.
    fn any_state(&self, dice: &mut dyn Dice) -> Timed;
    fn any_message(&self, dice: &mut dyn Dice) -> Option<u64>;
    fn shuffles(&self, _: &NamedStart) -> bool {
        false
    }
    /// A processor of one of the description's own starts, and what it has just *sent*.
    fn start(&self, start: &NamedStart, position: Position, dice: &mut dyn Dice) -> RuleResult<Post>;

    /// What processor `i` does about a message, or if there is none about its timer.
    fn react(&self, i: usize, state: u64, received: Option<u64>, dice: &mut dyn Dice) -> RuleResult<Reaction>;
    fn flags(&self, i: usize, state: u64) -> RuleResult<Flags>;
    fn summand(&self, _which: usize, _i: usize, _state: u64) -> RuleResult<i64> {
        Ok(0)
    }
    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64>;

    /// If legitimacy is known only in hindsight: for how long its condition has to hold, with no rule that [`DISTURBS`].
    fn quiet_steps(&self) -> Option<u64>;
    fn stuck(&self, _: &Totals) -> bool {
        false
    }
    fn inert(&self, _: &Totals) -> bool {
        false
    }
    /// Why no ring stays legitimate, if that is known.
    fn never_settles(&self) -> Option<String> {
        None
    }
    fn lints(&self) -> Vec<Lint> {
        Vec::new()
    }

    /// The words of a start file. An error says what they are.
    fn show_state(&self, state: Timed) -> String;
    fn show_message(&self, message: u64) -> String;
    fn read_state(&self, word: &str) -> Result<Timed, String>;
    fn read_message(&self, word: &str) -> Result<u64, String>;
}

impl dyn Handlers {
    /// How many processors the rules can tell apart.
    pub fn places(&self) -> usize {
        if self.shape().numbered { self.n() } else { 1 }
    }

    pub fn event_count(&self) -> u64 {
        self.messages().saturating_add(1).saturating_mul(self.states()).saturating_mul(self.places() as u64)
    }

    /// All that can happen: to each of those processors, in each state, each message and then the timer.
    pub fn events(&self) -> impl Iterator<Item = (usize, u64, Option<u64>)> + use<> {
        let (states, messages) = (self.states(), self.messages());
        let processors = (0..self.places()).flat_map(move |i| (0..states).map(move |state| (i, state)));
        processors.flat_map(move |(i, state)| (0..messages).map(Some).chain([None]).map(move |event| (i, state, event)))
    }
}
