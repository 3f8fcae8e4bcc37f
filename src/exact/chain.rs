//! A protocol's own values, numbered for the solver and given back.

use super::builder::{LARGEST_RING, Options, Question, check_size};
use super::classes::Class;
use super::graph::Graph;
use super::message_passing::{self, NumberedMessages, Step};
use super::shared_state::{self, NumberedStates};
use crate::error::{Error, Result};
use crate::experiment::Setup;
use crate::protocol::{
    Adversary, Counts, Flags, MessageModel, Model, NamedStart, Number, Numbering, Shape, StateModel, Value, View,
};
use crate::random::outcomes;
use std::fmt::Debug;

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
        check_size(&setup.model.description().name, setup.model.n())?;
        let (states, chances): (Vec<_>, Vec<f64>) = outcomes(|dice| setup.model.random_cell(dice)).into_iter().unzip();
        let rules = States { setup, states: Numbering::of(states) };
        let graph = shared_state::graph(question(setup, &rules.states, options)?, &rules, &chances)?;
        let classes = (0..chances.len()).map(|class| class as Class).collect();
        Ok(Self::new(graph, rules.states, classes))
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
    numbering.number(value).ok_or_else(|| unknown(&model.description().name, value))
}

/// A protocol's own fault.
fn unknown(name: &str, value: &dyn Debug) -> Error {
    Error::Failed(format!(
        "{name} makes {value:?}, which its start `random` never draws; that start must cover every state"
    ))
}

struct States<'a, M: Model> {
    setup: &'a Setup<M>,
    states: Numbering<M::Cell>,
}

impl<M: StateModel> States<'_, M> {
    fn number(&self, state: M::Cell) -> Result<Number> {
        number(&*self.setup.model, &self.states, &state)
    }
}

impl<M: StateModel> NumberedStates for States<'_, M> {
    fn shape(&self) -> Shape<'_> {
        self.setup.model.shape()
    }

    fn flags(&self, p: View<Number>) -> Flags {
        self.setup.model.flags(&p.map(|state| self.states.value(state)))
    }

    fn moves(&self, p: View<Number>) -> Result<Vec<([Number; 3], f64)>> {
        let before = p.map(|state| self.states.value(state));
        let moves = outcomes(|dice| {
            let mut moved = before;
            self.setup.model.act(&mut moved, dice);
            moved
        });
        let numbered = |(p, chance): (View<M::Cell>, f64)| {
            Ok(([self.number(p.left)?, self.number(p.me)?, self.number(p.right)?], chance))
        };
        moves.into_iter().map(numbered).collect()
    }

    fn legitimate(&self, counts: &Counts) -> bool {
        self.setup.model.legitimate(counts)
    }

    fn start(&self, named: &NamedStart, i: usize) -> Result<Vec<(Number, f64)>> {
        let drawn = outcomes(|dice| self.setup.model.start(named, i, dice));
        drawn.into_iter().map(|(state, chance)| Ok((self.number(state)?, chance))).collect()
    }

    fn symmetries(&self, state: Number) -> Result<Vec<Number>> {
        self.setup.model.symmetries(self.states.value(state)).into_iter().map(|image| self.number(image)).collect()
    }

    fn ask_adversary(&self, ring: &[Class], enabled: &[usize], picked: &mut Vec<usize>) {
        let ring: Vec<M::Cell> = ring.iter().map(|&class| self.states.value(class.into())).collect();
        self.setup.adversary.as_ref().expect("this scheduler comes with its adversary").pick(&ring, enabled, picked);
    }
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
