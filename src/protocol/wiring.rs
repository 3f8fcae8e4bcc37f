//! What some [`Rules`](super::Rules) do at one processor in a synchronous step, as a circuit.

use super::totals::Total;
use crate::circuit::{Gates, Number, Signal};

pub struct StepCircuit {
    pub gates: Gates,
    /// The [planes](super::Planes) of the state after the step.
    pub next: Vec<Signal>,
    /// Whether the step's move counts toward each of the metrics that count moves.
    pub tags: Vec<Signal>,
    /// These three are of the configuration before the step.
    pub enabled: Signal,
    pub counts: Vec<Signal>,
    pub sums: Vec<Number>,
    /// True wherever the rules would meet a bug. All else then means nothing.
    pub rule_error: Signal,
}

impl StepCircuit {
    /// What the processor adds to a total.
    pub fn summand(&self, total: Total) -> Number {
        match total {
            Total::Count(what) => self.counts[what].into(),
            Total::Sum(which) => self.sums[which].clone(),
        }
    }
}
