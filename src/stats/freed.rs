//! A law whose exponent is fitted too.

use super::means::{Form, Means, Solution};
use super::{Law, Point, interval::bisect};

pub struct Freed<'a> {
    means: Means<'a>,
    law: Law,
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
    fn chi2(means: Means, form: Form) -> f64 {
        let (solution, last) = (means.solve(form), means.last());
        let least = if let Form::Law(law) = form { 0.5 * last.mean / law.at(last.n as f64) } else { 0.0 };
        if solution.leading() > least { solution.chi2 } else { f64::INFINITY }
    }

    pub fn new(means: Means<'a>, law: Law) -> Self {
        let chi2 = |e: f64| Self::chi2(means, Form::freed(law, e));
        let (centre, cell) = (Self::centre(means.points, law), Self::REACH / f64::from(Self::GRID));
        let grid = (-Self::GRID..=Self::GRID).map(|k| centre + cell * f64::from(k)).map(|e| (e, chi2(e)));
        let rough = grid.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(centre, |best| best.0);
        let shift = bisect(rough - cell, rough + cell, |e| chi2(e - 1e-7) - chi2(e + 1e-7));
        Self { means, law, shift, best: means.solve(Form::freed(law, shift)) }
    }

    /// The shift's 95% interval, if the data hold it in on both sides, and not just the reach of the search.
    pub fn bounds(&self) -> Option<(f64, f64)> {
        let (low, high) = self.interval(super::Z95);
        let inside = |end: f64| (1e-9..0.99 * Self::REACH).contains(&(end - self.shift).abs());
        (inside(low) && inside(high) && self.best.leading() > 0.0).then_some((low, high))
    }

    /// The shifts whose chi-square is within `z` standard deviations of the best, as far as the search reaches.
    pub fn interval(&self, z: f64) -> (f64, f64) {
        let slack = |e: f64| self.best.chi2 + z * z - Self::chi2(self.means, Form::freed(self.law, e));
        let edge =
            |side: f64| self.shift + side * bisect(0.0, Self::REACH, |distance| slack(self.shift + side * distance));
        (edge(-1.0), edge(1.0))
    }
}
