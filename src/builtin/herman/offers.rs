//! When bit planes pay for Herman's ring.

use super::packed::Packed;
use super::rules::Herman;
use crate::engine::packed::{BYTES_PER_PROCESSOR, lanes};
use crate::engine::{Engine, Offer, general_seconds};
use crate::experiment::Setup;
use crate::protocol::{Probability, Shared};
use fearless_simd::Level;

/// In the random-pass form few processors are enabled, so `active` overtakes `packed` on large rings: beyond these
/// sizes for each lane, as measured. A biased coin costs `packed` several draws.
const FAIR_CROSSOVER: usize = 240;
const BIASED_CROSSOVER: usize = 125;

pub fn offers(setup: &Setup<Shared<Herman>>) -> Vec<Offer<'_>> {
    let (n, Herman { passes, p, .. }) = (setup.model.n, &setup.model.rules);
    let crossover = lanes(Level::new()) * if *p == Probability::HALF { FAIR_CROSSOVER } else { BIASED_CROSSOVER };
    // In the random-bit form all move in every step, so `packed` is always the quicker. It wins a tie.
    let share_of_active = if *passes { n as f64 / crossover as f64 } else { 1.0 };
    let seconds = share_of_active * general_seconds(n);
    let bytes = BYTES_PER_PROCESSOR * n as u64;
    vec![Offer::new(Engine::Packed, seconds, bytes, move |level| Packed { setup, level })]
}
