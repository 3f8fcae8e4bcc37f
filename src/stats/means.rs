//! One law fitted to some means, with room for the corrections that it leaves out.

use super::least_squares::{dot, least_squares};
use super::{Law, Point};

/// With a million trials no short formula fits small rings. So every law may also be off by `c * mean / n^decay`,
/// for each of these `(decay, spread)`, where c has a normal prior of that spread.
/// In effect a formula is trusted little at n = 16, and more and more above it.
const POWERS: [(f64, f64); 4] = [(0.5, 0.5), (1.0, 6.0), (2.0, 256.0), (3.0, 4096.0)];

/// A phase that matters only on small rings, such as that of Johnen's colours, dies out faster than any power. Where
/// such transients are allowed, a law may be off by `c * mean * exp(-n / size)` too, for each `(size, spread)`.
const TRANSIENTS: [(f64, f64); 3] = [(8.0, 2.0), (16.0, 1.0), (32.0, 0.3)];

/// The corrections, the companion and the leading term.
const TERMS: usize = POWERS.len() + TRANSIENTS.len() + 2;

/// No mean is trusted to follow a smooth curve more closely than this share of itself. The smallest rings are lumpy.
fn model_error(n: f64) -> f64 {
    f64::hypot(2e-4, 0.1 / (n * n))
}

/// The two main terms of a curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// A law and its companion.
    Law(Law),
    /// The same, with one `ln n` bent into `(n^e - 1) / e`, which is well-behaved as e goes to 0.
    Bent(Law, f64),
}

impl Form {
    /// `law` with its exponent raised by `e`.
    pub fn freed(law: Law, e: f64) -> Self {
        if law.logs > 0 { Self::Bent(law, e) } else { Self::Law(Law::new(law.power + e, 0)) }
    }

    fn terms(self, n: f64) -> [f64; 2] {
        match self {
            Self::Bent(law, e) if e != 0.0 => [(e * n.ln()).exp_m1() / e, 1.0].map(|term| term * law.companion().at(n)),
            Self::Law(law) | Self::Bent(law, _) => [law.at(n), law.companion().at(n)],
        }
    }
}

#[derive(Clone, Copy, Debug)]
struct Corrections {
    /// A parabola through the means on logarithmic axes. Corrections that were shares of the means themselves would
    /// let a wrong law cancel their noise.
    trend: [f64; 3],
    transients: bool,
}

impl Corrections {
    fn terms(self, form: Form, n: f64) -> [f64; TERMS] {
        let ([leading, companion], x) = (form.terms(n), n.ln());
        let mean = dot(&self.trend, &[1.0, x, x * x]).exp();
        let [a, b, c, d] = POWERS.map(|(decay, _)| mean / n.powf(decay));
        let [e, f, g] = TRANSIENTS.map(|(size, _)| if self.transients { mean * (-n / size).exp() } else { 0.0 });
        [a, b, c, d, e, f, g, companion, leading]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Solution {
    form: Form,
    corrections: Corrections,
    coefficients: [f64; TERMS],
    /// The standard error of the leading coefficient.
    pub error: f64,
    pub chi2: f64,
}

impl Solution {
    pub fn leading(&self) -> f64 {
        self.coefficients[TERMS - 1]
    }

    /// The fitted mean.
    pub fn at(&self, n: f64) -> f64 {
        dot(&self.coefficients, &self.corrections.terms(self.form, n))
    }
}

/// Means at three or more sizes, in order, ready to be fitted.
#[derive(Clone, Copy)]
pub struct Means<'a> {
    pub points: &'a [Point],
    /// Multiplies every error.
    scale: f64,
    corrections: Corrections,
}

impl<'a> Means<'a> {
    pub fn new(points: &'a [Point], scale: f64) -> Self {
        let row = |&Point { n, mean, se }: &Point| {
            let x = (n as f64).ln();
            ([1.0, x, x * x], mean.ln(), (se / mean).hypot(0.02).min(1.0))
        };
        let (trend, ..) = least_squares(points.iter().map(row));
        Self { points, scale, corrections: Corrections { trend, transients: false } }
    }

    pub fn with_transients(self) -> Self {
        Self { corrections: Corrections { transients: true, ..self.corrections }, ..self }
    }

    pub fn last(self) -> Point {
        self.points[self.points.len() - 1]
    }

    pub fn solve(self, form: Form) -> Solution {
        let Self { points, scale, corrections } = self;
        let row = |&Point { n, mean, se }: &Point| {
            (corrections.terms(form, n as f64), mean, scale * se.hypot(model_error(n as f64) * mean))
        };
        let prior = |(column, (_, spread))| (std::array::from_fn(|k| f64::from(k == column)), 0.0, spread);
        let priors = POWERS.into_iter().chain(TRANSIENTS).enumerate().map(prior);
        let (coefficients, error, chi2) = least_squares(points.iter().map(row).chain(priors));
        Solution { form, corrections, coefficients, error, chi2: if chi2.is_nan() { f64::INFINITY } else { chi2 } }
    }
}
