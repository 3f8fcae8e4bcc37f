//! Which law the means follow, and what that says of a claimed bound. docs/fitting.md explains the method.

use super::contest::Contest;
use super::means::Solution;
use super::{Law, Z95};
use crate::text;
use std::fmt;

/// The fewest sizes, and the least ratio of the largest to the smallest, that allow a verdict.
const FEWEST_SIZES: usize = 4;
const NARROWEST_RANGE: u64 = 8;

/// Verdicts rest on this many standard deviations.
pub(super) const SIGMAS: f64 = 3.0;

/// The mean at one size, with its standard error.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Point {
    /// The size of the ring.
    pub n: u64,
    /// The mean.
    pub mean: f64,
    /// Its standard error; 0 for an exact value.
    pub se: f64,
}

impl Point {
    /// The mean at size `n`, with standard error `se`.
    pub fn new(n: u64, mean: f64, se: f64) -> Self {
        Self { n, mean, se }
    }

    /// Whether a growth law can pass through it.
    pub(crate) fn usable(&self) -> bool {
        self.n >= 2 && (1e-100..1e100).contains(&self.mean) && (0.0..1e100).contains(&self.se)
    }
}

/// A value with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The best value.
    pub value: f64,
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Estimate {
    pub(crate) fn normal(value: f64, error: f64) -> Self {
        Self { value, low: value - Z95 * error, high: value + Z95 * error }
    }
}

impl fmt::Display for Estimate {
    /// Shows the farther end, as in `4.52 ± 0.13`, or both if the interval is lopsided: `2.48 [1.81, 2.52]`.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (below, above) = (self.value - self.low, self.high - self.value);
        let show = |value| text::with_error(value, Some(below.max(above)));
        match show(self.value) {
            (value, Some(_)) if below.max(above) > 1.5 * below.min(above) => {
                write!(f, "{value} [{}, {}]", show(self.low).0, show(self.high).0)
            }
            (value, Some(error)) => write!(f, "{value} ± {error}"),
            (value, None) => f.write_str(&value),
        }
    }
}

/// What the data say of a claim O(f), over the sizes tried. It is evidence, never proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// A multiple of f, with lower-order terms, fits, and its faster and slower rivals do not.
    Tight,
    /// The mean grows more slowly than f.
    Loose,
    /// It grows faster.
    Exceeded,
    /// Too few sizes, too narrow a range or too much noise to say.
    Inconclusive,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// The result of [`fit`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Fit {
    /// The law that fits best, unless the sizes are too few to tell.
    pub law: Option<Law>,
    /// Its leading constant.
    pub constant: Option<Estimate>,
    /// The power of n when it is fitted freely, the law's logarithms aside.
    pub exponent: Option<Estimate>,
    /// The claim that was tested, if any.
    pub claim: Option<Law>,
    /// The verdict on it.
    pub verdict: Option<Verdict>,
    /// The points that were fitted, in order. The smallest sizes are left out while no law fits them.
    pub points: Vec<Point>,
    /// For each two successive sizes: the sizes, and the slope between them on logarithmic axes.
    pub local_exponents: Vec<(u64, u64, Estimate)>,
    /// What a reader should know: why a verdict is inconclusive, and what was left out.
    pub notes: Vec<String>,
    pub(super) curve: Option<Solution>,
}

impl Fit {
    /// The law with its constant, as in `(4.52 ± 0.13) n log n`.
    pub(crate) fn formula(&self) -> Option<String> {
        Some(format!("({}) {}", self.constant?, self.law?))
    }

    /// The fitted mean at `n`, lower-order terms included. It is meant for the range of [`Self::points`].
    pub fn at(&self, n: f64) -> Option<f64> {
        self.curve.map(|curve| curve.at(n))
    }
}

