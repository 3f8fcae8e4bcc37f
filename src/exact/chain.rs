//! A protocol's own values, numbered for the solver and given back.

use super::builder::{LARGEST_RING, Options, Question, bits, check_size};
use super::classes::Class;
use super::graph::Graph;
use super::message_passing::{self, NumberedMessages, Step};
use super::shared_state;
use crate::Result;
use crate::experiment::Setup;
use crate::protocol::{Adversary, MessageModel, Model, NamedStart, Number, Numbering, StateModel, Value, unlisted};
use crate::random::outcomes;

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
        let (states, state_chances): (Vec<_>, Vec<f64>) = outcomes(|dice| model.random_state(dice)).into_iter().unzip();
        let (links, link_chances): (Vec<_>, Vec<f64>) = outcomes(|dice| model.random_message(dice)).into_iter().unzip();
        let cells = Numbering::of(states.iter().flat_map(|&state| links.iter().map(move |&link| (state, link))));
        let rules = Messages { model, states: Numbering::of(states), links: Numbering::of(links) };
        let (graph, classes) =
            message_passing::graph(&question(setup, &cells, options)?, &rules, &state_chances, &link_chances)?;
        Ok(Self::new(graph, cells, classes))
    }
}

fn question<'a, M: Model>(setup: &'a Setup<M>, cells: &Numbering<M::Cell>, options: Options) -> Result<Question<'a>> {
    let Setup { model, scheduler, start, .. } = setup;
    let start = start.try_map(|cell| number(&**model, cells, cell))?;
    Ok(Question { protocol: model.description(), n: model.n(), scheduler, start, options })
}

fn number<T: Value>(model: &impl Model, numbering: &Numbering<T>, value: &T) -> Result<Number> {
    numbering.number(value).ok_or_else(|| unlisted(model.description(), value).into())
}

struct Messages<'a, M: MessageModel> {
    model: &'a M,
    states: Numbering<M::State>,
    links: Numbering<Option<M::Message>>,
}

impl<M: MessageModel> Messages<'_, M> {
    fn numbers(&self, state: M::State, link: Option<M::Message>) -> Result<(Number, Number)> {
        Ok((number(self.model, &self.states, &state)?, number(self.model, &self.links, &link)?))
    }
}

impl<M: MessageModel> NumberedMessages for Messages<'_, M> {
    fn steps(&self, state: Number, received: Number) -> Result<Vec<Step>> {
        let cell = (self.states.value(state), self.links.value(received));
        let numbered = |((state, sent, event), chance)| {
            let (state, sent) = self.numbers(state, sent)?;
            Ok(Step { state, sent, event, chance })
        };
        outcomes(|dice| self.model.step(cell, dice)).into_iter().map(numbered).collect()
    }

    fn is_leader(&self, state: Number) -> bool {
        self.model.is_leader(self.states.value(state))
    }

    fn silence(&self) -> Option<Number> {
        self.links.number(&None)
    }

    fn start(&self, named: &NamedStart, i: usize) -> Result<Vec<((Number, Number), f64)>> {
        let drawn = outcomes(|dice| self.model.start(named, i, dice));
        drawn.into_iter().map(|((state, sent), chance)| Ok((self.numbers(state, sent)?, chance))).collect()
    }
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
