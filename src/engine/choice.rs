//! The one place that knows which engines apply to an experiment, and which of them is fastest.

use super::active::Active;
use super::frame::Frame;
use super::laps::Laps;
use super::profile::walked;
use super::reference::{PassingWalk, SharedWalk};
use super::sweep::{LONGEST_PRELUDE, Sweep};
use super::{Measure, Profiler, Runner, Setup, Walk, Watched, packed, service};
use crate::error::{Error, Result, bad};
use crate::protocol::herman::Herman;
use crate::protocol::higham_myers::HighamMyers;
use crate::protocol::johnen::{Johnen, JohnenWeak, Sstc};
use crate::protocol::{MessagePassing, Model, Passing, Probability, Shared, SharedState, Start};
use crate::{scheduler::Scheduler, text};
use fearless_simd::Level;
use std::{any::Any, fmt, str::FromStr};

/// A way to run trials. All give the same results; they differ in speed and in what they apply to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// The fastest that applies.
    #[default]
    Auto,
    /// The papers' pseudocode.
    Reference,
    /// Bit planes and vector instructions.
    Packed,
    /// Higham-Myers, event by event.
    Sweep,
    /// `Packed` while the ring is crowded, then `Sweep`.
    PackedSweep,
    /// Only the enabled processors.
    Active,
    /// `Packed` while the ring is crowded, then `Active`.
    PackedActive,
    /// `Active` until one Privilege is left, then only the Marks.
    Laps,
}

impl Engine {
    /// Every engine, with its name and a line of help.
    pub(crate) const ALL: [(Self, &str, &str); 8] = [
        (Self::Auto, "auto", "the fastest that applies"),
        (Self::Reference, "reference", "the papers' pseudocode; any protocol"),
        (Self::Packed, "packed", "bit planes; higham-myers, herman, and johnen and johnen-weak under synchronous"),
        (Self::Sweep, "sweep", "event by event; higham-myers"),
        (Self::PackedSweep, "packed+sweep", "packed while the ring is crowded, then sweep"),
        (Self::Active, "active", "only the enabled processors; any shared-state protocol"),
        (Self::PackedActive, "packed+active", "packed while the ring is crowded, then active"),
        (Self::Laps, "laps", "active until one Privilege is left, then only the Marks; johnen"),
    ];
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(Self::ALL.iter().find(|(engine, ..)| engine == self).map_or("", |(_, name, _)| name))
    }
}

impl FromStr for Engine {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name.trim()));
        let known = || text::listed(Self::ALL.map(|(_, name, _)| name));
        found.map(|(engine, ..)| *engine).ok_or_else(|| bad!("unknown engine `{name}`; choose from {}", known()))
    }
}

/// A model whose trials can be run.
pub(crate) trait Simulate: Model {
    /// The engines that apply, fastest first.
    fn engines(setup: &Setup<Self>) -> Vec<Engine>;
    /// An upper estimate of the bytes that one thread needs.
    fn memory(setup: &Setup<Self>, engine: Engine) -> u64;
    /// `engine` must be one of [`Self::engines`].
    fn runner(setup: &Setup<Self>, engine: Engine, level: Level) -> Box<dyn Runner + '_>;
    /// The engine that is nearest to `engine` among those that can count as they go.
    fn profiler(setup: &Setup<Self>, engine: Engine) -> Profiler<'_>;
    /// The fastest engine that shows every configuration.
    fn walk(setup: &Setup<Self>) -> impl Watched<Cell = Self::Cell>;
}

impl<M: Model> Setup<M> {
    /// This setup, if it measures the stabilization of protocol `T` under a scheduler that `admits` accepts.
    fn of<T: Model>(&self, admits: impl Fn(&Scheduler) -> bool) -> Option<&Setup<T>> {
        (self as &dyn Any).downcast_ref().filter(|_| self.measure == Measure::Stabilization && admits(&self.scheduler))
    }

    fn synchronous<T: Model>(&self) -> Option<&Setup<T>> {
        self.of(|scheduler| *scheduler == Scheduler::Synchronous)
    }

    fn walking<'a>(&'a self, mut walk: impl Walk + 'a) -> Box<dyn Runner + 'a> {
        Box::new(move |trial| match self.measure {
            Measure::Service => service::measure(&mut walk, trial, self.limit),
            Measure::Stabilization => {
                walk.begin(trial);
                walk.stabilize()
            }
        })
    }
}

impl<P: MessagePassing> Simulate for Passing<P> {
    fn engines(setup: &Setup<Self>) -> Vec<Engine> {
        use Engine::*;
        let Some(setup) = setup.synchronous::<Passing<HighamMyers>>() else { return vec![Reference] };
        let (n, lanes) = (setup.model.n, packed::lanes(Level::new()));
        let name = match &setup.start {
            Start::Named(named) => named.name(),
            Start::Faults(k) if 16 * k < n => "settled",
            _ => "random",
        };
        // The crossovers are measured. `packed` costs steps times words. `sweep` costs events, and its prelude pays
        // only among many envelopes.
        let (packed_up_to, sweeps) = match name {
            "random" | "full" => (16 * lanes, [PackedSweep, Sweep]),
            "envelopes" | "empty" => (24 * lanes, [PackedSweep, Sweep]),
            "staggered" => (16 * lanes, [Sweep, PackedSweep]),
            "settled" => (32 * lanes, [Sweep, PackedSweep]),
            _ => (24 * lanes, [Sweep, PackedSweep]),
        };
        let mut engines = vec![sweeps[0], sweeps[1], Reference];
        engines.insert(if n <= packed_up_to { 0 } else { 2 }, Packed);
        engines
    }

