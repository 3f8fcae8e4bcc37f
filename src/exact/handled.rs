//! Handlers, numbered for the solver.

use super::builder::ADVICE;
use super::cells::{Behaviour, Chances, NumberedMessages, Step};
use super::local::{Budget, Unlisted};
use super::options::Options;
use crate::base::error::{Result, too_large};
use crate::protocol::{
    Codec, Condition, Evented, Handlers, Model, NamedStart, Position, Post, RuleResult, Shape, Timed, Totals, step_of,
};

/// States are numbered by their timers first, from 1 up, and then those whose timer is off. Link 0 is empty.
#[derive(Clone, Copy)]
struct Numbers {
    states: u64,
    /// The values of the timer, 0 among them.
    timers: u64,
}

impl Numbers {
    fn of(self, (Timed { state, timer }, message): Post) -> (u64, u64) {
        let rank = (u64::from(timer) + self.timers - 1) % self.timers;
        (rank * self.states + state, message.map_or(0, |message| message + 1))
    }

    fn cell(self, state: u64, link: u64) -> Post {
        let (rank, state) = (state / self.states, state % self.states);
        (Timed { state, timer: ((rank + 1) % self.timers) as u32 }, link.checked_sub(1))
    }
}

pub struct Handled<'a> {
    model: &'a Evented,
    handlers: &'a (dyn Handlers + 'static),
    numbers: Numbers,
    budget: Budget,
}

impl<'a> Handled<'a> {
    pub fn new(model: &'a Evented, options: Options) -> Result<Self> {
        let (handlers, protocol) = (&*model.handlers, model.description());
        let numbers = Numbers { states: handlers.states(), timers: u64::from(handlers.longest_timer()) + 1 };
        let cells = numbers
            .states
            .checked_mul(numbers.timers)
            .and_then(|states| states.checked_mul(handlers.messages().checked_add(1)?));
        if cells.is_none() {
            let (name, n) = (&protocol.name, model.n());
            return Err(too_large!(
                "{name} at n = {n} has 2^64 combinations of a state, a timer and a message, or more. {ADVICE}"
            ));
        }
        Ok(Self { model, handlers, numbers, budget: Budget::new(protocol, handlers.cost(), options) })
    }

    pub fn codec(&self) -> Codec<Post> {
        let (numbers, links) = (self.numbers, self.links());
        let number = move |cell| Some(numbers.of(cell)).map(|(state, link)| state * links + link);
        Codec { value: Box::new(move |cell| numbers.cell(cell / links, cell % links)), number: Box::new(number) }
    }

    fn listed(&mut self, i: usize, cell: Post) -> std::result::Result<Behaviour, Unlisted> {
        let Self { handlers, numbers, budget, .. } = self;
        let (Timed { state, .. }, received) = cell;
        let flags = handlers.flags(i, state)?;
        let summands =
            (0..handlers.shape().sums).map(|which| handlers.summand(which, i, state)).collect::<RuleResult<_>>()?;
        let steps = budget.listed(|dice| {
            let (after, tags) = step_of(cell, || handlers.react(i, state, received, dice))?;
            let (state, sent) = numbers.of(after);
            Ok(Step { state, sent, tags })
        })?;
        Ok(Behaviour { flags, summands, steps })
    }
}

impl NumberedMessages for Handled<'_> {
    fn shape(&self) -> Shape {
        self.handlers.shape()
    }

    fn states(&self) -> u64 {
        self.numbers.states * self.numbers.timers
    }

    fn links(&self) -> u64 {
        self.handlers.messages() + 1
    }

    fn silence(&self) -> Option<u64> {
        Some(0)
    }

    /// A protocol that never turns its timer off need not recover from one that is.
    fn usual_states(&self) -> u64 {
        self.model.states()
    }

    fn behaviour(&mut self, i: usize, state: u64, received: u64) -> Result<RuleResult<Behaviour>> {
        match self.listed(i, self.numbers.cell(state, received)) {
            Ok(behaviour) => Ok(Ok(behaviour)),
            Err(Unlisted::RuleError(rule_error)) => Ok(Err(rule_error)),
            Err(too_many) => Err(too_many.into()),
        }
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64> {
        self.handlers.evaluate(condition, totals)
    }

    fn quiet_steps(&self) -> Option<u64> {
        self.handlers.quiet_steps()
    }

    fn alone(&mut self, i: usize) -> Result<[Chances<u64>; 2]> {
        let Self { model, numbers, budget, .. } = self;
        let states = budget.listed(|dice| Ok(numbers.of((model.state_alone(i, dice)?, None)).0))?;
        let links = budget.listed(|dice| Ok(numbers.of((Timed::default(), model.message_alone(i, dice)?)).1))?;
        Ok([states, links])
    }

    fn shuffles(&self, named: &NamedStart) -> bool {
        self.handlers.shuffles(named)
    }

    fn start(&mut self, named: &NamedStart, position: Position) -> Result<Chances<(u64, u64)>> {
        let Self { handlers, numbers, budget, .. } = self;
        Ok(budget.listed(|dice| Ok(numbers.of(handlers.start(named, position, dice)?)))?)
    }
}
