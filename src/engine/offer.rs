//! An engine's offer to run an experiment, and the choice among offers.

use super::drivers;
use super::name::Engine;
use super::walk::Walk;
use crate::experiment::{Measure, Outcome, Profile, Setup, Strikes};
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
pub struct Offer<'a> {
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
    walk: Option<Rc<dyn Fn() -> Box<dyn Walk> + 'a>>,
    fallback: Box<dyn Fn() -> Option<&'static str> + 'a>,
}

impl<'a> Offer<'a> {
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
            walk: None,
            fallback: Box::new(|| None),
        }
    }

    /// It makes every step, and so knows no more of a trial's length than the guess says.
    pub fn walks(&self) -> bool {
        self.walk.is_some()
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
    pub fn of_walk<M: Model>(
        engine: Engine,
        seconds: f64,
        bytes: u64,
        setup: &'a Setup<M>,
        walk: WalkMaker<M>,
    ) -> Self {
        let task = (setup.measure, setup.limit, Rc::new(|trial| setup.strikes(trial)) as _);
        Self::of_any_walk(engine, seconds, bytes, task, Rc::new(move || walk(setup)))
    }

    /// The part of that which is compiled once.
    fn of_any_walk(
        engine: Engine,
        seconds: f64,
        bytes: u64,
        (measure, limit, strikes): (Measure, u64, Rc<dyn Fn(u64) -> Strikes + 'a>),
        walk: Rc<dyn Fn() -> Box<dyn Walk> + 'a>,
    ) -> Self {
        let (again, kept) = (walk.clone(), walk.clone());
        let runner = move |_| {
            let (mut walk, strikes) = (walk(), strikes.clone());
            move |trial| drivers::measure(&mut *walk, trial, measure, limit, &*strikes)
        };
        let profiler = move || -> Profiler {
            let mut walk = again();
            Box::new(move |trial, counts| drivers::profile(&mut *walk, trial, counts))
        };
        Self { walk: Some(kept), ..Self::new(engine, seconds, bytes, runner) }.with_profiler(bytes, profiler)
    }

    /// The engine, with the instructions of `level`.
    pub fn runner(&self, level: Level) -> Box<dyn Runner + 'a> {
        (self.runner)(level)
    }
}

pub type WalkMaker<M> = fn(&Setup<M>) -> Box<dyn Walk>;

/// The offers for one experiment, cheapest first. `reference` is always among them.
pub struct Offers<'a>(Vec<Offer<'a>>);

impl<'a> Offers<'a> {
    /// A protocol's `own` offer takes the place of a `general` one of its name, and wins a tie.
    pub fn new(mut own: Vec<Offer<'a>>, mut general: Vec<Offer<'a>>) -> Self {
        general.retain(|offer| own.iter().all(|own| own.engine != offer.engine));
        own.append(&mut general);
        // Whatever the guesses, every other engine is faster than `reference`.
        own.sort_by(|a, b| {
            (a.engine == Engine::Reference).cmp(&(b.engine == Engine::Reference)).then(a.seconds.total_cmp(&b.seconds))
        });
        Self(own)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Offer<'a>> {
        self.0.iter()
    }

    pub fn cheapest(&self) -> &Offer<'a> {
        &self.0[0]
    }

    pub fn of(&self, engine: Engine) -> Option<&Offer<'a>> {
        self.iter().find(|offer| engine == Engine::Auto || offer.engine == engine)
    }

    /// The bytes of a fork of the cheapest walk, and its maker.
    pub fn walker(&self) -> (u64, &dyn Fn() -> Box<dyn Walk>) {
        self.iter()
            .find_map(|offer| Some((offer.bytes - offer.shared_bytes, offer.walk.as_deref()? as _)))
            .expect("`reference` walks")
    }

    /// The bytes and the maker of a profile: by `reference` if that is asked for, and otherwise the cheapest.
    pub fn profiler(&self, engine: Engine) -> (u64, &dyn Fn() -> Profiler<'a>) {
        let mut allowed = self.iter().filter(|offer| engine != Engine::Reference || offer.engine == engine);
        let (bytes, profiler) = allowed.find_map(|offer| offer.profiler.as_ref()).expect("`reference` can profile");
        (*bytes, profiler)
    }
}
