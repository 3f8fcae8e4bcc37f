//! Means by size, and how they are made ready for a fit.

use crate::stats::interval::Estimate;

/// No mean is trusted to follow a short formula more closely than this share of itself, however many trials it has.
const ROUGHNESS: f64 = 2e-4;

/// Sizes closer than this factor are fitted as one. They miss a formula alike, so they are not separate evidence.
const CLOSE: f64 = 1.25;

/// The mean at one size, with its standard error.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Point {
    /// The size of the ring.
    pub n: u64,
    /// The mean.
    pub mean: f64,
    /// Its standard error; 0 for an exact value, or for a single one whose error is not known.
    pub se: f64,
}

impl Point {
    /// The mean at size `n`, with standard error `se`.
    pub fn new(n: u64, mean: f64, se: f64) -> Self {
        Self { n, mean, se }
    }

    /// Whether a growth law can pass through it.
    pub(super) fn usable(&self) -> bool {
        self.n >= 2 && (1e-100..1e100).contains(&self.mean) && (0.0..1e100).contains(&self.se)
    }

    /// The standard error as a share of the mean.
    pub(super) fn noise(&self) -> f64 {
        self.se / self.mean
    }

    /// The slope from here to a larger size, on logarithmic axes.
    pub(super) fn local_exponent(&self, next: &Self) -> Estimate {
        let run = ((next.n - self.n) as f64 / self.n as f64).ln_1p();
        Estimate::normal((next.mean / self.mean).ln() / run, self.noise().hypot(next.noise()) / run)
    }
}

/// The usable points in order, with those at one size pooled as independent samples.
pub fn pooled(points: &[Point]) -> Vec<Point> {
    let mut points: Vec<Point> = points.iter().copied().filter(Point::usable).collect();
    points.sort_by(|a, b| a.n.cmp(&b.n).then(a.mean.total_cmp(&b.mean)));
    let pool = |same: &[Point]| {
        if let [only] = same {
            return *only;
        }
        // An exact value outweighs all others, and its weight stays finite.
        let weight = |point: &Point| point.se.max(1e-12 * point.mean).powi(-2);
        let total: f64 = same.iter().map(weight).sum();
        let mean = same.iter().map(|point| point.mean * weight(point) / total).sum();
        let exact = same.iter().all(|point| point.se == 0.0);
        Point::new(same[0].n, mean, if exact { 0.0 } else { total.powf(-0.5) })
    };
    points.chunk_by(|a, b| a.n == b.n).map(pool).collect()
}

/// What a formula is held against: one point, or several of nearly one size.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    pub n: f64,
    pub mean: f64,
    /// The error as a share of the mean; never 0.
    pub noise: f64,
    /// The place of its first point.
    pub first: usize,
}

impl Target {
    /// The slope from here to another size, on logarithmic axes.
    pub fn slope_to(&self, other: &Self) -> f64 {
        (other.mean / self.mean).ln() / (other.n / self.n).ln()
    }
}

/// The targets of some pooled points, in order.
pub fn targets(points: &[Point]) -> Vec<Target> {
    let mut targets = Vec::new();
    let mut first = 0;
    while first < points.len() {
        let end = points.partition_point(|point| (point.n as f64) < CLOSE * points[first].n as f64);
        let close = &points[first..end];
        let weight = |point: &Point| point.noise().hypot(ROUGHNESS).powi(-2);
        let total: f64 = close.iter().map(weight).sum();
        let geometric_mean =
            |of: fn(&Point) -> f64| close.iter().map(|point| of(point).ln() * weight(point) / total).sum::<f64>().exp();
        targets.push(Target {
            n: geometric_mean(|point| point.n as f64),
            mean: geometric_mean(|point| point.mean),
            noise: total.powf(-0.5).max(ROUGHNESS),
            first,
        });
        first = end;
    }
    targets
}
