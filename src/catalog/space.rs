//! Every start of one experiment, as lists of numbered cells, for a search among them.

use super::trials::{Trials, Typed};
use crate::experiment::Setup;
use crate::protocol::{Model, Number, Numbering, Start, configuration};
use crate::random::{Sampler, TrialKey};
use std::sync::{PoisonError, RwLock};

pub trait StartSpace: Send + Sync {
    /// What the trials of one thread need.
    fn bytes(&self) -> u64;
    fn random_cell(&self, dice: &mut Sampler) -> Number;
    /// A cell that differs from this one in one part, drawn anew.
    fn vary(&self, cell: Number, dice: &mut Sampler) -> Number;
    /// The first configuration that a start without numbers gives to the trial of `key`.
    fn draw(&self, start: &str, key: TrialKey) -> Option<Vec<Number>>;
    /// Whether the protocol is defined on this configuration.
    fn admits(&self, ring: &[Number]) -> bool;
    /// The configuration, as a start file has it.
    fn text(&self, ring: &[Number]) -> String;
    fn trials(&self, ring: &[Number], seed: u64) -> Box<dyn Trials>;
}

/// Cells are numbered as they are met, since a large ring can have too many to list.
pub struct Numbered<M: Model> {
    trials: Typed<M>,
    cells: RwLock<Numbering<M::Cell>>,
}

impl<M: Model> Numbered<M> {
    pub fn new(trials: Typed<M>) -> Self {
        Self { trials, cells: RwLock::new(Numbering::of([])) }
    }

    fn model(&self) -> &M {
        &self.trials.setup.model
    }

    fn number(&self, cell: M::Cell) -> Number {
        let known = self.cells.read().unwrap_or_else(PoisonError::into_inner).number(&cell);
        known.unwrap_or_else(|| self.cells.write().unwrap_or_else(PoisonError::into_inner).add(cell))
    }

    fn cells(&self, ring: &[Number]) -> Vec<M::Cell> {
        let cells = self.cells.read().unwrap_or_else(PoisonError::into_inner);
        ring.iter().map(|&number| cells.value(number)).collect()
    }
}

impl<M: Model> StartSpace for Numbered<M> {
    fn bytes(&self) -> u64 {
        self.trials.engines().cheapest().bytes
    }

    fn random_cell(&self, dice: &mut Sampler) -> Number {
        self.number(self.model().random_cell(dice))
    }

    fn vary(&self, cell: Number, dice: &mut Sampler) -> Number {
        self.number(self.model().vary(self.cells(&[cell])[0], dice))
    }

    fn draw(&self, start: &str, key: TrialKey) -> Option<Vec<Number>> {
        let mut ring = Vec::new();
        Start::parse(self.model(), start).ok()?.0.try_fill(self.model(), key, &mut ring).ok()?;
        Some(ring.into_iter().map(|cell| self.number(cell)).collect())
    }

    fn admits(&self, ring: &[Number]) -> bool {
        self.model().admits(&self.cells(ring))
    }

    fn text(&self, ring: &[Number]) -> String {
        configuration::show(self.model(), &self.cells(ring))
    }

    fn trials(&self, ring: &[Number], seed: u64) -> Box<dyn Trials> {
        let start = Start::Given(self.cells(ring).into());
        Box::new(self.trials.with(Setup { start, seed, ..self.trials.setup.clone() }))
    }
}
