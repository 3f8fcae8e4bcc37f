//! Which of Johnen's engines apply, and what they cost. docs/engines.md describes them.

use super::frame::Frame;
use super::lanes::{BYTES_PER_PROCESSOR, Packed};
use super::laps::Laps;
use super::variables::{Johnen, JohnenWeak, Sstc};
use crate::engine::{Engine, EngineChoice, active_walk, general_seconds, state_simulator_bytes};
use crate::experiment::{Scheduler, Setup};
use crate::protocol::{Shared, Start};
use fearless_simd::Level;

// A synchronous trial from a start with few Privileges is quickest on `laps` beyond these sizes, as measured.
const ONE_PRIVILEGE_CROSSOVER: usize = 48;
const GIVEN_CROSSOVER: usize = 256;
const CROSSOVER_PER_FAULT: usize = 160;

/// The engine that is quickest is priced at n^2, and each after it as this many times the one before. Only the order is
/// measured.
const STEP_DOWN: f64 = 2.0;

/// The seconds of an engine that has this place in `order`.
fn seconds(n: usize, order: &[Engine], engine: Engine) -> f64 {
    let place = order.iter().position(|&known| known == engine).unwrap_or(order.len());
    general_seconds(n) * STEP_DOWN.powi(place as i32)
}

/// Bit planes, the moving frame, and the first handing over to the second.
fn synchronous<'a, const PRIVILEGED: bool>(
    setup: &'a Setup<Shared<Sstc<PRIVILEGED>>>,
    order: &[Engine],
) -> Vec<EngineChoice<'a>> {
    let (n, bytes) = (setup.model.n, state_simulator_bytes(setup));
    let planes = move |level| Packed { setup, level, frame: None };
    let both = move |level| Packed { setup, level, frame: Some(Frame::new(setup, level)) };
    let frame = move |level| {
        let mut frame = Frame::new(setup, level);
        move |trial| {
            frame.begin(trial);
            frame.finish()
        }
    };
    let in_frame = EngineChoice::new(Engine::Active, seconds(n, order, Engine::Active), bytes, frame).with_profiler(
        bytes,
        move || {
            let mut frame = Frame::new(setup, Level::new());
            Box::new(move |trial, counts| {
                frame.begin(trial);
                frame.profile(counts)
            })
        },
    );
    vec![
        EngineChoice::new(Engine::PackedActive, seconds(n, order, Engine::PackedActive), bytes, both),
        EngineChoice::new(Engine::Packed, seconds(n, order, Engine::Packed), BYTES_PER_PROCESSOR * n as u64, planes),
        in_frame,
        EngineChoice::new(Engine::Active, general_seconds(n), bytes, move |level| {
            let mut frame = Frame::new(setup, level);
            move |trial| {
                frame.begin(trial);
                frame.service()
            }
        })
        .of_service(),
    ]
}

fn laps(setup: &Setup<Shared<Johnen>>, seconds: f64) -> EngineChoice<'_> {
    let bytes = state_simulator_bytes(setup);
    let runner = move |level| {
        let mut laps = Laps::new(setup, level);
        move |trial| laps.trial(trial)
    };
    EngineChoice::new(Engine::Laps, seconds, bytes, runner).with_profiler(bytes, move || {
        let mut laps = Laps::new(setup, Level::new());
        Box::new(move |trial, counts| laps.profile(trial, counts))
    })
}

pub fn weak_engines(setup: &Setup<Shared<JohnenWeak>>) -> Vec<EngineChoice<'_>> {
    use Engine::{Active, Packed, PackedActive};
    if setup.scheduler == Scheduler::Synchronous {
        synchronous(setup, &[PackedActive, Packed, Active])
    } else {
        Vec::new()
    }
}

pub fn engines(setup: &Setup<Shared<Johnen>>) -> Vec<EngineChoice<'_>> {
    let n = setup.model.n;
    if setup.scheduler != Scheduler::Synchronous {
        // Walking makes each of the n^3 steps.
        let (cubic, bytes) = (general_seconds(n) * n as f64, state_simulator_bytes(setup));
        let mut engines = vec![
            laps(setup, general_seconds(n)),
            EngineChoice::of_simulator(Engine::Active, cubic, bytes, setup, active_walk),
        ];
        if setup.scheduler == Scheduler::RoundRobin {
            let runner = move |level| {
                let mut laps = Laps::new(setup, level);
                move |trial| laps.service(trial)
            };
            engines.push(EngineChoice::new(Engine::Laps, general_seconds(n), bytes, runner).of_service());
        }
        return engines;
    }
    let few_privileges = match &setup.start {
        Start::Named(named) => named.name() == "one-privilege" && n > ONE_PRIVILEGE_CROSSOVER,
        Start::Given(_) => n > GIVEN_CROSSOVER,
        Start::Faults(faults) => n > CROSSOVER_PER_FAULT * faults,
        Start::Random => false,
    };
    let order = match few_privileges {
        true => [Engine::Laps, Engine::PackedActive, Engine::Active, Engine::Packed],
        false => [Engine::PackedActive, Engine::Packed, Engine::Active, Engine::Laps],
    };
    let mut engines = synchronous(setup, &order);
    engines.push(laps(setup, seconds(n, &order, Engine::Laps)));
    engines
}
