//! What a run on bit planes leaves to `active`: drawing the starts, and the trials that the planes do not suit. It hides the
//! type of the states, so that the vector code is compiled once.

use crate::engine::active::{Active, ActiveMaker};
use crate::engine::execution::{Elapsed, Status};
use crate::engine::inline_rules::InlineRules;
use crate::engine::simulator::Simulator;
use crate::experiment::{Outcome, TypedSetup};
use crate::ir::Cell;
use crate::ir::circuit::Planes;
use crate::random::Coins;
use std::rc::Rc;

pub trait ScalarEngine {
    /// Writes the bits of each processor in a trial's start, and gives its coins; unless the start meets an error, or a state
    /// that has no bits.
    fn start(&mut self, trial: u64, planes: &Planes, codes: &mut [u64]) -> Option<Coins>;

    /// The simulator, at the beginning of a trial.
    fn begin(&mut self, trial: u64) -> &mut dyn Simulator;

    /// The whole of a trial, on the simulator.
    fn replay(&mut self, trial: u64) -> Outcome {
        self.begin(trial).stabilize()
    }

    /// The simulator, where a trial has come to these states.
    fn resume(
        &mut self,
        trial: u64,
        at: Elapsed,
        status: &Status,
        states: &mut dyn Iterator<Item = u64>,
    ) -> &mut dyn Simulator;
}

struct LazyActive<R: InlineRules> {
    setup: Rc<TypedSetup<R>>,
    cells: Vec<R::Cell>,
    /// It is made when it is first needed, since that may fill a table.
    active: Option<Active<R>>,
    make: ActiveMaker<R>,
}

pub fn scalar_engine<R: InlineRules>(setup: Rc<TypedSetup<R>>, make: ActiveMaker<R>) -> Box<dyn ScalarEngine> {
    Box::new(LazyActive { setup, cells: Vec::new(), active: None, make })
}

impl<R: InlineRules> ScalarEngine for LazyActive<R> {
    fn start(&mut self, trial: u64, planes: &Planes, codes: &mut [u64]) -> Option<Coins> {
        let key = self.setup.key(trial);
        self.setup.fill(key, &mut self.cells).ok()?;
        self.setup.rules.encode(planes, &self.cells, codes)?;
        Some(key.coins(false))
    }

    fn begin(&mut self, trial: u64) -> &mut dyn Simulator {
        let active = self.active.get_or_insert_with(|| (self.make)(&self.setup));
        active.begin(trial);
        active
    }

    fn resume(
        &mut self,
        trial: u64,
        at: Elapsed,
        status: &Status,
        states: &mut dyn Iterator<Item = u64>,
    ) -> &mut dyn Simulator {
        let active = self.active.get_or_insert_with(|| (self.make)(&self.setup));
        active.resume(trial, at, status, states.map(|state| self.setup.rules.typed(Cell::of_state(state))));
        active
    }
}
