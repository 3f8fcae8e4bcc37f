//! The cells of a message-passing protocol: a processor's state with the message that it is about to receive.
//!
//! A cell matters only through its next step and what it adds to the totals, so cells that are alike in those are one class:
//! a leader that receives a message, say, whatever their two counters.

use super::builder::{ADVICE, ClassCount};
use super::local::{CallBudget, EnumerationError};
use super::options::Options;
use super::symmetry::Class;
use crate::base::error::{Result, too_large};
use crate::ir::{Cell, Flags, Position, RuleResult, Tags};
use crate::protocol::{NamedStart, Protocol, View};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// Some values with their probabilities.
pub type Chances<T> = Vec<(T, f64)>;

/// An outcome of a cell's step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CellStep {
    pub state: u64,
    pub sent: u64,
    pub tags: Tags,
}

/// What a cell adds to the totals, its message apart, and what it does.
#[derive(Clone, Default)]
pub struct CellRules {
    pub flags: Flags,
    pub summands: Vec<i64>,
    pub steps: Chances<CellStep>,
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
    budget: CallBudget,
}

impl<'a> MessageRules<'a> {
    pub fn new(protocol: &'a Protocol, options: Options) -> Result<Self> {
        Ok(Self { protocol, numbers: CellNumbers::new(protocol)?, budget: CallBudget::new(protocol, options) })
    }

    /// What the cell of this number does at processor `i`. An error of the rules matters only if the ring comes to that cell.
    pub fn behaviour(&mut self, i: usize, cell: u64) -> Result<RuleResult<CellRules>> {
        match self.list_behaviour(i, self.numbers.cell(cell)) {
            Ok(behaviour) => Ok(Ok(behaviour)),
            Err(EnumerationError::RuleError(error)) => Ok(Err(error)),
            Err(too_many) => Err(too_many.into()),
        }
    }

    fn list_behaviour(&mut self, i: usize, mut cell: Cell) -> std::result::Result<CellRules, EnumerationError> {
        let Self { protocol: Protocol { rules, shape, .. }, numbers, budget } = self;
        let p = View::alone(i, cell.state);
        let flags = rules.flags(&p)?;
        let summands = (0..shape.sums).map(|which| rules.summand(which, &p)).collect::<RuleResult<_>>()?;
        if rules.acts_in_every_step() {
            cell.timer = 1;
        }
        let steps = budget.listed(|dice| {
            let (after, tags) = cell.step(|| rules.act(&p, cell.message, dice))?;
            Ok(CellStep { state: numbers.state(after), sent: numbers.link(after.message), tags })
        })?;
        Ok(CellRules { flags, summands, steps })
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

/// Up to this many cells of all places are worked out in advance, which takes a second or so. Of more, only those that are met.
const MOST_IN_ADVANCE: u64 = 1 << 20;

/// What the cells of one class have in common.
pub struct CellClass {
    pub receives: bool,
    /// At each place that the rules can tell apart.
    pub behaviours: Vec<RuleResult<CellRules>>,
}

/// The bits of a [`CellClass`], which can be hashed.
type ClassBits = (bool, Vec<RuleResult<(Flags, Vec<i64>, Vec<(CellStep, u64)>)>>);

impl CellClass {
    fn key(&self) -> ClassBits {
        let bits = |CellRules { flags, summands, steps }| {
            (flags, summands, Vec::from_iter(steps.into_iter().map(|(step, p): (_, f64)| (step, p.to_bits()))))
        };
        (self.receives, self.behaviours.iter().cloned().map(|behaviour| behaviour.map(bits)).collect())
    }
}

/// The class of each numbered cell that has been met, and the first cell of each class.
#[derive(Default)]
pub struct CellIndex {
    /// The class of every cell, if they were worked out in advance. `met` has any others.
    listed: Vec<u32>,
    met: FxHashMap<u64, u32>,
    pub examples: Vec<u64>,
}

impl CellIndex {
    #[inline]
    pub fn class(&self, cell: u64) -> Option<Class> {
        self.listed.get(cell as usize).or_else(|| self.met.get(&cell)).map(|&class| class.into())
    }
}

/// Classes are numbered in the order of their first cells.
pub struct Classes<'a> {
    pub rules: MessageRules<'a>,
    pub index: CellIndex,
    pub kinds: Vec<Rc<CellClass>>,
    known: FxHashMap<ClassBits, u32>,
    links: u64,
    places: usize,
    /// For each place, how many classes, the first, make up every configuration. It is empty unless all cells are listed.
    pub possible: Vec<Class>,
}

impl<'a> Classes<'a> {
    pub fn new(rules: MessageRules<'a>) -> Result<Self> {
        let (protocol, states, links) = (rules.protocol, rules.numbers.states(), rules.numbers.links);
        // The first states are those that the start `random` may draw. A timer that is off counts as possible only at a
        // processor whose steps turn it off.
        let (usual, places) = (protocol.states(), protocol.shape.places(protocol.n()));
        let (index, kinds, known, possible) = Default::default();
        let mut classes = Self { rules, index, kinds, known, links, places, possible };
        if (states * links).saturating_mul(places as u64) > MOST_IN_ADVANCE {
            return Ok(classes);
        }
        let mut usual_classes = 0;
        for cell in 0..states * links {
            let class = classes.work_out(cell)?;
            classes.index.listed.push(class);
            usual_classes = if cell / links < usual { classes.kinds.len() } else { usual_classes };
        }
        let leaves_the_usual = |place: usize| {
            let behaviours = classes.kinds[..usual_classes].iter().flat_map(|kind| &kind.behaviours[place]);
            behaviours.flat_map(|behaviour| &behaviour.steps).any(|(step, _)| step.state >= usual)
        };
        let possible = |place| if leaves_the_usual(place) { classes.kinds.len() } else { usual_classes } as Class;
        classes.possible = (0..places).map(possible).collect();
        Ok(classes)
    }

    pub fn count(&self) -> ClassCount {
        match self.possible.is_empty() {
            true => ClassCount::AtMost(self.rules.numbers.states() * self.links),
            false => ClassCount::Exactly(self.kinds.len() as u64),
        }
    }

    #[inline]
    pub fn of(&mut self, state: u64, received: u64) -> Result<Class> {
        self.of_cell(state * self.links + received)
    }

    #[inline]
    pub fn of_cell(&mut self, cell: u64) -> Result<Class> {
        if let Some(class) = self.index.class(cell) {
            return Ok(class);
        }
        let class = self.work_out(cell)?;
        self.index.met.insert(cell, class);
        Ok(class.into())
    }

    fn work_out(&mut self, cell: u64) -> Result<u32> {
        let behaviours = (0..self.places).map(|i| self.rules.behaviour(i, cell)).collect::<Result<_>>()?;
        let kind = CellClass { receives: cell % self.links != self.rules.numbers.empty_link, behaviours };
        Ok(*self.known.entry(kind.key()).or_insert_with(|| {
            self.kinds.push(Rc::new(kind));
            self.index.examples.push(cell);
            self.kinds.len() as u32 - 1
        }))
    }
}
