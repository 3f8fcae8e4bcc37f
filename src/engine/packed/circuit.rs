//! A protocol's step as a program over rows, and what that program counts.

use super::from_table::circuit_from_table;
use crate::ir::circuit::{Gates, Number, Output, Planes, RowOp, RowProgram, Signal, StepCircuit};
use crate::ir::{Total, TotalBounds};
use crate::protocol::Protocol;

/// The rules are asked about so many views in some tens of milliseconds, and about the fewer in one or two.
const MOST_VIEWS: f64 = 32_768.0;
const FEW_VIEWS: f64 = 1500.0;

/// Finding gates for a view takes as long as so many moves, as measured.
const MOVES_PER_VIEW: u64 = 60;

/// What depends on the processor's number alone is stored; this many planes of it take 8 bytes a processor.
const MOST_FIXED_PLANES: usize = 64;

/// The sum over the ring of some number.
#[derive(PartialEq)]
pub struct Counter {
    /// What every processor adds, and the signals that add powers of two.
    pub base: i64,
    digits: Vec<(u32, Signal)>,
}

impl Counter {
    fn of(gates: &mut Gates, number: &Number) -> Self {
        let mut counter = Self { base: number.least as i64, digits: Vec::new() };
        for (shift, digit) in (0..).zip(number.digits_above(gates, number.least, number.most)) {
            match digit {
                Signal::FALSE => {}
                Signal::TRUE => counter.base += 1 << shift,
                _ => counter.digits.push((shift, digit)),
            }
        }
        counter
    }

    pub fn is_constant(&self) -> bool {
        self.digits.is_empty()
    }
}

pub struct Circuit {
    pub planes: Planes,
    pub program: RowProgram,
    pub reads_right: bool,
    /// No two are equal. The other fields are places among them.
    pub counters: Vec<Counter>,
    pub watched: Vec<(TotalBounds, usize)>,
    pub rule_errors: usize,
    /// The moves of a step, and then those that count toward each of the protocol's metrics.
    pub moves: Vec<usize>,
}

fn planes_of(protocol: &Protocol) -> Option<Planes> {
    Planes::of(protocol.rules.states(), &|dice| protocol.rules.random_state(dice).state)
}

impl Circuit {
    /// From the rules' text or from their answers, whichever is the cheaper. There is none if it would be large.
    pub fn of(protocol: &Protocol) -> Option<Self> {
        let planes = planes_of(protocol)?;
        let built = |step| Some(Self::new(planes.clone(), step, protocol.total_bounds()));
        let is_small = |circuit: &Self| circuit.program.fixed_planes() <= MOST_FIXED_PLANES;
        let from_text = protocol.rules.circuit(&planes).and_then(built).filter(is_small);
        let most_views = if from_text.is_some() { FEW_VIEWS } else { MOST_VIEWS };
        let is_affordable = protocol.view_count() <= most_views;
        let from_answers =
            is_affordable.then(|| circuit_from_table(protocol, &planes)).flatten().and_then(built).filter(is_small);
        from_text.into_iter().chain(from_answers).min_by(|a, b| a.cost().total_cmp(&b.cost()))
    }

    /// About how many moves of a walk it is worth to be spared [`Self::of`].
    pub fn price(protocol: &Protocol) -> u64 {
        let views = protocol.view_count();
        let has_text = || planes_of(protocol).and_then(|planes| protocol.rules.circuit(&planes)).is_some();
        if views > MOST_VIEWS || has_text() { 0 } else { MOVES_PER_VIEW * views as u64 }
    }

    fn new(planes: Planes, mut step: StepCircuit, mut watched: Vec<TotalBounds>) -> Self {
        if watched.is_empty() {
            // Even a constant condition has to be evaluated once.
            watched.push(TotalBounds::anywhere(Total::Count(0)));
        }
        let summands: Vec<Number> = watched.iter().map(|watched| step.summand(watched.total)).collect();
        let mut counters = Vec::new();
        let mut count = |number: Number| {
            let counter = Counter::of(&mut step.gates, &number);
            counters.iter().position(|known| *known == counter).unwrap_or_else(|| {
                counters.push(counter);
                counters.len() - 1
            })
        };
        let watched = watched.into_iter().zip(summands.into_iter().map(&mut count)).collect();
        let rule_errors = count(step.rule_error.into());
        let moves = [step.enabled].into_iter().chain(step.tags).map(|signal| count(signal.into())).collect();

        let mut outputs: Vec<_> = (0..).map(Output::State).zip(step.next).collect();
        for (counter, Counter { digits, .. }) in counters.iter().enumerate() {
            outputs.extend(digits.iter().map(|&(shift, digit)| (Output::Count { counter, shift }, digit)));
        }
        let program = RowProgram::new(&step.gates, &outputs);
        let reads_right = program.operations.iter().any(|operation| matches!(operation, RowOp::Right(..)));
        Self { planes, program, reads_right, counters, watched, rule_errors, moves }
    }

    /// The work of a row, in gates. A coin is two multiplications and more, and a draw takes several.
    pub fn cost(&self) -> f64 {
        let each = |operation: &RowOp| match operation {
            RowOp::Coin(..) => 5.0,
            RowOp::Draw(_) => 30.0,
            _ => 1.0,
        };
        self.program.operations.iter().map(each).sum()
    }
}
