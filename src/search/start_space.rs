//! Every start of one experiment, and the small changes by which a search moves among them.

use crate::experiment::{Setup, Start, StartRules, start_file};
use crate::ir::Cell;
use crate::random::{Dice, Sampler, TrialKey};

pub struct StartSpace {
    setup: Setup,
}

impl StartSpace {
    /// The trials of `setup` from any start in place of its own.
    pub fn new(setup: Setup) -> Self {
        Self { setup }
    }

    /// The memory that the trials of one thread need.
    pub fn bytes(&self) -> u64 {
        self.setup.engines().cheapest().bytes
    }

    pub fn random_cell(&self, dice: &mut Sampler) -> Cell {
        self.setup.protocol.random_cell(dice)
    }

    /// The cell with one part drawn anew: its state, or else any message.
    pub fn vary(&self, cell: Cell, dice: &mut Sampler) -> Cell {
        let rules = &self.setup.protocol.rules;
        if !self.setup.description().passes_messages || dice.coin() {
            Cell { message: cell.message, ..rules.random_state(dice) }
        } else {
            Cell { message: rules.random_message(dice), ..cell }
        }
    }

    /// The first configuration that a start without numbers gives to the trial of `key`.
    pub fn draw(&self, start: &str, key: TrialKey) -> Option<Vec<Cell>> {
        let (start, _) = Start::parse(&self.setup.protocol, start).ok()?;
        let mut ring = Vec::new();
        Setup { start, ..self.setup.clone() }.numbered().fill(key, &mut ring).ok()?;
        Some(ring)
    }

    /// Whether the protocol is defined on this configuration.
    pub fn admits(&self, ring: &[Cell]) -> bool {
        StartRules::admits(&self.setup.protocol, ring)
    }

    /// The configuration, as a start file has it.
    pub fn text(&self, ring: &[Cell]) -> String {
        start_file::show(&self.setup.protocol, ring)
    }

    /// The setup that starts from this configuration.
    pub fn starting_at(&self, ring: &[Cell], seed: u64) -> Setup {
        Setup { start: Start::Given(ring.into()), seed, ..self.setup.clone() }
    }
}
