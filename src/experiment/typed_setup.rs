//! A setup as an inner loop has it, which draws starts and faults in that loop's own type of cell. Drawing takes up to a quarter
//! of a short trial, so for rules in Rust it is compiled with their own types.

use super::setup::Setup;
use super::start::{Start, permutation};
use crate::ir::{Cell, Position, RuleResult};
use crate::protocol::{
    MessagePassing, MessagePassingAdapter, NamedStart, Protocol, SharedState, SharedStateAdapter, TypedCell, Value,
    left_of,
};
use crate::random::{Dice, Sampler, TrialKey};
use std::borrow::Cow;
use std::ops::Deref;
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

/// How often a start is drawn before it is taken without a token. One that never has a token ends as a stuck trial.
const MOST_DRAWS: usize = 1000;

/// A [`Setup`] with its rules as a concrete type, for the inner loops.
#[derive(Clone)]
pub struct TypedSetup<R: StartRules> {
    setup: Setup,
    pub n: usize,
    pub rules: R,
    pub typed_start: Start<R::Cell>,
}

impl<R: StartRules> Deref for TypedSetup<R> {
    type Target = Setup;

    #[inline(always)]
    fn deref(&self) -> &Setup {
        &self.setup
    }
}

impl<R: StartRules> TypedSetup<R> {
    /// `rules` must be those of the setup's protocol.
    pub fn new(setup: &Setup, rules: R) -> Self {
        let own = rules.clone();
        let typed_start = setup.start.map(move |cell| own.typed(cell));
        Self { setup: setup.clone(), n: setup.protocol.n(), rules, typed_start }
    }

    /// Hands a trial's first configuration to `put`, from processor 0 on, so that an engine can pack it as it comes. It is
    /// for protocols that admit every configuration. After an error, some processors are missing.
    #[inline(always)]
    pub fn draw(&self, key: TrialKey, put: impl FnMut(usize, R::Cell)) -> RuleResult<()> {
        self.draw_with(&mut key.start(), put)
    }

    /// Replaces `ring` by a trial's first configuration. After an error, the ring is whole but means nothing.
    pub fn fill(&self, key: TrialKey, ring: &mut Vec<R::Cell>) -> RuleResult<()> {
        let mut dice = key.start();
        for _ in 0..MOST_DRAWS {
            if let Err(error) = self.draw_into(&mut dice, ring) {
                ring.resize(self.n, self.rules.random_cell(dice.fresh()));
                return Err(error);
            }
            if self.rules.admits(ring) {
                break;
            }
        }
        Ok(())
    }

    fn draw_into(&self, dice: &mut Sampler, ring: &mut Vec<R::Cell>) -> RuleResult<()> {
        ring.clear();
        ring.reserve_exact(self.n);
        // A copy of the generator stays in registers.
        let mut own = dice.clone();
        let drawn = self.draw_with(
            &mut own,
            #[inline(always)]
            |_, cell| ring.push(cell),
        );
        *dice = own;
        drawn
    }

    #[inline(always)]
    fn draw_with(&self, dice: &mut Sampler, mut put: impl FnMut(usize, R::Cell)) -> RuleResult<()> {
        match &self.typed_start {
            Start::Random => {
                for i in 0..self.n {
                    put(i, self.rules.random_cell(dice.fresh()));
                }
            }
            Start::Named(named) => self.draw_named(
                named,
                dice,
                #[inline(always)]
                |i, cell, _| {
                    put(i, cell);
                    Ok(())
                },
            )?,
            Start::Faults(faults) => {
                let mut left = *faults as u32;
                self.draw_named(&NamedStart::SETTLED, dice, |i, cell, dice| {
                    // Selection sampling: every set of K processors is equally likely.
                    let is_faulty = left > 0 && dice.below((self.n - i) as u32) < left;
                    left -= u32::from(is_faulty);
                    put(i, if is_faulty { self.redraw(i, dice.fresh())? } else { cell });
                    Ok(())
                })?
            }
            Start::Given(_) | Start::Supplied(_) => {
                self.listed_start().iter().enumerate().for_each(|(i, &cell)| put(i, cell))
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn listed_start(&self) -> Cow<'_, [R::Cell]> {
        match &self.typed_start {
            Start::Given(ring) => Cow::Borrowed(ring),
            Start::Supplied(supply) => Cow::Owned(supply()),
            _ => unreachable!("the other starts are drawn"),
        }
    }

    /// Hands the cells of a named start to `put`, which may draw too.
    #[inline(always)]
    fn draw_named(
        &self,
        start: &NamedStart,
        dice: &mut Sampler,
        mut put: impl FnMut(usize, R::Cell, &mut Sampler) -> RuleResult<()>,
    ) -> RuleResult<()> {
        let (rules, n) = (&self.rules, self.n);
        let entries = if rules.shuffles(start) { permutation(n, |k| dice.fresh().below(k)) } else { Vec::new() };
        let position = |i| Position { i, shuffled: entries.get(i).map_or(0, |&entry| entry as usize) };
        if !rules.passes_messages() {
            for i in 0..n {
                let cell = rules.named_cell(start, position(i), dice.fresh())?;
                put(i, cell, dice)?;
            }
            return Ok(());
        }
        // Processor 0 receives what the last one has sent, so the last one is drawn first.
        let last = rules.named_cell(start, position(n - 1), dice.fresh())?;
        let mut sender = last;
        for i in 0..n {
            let cell = if i + 1 < n { rules.named_cell(start, position(i), dice.fresh())? } else { last };
            put(i, R::receiving(cell, sender), dice)?;
            sender = cell;
        }
        Ok(())
    }

    /// Processor `i` after a fault: as the start `random` draws it.
    pub fn redraw(&self, i: usize, dice: &mut Sampler) -> RuleResult<R::Cell> {
        let (rules, random) = (&self.rules, NamedStart::RANDOM);
        if !self.protocol.description.has_own_random() {
            return Ok(rules.random_cell(dice));
        }
        let mut alone = |i| rules.named_cell(&random, Position::alone(rules.shuffles(&random), self.n, i, dice), dice);
        let cell = alone(i)?;
        Ok(if rules.passes_messages() { R::receiving(cell, alone(left_of(i, self.n))?) } else { cell })
    }

    /// Draws processor `i` of a ring anew, until the protocol admits the ring.
    pub fn corrupt(&self, ring: &mut [R::Cell], i: usize, mut dice: Sampler) -> RuleResult<()> {
        for _ in 0..MOST_DRAWS {
            ring[i] = self.redraw(i, dice.fresh())?;
            if self.rules.admits(ring) {
                break;
            }
        }
        Ok(())
    }
}

impl Setup {
    /// This setup for loops that work on numbered states.
    pub fn numbered(&self) -> TypedSetup<Arc<Protocol>> {
        TypedSetup::new(self, self.protocol.clone())
    }

    /// Whether trials can begin differently.
    pub fn start_draws(&self) -> bool {
        let mut dice = TrialKey::new(0, self.protocol.n(), 0).start();
        matches!(self.start, Start::Random) || self.numbered().draw_with(&mut dice, |_, _| {}).is_err() || dice.drew
    }
}
