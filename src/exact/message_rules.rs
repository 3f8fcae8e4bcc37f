//! The rules of a message-passing protocol as the solver asks them: over one number for a state with its timer, and one for what
//! a link holds.

use super::builder::ADVICE;
use super::local::{Budget, Unlisted};
use super::options::Options;
use crate::base::error::{Result, too_large};
use crate::ir::{Cell, Flags, Position, RuleResult, Tags};
use crate::protocol::{NamedStart, Protocol, View};

/// Some values with their probabilities.
pub type Chances<T> = Vec<(T, f64)>;

/// An outcome of a cell's step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Step {
    pub state: u64,
    pub sent: u64,
    pub tags: Tags,
}

/// What a cell adds to the totals, its message apart, and what it does.
#[derive(Clone, Default)]
pub struct Behaviour {
    pub flags: Flags,
    pub summands: Vec<i64>,
    pub steps: Chances<Step>,
}

/// States are numbered by their timers first, from 1 up, and then those whose timer is off. Links are numbered in the order in
/// which the start `random` draws them. A cell's number is that of its state times the links, plus that of its link.
#[derive(Clone, Copy)]
pub struct CellNumbers {
    /// The states without their timers.
    plain_states: u64,
    /// The values of the timer, 0 among them.
    timers: u64,
    pub links: u64,
    pub empty_link: u64,
}

impl CellNumbers {
    fn new(protocol: &Protocol) -> Result<Self> {
        let rules = &protocol.rules;
        let (plain_states, timers) = (rules.states(), u64::from(rules.longest_timer()) + 1);
        let links = rules.messages().saturating_add(1);
        if plain_states.saturating_mul(timers).saturating_mul(links) == u64::MAX {
            let (name, n) = (&protocol.description.name, protocol.n());
            return Err(too_large!(
                "{name} at n = {n} has 2^64 combinations of a state, a timer and a message, or more. {ADVICE}"
            ));
        }
        Ok(Self { plain_states, timers, links, empty_link: rules.messages_before_none() })
    }

    pub fn states(self) -> u64 {
        self.plain_states * self.timers
    }

    fn state(self, Cell { state, timer, .. }: Cell) -> u64 {
        (u64::from(timer) + self.timers - 1) % self.timers * self.plain_states + state
    }

    fn link(self, message: Option<u64>) -> u64 {
        message.map_or(self.empty_link, |message| message + u64::from(message >= self.empty_link))
    }

    pub fn number(self, cell: Cell) -> u64 {
        self.state(cell) * self.links + self.link(cell.message)
    }

    pub fn cell(self, number: u64) -> Cell {
        let (state, link) = (number / self.links, number % self.links);
        Cell {
            state: state % self.plain_states,
            timer: ((state / self.plain_states + 1) % self.timers) as u32,
            message: (link != self.empty_link).then(|| link - u64::from(link > self.empty_link)),
        }
    }
}

pub struct MessageRules<'a> {
    pub protocol: &'a Protocol,
    pub numbers: CellNumbers,
    budget: Budget,
}

impl<'a> MessageRules<'a> {
    pub fn new(protocol: &'a Protocol, options: Options) -> Result<Self> {
        Ok(Self { protocol, numbers: CellNumbers::new(protocol)?, budget: Budget::new(protocol, options) })
    }

    /// What the cell of this number does at processor `i`. An error of the rules matters only if the ring comes to that cell.
    pub fn behaviour(&mut self, i: usize, cell: u64) -> Result<RuleResult<Behaviour>> {
        match self.list_behaviour(i, self.numbers.cell(cell)) {
            Ok(behaviour) => Ok(Ok(behaviour)),
            Err(Unlisted::RuleError(error)) => Ok(Err(error)),
            Err(too_many) => Err(too_many.into()),
        }
    }

    fn list_behaviour(&mut self, i: usize, mut cell: Cell) -> std::result::Result<Behaviour, Unlisted> {
        let Self { protocol: Protocol { rules, shape, .. }, numbers, budget } = self;
        let p = View::alone(i, cell.state);
        let flags = rules.flags(&p)?;
        let summands = (0..shape.sums).map(|which| rules.summand(which, &p)).collect::<RuleResult<_>>()?;
        if rules.acts_in_every_step() {
            cell.timer = 1;
        }
        let steps = budget.listed(|dice| {
            let (after, tags) = cell.step(|| rules.act(&p, cell.message, dice))?;
            Ok(Step { state: numbers.state(after), sent: numbers.link(after.message), tags })
        })?;
        Ok(Behaviour { flags, summands, steps })
    }

    /// Processor `i` as a fault leaves it: its state and, independently, what it is about to receive.
    pub fn alone(&mut self, i: usize) -> Result<[Chances<u64>; 2]> {
        let Self { protocol, numbers, budget } = self;
        let states = budget.listed(|dice| Ok(numbers.state(protocol.random_state_at(i, dice)?)))?;
        Ok([states, budget.listed(|dice| Ok(numbers.link(protocol.random_message_at(i, dice)?)))?])
    }

    /// A processor of a named start, with what it has sent.
    pub fn start(&mut self, named: &NamedStart, position: Position) -> Result<Chances<(u64, u64)>> {
        let Self { protocol, numbers, budget } = self;
        let numbered = |cell: Cell| (numbers.state(cell), numbers.link(cell.message));
        Ok(budget.listed(|dice| protocol.rules.start(named, position, dice).map(numbered))?)
    }
}
