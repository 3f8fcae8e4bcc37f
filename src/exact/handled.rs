//! Handlers, numbered for the solver.

use super::local::{Budget, Unlisted};
use super::message_passing::{Behaviour, Chances, NumberedMessages, Step};
use super::options::Options;
use crate::error::{Result, require};
use crate::protocol::{
    Checked, Condition, Evented, Handlers, Model, NamedStart, Number, Numbering, Post, Seat, Shape, Timed, Totals,
    step_of,
};

/// The cells of all places are worked out in advance: a second or so. The solver has room for far fewer that differ.
const MOST_CELLS: u64 = 1 << 20;

/// States are numbered by their timers first, from 1 up, and then those whose timer is off. Link 0 is empty.
#[derive(Clone, Copy)]
struct Numbers {
    states: u64,
    /// The values of the timer, 0 among them.
    timers: u64,
}

impl Numbers {
    fn of(self, (Timed { state, timer }, message): Post) -> (Number, Number) {
        let rank = (u64::from(timer) + self.timers - 1) % self.timers;
        ((rank * self.states + state) as Number, message.map_or(0, |message| message as Number + 1))
    }

    fn cell(self, state: Number, link: Number) -> Post {
        let (rank, state) = (u64::from(state) / self.states, u64::from(state) % self.states);
        (Timed { state, timer: ((rank + 1) % self.timers) as u32 }, u64::from(link).checked_sub(1))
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
        require!(
            handlers.event_count().saturating_mul(numbers.timers) <= MOST_CELLS,
            "{} at n = {} has more than 2^20 combinations of a state, a timer and a message, which is more than the exact \
             solver lists. Lower n, or sample with `run` and search with `worst`",
            protocol.name,
            model.n()
        );
        Ok(Self { model, handlers, numbers, budget: Budget::new(protocol, handlers.cost(), options) })
    }

    pub fn cells(&self) -> Numbering<Post> {
        let (numbers, links) = (self.numbers, self.links() as Number);
        Numbering::of(
            (0..self.states() as Number).flat_map(|state| (0..links).map(move |link| numbers.cell(state, link))),
        )
    }

    fn listed(&mut self, i: usize, cell: Post) -> std::result::Result<Behaviour, Unlisted> {
        let Self { handlers, numbers, budget, .. } = self;
        let (Timed { state, .. }, received) = cell;
        let flags = handlers.flags(i, state)?;
        let summands =
            (0..handlers.shape().sums).map(|which| handlers.summand(which, i, state)).collect::<Checked<_>>()?;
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

    fn states(&self) -> usize {
        (self.numbers.states * self.numbers.timers) as usize
    }

    fn links(&self) -> usize {
        self.handlers.messages() as usize + 1
    }

    fn silence(&self) -> Option<Number> {
        Some(0)
    }

    /// A protocol that never turns its timer off need not recover from one that is.
    fn usual_states(&self) -> usize {
        self.model.states() as usize
    }

    fn behaviour(&mut self, i: usize, state: Number, received: Number) -> Result<Checked<Behaviour>> {
        match self.listed(i, self.numbers.cell(state, received)) {
            Ok(behaviour) => Ok(Ok(behaviour)),
            Err(Unlisted::Bug(bug)) => Ok(Err(bug)),
            Err(too_many) => Err(too_many.into()),
        }
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> Checked<i64> {
        self.handlers.evaluate(condition, totals)
    }

    fn quiet_steps(&self) -> Option<u64> {
        self.handlers.quiet_steps()
    }

    fn alone(&mut self, i: usize) -> Result<[Chances<Number>; 2]> {
        let Self { model, numbers, budget, .. } = self;
        let states = budget.listed(|dice| Ok(numbers.of((model.state_alone(i, dice)?, None)).0))?;
        let links = budget.listed(|dice| Ok(numbers.of((Timed::default(), model.message_alone(i, dice)?)).1))?;
        Ok([states, links])
    }

    fn shuffles(&self, named: &NamedStart) -> bool {
        self.handlers.shuffles(named)
    }

    fn start(&mut self, named: &NamedStart, seat: Seat) -> Result<Chances<(Number, Number)>> {
        let Self { handlers, numbers, budget, .. } = self;
        Ok(budget.listed(|dice| Ok(numbers.of(handlers.start(named, seat, dice)?)))?)
    }
}
