//! A compiled protocol as the walks see it, and as [`Rules`].

use super::bug::{RuleError, RuleResult};
use super::description::Description;
use super::model::{Model, StateModel};
use super::named_start::NamedStart;
use super::numbering::{Number, Numbering};
use super::ring::View;
use super::rules::{Position, Reader, Rules};
use super::shared::Shared;
use super::shared_state::SharedState;
use super::totals::{Condition, Flags, Shape, Tags, Totals};
use crate::base::cancel::catch_panic;
use crate::base::error::Result;
use crate::random::Dice;
use std::fmt::Debug;
use std::sync::Arc;

impl<P: SharedState> StateModel for Shared<P> {
    #[inline(always)]
    fn shape(&self) -> Shape {
        Self::SHAPE
    }

    #[inline(always)]
    fn flags(&self, p: &View<P::State>) -> RuleResult<Flags> {
        Ok(self.flags_of(p))
    }

    fn summand(&self, _: usize, _: &View<P::State>) -> RuleResult<i64> {
        Ok(0)
    }

    #[inline(always)]
    fn act(&self, p: &mut View<P::State>, dice: &mut impl Dice) -> RuleResult<Tags> {
        self.rules.act(p, dice);
        Ok(0)
    }

    #[inline(always)]
    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64> {
        Ok(self.value_of(condition, totals))
    }

    fn rules(self: &Arc<Self>) -> Arc<dyn Rules> {
        Arc::new(Erased { model: self.clone(), states: self.all_states() })
    }

    fn cells(&self) -> Numbering<P::State> {
        self.all_states()
    }
}

struct Erased<P: SharedState> {
    model: Arc<Shared<P>>,
    states: Numbering<P::State>,
}

/// The bug of a protocol that makes a value which it does not list.
pub fn unlisted(protocol: &Description, value: &dyn Debug) -> RuleError {
    let name = &protocol.name;
    RuleError::in_program(format!(
        "{name} makes {value:?}, which its start `random` never draws; that start must cover every state"
    ))
}

impl<P: SharedState> Erased<P> {
    fn number(&self, state: P::State) -> RuleResult<u64> {
        self.states.number(&state).map(u64::from).ok_or_else(|| unlisted(self.description(), &state))
    }

    /// What the rules `answer` at `p`. They are asked about views that no trial may reach, so a panic is a bug of that view alone.
    fn ask<T>(&self, p: &View<u64>, answer: impl FnOnce(View<P::State>) -> RuleResult<T>) -> RuleResult<T> {
        let p = p.map(|number| self.state(number));
        catch_panic(|| answer(p)).unwrap_or_else(|message| {
            let states = [p.left, p.me, p.right].map(|state| self.model.show(state)).join(" ");
            Err(RuleError::in_program(format!(
                "{} panics ({message}) in the middle of {states}",
                self.description().name
            )))
        })
    }

    fn state(&self, number: u64) -> P::State {
        self.states.value(number as Number)
    }
}

impl<P: SharedState> Rules for Erased<P> {
    fn description(&self) -> &Description {
        self.model.description()
    }

    fn n(&self) -> usize {
        self.model.n
    }

    fn shape(&self) -> Shape {
        self.model.shape()
    }

    fn states(&self) -> u64 {
        self.states.len() as u64
    }

    fn max_steps(&self) -> u64 {
        self.model.max_steps()
    }

    fn curve(&self) -> Option<String> {
        self.model.curve()
    }

    fn any_state(&self, mut dice: &mut dyn Dice) -> u64 {
        self.number(self.model.rules.random_state(&mut dice)).expect("these draws have listed the states")
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        self.model.check_start(start)
    }

    fn shuffles(&self, _: &NamedStart) -> bool {
        false
    }

    fn start(&self, start: &NamedStart, position: Position, mut dice: &mut dyn Dice) -> RuleResult<u64> {
        if *start == NamedStart::RANDOM && !self.description().has_own_random() {
            return Ok(self.any_state(dice));
        }
        self.number(self.model.rules.start(start, position.i, &mut dice))
    }

    fn flags(&self, p: &View<u64>) -> RuleResult<Flags> {
        self.ask(p, |p| self.model.flags(&p))
    }

    fn summand(&self, which: usize, p: &View<u64>) -> RuleResult<i64> {
        self.model.summand(which, &p.map(|number| self.state(number)))
    }

    fn act(&self, p: &mut View<u64>, mut dice: &mut dyn Dice) -> RuleResult<Tags> {
        let (moved, tags) = self.ask(p, |mut p| self.model.act(&mut p, &mut dice).map(|tags| (p, tags)))?;
        p.left = self.number(moved.left)?;
        p.me = self.number(moved.me)?;
        p.right = self.number(moved.right)?;
        Ok(tags)
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64> {
        self.model.evaluate(condition, totals)
    }

    fn renamings(&self, state: u64) -> RuleResult<Vec<u64>> {
        let mut numbers = Vec::new();
        for image in self.model.rules.symmetries(self.state(state)) {
            numbers.push(self.number(image)?);
        }
        Ok(numbers)
    }

    fn vouches_for_renamings(&self) -> bool {
        true
    }

    fn show(&self, state: u64) -> String {
        self.model.show(self.state(state))
    }

    fn reader(&self) -> Reader<'_> {
        let mut read = self.model.reader();
        Box::new(move |word| self.number(read(word)?).map_err(|rule_error| rule_error.text().into()))
    }
}
