//! A protocol's own values, numbered for the solver and given back.

use super::builder::{LARGEST_RING, Question, bits, check_size};
use super::classes::Class;
use super::graph::Graph;
use super::handled::Handled;
use super::message_passing::{self, NumberedMessages};
use super::options::Options;
use super::shared_state;
use super::stepped::{Stepped, number};
use crate::Result;
use crate::experiment::Setup;
use crate::protocol::{Adversary, Evented, MessageModel, Model, Number, Numbering, Post, StateModel, Value};

/// A graph, with what its states stand for.
pub struct Chain<Cell> {
    pub graph: Graph,
    cells: Numbering<Cell>,
    /// The class of each numbered cell, and a cell of each class.
    classes: Vec<Class>,
    examples: Vec<Number>,
}

impl<Cell: Value> Chain<Cell> {
    /// The configurations that the setup's start can reach, or those that `options` ask for.
    pub fn of_states<M: StateModel<Cell = Cell>>(setup: &Setup<M>, options: Options) -> Result<Self> {
        let model = &setup.model;
        check_size(&model.description().name, model.n())?;
        bits(&model.description().name, model.n(), model.states())?;
        let cells = model.cells();
        let heuristic = |ring: &[Class], enabled: &[usize], picked: &mut Vec<usize>| {
            let ring: Vec<Cell> = ring.iter().map(|&class| cells.value(class.into())).collect();
            setup.adversary.as_ref().expect("this scheduler comes with its adversary").pick(&ring, enabled, picked);
        };
        let graph = shared_state::graph(question(setup, &cells, options)?, &*model.rules(), &heuristic)?;
        let classes = (0..cells.len()).map(|class| class as Class).collect();
        Ok(Self::new(graph, cells, classes))
    }

    fn of_numbered<M: Model<Cell = Cell>>(
        setup: &Setup<M>,
        options: Options,
        cells: Numbering<Cell>,
        mut rules: impl NumberedMessages,
    ) -> Result<Self> {
        let (graph, classes) = message_passing::graph(question(setup, &cells, options)?, &mut rules)?;
        Ok(Self::new(graph, cells, classes))
    }

    fn new(graph: Graph, cells: Numbering<Cell>, classes: Vec<Class>) -> Self {
        // Classes are numbered in the order of their first cells.
        let mut examples = Vec::new();
        for (cell, &class) in (0..).zip(&classes) {
            examples.extend((usize::from(class) == examples.len()).then_some(cell));
        }
        Self { graph, cells, classes, examples }
    }

    /// A configuration that the state stands for.
    pub fn ring(&self, state: usize) -> Vec<Cell> {
        self.graph.ring(state).map(|class| self.cells.value(self.examples[usize::from(class)])).collect()
    }

    /// The state that stands for `ring`, and the processor of `ring` that is its processor 0.
    pub fn find(&self, ring: &[Cell]) -> Option<(usize, usize)> {
        let mut classes = [0; LARGEST_RING];
        for (class, cell) in classes.iter_mut().zip(ring) {
            *class = self.classes[self.cells.number(cell)? as usize];
        }
        self.graph.find(&classes[..ring.len()])
    }

    /// The scheduler that moves these `movers` in each state.
    pub fn into_adversary(self, movers: Vec<u64>) -> impl Adversary<Cell> {
        Policy { chain: Self { graph: self.graph.without_edges(), ..self }, movers }
    }
}

impl<State: Value, Message: Value> Chain<(State, Option<Message>)> {
    /// As [`Self::of_states`] does, for message passing.
    pub fn of_messages<M: MessageModel<State = State, Message = Message>>(
        setup: &Setup<M>,
        options: Options,
    ) -> Result<Self> {
        let model = &*setup.model;
        check_size(&model.description().name, model.n())?;
        let rules = Stepped::new(model);
        Self::of_numbered(setup, options, rules.cells(), rules)
    }
}

impl Chain<Post> {
    /// Likewise, for handlers.
    pub fn of_handlers(setup: &Setup<Evented>, options: Options) -> Result<Self> {
        check_size(&setup.model.description().name, setup.model.n())?;
        let rules = Handled::new(&setup.model, options)?;
        Self::of_numbered(setup, options, rules.cells(), rules)
    }
}

fn question<'a, M: Model>(
    setup: &'a Setup<M>,
    cells: &Numbering<M::Cell>,
    options: Options<'a>,
) -> Result<Question<'a>> {
    let Setup { model, scheduler, start, .. } = setup;
    let start = start.try_map(|cell| number(&**model, cells, cell))?;
    Ok(Question { protocol: model.description(), n: model.n(), scheduler, start, options })
}

/// The optimal adversary of a solved ring.
struct Policy<Cell> {
    chain: Chain<Cell>,
    movers: Vec<u64>,
}

impl<Cell: Value> Adversary<Cell> for Policy<Cell> {
    fn pick(&self, ring: &[Cell], enabled: &[usize], picked: &mut Vec<usize>) {
        if let Some((state, rotation)) = self.chain.find(ring) {
            let moves = |&&i: &&usize| self.movers[state] >> ((i + ring.len() - rotation) % ring.len()) & 1 == 1;
            picked.extend(enabled.iter().filter(moves));
        }
        // A legitimate ring has no choice that matters to its steps.
        if picked.is_empty() {
            picked.push(enabled[0]);
        }
    }
}
