//! What drawing a start needs of a protocol. Drawing takes up to a quarter of a short trial, so for rules in Rust it is
//! compiled with their own types.

use crate::ir::{Cell, Position, RuleResult};
use crate::protocol::{
    MessagePassing, MessagePassingAdapter, NamedStart, Protocol, SharedState, SharedStateAdapter, TypedCell, Value,
};
use crate::random::Sampler;
use std::sync::Arc;

pub trait StartRules: Clone + Send + Sync + 'static {
    /// One processor's part of a configuration.
    type Cell: Value;

    fn typed(&self, cell: Cell) -> Self::Cell;

    /// A cell that may be any.
    fn random_cell(&self, dice: &mut Sampler) -> Self::Cell;

    /// A processor of one of the protocol's own starts, with the message that it has just sent.
    fn named_cell(&self, start: &NamedStart, position: Position, dice: &mut Sampler) -> RuleResult<Self::Cell>;

    #[inline(always)]
    fn shuffles(&self, _: &NamedStart) -> bool {
        false
    }

    #[inline(always)]
    fn passes_messages(&self) -> bool {
        false
    }

    /// `cell`, about to receive what `sender` has sent.
    #[inline(always)]
    fn receiving(cell: Self::Cell, _sender: Self::Cell) -> Self::Cell {
        cell
    }

    /// Whether the protocol is defined on this configuration.
    fn admits(&self, _ring: &[Self::Cell]) -> bool {
        true
    }
}

impl StartRules for Arc<Protocol> {
    type Cell = Cell;

    fn typed(&self, cell: Cell) -> Cell {
        cell
    }

    #[inline(always)]
    fn random_cell(&self, dice: &mut Sampler) -> Cell {
        let cell = self.rules.random_state(dice);
        Cell { message: self.rules.random_message(dice), ..cell }
    }

    #[inline(always)]
    fn named_cell(&self, start: &NamedStart, position: Position, dice: &mut Sampler) -> RuleResult<Cell> {
        self.rules.start(start, position, dice)
    }

    fn shuffles(&self, start: &NamedStart) -> bool {
        self.rules.shuffles(start)
    }

    fn passes_messages(&self) -> bool {
        self.description.passes_messages
    }

    #[inline(always)]
    fn receiving(cell: Cell, sender: Cell) -> Cell {
        Cell { message: sender.message, ..cell }
    }

    fn admits(&self, ring: &[Cell]) -> bool {
        !self.description.needs_a_token || Protocol::admits(self, &Vec::from_iter(ring.iter().map(|cell| cell.state)))
    }
}

impl<P: SharedState> StartRules for SharedStateAdapter<P> {
    type Cell = P::State;

    fn typed(&self, cell: Cell) -> P::State {
        self.states.value(cell.state)
    }

    #[inline(always)]
    fn random_cell(&self, dice: &mut Sampler) -> P::State {
        self.rules.random_state(dice)
    }

    #[inline(always)]
    fn named_cell(&self, start: &NamedStart, position: Position, dice: &mut Sampler) -> RuleResult<P::State> {
        Ok(self.rules.start(start, position.i, dice))
    }

    fn admits(&self, ring: &[P::State]) -> bool {
        !P::ABOUT.needs_a_token || (0..ring.len()).any(|i| self.rules.holds(0, &Self::SHAPE.view(ring, i)))
    }
}

impl<P: MessagePassing> StartRules for MessagePassingAdapter<P> {
    type Cell = TypedCell<P>;

    fn typed(&self, cell: Cell) -> Self::Cell {
        MessagePassingAdapter::typed(self, cell)
    }

    #[inline(always)]
    fn random_cell(&self, dice: &mut Sampler) -> Self::Cell {
        (self.rules.random_state(dice), self.rules.random_message(dice))
    }

    #[inline(always)]
    fn named_cell(&self, start: &NamedStart, position: Position, dice: &mut Sampler) -> RuleResult<Self::Cell> {
        Ok(self.rules.start(start, position.i, dice))
    }

    #[inline(always)]
    fn passes_messages(&self) -> bool {
        true
    }

    #[inline(always)]
    fn receiving((state, _): Self::Cell, (_, sent): Self::Cell) -> Self::Cell {
        (state, sent)
    }
}
