//! A verdict from the ratio of two curves. The ratio cancels most lower-order terms, so small sizes go further.

use super::point::Point;
use super::verdict::Verdict;
use crate::stats::Estimate;

const FEWEST_SIZES: usize = 4;
const SIGMAS: f64 = 3.0;

/// One size, on logarithmic axes.
struct Ratio {
    x: f64,
    y: f64,
    weight: f64,
}

/// The verdict on `points`, given that `known` points at the same sizes follow the claim tightly, with the slope of
/// their ratio on logarithmic axes.
pub fn relative_verdict(points: &[Point], known: &[Point]) -> (Verdict, Option<Estimate>) {
    let ratio = |a: &Point| {
        let b = known.iter().find(|b| b.n == a.n && b.usable() && a.usable())?;
        // What does not cancel is taken to be of the order of 1 / n.
        let error = a.noise().hypot(b.noise()).hypot(0.5 / a.n as f64);
        Some(Ratio { x: (a.n as f64).ln(), y: (a.mean / b.mean).ln(), weight: error.powi(-2) })
    };
    let ratios: Vec<Ratio> = points.iter().filter_map(ratio).collect();
    if ratios.len() < FEWEST_SIZES {
        return (Verdict::Inconclusive, None);
    }
    let sum = |of: &dyn Fn(&Ratio) -> f64| ratios.iter().map(|ratio| ratio.weight * of(ratio)).sum::<f64>();
    let centre = sum(&|ratio| ratio.x) / sum(&|_| 1.0);
    let spread = sum(&|ratio| (ratio.x - centre).powi(2));
    let slope = sum(&|ratio| (ratio.x - centre) * ratio.y) / spread;
    let error = spread.powf(-0.5);

    // A logarithm more or less has a slope of 1 / ln n.
    let half_a_logarithm = 0.5 / centre;
    let verdict = if slope.abs() + SIGMAS * error < half_a_logarithm {
        Verdict::Tight
    } else if slope - SIGMAS * error > half_a_logarithm {
        Verdict::Exceeded
    } else if slope + SIGMAS * error < -half_a_logarithm {
        Verdict::Loose
    } else {
        Verdict::Inconclusive
    };
    (verdict, Some(Estimate::normal(slope, error)))
}
