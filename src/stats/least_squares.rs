//! Weighted least squares of one law, with room for the corrections that it leaves out.

use super::{Law, Point, interval::bisect};

/// With a million trials no short formula fits small rings. So every law may also be off by `c * mean / n^decay`,
/// for each of these `(decay, spread)`, where c has a normal prior of that spread.
/// In effect a formula is trusted little at n = 16, and more and more above it.
const CORRECTIONS: [(f64, f64); 4] = [(0.5, 0.5), (1.0, 6.0), (2.0, 256.0), (3.0, 4096.0)];

/// The two main terms and the corrections.
const TERMS: usize = 2 + CORRECTIONS.len();

/// No mean is trusted to follow a formula more closely than this share of itself.
const MODEL_ERROR: f64 = 2e-4;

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
pub struct Solution {
    pub form: Form,
    /// Of the two main terms, then of the corrections.
    coefficients: [f64; TERMS],
    /// The standard error of the leading coefficient.
    pub error: f64,
    pub chi2: f64,
}

impl Solution {
    pub fn leading(&self) -> f64 {
        self.coefficients[0]
    }

    /// The fitted mean.
    pub fn at(&self, n: f64) -> f64 {
        let ([a, b, rest @ ..], [f, g]) = (self.coefficients, self.form.terms(n));
        (a * f + b * g) / (1.0 - rest.iter().zip(CORRECTIONS).map(|(c, (decay, _))| c / n.powf(decay)).sum::<f64>())
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Fits `form`, with every error multiplied by `scale`, by Gram-Schmidt. The leading term goes last, so that the
/// last diagonal element gives its error.
pub fn solve(points: &[Point], form: Form, scale: f64) -> Solution {
    let mut columns: [Vec<f64>; TERMS + 1] = Default::default();
    let mut add_row =
        |row: [f64; TERMS + 1], error: f64| columns.iter_mut().zip(row).for_each(|(c, value)| c.push(value / error));
    for point in points {
        let n = point.n as f64;
        let ([f, g], [c, d, e, h]) = (form.terms(n), CORRECTIONS.map(|(decay, _)| point.mean / n.powf(decay)));
        add_row([h, e, d, c, g, f, point.mean], scale * point.se.hypot(MODEL_ERROR * point.mean));
    }
    for (column, (_, spread)) in CORRECTIONS.iter().rev().enumerate() {
        add_row(std::array::from_fn(|k| f64::from(k == column)), *spread);
    }

    let mut r = [[0.0; TERMS + 1]; TERMS];
    for k in 0..TERMS {
        let (done, rest) = columns.split_at_mut(k + 1);
        r[k][k] = dot(&done[k], &done[k]).sqrt();
        done[k].iter_mut().for_each(|value| *value /= r[k][k]);
        for (j, column) in (k + 1..).zip(rest) {
            r[k][j] = dot(&done[k], column);
            column.iter_mut().zip(&done[k]).for_each(|(value, unit)| *value -= r[k][j] * unit);
        }
    }
    let mut x = [0.0; TERMS];
    for k in (0..TERMS).rev() {
        x[k] = (r[k][TERMS] - dot(&r[k][k + 1..TERMS], &x[k + 1..])) / r[k][k];
    }
    x.reverse();
    let (chi2, error) = (dot(&columns[TERMS], &columns[TERMS]), 1.0 / r[TERMS - 1][TERMS - 1]);
    Solution { form, coefficients: x, error, chi2: if chi2.is_nan() { f64::INFINITY } else { chi2 } }
}

/// A law whose exponent is fitted too.
pub struct Freed<'a> {
    points: &'a [Point],
    law: Law,
    scale: f64,
    /// What is added to the law's exponent.
    pub shift: f64,
    pub best: Solution,
}

impl<'a> Freed<'a> {
    /// The search covers this much on either side of the data's overall slope.
    const REACH: f64 = 0.8;
    const GRID: i32 = 80;

    fn centre(points: &[Point], law: Law) -> f64 {
        let (first, last) = (points[0], points[points.len() - 1]);
        let log_ratio = |point: Point| (point.mean / law.at(point.n as f64)).ln();
        (log_ratio(last) - log_ratio(first)) / (last.n as f64 / first.n as f64).ln()
    }

    /// Infinite where the leading term does not lead: its companion would pass for the law, one power higher.
    fn chi2(points: &[Point], form: Form, scale: f64) -> f64 {
        let (solution, last) = (solve(points, form, scale), points[points.len() - 1]);
        let least = if let Form::Law(law) = form { 0.5 * last.mean / law.at(last.n as f64) } else { 0.0 };
        if solution.leading() > least { solution.chi2 } else { f64::INFINITY }
    }

    /// `points` are in order of n, with at least two sizes.
    pub fn new(points: &'a [Point], law: Law, scale: f64) -> Self {
        let chi2 = |e: f64| Self::chi2(points, Form::freed(law, e), scale);
        let (centre, cell) = (Self::centre(points, law), Self::REACH / f64::from(Self::GRID));
        let grid = (-Self::GRID..=Self::GRID).map(|k| centre + cell * f64::from(k)).map(|e| (e, chi2(e)));
        let rough = grid.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(centre, |best| best.0);
        let shift = bisect(rough - cell, rough + cell, |e| chi2(e - 1e-7) - chi2(e + 1e-7));
        Self { points, law, scale, shift, best: solve(points, Form::freed(law, shift), scale) }
    }

    /// Whether the data hold the exponent in on both sides, and not just the reach of the search.
    pub fn is_bounded(&self) -> bool {
        let (low, high) = self.interval(super::Z95);
        let inside = |end: f64| (1e-9..0.99 * Self::REACH).contains(&(end - self.shift).abs());
        inside(low) && inside(high) && self.best.leading() > 0.0
    }

    /// The shifts whose chi-square is within `z` standard deviations of the best, as far as the search reaches.
    pub fn interval(&self, z: f64) -> (f64, f64) {
        let slack = |e: f64| self.best.chi2 + z * z - Self::chi2(self.points, Form::freed(self.law, e), self.scale);
        let edge =
            |side: f64| self.shift + side * bisect(0.0, Self::REACH, |distance| slack(self.shift + side * distance));
        (edge(-1.0), edge(1.0))
    }
}
