//! Which engines Algorithm 1 has, and what they cost. docs/engines.md describes them.

use super::packed::Packed;
use super::rules::{HighamMyers, Sstc};
use super::sweep::{LONGEST_PRELUDE, Sweep};
use super::timed;
use crate::engine::packed::lanes;
use crate::engine::{Engine, Offer, events_offer};
use crate::experiment::Setup;
use crate::protocol::{Passing, Start};
use fearless_simd::Level;

/// `sweep` costs events, of which a trial has a few for each processor.
const SWEEP_SECONDS_PER_PROCESSOR: f64 = 5e-8;

/// What `sweep` loses with the prelude that does not suit the start: one pays only among many envelopes.
const WRONG_PRELUDE: f64 = 1.25;

/// A profile needs the shortest prelude, which alone dates every event, and so keeps more deadlines.
const PROFILE_BYTES_PER_PROCESSOR: u64 = 64;

/// A ring with fewer faults than one in so many processors behaves as a settled one.
const SPARSE_FAULTS: usize = 16;

/// How a start suits the engines, as measured.
struct Suitability {
    /// `packed` costs steps times words, and is the quickest up to this size for each lane.
    packed_up_to: usize,
    has_many_envelopes: bool,
}

fn suitability(setup: &Setup<Passing<HighamMyers>>) -> Suitability {
    let like = match &setup.start {
        Start::Named(named) => named.name(),
        Start::Faults(faults) if SPARSE_FAULTS * faults < setup.model.n => "settled",
        _ => "random",
    };
    let (packed_up_to, has_many_envelopes) = match like {
        "random" | "full" => (16, true),
        "envelopes" | "empty" => (24, true),
        "staggered" => (16, false),
        "settled" => (32, false),
        _ => (24, false),
    };
    Suitability { packed_up_to, has_many_envelopes }
}

pub fn offers(setup: &Setup<Passing<HighamMyers>>) -> Vec<Offer<'_>> {
    let n = setup.model.n as u64;
    let Suitability { packed_up_to, has_many_envelopes } = suitability(setup);
    let events = SWEEP_SECONDS_PER_PROCESSOR * n as f64;
    let planes = events * (n as f64 / (packed_up_to * lanes(Level::new())) as f64);
    let sweep = |engine, prelude, suits: bool| {
        let seconds = if suits { events } else { WRONG_PRELUDE * events };
        Offer::new(engine, seconds, Sweep::memory(n), move |level| Sweep::new(setup, level, prelude))
    };
    vec![
        Offer::new(Engine::Packed, planes, Packed::memory(n), move |level| Packed { setup, level }),
        sweep(Engine::PackedSweep, LONGEST_PRELUDE, has_many_envelopes),
        sweep(Engine::Sweep, 1, !has_many_envelopes).with_profiler(PROFILE_BYTES_PER_PROCESSOR * n, move || {
            let mut sweep = Sweep::new(setup, Level::new(), 1);
            Box::new(move |trial, counts| sweep.profile(trial, counts))
        }),
        events_offer(setup, timed::walk),
    ]
}

/// Of Algorithm 2 and basic attrition.
pub fn offers_of_relatives<const COUNTERS: u8>(setup: &Setup<Passing<Sstc<COUNTERS>>>) -> Vec<Offer<'_>> {
    vec![events_offer(setup, timed::walk)]
}
