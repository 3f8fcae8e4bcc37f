//! From a setup to its graph, and from the graph's states back to configurations.

use super::builder::{LARGEST_RING, Query, check_size};
use super::cells::{CellIndex, CellNumbers, MessageRules};
use super::coding::ClassRing;
use super::graph::Graph;
use super::options::Options;
use super::symmetry::Class;
use super::{message_passing, shared_state};
use crate::base::error::Result;
use crate::experiment::{Request, Setup, Start, start_file};
use crate::ir::Cell;
use crate::protocol::{Protocol, never_drawn};
use std::sync::Arc;
/// A graph, with what its states stand for.
pub struct Chain {
    pub graph: Graph,
    pub protocol: Arc<Protocol>,
    /// In message passing, the class of each cell. In the state model each state is a class of its own.
    pub(super) classes: Option<(CellNumbers, CellIndex)>,
}

impl Chain {
    /// The configurations that the setup's start can reach, or those that `options` ask for.
    pub fn of(setup: &Setup, options: Options) -> Result<Self> {
        let Setup { protocol, scheduler, .. } = setup;
        check_size(&protocol.description.name, protocol.n())?;
        let start =
            if options.everything { Start::Random } else { setup.start.try_map(|cell| listed(protocol, cell))? };
        let question = |start| Query { protocol, n: protocol.n(), scheduler, start, options };
        let (graph, classes) = if protocol.description.passes_messages {
            let rules = MessageRules::new(protocol, options)?;
            let numbers = rules.numbers;
            let (graph, index) = message_passing::graph(question(start.map(move |cell| numbers.number(cell))), rules)?;
            (graph, Some((numbers, index)))
        } else {
            (shared_state::graph(question(start.map(|cell| cell.state)), setup)?, None)
        };
        Ok(Self { graph, protocol: protocol.clone(), classes })
    }

    /// The chain of what a request names.
    pub fn explore(protocol: &Arc<Protocol>, request: Request, options: Options) -> Result<Self> {
        // Rules in Rust give the cells of a start file their places in the lists only once those are made.
        if protocol.n() <= LARGEST_RING {
            _ = (protocol.rules.states(), protocol.rules.messages());
        }
        Self::of(&Setup::resolve(protocol, request)?.0, options)
    }

    /// A configuration that the state stands for.
    pub fn ring(&self, state: usize) -> Vec<Cell> {
        let cell = |class: Class| match &self.classes {
            Some((numbers, index)) => numbers.cell(index.examples[class as usize]),
            None => Cell::of_state(class),
        };
        self.graph.ring(state).into_iter().map(cell).collect()
    }

    /// That configuration as a start file has it.
    pub fn text(&self, state: usize) -> String {
        start_file::show(&self.protocol, &self.ring(state))
    }

    /// The state that stands for a configuration, and the processor of that which is the state's processor 0.
    pub fn find(&self, ring: impl IntoIterator<Item = Cell>) -> Option<(usize, usize)> {
        let class = |cell: Cell| {
            let cell = listed(&self.protocol, cell).ok()?;
            self.classes.as_ref().map_or(Some(cell.state), |(numbers, index)| index.class(numbers.number(cell)))
        };
        self.graph.find(&ring.into_iter().map(class).collect::<Option<ClassRing>>()?)
    }
}

/// The cell, unless its state or its message is none that the start `random` draws.
fn listed(protocol: &Protocol, cell: Cell) -> Result<Cell> {
    let is_listed =
        cell.state < protocol.rules.states() && cell.message.is_none_or(|sent| sent < protocol.rules.messages());
    if is_listed { Ok(cell) } else { Err(never_drawn(&protocol.description.name, &protocol.show(cell)).into()) }
}
