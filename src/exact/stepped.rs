//! A compiled message-passing protocol, numbered for the solver.

use super::cells::{Behaviour, Chances, NumberedMessages, Step};
use crate::base::error::Result;
use crate::protocol::{
    Codec, Condition, MessageModel, Model, NamedStart, Number, Numbering, PAIR, Position, RuleResult, Shape, Totals,
    Value, unlisted,
};
use crate::random::outcomes;

pub struct Stepped<'a, M: MessageModel> {
    model: &'a M,
    states: Numbering<M::State>,
    links: Numbering<Option<M::Message>>,
}

fn number<T: Value>(model: &impl Model, numbering: &Numbering<T>, value: &T) -> Result<u64> {
    numbering.number(value).map(u64::from).ok_or_else(|| unlisted(model.description(), value).into())
}

fn numbered<T: Value>(model: &impl Model, numbering: &Numbering<T>, drawn: Chances<T>) -> Result<Chances<u64>> {
    drawn.iter().map(|(value, chance)| Ok((number(model, numbering, value)?, *chance))).collect()
}

impl<'a, M: MessageModel> Stepped<'a, M> {
    pub fn new(model: &'a M) -> Self {
        let states = Numbering::of(outcomes(|dice| model.random_state(dice)).into_iter().map(|(state, _)| state));
        let links = Numbering::of(outcomes(|dice| model.random_message(dice)).into_iter().map(|(link, _)| link));
        Self { model, states, links }
    }

    pub fn codec(&self) -> Codec<M::Cell> {
        let links = self.links.values();
        Numbering::of(self.states.values().iter().flat_map(|&state| links.iter().map(move |&link| (state, link))))
            .into()
    }

    fn numbers(&self, state: M::State, link: Option<M::Message>) -> Result<(u64, u64)> {
        Ok((number(self.model, &self.states, &state)?, number(self.model, &self.links, &link)?))
    }
}

impl<M: MessageModel> NumberedMessages for Stepped<'_, M> {
    fn shape(&self) -> Shape {
        PAIR
    }

    fn states(&self) -> u64 {
        self.states.len() as u64
    }

    fn links(&self) -> u64 {
        self.links.len() as u64
    }

    fn silence(&self) -> Option<u64> {
        self.links.number(&None).map(u64::from)
    }

    fn behaviour(&mut self, _: usize, state: u64, received: u64) -> Result<RuleResult<Behaviour>> {
        let cell = (self.states.value(state as Number), self.links.value(received as Number));
        let mut behaviour = Behaviour { flags: self.model.holdings(&[cell], 0), ..Behaviour::default() };
        for ((state, sent, event), chance) in outcomes(|dice| self.model.step(cell, dice)) {
            let (state, sent) = self.numbers(state, sent)?;
            behaviour.steps.push((Step { state, sent, tags: event.tags() }, chance));
        }
        Ok(Ok(behaviour))
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64> {
        Ok(self.model.evaluate(condition, totals))
    }

    fn quiet_steps(&self) -> Option<u64> {
        Some(self.model.quiet_steps())
    }

    fn alone(&mut self, i: usize) -> Result<[Chances<u64>; 2]> {
        let states = numbered(self.model, &self.states, outcomes(|dice| self.model.state_alone(i, dice)))?;
        Ok([states, numbered(self.model, &self.links, outcomes(|dice| self.model.message_alone(i, dice)))?])
    }

    fn start(&mut self, named: &NamedStart, position: Position) -> Result<Chances<(u64, u64)>> {
        let drawn = outcomes(|dice| self.model.start(named, position.i, dice));
        drawn.into_iter().map(|((state, sent), chance)| Ok((self.numbers(state, sent)?, chance))).collect()
    }
}
