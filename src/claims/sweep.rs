//! How much `verify` samples: its effort, and sweeps over sizes that double, with about the same work at each.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effort {
    Quick,
    Full,
}

impl Effort {
    pub fn name(self) -> &'static str {
        self.pick("quick", "full")
    }

    /// The processor seconds for the sweeps of one protocol: about a minute on two cores, and about twenty.
    pub fn seconds(self) -> u64 {
        self.pick(70, 2200)
    }

    pub(super) fn pick<T>(self, quick: T, full: T) -> T {
        if self == Self::Quick { quick } else { full }
    }
}

use crate::campaign::Plan;
use crate::store::Row;
use crate::study::Curve;

/// See [`SizeSeries::full_work`].
pub const FULL_WORK: f64 = 12.0;

/// Fewer trials would leave a size's own error uncertain.
const FEWEST_TRIALS: u64 = 24;

#[derive(Clone, Copy)]
pub struct SizeSeries {
    pub protocol: &'static str,
    pub scheduler: &'static str,
    pub start: &'static str,
    /// The size near 2^k. Its form fixes Johnen's M.
    pub size: fn(u32) -> u64,
    /// The greatest k at each effort.
    pub largest: [u32; 2],
    /// A trial costs about `n^degree` units, and at the quick effort each size gets `budget` of them.
    pub degree: i32,
    pub budget: f64,
    /// The full effort does this many times the work of the quick one at each size.
    pub full_work: f64,
}

/// Sizes whose least non-divisor M is 2.
pub fn odd(k: u32) -> u64 {
    (1 << k) - 1
}

/// M = 3.
pub fn power_of_two(k: u32) -> u64 {
    1 << k
}

/// M = 4: multiples of 6 and not of 4.
pub fn six_times_odd(k: u32) -> u64 {
    6 * odd(k - 2)
}

impl SizeSeries {
    fn sizes(&self, effort: Effort) -> impl Iterator<Item = u64> + use<> {
        let [quick, full] = self.largest;
        (4..=effort.pick(quick, full)).map(self.size)
    }

    pub fn plan(&self, n: u64, effort: Effort) -> Plan {
        let affordable = self.budget * effort.pick(1.0, self.full_work) / (n as f64).powi(self.degree);
        // Small rings say little of a law, however precise their means.
        let most = if self.degree > 2 { effort.pick(20_000, 200_000) } else { effort.pick(100_000, 1_000_000) };
        let trials = two_digits(affordable as u64).clamp(FEWEST_TRIALS, most);
        Plan::new(self.protocol, [n]).starts([self.start]).schedulers([self.scheduler]).trials(trials)
    }

    pub fn plans(&self, effort: Effort) -> impl Iterator<Item = Plan> {
        self.sizes(effort).map(move |n| self.plan(n, effort))
    }

    /// The curve that its sizes lie on.
    pub fn curve<'a>(&self, curves: &'a [Curve]) -> Option<&'a Curve> {
        let named = |c: &&Curve| [&c.protocol, &c.scheduler, &c.start] == [self.protocol, self.scheduler, self.start];
        let has_sizes = |c: &&Curve| c.observations.iter().any(|o| self.sizes(Effort::Quick).any(|n| n == o.n));
        curves.iter().filter(named).find(has_sizes)
    }
}

/// The rows that a curve was fitted to.
pub fn rows_of<'a>(curve: &Curve, rows: &'a [Row]) -> Vec<&'a Row> {
    let mut own = super::claim::select(rows, [&curve.protocol, &curve.scheduler, &curve.start, &curve.metric]);
    own.retain(|row| curve.observations.iter().any(|o| o.n == row.n));
    own
}

/// Rounded down to two significant digits.
fn two_digits(count: u64) -> u64 {
    let unit = 10u64.pow(count.max(10).ilog10() - 1);
    count / unit * unit
}
