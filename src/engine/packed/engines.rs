//! When a protocol's rules are put on bit planes, and in how many lanes.

use super::circuit::Circuit;
use super::host::Host;
use super::machine::Machine;
use super::row::{ROW, Row};
use super::runner::{Lanes, Run};
use crate::engine::choice::{EngineChoice, Runner};
use crate::engine::name::Engine;
use crate::engine::simd::lanes;
use crate::experiment::Outcome;
use crate::protocol::{Dynamic, Model, Rules};
use fearless_simd::Level;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

/// Of a gate on one vector, and what a step costs besides its rows, in gates on a row; both as measured.
const SECONDS_PER_GATE: f64 = 5e-10;
const GATES_PER_STEP: f64 = 8.0;

/// A synchronous move on `active` takes about this share of what [`Model::seconds_per_move`] guesses for any scheduler.
const SHARE_OF_A_MOVE: f64 = 0.4;

/// The planes of several lanes have to stay in the second-level cache.
const MOST_BYTES_OF_LANES: usize = 256 << 10;

/// A start's cell and its code, and a bit in each of 64 planes before a step, after it, and fixed.
const BYTES_PER_PROCESSOR: usize = 8 + 8 + 3 * 8;

/// `seconds` and `bytes` are those of the walk, to which the trials fall if the rules cannot be wired.
pub fn packed_engines<'a>(
    seconds: f64,
    bytes: u64,
    n: usize,
    host: Rc<dyn Fn() -> Box<dyn Host + 'a> + 'a>,
) -> [EngineChoice<'a>; 2] {
    let bytes = bytes + (BYTES_PER_PROCESSOR * n + MOST_BYTES_OF_LANES) as u64;
    [Engine::PackedActive, Engine::Packed].map(|engine| {
        let (host, asked) = (host.clone(), host.clone());
        let choice = EngineChoice::new(engine, seconds, bytes, move |level| {
            Wired::new(host(), level, engine == Engine::PackedActive)
        });
        choice.falling_back(move || {
            let is_wired = asked().rules().is_some_and(|rules| Circuit::of(&*rules).is_some());
            (!is_wired)
                .then_some("its rules give no circuit, since they are too large or have a bug in some neighbourhood")
        })
    })
}

struct Wired<'a> {
    host: Box<dyn Host + 'a>,
    level: Level,
    hands_over: bool,
    /// The rules until they are wired, and the moves that the walk may make before that is worth its price.
    rules: Option<Arc<dyn Rules>>,
    credit: u64,
    wired: Option<(Dynamic, Circuit)>,
}

impl<'a> Wired<'a> {
    fn new(mut host: Box<dyn Host + 'a>, level: Level, hands_over: bool) -> Self {
        let rules = host.rules();
        let credit = rules.as_deref().filter(|_| hands_over).map_or(0, Circuit::price);
        Self { host, level, hands_over, rules, credit, wired: None }
    }

    /// The outcome of a trial, if the walk finds it within its credit.
    fn on_credit(&mut self, trial: u64) -> Option<Outcome> {
        let n = self.rules.as_ref()?.n() as u64;
        let steps = Some(self.credit / n).filter(|&steps| steps > 0)?.min(self.host.limit());
        let simulator = self.host.begin(trial);
        simulator.settle_until(steps);
        self.credit = self.credit.saturating_sub(n + simulator.moves());
        simulator.settled().then(|| simulator.stabilize())
    }
}

impl Runner for Wired<'_> {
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
        if let Some(rules) = self.rules.take() {
            self.wired = Circuit::of(&*rules).map(|circuit| (Dynamic::new(rules), circuit));
        }
        let Some((model, circuit)) = &self.wired else {
            return trials.for_each(|trial| sink(trial, self.host.replay(trial)));
        };
        let (n, count) = (model.n(), (trials.end - trials.start) as f64);
        let gates = |lanes: usize| GATES_PER_STEP + Machine::depth(n, lanes) as f64 * circuit.cost();
        let bytes = |lanes: usize| 2 * circuit.planes.count() * Machine::depth(n, lanes) * size_of::<Row>();
        // The last of so many trials to end takes about ln(lanes) times the mean more.
        let work = |lanes: usize| gates(lanes) * ((count / lanes as f64).max(1.0) + (lanes as f64).ln());
        let choices =
            (0..=ROW.ilog2()).map(|k| 1 << k).filter(|&lanes| lanes == 1 || bytes(lanes) <= MOST_BYTES_OF_LANES);
        let chosen = choices.min_by(|&a, &b| work(a).total_cmp(&work(b))).expect("one lane is a choice");

        let step_seconds = SECONDS_PER_GATE * gates(chosen) * (ROW / lanes(self.level)) as f64;
        let sparse = if self.hands_over { step_seconds / (SHARE_OF_A_MOVE * model.seconds_per_move()) } else { 0.0 };
        Run::new(Lanes { host: &mut *self.host, model, circuit, level: self.level, sparse }, chosen).run(trials, sink);
    }
}