/// Fits rival growth laws to the means, and judges `claim`. Points at one size are pooled as independent samples.
pub fn fit(points: &[Point], claim: Option<Law>) -> Fit {
    let mut fit =
        Fit { claim, verdict: claim.map(|_| Verdict::Inconclusive), points: pooled(points), ..Fit::default() };
    if let left_out @ 1.. = points.iter().filter(|point| !point.usable()).count() {
        fit.notes.push(format!("left out {left_out} of the rows, which lack a positive mean or an n of at least 2"));
    }
    fit.local_exponents = fit.points.windows(2).map(|pair| local_exponent(pair[0], pair[1])).collect();
    if !spans(&fit.points, FEWEST_SIZES, NARROWEST_RANGE) {
        fit.notes.push(format!(
            "too few sizes or too narrow a range: a fit needs {FEWEST_SIZES} sizes over a factor of {NARROWEST_RANGE}"
        ));
        return fit;
    }

    let all = std::mem::take(&mut fit.points);
    let mut contest = Contest::new(&all, claim, 1.0);
    while !contest.adequate() && spans(&contest.points()[1..], FEWEST_SIZES + 1, 2 * NARROWEST_RANGE) {
        contest = Contest::new(&contest.points()[1..], claim, 1.0);
    }
    if !contest.adequate() {
        let scale = (contest.least_chi2() / contest.freedom()).sqrt();
        fit.notes.push(format!("no law fits within the errors, so they were widened {scale:.1} times"));
        contest = Contest::new(contest.points(), claim, scale);
    }
    if contest.points().len() < all.len() {
        fit.notes.push(format!("sizes below {} are left out: no law fits them with the rest", contest.points()[0].n));
    }
    fit.points = contest.points().to_vec();
    contest.describe(&mut fit);
    fit.verdict = claim.map(|claim| contest.verdict(claim));
    if fit.verdict == Some(Verdict::Inconclusive) {
        fit.notes.push("the data do not tell the claim from its rivals; add larger sizes or more trials".into());
    }
    fit
}

/// The verdict on `points`, given that `known` points at the same sizes follow the claim tightly, with the slope of
/// their ratio on logarithmic axes. The ratio cancels most lower-order terms, so small sizes go further than in a fit.
pub fn relative_verdict(points: &[Point], known: &[Point]) -> (Verdict, Option<Estimate>) {
    let pairs = points.iter().filter_map(|a| Some((a, known.iter().find(|b| b.n == a.n && b.usable() && a.usable())?)));
    // What does not cancel is taken to be of the order of 1 / n.
    let term = |(a, b): (&Point, &Point)| {
        (
            (a.n as f64).ln(),
            (a.mean / b.mean).ln(),
            (a.se / a.mean).hypot(b.se / b.mean).hypot(0.5 / a.n as f64).powi(-2),
        )
    };
    let terms: Vec<_> = pairs.map(term).collect();
    if terms.len() < FEWEST_SIZES {
        return (Verdict::Inconclusive, None);
    }
    let centre = terms.iter().map(|(x, _, w)| w * x).sum::<f64>() / terms.iter().map(|term| term.2).sum::<f64>();
    let spread: f64 = terms.iter().map(|(x, _, w)| w * (x - centre).powi(2)).sum();
    let (slope, error) = (terms.iter().map(|(x, y, w)| w * (x - centre) * y).sum::<f64>() / spread, spread.powf(-0.5));
    // A logarithm more or less has a slope of 1 / ln n.
    let (low, high, limit) = (slope - SIGMAS * error, slope + SIGMAS * error, 0.5 / centre);
    let verdict = match (low > -limit && high < limit, low > limit, high < -limit) {
        (true, ..) => Verdict::Tight,
        (_, true, _) => Verdict::Exceeded,
        (.., true) => Verdict::Loose,
        _ => Verdict::Inconclusive,
    };
    (verdict, Some(Estimate::normal(slope, error)))
}

/// The usable points in order, one for each size.
fn pooled(points: &[Point]) -> Vec<Point> {
    let mut points: Vec<Point> = points.iter().copied().filter(Point::usable).collect();
    points.sort_by(|a, b| a.n.cmp(&b.n).then(a.mean.total_cmp(&b.mean)));
    let pool = |same: &[Point]| {
        let weight = |point: &Point| point.se.max(1e-12 * point.mean).powi(-2);
        let total: f64 = same.iter().map(weight).sum();
        let mean = same.iter().map(|point| point.mean * weight(point) / total).sum();
        if let [only] = same { *only } else { Point::new(same[0].n, mean, total.powf(-0.5)) }
    };
    points.chunk_by(|a, b| a.n == b.n).map(pool).collect()
}

fn spans(points: &[Point], sizes: usize, range: u64) -> bool {
    // Odd sizes such as 2^k + 1 fall just short of a whole factor.
    points.len() >= sizes && points[points.len() - 1].n as f64 >= 0.9 * range as f64 * points[0].n as f64
}

fn local_exponent(a: Point, b: Point) -> (u64, u64, Estimate) {
    let run = ((b.n - a.n) as f64 / a.n as f64).ln_1p();
    (a.n, b.n, Estimate::normal((b.mean / a.mean).ln() / run, (a.se / a.mean).hypot(b.se / b.mean) / run))
}
