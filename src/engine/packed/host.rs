//! The part of a run on bit planes that knows the protocol's types: its starts, and its walk.

use crate::engine::active::Active;
use crate::engine::census::Status;
use crate::engine::cycles::Stepper;
use crate::engine::progress::Progress;
use crate::engine::simulator::Simulator;
use crate::experiment::{Outcome, Setup};
use crate::protocol::{Dynamic, Number, Numbering, Planes, Rules, StateModel, Value};
use crate::random::{Coins, DrawTrees};
use std::sync::Arc;

/// A compiled protocol is wired from a table of its views, so it can have only some hundreds of states.
const MOST_WAYS_TO_DRAW_A_STATE: usize = 1024;

pub trait Host {
    fn limit(&self) -> u64;
    /// Over numbered states, unless they are too many to list.
    fn rules(&mut self) -> Option<Arc<dyn Rules>>;
    /// Writes the codes of a trial's start, and gives its coins; unless it meets a bug, or a state that has no number.
    fn start(&mut self, trial: u64, planes: &Planes, codes: &mut [u64]) -> Option<Coins>;
    /// The walk, at the beginning of a trial.
    fn begin(&mut self, trial: u64) -> &mut dyn Stepper;
    /// The whole of a trial, on the walk.
    fn replay(&mut self, trial: u64) -> Outcome {
        self.begin(trial).stabilize()
    }
    /// The walk, where a trial has come to these states.
    fn resume(
        &mut self,
        trial: u64,
        at: Progress,
        status: &Status,
        states: &mut dyn Iterator<Item = u64>,
    ) -> &mut dyn Stepper;
}

pub type HostMaker<M> = for<'a> fn(&'a Setup<M>) -> Box<dyn Host + 'a>;

/// Of a compiled protocol.
pub fn compiled_host<M: StateModel>(setup: &Setup<M>) -> Box<dyn Host + '_> {
    Box::new(Typed {
        setup,
        numbers: Numbering::of([]),
        cells: Vec::new(),
        simulator: None,
        make_simulator: Active::new,
    })
}

/// Of a protocol whose states are numbers already.
pub fn numbered_host(
    setup: &Setup<Dynamic>,
    make_simulator: fn(&Setup<Dynamic>) -> Active<Dynamic>,
) -> Box<dyn Host + '_> {
    Box::new(Typed { setup, numbers: Identity, cells: Vec::new(), simulator: None, make_simulator })
}

/// The number of each of a model's states.
trait Numbers<M: StateModel>: Sized {
    fn of(model: &M) -> Option<Self>;
    /// Writes the code of each cell, unless some has no number.
    fn encode(&self, planes: &Planes, cells: &[M::Cell], codes: &mut [u64]) -> Option<()>;
    fn cell(&self, number: u64) -> M::Cell;
}

impl<Cell: Value, M: StateModel<Cell = Cell>> Numbers<M> for Numbering<Cell> {
    fn of(model: &M) -> Option<Self> {
        let mut ways = DrawTrees::new(1, ());
        ways.insert(0, MOST_WAYS_TO_DRAW_A_STATE, &|mut dice| Some(_ = model.random_cell(&mut dice)))?;
        Some(model.cells())
    }

    fn encode(&self, planes: &Planes, cells: &[Cell], codes: &mut [u64]) -> Option<()> {
        if let [zero, one] = self.values() {
            // A bit is told faster than it is hashed.
            codes.iter_mut().zip(cells).for_each(|(code, cell)| *code = (cell == one).into());
            return cells.iter().fold(true, |all, cell| all & ((cell == zero) | (cell == one))).then_some(());
        }
        for (code, cell) in codes.iter_mut().zip(cells) {
            *code = planes.code(self.number(cell)?.into());
        }
        Some(())
    }

    fn cell(&self, number: u64) -> Cell {
        self.value(number as Number)
    }
}

struct Identity;

impl Numbers<Dynamic> for Identity {
    fn of(_: &Dynamic) -> Option<Self> {
        Some(Self)
    }

    fn encode(&self, planes: &Planes, cells: &[u64], codes: &mut [u64]) -> Option<()> {
        codes.iter_mut().zip(cells).for_each(|(code, &cell)| *code = planes.code(cell));
        Some(())
    }

    fn cell(&self, number: u64) -> u64 {
        number
    }
}

struct Typed<'a, M: StateModel, N> {
    setup: &'a Setup<M>,
    numbers: N,
    cells: Vec<M::Cell>,
    /// It is made when it is first needed, since that may fill a table.
    simulator: Option<Active<M>>,
    make_simulator: fn(&Setup<M>) -> Active<M>,
}

impl<M: StateModel, N: Numbers<M>> Host for Typed<'_, M, N> {
    fn limit(&self) -> u64 {
        self.setup.limit
    }

    fn rules(&mut self) -> Option<Arc<dyn Rules>> {
        self.numbers = N::of(&self.setup.model)?;
        Some(self.setup.model.rules())
    }

    fn start(&mut self, trial: u64, planes: &Planes, codes: &mut [u64]) -> Option<Coins> {
        let key = self.setup.key(trial);
        self.setup.start.try_fill(&*self.setup.model, key, &mut self.cells).ok()?;
        self.numbers.encode(planes, &self.cells, codes)?;
        Some(key.coins(false))
    }

    fn begin(&mut self, trial: u64) -> &mut dyn Stepper {
        let simulator = self.simulator.get_or_insert_with(|| (self.make_simulator)(self.setup));
        simulator.begin(trial);
        simulator
    }

    fn resume(
        &mut self,
        trial: u64,
        at: Progress,
        status: &Status,
        states: &mut dyn Iterator<Item = u64>,
    ) -> &mut dyn Stepper {
        let simulator = self.simulator.get_or_insert_with(|| (self.make_simulator)(self.setup));
        simulator.resume(trial, at, status, states.map(|number| self.numbers.cell(number)));
        simulator
    }
}
