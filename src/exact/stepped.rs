//! A compiled message-passing protocol, numbered for the solver.

use super::message_passing::{Behaviour, Chances, NumberedMessages, Step};
use crate::Result;
use crate::protocol::{
    Checked, Condition, MessageModel, Model, NamedStart, Number, Numbering, PAIR, Seat, Shape, Totals, Value,
    is_a_pair, unlisted,
};
use crate::random::outcomes;

pub struct Stepped<'a, M: MessageModel> {
    model: &'a M,
    states: Numbering<M::State>,
    links: Numbering<Option<M::Message>>,
    /// Of each in the start `random`.
    chances: [Chances<Number>; 2],
}

pub fn number<T: Value>(model: &impl Model, numbering: &Numbering<T>, value: &T) -> Result<Number> {
    numbering.number(value).ok_or_else(|| unlisted(model.description(), value).into())
}

fn numbered<T: Value>(drawn: Chances<T>) -> (Numbering<T>, Chances<Number>) {
    let (values, chances): (Vec<T>, Vec<f64>) = drawn.into_iter().unzip();
    (Numbering::of(values), (0..).zip(chances).collect())
}

impl<'a, M: MessageModel> Stepped<'a, M> {
    pub fn new(model: &'a M) -> Self {
        let (states, state_chances) = numbered(outcomes(|dice| model.random_state(dice)));
        let (links, link_chances) = numbered(outcomes(|dice| model.random_message(dice)));
        Self { model, states, links, chances: [state_chances, link_chances] }
    }

    pub fn cells(&self) -> Numbering<M::Cell> {
        let links = self.links.values();
        Numbering::of(self.states.values().iter().flat_map(|&state| links.iter().map(move |&link| (state, link))))
    }

    fn numbers(&self, state: M::State, link: Option<M::Message>) -> Result<(Number, Number)> {
        Ok((number(self.model, &self.states, &state)?, number(self.model, &self.links, &link)?))
    }
}

impl<M: MessageModel> NumberedMessages for Stepped<'_, M> {
    fn shape(&self) -> Shape {
        PAIR
    }

    fn states(&self) -> usize {
        self.states.len()
    }

    fn links(&self) -> usize {
        self.links.len()
    }

    fn silence(&self) -> Option<Number> {
        self.links.number(&None)
    }

    fn behaviour(&mut self, _: usize, state: Number, received: Number) -> Result<Checked<Behaviour>> {
        let cell = (self.states.value(state), self.links.value(received));
        let mut behaviour = Behaviour { flags: self.model.holdings(&[cell], 0), ..Behaviour::default() };
        for ((state, sent, event), chance) in outcomes(|dice| self.model.step(cell, dice)) {
            let (state, sent) = self.numbers(state, sent)?;
            behaviour.steps.push((Step { state, sent, tags: event.tags() }, chance));
        }
        Ok(Ok(behaviour))
    }

    fn evaluate(&self, _: Condition, totals: &Totals) -> Checked<i64> {
        Ok(is_a_pair(totals).into())
    }

    fn quiet_steps(&self) -> Option<u64> {
        Some(self.model.quiet_steps())
    }

    fn alone(&mut self, _: usize) -> Result<[Chances<Number>; 2]> {
        Ok(self.chances.clone())
    }

    fn start(&mut self, named: &NamedStart, seat: Seat) -> Result<Chances<(Number, Number)>> {
        let drawn = outcomes(|dice| self.model.start(named, seat.i, dice));
        drawn.into_iter().map(|((state, sent), chance)| Ok((self.numbers(state, sent)?, chance))).collect()
    }
}
