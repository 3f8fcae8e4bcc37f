//! Laws with a parameter that is fitted too: a free power of n, or the base of an exponential.

use super::formula::{Formula, Purpose, formulas};
use super::point::Target;
use crate::base::law::Law;

/// Values of the parameter are first tried this far apart, and this many steps to either side.
const STEP: f64 = 0.02;
const STEPS: i32 = 25;
/// Each of so many closer looks, around the best value and the two ends, has steps a quarter as long.
const CLOSER_LOOKS: i32 = 3;

/// The values of a parameter that fit.
pub struct Scan {
    /// The best formula of each that was tried, best first; never empty.
    pub formulas: Vec<Formula>,
    /// All lie between these, unless some lie at the end of the search.
    pub bounds: Option<(f64, f64)>,
}

impl Scan {
    /// The powers near that of `law`, beside its logarithms, whose scores are within `window` of the best.
    pub fn of_powers(targets: &[Target], law: Law, purpose: Purpose, window: f64) -> Option<Self> {
        let best = |power, ceiling| formulas(targets, Law { power, ..law }, purpose, 0.0, ceiling).into_iter().next();
        Self::near(law.power, window, best)
    }

    /// The same for the rate of an exponential. The parameter is its local exponent at the largest size.
    pub fn of_rates(targets: &[Target], law: Law, purpose: Purpose, window: f64) -> Option<Self> {
        let largest = targets[targets.len() - 1].n;
        let best = |slope: f64, ceiling| {
            let law = Some(Law { rate: slope / largest, ..law }).filter(|law| law.is_exponential())?;
            formulas(targets, law, purpose, 0.0, ceiling).into_iter().next()
        };
        Self::near(law.rate * largest, window, best)
    }

    /// `best_at` gives the best formula of a value, if its score is below a ceiling.
    fn near(guess: f64, window: f64, best_at: impl Fn(f64, f64) -> Option<Formula>) -> Option<Self> {
        let mut found: Vec<(f64, Formula)> = Vec::new();
        let mut centres = vec![guess];
        let mut step = STEP;
        for look in 0..=CLOSER_LOOKS {
            step = STEP / 4f64.powi(look);
            let steps = if look == 0 { 0..=STEPS } else { 1..=3 };
            // Outward from the centre, since a good score found early cuts the other searches short.
            let offsets = steps.flat_map(|k| [k, -k]).skip(usize::from(look == 0));
            for value in offsets.flat_map(|k| centres.iter().map(move |centre| centre + step * f64::from(k))) {
                let ceiling = found.first().map_or(f64::INFINITY, |(_, best)| best.score + window);
                found.extend(best_at(value, ceiling).map(|formula| (value, formula)));
                found.sort_by(|a, b| a.1.score.total_cmp(&b.1.score));
            }
            let (best, score) = found.first().map(|(value, formula)| (*value, formula.score))?;
            found.retain(|(_, formula)| formula.score <= score + window);
            let (low, high) = extremes(&found);
            centres = vec![low, best, high];
            centres.dedup();
        }
        let (low, high) = extremes(&found);
        let inside = f64::max(guess - low, high - guess) < STEP * f64::from(STEPS - 1);
        let formulas = found.into_iter().map(|(_, formula)| formula).collect();
        Some(Self { formulas, bounds: inside.then_some((low - step, high + step)) })
    }

    pub fn best(&self) -> &Formula {
        &self.formulas[0]
    }
}

/// The least and the greatest value.
fn extremes(found: &[(f64, Formula)]) -> (f64, f64) {
    let values = || found.iter().map(|(value, _)| *value);
    (values().fold(f64::INFINITY, f64::min), values().fold(f64::NEG_INFINITY, f64::max))
}
