//! A protocol on a ring of one size, as the engines and the solver see it. Nothing here need be known at compile time.

use super::bug::RuleResult;
use super::description::Description;
use super::message_passing::Event;
use super::named_start::NamedStart;
use super::numbering::{Codec, Numbering};
use super::ring::{Value, View, left_of};
use super::rules::Rules;
use super::shared_state::Adversary;
use super::totals::{Condition, Counts, Flags, Shape, Tags, Totals, recount};
use super::variable::Variable;
use crate::base::error::Result;
use crate::random::{Dice, Sampler};
use std::sync::Arc;

/// So many states, or ways to draw one, are listed in a millisecond.
pub const FEW_STATES: u64 = 1 << 14;

/// Of compiled rules, or rules in a table, as measured with both cores busy.
pub const SECONDS_PER_QUICK_MOVE: f64 = 5e-8;

/// What both models have. A configuration is a slice of cells.
pub trait Model: Sized + Send + Sync + 'static {
    /// What a configuration has for each processor.
    type Cell: Value;

    fn description(&self) -> &Description;
    fn n(&self) -> usize;
    fn max_steps(&self) -> u64;
    /// The same protocol for messages that take up to so many steps, unless its rules do not depend on that.
    fn delayed(&self, _longest: u32) -> Result<Option<Self>> {
        Ok(None)
    }
    /// Why no ring stays legitimate, if that is known.
    fn never_settles(&self) -> Option<String> {
        None
    }
    /// A label that ring sizes share if they lie on one curve.
    fn curve(&self) -> Option<String> {
        None
    }
    /// How many states a processor has.
    fn states(&self) -> u64;
    /// Whether they are quickly listed. It is quick itself.
    fn has_few_states(&self) -> bool {
        self.states() <= FEW_STATES
    }
    /// The variables that have names, and the number of a cell that they are the digits of.
    fn variables(&self) -> &[Variable] {
        &[]
    }
    fn number(&self, _: Self::Cell) -> u64 {
        0
    }
    /// A guess at the time of a move on the general engines.
    fn seconds_per_move(&self) -> f64 {
        SECONDS_PER_QUICK_MOVE
    }
    fn adversary(&self, _name: &str) -> Option<Box<dyn Adversary<Self::Cell>>> {
        None
    }
    /// A cell that may be any. Unless the protocol has a start `random` of its own, it is one of that start.
    fn random_cell(&self, dice: &mut impl Dice) -> Self::Cell;
    /// Processor `i` after a fault: as the start `random` draws it.
    #[inline(always)]
    fn redraw(&self, _i: usize, dice: &mut Sampler) -> RuleResult<Self::Cell> {
        Ok(self.random_cell(dice))
    }
    /// A cell that differs from the given one in one part, drawn anew.
    fn vary(&self, _: Self::Cell, dice: &mut impl Dice) -> Self::Cell {
        self.random_cell(dice)
    }
    fn check_start(&self, start: &NamedStart) -> Result<()>;
    /// Hands the cells of a named start to `put`, from processor 0 on. `put` may draw too.
    fn draw_named(
        &self,
        start: &NamedStart,
        dice: &mut Sampler,
        put: impl FnMut(usize, Self::Cell, &mut Sampler),
    ) -> RuleResult<()>;
    fn holdings(&self, ring: &[Self::Cell], i: usize) -> Flags;
    /// Whether the protocol is defined on this configuration.
    fn admits(&self, ring: &[Self::Cell]) -> bool {
        !self.description().needs_a_token || (0..ring.len()).any(|i| self.holdings(ring, i) & 1 == 1)
    }
    fn show(&self, cell: Self::Cell) -> String;
    /// The inverse of `show`, in any letter case. An error says what the values are.
    fn reader(&self) -> impl FnMut(&str) -> std::result::Result<Self::Cell, String>;
}

/// The state model, as its walks see it. [`Rules`] explains the methods.
pub trait StateModel: Model {
    fn shape(&self) -> Shape;
    fn flags(&self, p: &View<Self::Cell>) -> RuleResult<Flags>;
    fn summand(&self, which: usize, p: &View<Self::Cell>) -> RuleResult<i64>;
    fn act(&self, p: &mut View<Self::Cell>, dice: &mut impl Dice) -> RuleResult<Tags>;
    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64>;

    #[inline(always)]
    fn recount(&self, counts: &mut Counts, before: Flags, after: Flags) {
        recount(&mut counts[..self.shape().counts], before, after);
    }

    /// Whether the conditions have to be evaluated again, since they were for the totals `decided`. If so, it updates those.
    #[inline(always)]
    fn may_decide_otherwise(&self, _decided: &mut Totals, _: &Totals) -> bool {
        true
    }

    /// The same rules over numbered states, and the cell of each number. Either may list every state.
    fn rules(self: &Arc<Self>) -> Arc<dyn Rules>;
    fn cells(&self) -> Numbering<Self::Cell>;

    /// The same numbers as [`Self::cells`] gives, without a list if none is needed.
    fn codec(&self) -> Codec<Self::Cell> {
        self.cells().into()
    }
}

/// The message-passing model, whose cell is a state with the message that it is about to receive.
/// [`MessagePassing`](super::MessagePassing) explains the methods.
pub trait MessageModel: Model<Cell = (<Self as MessageModel>::State, Option<<Self as MessageModel>::Message>)> {
    type State: Value;
    type Message: Value;

    fn random_state(&self, dice: &mut impl Dice) -> Self::State;
    fn random_message(&self, dice: &mut impl Dice) -> Option<Self::Message>;
    /// Processor `i` as the start `random` draws it.
    fn state_alone(&self, i: usize, dice: &mut impl Dice) -> Self::State {
        if self.description().has_own_random() {
            self.start(&NamedStart::RANDOM, i, dice).0
        } else {
            self.random_state(dice)
        }
    }

    /// The message that processor `i` is about to receive in the start `random`.
    fn message_alone(&self, i: usize, dice: &mut impl Dice) -> Option<Self::Message> {
        let (is_own, sender) = (self.description().has_own_random(), left_of(i, self.n()));
        if is_own { self.start(&NamedStart::RANDOM, sender, dice).1 } else { self.random_message(dice) }
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> i64;

    fn step(&self, cell: Self::Cell, dice: &mut impl Dice) -> (Self::State, Option<Self::Message>, Event);
    fn is_leader(&self, state: Self::State) -> bool;
    fn quiet_steps(&self) -> u64;
    fn stuck(&self, leaders: u32, messages: u32) -> bool;
    fn inert(&self, leaders: u32, messages: u32) -> bool;
    /// A processor of a named start, and what it has just *sent*.
    fn start(&self, start: &NamedStart, i: usize, dice: &mut impl Dice) -> (Self::State, Option<Self::Message>);
}
