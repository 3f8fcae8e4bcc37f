//! The rival laws, fitted to the same points and compared.

use super::fit::SIGMAS;
use super::freed::Freed;
use super::means::{Form, Means, Solution};
use super::{Estimate, Fit, Law, Point, Verdict, Z95};
use statrs::distribution::{ChiSquared, ContinuousCDF};

const N_LOG_N: Law = Law::new(1.0, 1);

/// The laws that are always tried. A claim adds itself and its neighbours one logarithm away.
const RIVALS: [(f64, i32); 11] =
    [(0., 0), (0., 1), (1., 0), (1., 1), (1., 2), (1.5, 0), (2., 0), (2., 1), (3., 0), (3., 1), (4., 0)];

/// A law whose chi-square is this much above the best one's is out.
const MARGIN: f64 = 14.0;

/// `tight` needs the exponent to be known to lie this close to the claim's.
const RESOLUTION: f64 = 0.1;

/// A leading term below this share of the largest mean does not make its law the leading one.
const MATERIAL: f64 = 0.2;

/// A curve has settled once its slope is its law's, to within this share of what one logarithm adds.
const SETTLED: f64 = 0.3;

/// Every rival, fitted to the same points.
pub struct Contest<'a> {
    means: Means<'a>,
    laws: Vec<(Law, Solution)>,
    /// A plain power, and a power on top of a linear term.
    free: [Freed<'a>; 2],
}

impl<'a> Contest<'a> {
    /// Transients blur every comparison, so they are left out if the best law without them has settled.
    pub fn new(points: &'a [Point], claim: Option<Law>, scale: f64) -> Self {
        let means = Means::new(points, scale);
        Some(Self::of(means, claim)).filter(Self::settled).unwrap_or_else(|| Self::of(means.with_transients(), claim))
    }

    fn of(means: Means<'a>, claim: Option<Law>) -> Self {
        let mut laws = RIVALS.map(|(power, logs)| Law::new(power, logs)).to_vec();
        for law in claim.iter().flat_map(|claim| (-1..=1).map(|more| Law::new(claim.power, claim.logs + more))) {
            if law.logs >= 0 && !laws.contains(&law) {
                laws.push(law);
            }
        }

        let laws = laws.into_iter().map(|law| (law, means.solve(Form::Law(law)))).collect();
        Self { means, laws, free: [Law::new(0.0, 0), N_LOG_N].map(|law| Freed::new(means, law)) }
    }

    /// Whether the best curve runs parallel to its law over the last doubling of n.
    fn settled(&self) -> bool {
        let n = self.means.last().n as f64;
        self.plausible().first().is_some_and(|(law, curve)| {
            let ratio = |n: f64| curve.at(n) / law.at(n);
            (ratio(n) / ratio(n / 2.0)).log2().abs() < SETTLED / n.ln()
        })
    }

    pub fn points(&self) -> &'a [Point] {
        self.means.points
    }

    pub fn freedom(&self) -> f64 {
        self.points().len() as f64 - 2.0
    }

    pub fn least_chi2(&self) -> f64 {
        let all = self.laws.iter().map(|(_, solution)| solution).chain(self.free.iter().map(|free| &free.best));
        all.map(|solution| solution.chi2).fold(f64::INFINITY, f64::min)
    }

    pub fn adequate(&self) -> bool {
        ChiSquared::new(self.freedom()).is_ok_and(|chi2| chi2.sf(self.least_chi2().min(1e9)) > 0.001)
    }

    /// The share of the largest mean that `constant` times `law` makes up.
    fn share(&self, law: Law, constant: f64) -> f64 {
        let last = self.means.last();
        constant * law.at(last.n as f64) / last.mean
    }

    fn fits(&self, solution: &Solution) -> bool {
        solution.chi2 <= self.least_chi2() + MARGIN
    }

    /// The laws that fit, and whose leading term is really there; best first. A law with a nil leading term is only
    /// its companion in disguise.
    fn plausible(&self) -> Vec<(Law, Solution)> {
        let leads = |law: Law, s: &Solution| s.leading() > SIGMAS * s.error && self.share(law, s.leading()) > MATERIAL;
        let mut laws: Vec<_> = self.laws.iter().copied().filter(|(law, s)| self.fits(s) && leads(*law, s)).collect();
        laws.sort_by(|a, b| a.1.chi2.total_cmp(&b.1.chi2));
        laws
    }

    pub fn describe(&self, fit: &mut Fit) {
        let exponent = |law: Law, shift: f64, (low, high): (f64, f64)| Estimate {
            value: law.power + shift,
            low: law.power + low,
            high: law.power + high,
        };
        let plausible = self.plausible();
        if let Some(&(law, solution)) = plausible.first() {
            (fit.law, fit.curve) = (Some(law), Some(solution));
            fit.constant = Some(Estimate::normal(solution.leading(), solution.error));
            // A freed exponent would take up even a slight transient.
            let free = Freed::new(self.means.with_transients(), law);
            fit.exponent = free.bounds().map(|bounds| exponent(law, free.shift, bounds));
            if plausible.len() > 1 {
                fit.notes.push(format!("these fit too: {}", crate::text::listed(plausible[1..].iter().map(|p| p.0))));
            }
            return;
        }
        // A free power. Its constant moves with its exponent, so its interval is taken along the exponent's.
        let bent = !self.fits(&self.free[0].best) && self.free[1].interval(Z95).0 > 0.0;
        let (base, free) = if bent { (N_LOG_N, &self.free[1]) } else { (Law::new(0.0, 0), &self.free[0]) };
        let Some((low, high)) = free.bounds() else {
            return fit.notes.push("no power of n describes the means".into());
        };
        let constant = |e: f64| {
            let solution = self.means.solve(Form::freed(base, e));
            let divisor = if bent { e } else { 1.0 };
            Estimate::normal(solution.leading() / divisor, solution.error / divisor)
        };
        let [best, a, b] = [free.shift, low, high].map(constant);
        fit.constant = Some(Estimate {
            low: best.low.min(a.value).min(b.value),
            high: best.high.max(a.value).max(b.value),
            ..best
        });
        (fit.law, fit.curve) = (Some(Law::new(base.power + free.shift, 0)), Some(free.best));
        fit.exponent = Some(exponent(base, free.shift, (low, high)));
    }

    pub fn verdict(&self, claim: Law) -> Verdict {
        let plausible: Vec<Law> = self.plausible().into_iter().map(|(law, _)| law).collect();
        let (low, high) = Freed::new(self.means, claim).interval(SIGMAS);
        if plausible.contains(&claim) {
            let alone = plausible.len() == 1 && -RESOLUTION < low && high < RESOLUTION;
            return if alone { Verdict::Tight } else { Verdict::Inconclusive };
        }
        // A leading term lost in the noise is not an absent one.
        let own = self.means.solve(Form::Law(claim));
        if self.fits(&own) && self.share(claim, own.leading() + SIGMAS * own.error) > 2.0 * MATERIAL {
            return Verdict::Inconclusive;
        }
        match plausible[..] {
            [] if high < 0.0 => Verdict::Loose,
            [] if low > 0.0 => Verdict::Exceeded,
            [_, ..] if plausible.iter().all(|law| *law < claim) => Verdict::Loose,
            [_, ..] if plausible.iter().all(|law| *law > claim) => Verdict::Exceeded,
            _ => Verdict::Inconclusive,
        }
    }
}
