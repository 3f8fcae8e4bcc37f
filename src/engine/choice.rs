//! An engine's offer to run an experiment, and the choice among offers.

use super::name::Engine;
use super::simulator::Simulator;
use crate::engine::drivers;
use crate::experiment::{FaultTimes, Measure, Outcome, Profile, Setup};
use crate::protocol::Model;
use fearless_simd::Level;
use std::ops::Range;
use std::rc::Rc;

/// What any trial takes, however small.
const LEAST_SECONDS: f64 = 1e-7;

/// An engine, set up for one experiment on one thread. It keeps its buffers from trial to trial.
pub trait Runner {
    /// Runs the trials, and gives each one's number and outcome to `sink`, in any order.
    fn run(&mut self, trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome));

    fn outcome(&mut self, trial: u64) -> Outcome {
        let mut found = Outcome::default();
        self.run(trial..trial + 1, &mut |_, outcome| found = outcome);
        found
    }
}

/// A function from a trial's number to its outcome is an engine.
impl<F: FnMut(u64) -> Outcome> Runner for F {
    fn run(&mut self, trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome)) {
        trials.for_each(|trial| sink(trial, self(trial)));
    }
}

/// Runs a trial and fills in its profile.
pub type Profiler<'a> = Box<dyn FnMut(u64, &mut Profile) -> Outcome + 'a>;

/// An engine that applies to an experiment, with what it would cost.
pub struct EngineChoice<'a> {
    pub engine: Engine,
    /// A guess at the time of a trial. It ranks the offers, orders the work, and scales a forecast to larger rings.
    pub seconds: f64,
    /// An upper estimate of the memory that one thread needs.
    pub bytes: u64,
    /// Likewise of its address space.
    pub reserved: u64,
    /// So much of the memory, the forks of a walk share.
    pub(super) shared_bytes: u64,
    /// What it measures, unless it walks.
    pub measure: Measure,
    runner: Box<dyn Fn(Level) -> Box<dyn Runner + 'a> + 'a>,
    /// The bytes of a profile, and how to make one, if the engine can count as it goes.
    profiler: Option<(u64, Box<dyn Fn() -> Profiler<'a> + 'a>)>,
    simulator: Option<Rc<dyn Fn() -> Box<dyn Simulator> + 'a>>,
    fallback: Box<dyn Fn() -> Option<&'static str> + 'a>,
}

impl<'a> EngineChoice<'a> {
    pub fn new<R: Runner + 'a>(engine: Engine, seconds: f64, bytes: u64, runner: impl Fn(Level) -> R + 'a) -> Self {
        let runner = Box::new(move |level| Box::new(runner(level)) as Box<dyn Runner>);
        Self {
            engine,
            seconds: LEAST_SECONDS + seconds,
            bytes,
            reserved: bytes,
            shared_bytes: 0,
            measure: Measure::Stabilization,
            runner,
            profiler: None,
            simulator: None,
            fallback: Box::new(|| None),
        }
    }

    /// It makes every step, and so knows no more of a trial's length than the guess says.
    pub fn is_a_simulator(&self) -> bool {
        self.simulator.is_some()
    }

    /// For an engine that may have to leave every trial to a walk. `reason` finds out whether it does, which may be slow.
    pub fn falling_back(self, reason: impl Fn() -> Option<&'static str> + 'a) -> Self {
        Self { fallback: Box::new(reason), ..self }
    }

    /// Why the engine would leave every trial to a walk, if it would.
    pub fn fallback(&self) -> Option<&'static str> {
        (self.fallback)()
    }

    pub fn of_service(self) -> Self {
        Self { measure: Measure::Service, ..self }
    }

    pub fn with_profiler(self, bytes: u64, profiler: impl Fn() -> Profiler<'a> + 'a) -> Self {
        Self { profiler: Some((bytes, Box::new(profiler))), ..self }
    }

    /// The offer of a walk, which can measure anything.
    pub fn of_simulator<M: Model>(
        engine: Engine,
        seconds: f64,
        bytes: u64,
        setup: &'a Setup<M>,
        simulator: WalkMaker<M>,
    ) -> Self {
        let task = (setup.measure, setup.limit, Rc::new(|trial| setup.fault_times(trial)) as _);
        Self::of_any_walk(engine, seconds, bytes, task, Rc::new(move || simulator(setup)))
    }

    /// The part of that which is compiled once.
    fn of_any_walk(
        engine: Engine,
        seconds: f64,
        bytes: u64,
        (measure, limit, fault_times): (Measure, u64, Rc<dyn Fn(u64) -> FaultTimes + 'a>),
        simulator: Rc<dyn Fn() -> Box<dyn Simulator> + 'a>,
    ) -> Self {
        let (again, kept) = (simulator.clone(), simulator.clone());
        let runner = move |_| {
            let (mut simulator, fault_times) = (simulator(), fault_times.clone());
            move |trial| drivers::measure(&mut *simulator, trial, measure, limit, &*fault_times)
        };
        let profiler = move || -> Profiler {
            let mut simulator = again();
            Box::new(move |trial, counts| drivers::profile(&mut *simulator, trial, counts))
        };
        Self { simulator: Some(kept), ..Self::new(engine, seconds, bytes, runner) }.with_profiler(bytes, profiler)
    }

    /// The engine, with the instructions of `level`.
    pub fn runner(&self, level: Level) -> Box<dyn Runner + 'a> {
        (self.runner)(level)
    }
}

pub type WalkMaker<M> = fn(&Setup<M>) -> Box<dyn Simulator>;

/// The offers for one experiment, cheapest first. `reference` is always among them.
pub struct EngineChoices<'a>(Vec<EngineChoice<'a>>);

impl<'a> EngineChoices<'a> {
    /// A protocol's `own` offer takes the place of a `general` one of its name, and wins a tie.
    pub fn new(mut own: Vec<EngineChoice<'a>>, mut general: Vec<EngineChoice<'a>>) -> Self {
        general.retain(|choice| own.iter().all(|own| own.engine != choice.engine));
        own.append(&mut general);
        // Whatever the guesses, every other engine is faster than `reference`.
        own.sort_by(|a, b| {
            (a.engine == Engine::Reference).cmp(&(b.engine == Engine::Reference)).then(a.seconds.total_cmp(&b.seconds))
        });
        Self(own)
    }

    pub fn iter(&self) -> impl Iterator<Item = &EngineChoice<'a>> {
        self.0.iter()
    }

    pub fn cheapest(&self) -> &EngineChoice<'a> {
        &self.0[0]
    }

    pub fn of(&self, engine: Engine) -> Option<&EngineChoice<'a>> {
        self.iter().find(|choice| engine == Engine::Auto || choice.engine == engine)
    }

    /// The bytes of a fork of the cheapest walk, and its maker.
    pub fn simulator_maker(&self) -> (u64, &dyn Fn() -> Box<dyn Simulator>) {
        self.iter()
            .find_map(|choice| Some((choice.bytes - choice.shared_bytes, choice.simulator.as_deref()? as _)))
            .expect("`reference` walks")
    }

    /// The bytes and the maker of a profile: by `reference` if that is asked for, and otherwise the cheapest.
    pub fn profiler(&self, engine: Engine) -> (u64, &dyn Fn() -> Profiler<'a>) {
        let mut allowed = self.iter().filter(|choice| engine != Engine::Reference || choice.engine == engine);
        let (bytes, profiler) = allowed.find_map(|choice| choice.profiler.as_ref()).expect("`reference` can profile");
        (*bytes, profiler)
    }
}
