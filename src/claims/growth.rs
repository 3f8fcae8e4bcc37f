//! The bounds on stabilization time, each tested by a sweep and a fit.

use super::{Claim, Effort};
use crate::{Curve, Plan, Row, text};

/// One curve that bears on a bound.
pub struct Bound {
    pub id: &'static str,
    pub protocol: &'static str,
    pub scheduler: &'static str,
    pub start: &'static str,
    /// The sizes are 2^k plus this, which fixes Johnen's M.
    offset: i64,
    /// The least k, and the greatest at each effort.
    powers: (u32, [u32; 2]),
    /// A trial costs about `n^degree` units, and each size gets `budget` of them at the quick effort.
    degree: i32,
    budget: f64,
}

const fn higham_myers(id: &'static str, start: &'static str, largest: [u32; 2], budget: f64) -> Bound {
    Bound {
        id,
        protocol: "higham-myers",
        scheduler: "synchronous",
        start,
        offset: 0,
        powers: (4, largest),
        degree: 1,
        budget,
    }
}

const fn johnen(
    id: &'static str,
    scheduler: &'static str,
    start: &'static str,
    largest: [u32; 2],
    budget: f64,
) -> Bound {
    Bound { id, protocol: "johnen", scheduler, start, offset: -1, powers: (4, largest), degree: 2, budget }
}

pub const BOUNDS: &[Bound] = &[
    higham_myers("hm-5.1-staggered", "staggered", [20, 24], 1.5e7),
    higham_myers("hm-5.1-producers", "producers", [20, 24], 1.5e7),
    higham_myers("hm-5.1-random", "random", [20, 25], 6e7),
    higham_myers("hm-5.1-full", "full", [20, 24], 2e7),
    johnen("j-time-one-privilege", "synchronous", "one-privilege", [12, 14], 6e8),
    johnen("j-time-central", "central", "random", [12, 14], 5e8),
    johnen("j-time-synchronous", "synchronous", "random", [12, 14], 6e8),
];

impl Bound {
    pub fn plans(&self, effort: Effort) -> impl Iterator<Item = Plan> {
        let (least, [quick, full]) = self.powers;
        (least..=effort.pick(quick, full)).map(move |k| {
            let n = (1u64 << k).saturating_add_signed(self.offset);
            let affordable = self.budget * effort.pick(1.0, 20.0) / (n as f64).powi(self.degree);
            let trials = two_digits(affordable as u64).clamp(effort.pick(32, 48), effort.pick(500_000, 2_000_000));
            Plan::new(self.protocol, [n]).starts([self.start]).schedulers([self.scheduler]).trials(trials)
        })
    }

    pub fn judge(&self, curves: &[Curve], rows: &[Row]) -> Claim {
        let (source, bound) = match self.protocol {
            "higham-myers" => ("Higham and Myers, Theorem 5.1", "O(n log n)"),
            _ => ("Johnen, section 1", "O(N^3)"),
        };
        let Self { protocol, scheduler, start, .. } = *self;
        let curve = curves.iter().find(|c| (&*c.protocol, &*c.scheduler, &*c.start) == (protocol, scheduler, start));
        let own =
            |r: &&Row| (&*r.protocol, &*r.scheduler, &*r.start, &*r.metric) == (protocol, scheduler, start, "steps");
        let rows: Vec<&Row> = rows.iter().filter(own).collect();
        let [least, most] = [rows.first(), rows.last()].map(|row| text::grouped(row.map_or(0, |row| row.n)));
        let trials = text::grouped(rows.iter().map(|row| row.trials).sum::<u64>());
        let formula = curve.and_then(|curve| curve.fit.formula()).unwrap_or_else(|| "not fitted".into());
        Claim {
            id: self.id.into(),
            source: source.into(),
            statement: format!("{protocol} stabilizes in {bound} expected steps (from {start}, under {scheduler})"),
            evidence: format!("mean steps {formula}; {trials} trials on n = {least} to {most}"),
            verdict: curve.and_then(|curve| curve.fit.verdict).unwrap_or(crate::Verdict::Inconclusive).to_string(),
        }
    }
}

/// Rounded down to two significant digits.
fn two_digits(count: u64) -> u64 {
    let unit = 10u64.pow(count.max(10).ilog10() - 1);
    count / unit * unit
}
