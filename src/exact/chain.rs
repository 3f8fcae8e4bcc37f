//! A protocol's own values, numbered for the solver and given back.

use super::builder::{Question, check_size};
use super::cells::NumberedMessages;
use super::classes::Class;
use super::coding::Ring;
use super::graph::Graph;
use super::handled::Handled;
use super::options::Options;
use super::stepped::Stepped;
use super::{message_passing, shared_state};
use crate::base::error::Result;
use crate::experiment::Setup;
use crate::protocol::{Adversary, Codec, Evented, MessageModel, Model, Post, StateModel, Value, unlisted};

/// A graph, with what its states stand for.
pub struct Chain<Cell> {
    pub graph: Graph,
    /// A cell of each class, and the class of each cell that the graph may have.
    classes: Codec<Cell>,
}

impl<Cell: Value> Chain<Cell> {
    /// The configurations that the setup's start can reach, or those that `options` ask for.
    pub fn of_states<M: StateModel<Cell = Cell>>(setup: &Setup<M>, options: Options) -> Result<Self> {
        let model = &setup.model;
        check_size(&model.description().name, model.n())?;
        let cells = model.codec();
        let heuristic = |ring: &[Class], enabled: &[usize], picked: &mut Vec<usize>| {
            let ring: Vec<Cell> = ring.iter().map(|&class| (cells.value)(class)).collect();
            setup.adversary.as_ref().expect("this scheduler comes with its adversary").pick(&ring, enabled, picked);
        };
        let graph = shared_state::graph(question(setup, &cells, options)?, &*model.rules(), &heuristic)?;
        Ok(Self { graph, classes: cells })
    }

    fn of_numbered<M: Model<Cell = Cell>>(
        setup: &Setup<M>,
        options: Options,
        cells: Codec<Cell>,
        mut rules: impl NumberedMessages,
    ) -> Result<Self> {
        let (graph, mut index) = message_passing::graph(question(setup, &cells, options)?, &mut rules)?;
        let (Codec { value, number }, examples) = (cells, std::mem::take(&mut index.examples));
        let classes = Codec {
            value: Box::new(move |class| value(examples[class as usize])),
            number: Box::new(move |cell| index.class(number(cell)?)),
        };
        Ok(Self { graph, classes })
    }

    /// A configuration that the state stands for.
    pub fn ring(&self, state: usize) -> Vec<Cell> {
        self.graph.ring(state).into_iter().map(&self.classes.value).collect()
    }

    /// The state that stands for `ring`, and the processor of `ring` that is its processor 0.
    pub fn find(&self, ring: &[Cell]) -> Option<(usize, usize)> {
        self.graph.find(&ring.iter().copied().map(&self.classes.number).collect::<Option<Ring>>()?)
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
        Self::of_numbered(setup, options, rules.codec(), rules)
    }
}

impl Chain<Post> {
    /// Likewise, for handlers.
    pub fn of_handlers(setup: &Setup<Evented>, options: Options) -> Result<Self> {
        check_size(&setup.model.description().name, setup.model.n())?;
        let rules = Handled::new(&setup.model, options)?;
        Self::of_numbered(setup, options, rules.codec(), rules)
    }
}

fn question<'a, M: Model>(setup: &'a Setup<M>, cells: &Codec<M::Cell>, options: Options<'a>) -> Result<Question<'a>> {
    let Setup { model, scheduler, start, .. } = setup;
    let start =
        start.try_map(|cell| (cells.number)(*cell).ok_or_else(|| unlisted(model.description(), cell).into()))?;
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
