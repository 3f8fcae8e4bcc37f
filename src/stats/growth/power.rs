//! A law whose power of n is fitted too.

use super::formula::{Formula, Purpose, formulas};
use super::point::Target;
use crate::law::Law;

/// Powers are first tried this far apart, and this many steps to either side.
const STEP: f64 = 0.02;
const STEPS: i32 = 25;

/// Each of so many closer looks, around the best power and the two ends, has steps a quarter as long.
const CLOSER_LOOKS: i32 = 3;

/// The powers that fit.
pub struct Powers {
    /// The best formula of each that was tried, best first; never empty.
    pub formulas: Vec<Formula>,
    /// All lie between these, unless some lie at the end of the search.
    pub bounds: Option<(f64, f64)>,
}

impl Powers {
    /// The powers near that of `law`, beside its logarithms, whose scores are within `window` of the best.
    pub fn near(targets: &[Target], law: Law, purpose: Purpose, window: f64) -> Option<Self> {
        let mut found: Vec<Formula> = Vec::new();
        let mut centres = vec![law.power];
        let mut step = STEP;
        for look in 0..=CLOSER_LOOKS {
            step = STEP / 4f64.powi(look);
            let steps = if look == 0 { 0..=STEPS } else { 1..=3 };
            // Outward from the centre, since a good score found early cuts the other searches short.
            let offsets = steps.flat_map(|k| [k, -k]).skip(usize::from(look == 0));
            for power in offsets.flat_map(|k| centres.iter().map(move |centre| centre + step * f64::from(k))) {
                let ceiling = found.first().map_or(f64::INFINITY, |best| best.score + window);
                found.extend(formulas(targets, Law { power, ..law }, purpose, 0.0, ceiling).into_iter().next());
                found.sort_by(|a, b| a.score.total_cmp(&b.score));
            }
            let best = found.first()?.clone();
            found.retain(|formula| formula.score <= best.score + window);
            let (low, high) = extremes(&found);
            centres = vec![low, best.law.power, high];
            centres.dedup();
        }
        let (low, high) = extremes(&found);
        let inside = f64::max(law.power - low, high - law.power) < STEP * f64::from(STEPS - 1);
        Some(Self { formulas: found, bounds: inside.then_some((low - step, high + step)) })
    }

    pub fn best(&self) -> &Formula {
        &self.formulas[0]
    }
}

/// The least and the greatest power.
fn extremes(formulas: &[Formula]) -> (f64, f64) {
    let powers = || formulas.iter().map(|formula| formula.law.power);
    (powers().fold(f64::INFINITY, f64::min), powers().fold(f64::NEG_INFINITY, f64::max))
}