    fn memory(setup: &Setup<Self>, engine: Engine) -> u64 {
        let n = setup.model.n as u64;
        match engine {
            Engine::Packed => packed::higham_myers::Packed::memory(n),
            Engine::Sweep | Engine::PackedSweep => Sweep::memory(n),
            _ => n * size_of::<Self::Cell>() as u64,
        }
    }

    fn runner(setup: &Setup<Self>, engine: Engine, level: Level) -> Box<dyn Runner + '_> {
        match (setup.synchronous(), engine) {
            (Some(setup), Engine::Packed) => Box::new(packed::higham_myers::Packed { setup, level }),
            (Some(setup), Engine::Sweep | Engine::PackedSweep) => {
                Box::new(Sweep::new(setup, level, if engine == Engine::Sweep { 1 } else { LONGEST_PRELUDE }))
            }
            _ => setup.walking(PassingWalk::new(setup)),
        }
    }

    fn profiler(setup: &Setup<Self>, engine: Engine) -> Profiler<'_> {
        match setup
            .synchronous()
            .filter(|_| engine != Engine::Reference)
            .map(|setup| Sweep::new(setup, Level::new(), 1))
        {
            Some(mut sweep) => Box::new(move |trial, counts| sweep.profile(trial, counts)),
            None => walked(PassingWalk::new(setup)),
        }
    }

    fn walk(setup: &Setup<Self>) -> impl Watched<Cell = Self::Cell> {
        PassingWalk::new(setup)
    }
}

impl<P: SharedState> Simulate for Shared<P> {
    fn engines(setup: &Setup<Self>) -> Vec<Engine> {
        use Engine::*;
        let n = setup.model.n;
        let mut engines = if let Some(setup) = setup.synchronous::<Shared<Johnen>>() {
            let few_privileges = match &setup.start {
                Start::Named(named) => named.name() == "one-privilege" && n > 48,
                Start::Given(_) => n > 256,
                Start::Faults(k) => n > 160 * k,
                Start::Random => false,
            };
            if few_privileges {
                vec![Laps, PackedActive, Active, Packed]
            } else {
                vec![PackedActive, Packed, Active, Laps]
            }
        } else if setup.synchronous::<Shared<JohnenWeak>>().is_some() {
            vec![PackedActive, Packed, Active]
        } else if let Some(setup) = setup.synchronous::<Shared<Herman>>() {
            // Only in the random-pass form are few processors enabled. A biased coin costs `packed` several draws.
            let Herman { passes, p, .. } = setup.model.rules;
            if passes && n > packed::lanes(Level::new()) * if p == Probability::HALF { 240 } else { 125 } {
                vec![Active, Packed]
            } else {
                vec![Packed, Active]
            }
        } else if setup.of::<Shared<Johnen>>(|_| true).is_some() {
            vec![Laps, Active]
        } else {
            vec![Active]
        };
        engines.push(Reference);
        engines
    }

    fn memory(setup: &Setup<Self>, engine: Engine) -> u64 {
        // The ring and the movers' views; lists of processors; the books of `bounded:K`.
        let walk =
            4 * size_of::<P::State>() + 48 + if matches!(setup.scheduler, Scheduler::Bounded(_)) { 48 } else { 0 };
        setup.model.n as u64 * if engine == Engine::Packed { 8 } else { walk as u64 }
    }

    fn runner(setup: &Setup<Self>, engine: Engine, level: Level) -> Box<dyn Runner + '_> {
        if engine == Engine::Reference {
            setup.walking(SharedWalk::new(setup))
        } else if let (Some(setup), Engine::Laps) = (setup.of(|_| true), engine) {
            let mut laps = Laps::new(setup, level);
            Box::new(move |trial| laps.trial(trial))
        } else if let (Some(setup), Engine::Packed) = (setup.synchronous(), engine) {
            Box::new(packed::herman::Packed { setup, level })
        } else if let Some(setup) = setup.synchronous() {
            synchronous_johnen::<true>(setup, engine, level)
        } else if let Some(setup) = setup.synchronous() {
            synchronous_johnen::<false>(setup, engine, level)
        } else {
            setup.walking(Active::new(setup))
        }
    }

    fn profiler(setup: &Setup<Self>, engine: Engine) -> Profiler<'_> {
        if engine == Engine::Reference {
            walked(SharedWalk::new(setup))
        } else if let Some(mut laps) = setup.of(|_| true).map(|setup| Laps::new(setup, Level::new())) {
            Box::new(move |trial, counts| laps.profile(trial, counts))
        } else if let Some(mut frame) =
            setup.synchronous::<Shared<JohnenWeak>>().map(|setup| Frame::new(setup, Level::new()))
        {
            Box::new(move |trial, counts| {
                frame.begin(trial);
                frame.profile(counts)
            })
        } else {
            walked(Active::new(setup))
        }
    }

    fn walk(setup: &Setup<Self>) -> impl Watched<Cell = Self::Cell> {
        Active::new(setup)
    }
}

fn synchronous_johnen<const PRIVILEGED: bool>(
    setup: &Setup<Shared<Sstc<PRIVILEGED>>>,
    engine: Engine,
    level: Level,
) -> Box<dyn Runner + '_> {
    let mut frame = Frame::new(setup, level);
    match engine {
        Engine::Active => Box::new(move |trial| {
            frame.begin(trial);
            frame.finish()
        }),
        _ => {
            Box::new(packed::johnen::Packed { setup, level, frame: (engine == Engine::PackedActive).then_some(frame) })
        }
    }
}
