//! A protocol on a ring of one size: the one type that engines, the solver and the search work on.

use super::description::Description;
use super::parameters::NamedStart;
use super::rules::{Parsed, Rules, usual_limit};
use super::shape::{Roles, Shape};
use super::topology::{Topology, View, left_of};
use crate::base::error::Result;
use crate::ir::{Cell, Inputs, Interpreter, Layout, Position, Preference, Program, RuleResult, Total, TotalBounds};
use crate::random::Dice;
use smallvec::SmallVec;
use std::any::Any;
use std::sync::Arc;

/// Makes a protocol anew, for messages that take at most some number of steps.
type WithDelay = dyn Fn(u32) -> Result<Protocol> + Send + Sync;

/// A protocol on a ring of one size, with its parameters fixed.
#[derive(Clone)]
pub struct Protocol {
    pub description: Arc<Description>,
    pub topology: Topology,
    pub layout: Layout,
    pub shape: Shape,
    pub rules: Arc<dyn Rules>,
    /// The default of `--max-steps`.
    pub max_steps: u64,
    /// A label that ring sizes share if they lie on one curve.
    pub curve: Option<String>,
    /// If legitimacy is known only in hindsight: for how many steps its condition has to hold, with no rule that disturbs.
    pub quiet_steps: Option<u64>,
    /// Why no ring stays legitimate, if that is known.
    pub never_stabilizes: Option<String>,
    /// A ring file's adversaries, in the order of its description's.
    pub preferences: Vec<Arc<Preference>>,
    /// There is none if the rules do not depend on the delay.
    pub with_delay: Option<Arc<WithDelay>>,
    /// For rules in Rust, the inner loops that were compiled for their types. Only `engine` can name their type.
    pub compiled_engines: Option<Arc<dyn Any + Send + Sync>>,
}

impl Protocol {
    pub fn new(description: Arc<Description>, n: usize, shape: Shape, rules: Arc<dyn Rules>) -> Self {
        Self {
            description,
            topology: Topology::Ring { n },
            layout: Layout::default(),
            shape,
            rules,
            max_steps: usual_limit(n as u64),
            curve: None,
            quiet_steps: None,
            never_stabilizes: None,
            preferences: Vec::new(),
            with_delay: None,
            compiled_engines: None,
        }
    }

    #[inline(always)]
    pub fn n(&self) -> usize {
        self.topology.n()
    }

    /// Whether the rules can be asked about numbered states without a long wait. Rules in Rust have to list theirs first.
    pub fn is_quickly_numbered(&self) -> bool {
        self.compiled_engines.is_none() || self.rules.has_few_states()
    }

    /// How many states a processor has, with each value of a running timer.
    pub fn states(&self) -> u64 {
        self.rules.states().saturating_mul(self.rules.longest_timer().max(1).into())
    }

    pub fn view_count(&self) -> f64 {
        self.shape.view_count(self.n(), self.rules.states())
    }

    /// See [`Shape::views`].
    pub fn views(&self) -> impl Iterator<Item = (usize, View<u64>)> + use<> {
        self.shape.views(self.n(), self.rules.states())
    }

    pub fn event_count(&self) -> u64 {
        self.shape.event_count(self.n(), self.rules.states(), self.rules.messages())
    }

    /// See [`Shape::events`].
    pub fn events(&self) -> impl Iterator<Item = (View<u64>, Option<u64>)> + use<> {
        self.shape.events(self.n(), self.rules.states(), self.rules.messages())
    }

    /// Which processors are alike, unless few are.
    pub fn roles(&self) -> Option<Roles> {
        let Some(program) = self.rules.program().filter(|_| self.shape.numbered) else {
            return Roles::of_shape(self.shape, self.n());
        };
        let questions = program.place_expressions();
        Roles::by(self.n(), |place| {
            let mut interpreter = Interpreter::new(&program.expressions, Inputs { place, ..Inputs::default() });
            questions.iter().map(|&question| interpreter.evaluate(question).ok()).collect::<SmallVec<[_; 4]>>()
        })
    }

    /// The totals that legitimacy and the milestones depend on.
    pub fn total_bounds(&self) -> Vec<TotalBounds> {
        let all_counts = || (0..self.shape.counts).map(|what| TotalBounds::anywhere(Total::Count(what))).collect();
        self.rules.program().map_or_else(all_counts, Program::total_bounds)
    }

    /// Processor `i` as the start `random` draws it on its own. The cell's message means nothing.
    pub fn random_state_at(&self, i: usize, dice: &mut dyn Dice) -> RuleResult<Cell> {
        if !self.description.has_own_random() {
            return Ok(self.rules.random_state(dice));
        }
        let random = NamedStart::RANDOM;
        self.rules.start(&random, Position::alone(self.rules.shuffles(&random), self.n(), i, dice), dice)
    }

    /// The message that processor `i` is about to receive in the start `random`, drawn on its own.
    pub fn random_message_at(&self, i: usize, dice: &mut dyn Dice) -> RuleResult<Option<u64>> {
        match self.description.has_own_random() {
            true => Ok(self.random_state_at(left_of(i, self.n()), dice)?.message),
            false => Ok(self.rules.random_message(dice)),
        }
    }

    /// Whether the protocol is defined on a configuration with these states.
    pub fn admits(&self, states: &[u64]) -> bool {
        let has_token = |i| self.rules.flags(&self.shape.view(states, i)).is_ok_and(|flags| flags & 1 == 1);
        !self.description.needs_a_token || (0..states.len()).any(has_token)
    }

    /// A cell as a word of a start file. A message comes before its receiver, with `>` between.
    pub fn show(&self, cell: Cell) -> String {
        let arriving = cell.message.map_or_else(String::new, |message| self.rules.show_message(message) + ">");
        arriving + &self.rules.show_state(cell)
    }

    /// The inverse of [`Self::show`], in any letter case.
    pub fn read(&self, word: &str) -> Parsed<Cell> {
        match word.split_once('>').filter(|_| self.description.passes_messages) {
            Some((message, state)) => {
                let cell = self.rules.read_state(state)?;
                Ok(Cell { message: Some(self.rules.read_message(message)?), ..cell })
            }
            None => self.rules.read_state(word),
        }
    }
}
