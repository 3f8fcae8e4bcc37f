//! When a protocol's rules are put on bit planes, and in how many lanes.

use super::circuit::Circuit;
use super::machine::CircuitMachine;
use super::row::{ROW, WordRow};
use super::runner::{Lanes, PackedRun};
use crate::engine::choice::{Engine, EngineChoice};
use crate::engine::inline_rules::NumberedRules;
use crate::engine::runner::Runner;
use crate::engine::scalar::ScalarEngine;
use crate::engine::simd::lanes;
use crate::experiment::{Outcome, Setup};
use fearless_simd::Level;
use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

/// The time of a gate on one vector, and what a step costs besides its rows, in gates on a row; both as measured.
const SECONDS_PER_GATE: f64 = 5e-10;
const GATES_PER_STEP: f64 = 8.0;

/// A synchronous move on `active` takes about this share of what [`Protocol::seconds_per_move`] guesses for any scheduler.
const SHARE_OF_A_MOVE: f64 = 0.4;

/// The planes of several lanes have to stay in the second-level cache.
const MOST_BYTES_OF_LANES: usize = 256 << 10;

/// A start's cell and its code, and a bit in each of 64 planes before a step, after it, and fixed.
const BYTES_PER_PROCESSOR: usize = 8 + 8 + 3 * 8;

/// `packed` and `packed+active`. `seconds` and `bytes` are those of `active`, which runs the trials if the rules give
/// no circuit.
pub fn packed_engines(
    seconds: f64,
    bytes: u64,
    setup: &Setup,
    scalar: Rc<dyn Fn() -> Box<dyn ScalarEngine>>,
) -> [EngineChoice; 2] {
    let bytes = bytes + (BYTES_PER_PROCESSOR * setup.protocol.n() + MOST_BYTES_OF_LANES) as u64;
    [Engine::PackedActive, Engine::Packed].map(|engine| {
        let (scalar, protocol, setup) = (scalar.clone(), setup.protocol.clone(), setup.clone());
        let runner = move |level| PackedRunner::new(&setup, scalar(), level, engine == Engine::PackedActive);
        EngineChoice::new(engine, seconds, bytes, runner).falling_back(move || {
            let has_a_circuit = protocol.is_quickly_numbered() && Circuit::of(&protocol).is_some();
            (!has_a_circuit)
                .then_some("its rules give no circuit, since they are too large or have a bug in some neighbourhood")
        })
    })
}

struct PackedRunner {
    setup: Setup,
    scalar: Box<dyn ScalarEngine>,
    level: Level,
    /// A trial whose ring has become sparse goes on in `active`.
    hands_over: bool,
    /// The moves that `active` may make before a circuit is worth its price.
    credit: u64,
    /// It is made when the credit is spent, unless the rules give none.
    circuit: OnceCell<Option<(NumberedRules, Circuit)>>,
}

impl PackedRunner {
    fn new(setup: &Setup, scalar: Box<dyn ScalarEngine>, level: Level, hands_over: bool) -> Self {
        let is_priced = hands_over && setup.protocol.is_quickly_numbered();
        let credit = if is_priced { Circuit::price(&setup.protocol) } else { 0 };
        Self { setup: setup.clone(), scalar, level, hands_over, credit, circuit: OnceCell::new() }
    }

    /// The outcome of a trial, if `active` finds it within its credit.
    fn on_credit(&mut self, trial: u64) -> Option<Outcome> {
        let n = self.setup.protocol.n() as u64;
        let steps = Some(self.credit / n).filter(|&steps| steps > 0)?.min(self.setup.limit);
        let simulator = self.scalar.begin(trial);
        simulator.run_until_legitimate(steps);
        self.credit = self.credit.saturating_sub(n + simulator.moves());
        simulator.is_legitimate().then(|| simulator.stabilize())
    }
}

impl Runner for PackedRunner {
    fn run(&mut self, mut trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome)) {
        while !trials.is_empty()
            && let Some(outcome) = self.on_credit(trials.start)
        {
            sink(trials.start, outcome);
            trials.start += 1;
        }
        if trials.is_empty() {
            return;
        }
        self.credit = 0;
        let protocol = &self.setup.protocol;
        let make = || Circuit::of(protocol).map(|circuit| (NumberedRules::new(protocol), circuit));
        let Some((rules, circuit)) = self.circuit.get_or_init(|| protocol.is_quickly_numbered().then(make).flatten())
        else {
            return trials.for_each(|trial| sink(trial, self.scalar.replay(trial)));
        };
        let (n, count) = (protocol.n(), (trials.end - trials.start) as f64);
        let gates = |lanes: usize| GATES_PER_STEP + CircuitMachine::depth(n, lanes) as f64 * circuit.cost();
        let bytes = |lanes: usize| 2 * circuit.planes.count() * CircuitMachine::depth(n, lanes) * size_of::<WordRow>();
        // The last trial to end takes about ln(lanes) times the mean longer than the rest.
        let work = |lanes: usize| gates(lanes) * ((count / lanes as f64).max(1.0) + (lanes as f64).ln());
        let choices =
            (0..=ROW.ilog2()).map(|k| 1 << k).filter(|&lanes| lanes == 1 || bytes(lanes) <= MOST_BYTES_OF_LANES);
        let chosen = choices.min_by(|&a, &b| work(a).total_cmp(&work(b))).expect("one lane is a choice");

        let step_seconds = SECONDS_PER_GATE * gates(chosen) * (ROW / lanes(self.level)) as f64;
        let sparse = if self.hands_over { step_seconds / (SHARE_OF_A_MOVE * protocol.seconds_per_move()) } else { 0.0 };
        PackedRun::new(
            Lanes { scalar: &mut *self.scalar, setup: &self.setup, rules, circuit, level: self.level, sparse },
            chosen,
        )
        .run(trials, sink);
    }
}
