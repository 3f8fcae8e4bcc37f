//! The bounds on stabilization time, each tested by a sweep and a fit.

use super::claim::{extent, select, statement};
use super::{Claim, Effort};
use crate::stats::relative_verdict;
use crate::{Curve, Plan, Row, Verdict};

/// A sweep over sizes 2^k + `offset`, which fixes Johnen's M.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub protocol: &'static str,
    pub scheduler: &'static str,
    pub start: &'static str,
    pub offset: i64,
    /// The least k, and the greatest at each effort.
    pub powers: (u32, [u32; 2]),
    /// A trial costs about `n^degree` units, and at the quick effort each size gets `budget` of them.
    pub degree: i32,
    pub budget: f64,
}

const fn higham_myers(start: &'static str, largest: [u32; 2], budget: f64) -> Sweep {
    Sweep {
        protocol: "higham-myers",
        scheduler: "synchronous",
        start,
        offset: 0,
        powers: (4, largest),
        degree: 1,
        budget,
    }
}

const fn johnen(scheduler: &'static str, start: &'static str, largest: [u32; 2], budget: f64) -> Sweep {
    Sweep { protocol: "johnen", scheduler, start, offset: -1, powers: (4, largest), degree: 2, budget }
}

const BOUNDS: [(&str, Sweep); 8] = [
    ("hm-5.1-staggered", higham_myers("staggered", [19, 24], 8e6)),
    ("hm-5.1-producers", higham_myers("producers", [19, 24], 1e7)),
    ("hm-5.1-random", higham_myers("random", [21, 26], 4e7)),
    ("hm-5.1-full", higham_myers("full", [20, 24], 1.5e7)),
    ("j-time-one-privilege", johnen("central", "one-privilege", [13, 16], 2e9)),
    ("j-time-central", johnen("central", "random", [12, 14], 4e8)),
    ("j-time-synchronous", johnen("synchronous", "random", [12, 14], 8e8)),
    ("j-time-adversary", Sweep { degree: 3, ..johnen("adversary:slow", "random", [7, 8], 5e8) }),
];

impl Sweep {
    fn plan(&self, n: u64, effort: Effort) -> Plan {
        let affordable = two_digits((self.budget * effort.pick(1.0, 12.0) / (n as f64).powi(self.degree)) as u64);
        // The full effort gives the small rings of the main sweeps a million trials, whatever they cost.
        let least = if effort == Effort::Full && n <= 128 && BOUNDS[..7].iter().any(|(_, main)| main.is(self)) {
            1_000_000
        } else {
            24
        };
        let most = if self.degree > 2 { effort.pick(50_000, 1_000_000) } else { effort.pick(400_000, 2_000_000) };
        Plan::new(self.protocol, [n])
            .starts([self.start])
            .schedulers([self.scheduler])
            .trials(affordable.clamp(least, most))
    }

    pub fn plans(&self, effort: Effort) -> impl Iterator<Item = Plan> {
        let (least, [quick, full]) = self.powers;
        (least..=effort.pick(quick, full))
            .map(move |k| self.plan((1u64 << k).saturating_add_signed(self.offset), effort))
    }

    fn is(&self, other: &Self) -> bool {
        (self.protocol, self.scheduler, self.start) == (other.protocol, other.scheduler, other.start)
    }

    pub fn curve<'a>(&self, curves: &'a [Curve]) -> Option<&'a Curve> {
        curves.iter().find(|c| [&c.protocol, &c.scheduler, &c.start] == [self.protocol, self.scheduler, self.start])
    }
}

/// The sweep of one of the bounds.
pub fn sweep(id: &str) -> Option<Sweep> {
    BOUNDS.iter().find(|bound| bound.0 == id).map(|bound| bound.1)
}

pub fn plans(effort: Effort) -> Vec<Plan> {
    let largest =
        sweep("j-time-one-privilege").filter(|_| effort == Effort::Full).map(|sweep| sweep.plan(100_001, effort));
    // The report shows how the counts fall on one ring of each main sweep.
    let profile = |(_, sweep): &(&str, Sweep)| {
        sweep.plan(if sweep.offset == 0 { 4096 } else { 511 }, effort).trials(effort.pick(300, 10_000)).profile(true)
    };
    BOUNDS
        .iter()
        .flat_map(|(_, sweep)| sweep.plans(effort))
        .chain(largest)
        .chain(BOUNDS[..7].iter().map(profile))
        .collect()
}

pub fn claims(protocol: &str, curves: &[Curve], rows: &[Row]) -> Vec<Claim> {
    let (source, bound) = if protocol == "johnen" { ("section 1", "O(N^3)") } else { ("Theorem 5.1", "O(n log n)") };
    let judge = |(id, sweep): &(&str, Sweep)| {
        let Sweep { scheduler, start, .. } = *sweep;
        let fit = sweep.curve(curves).map(|curve| &curve.fit);
        let formula = fit.map_or_else(|| "not fitted".into(), |fit| fit.headline());
        let mut evidence =
            format!("mean steps {formula}; {}", extent(&select(rows, [protocol, scheduler, start, "steps"])));
        let mut verdict = fit.and_then(|fit| fit.verdict).unwrap_or(Verdict::Inconclusive);
        // An adversary has no fast engine, so its rings are too small for a fit of their own.
        let central = self::sweep("j-time-central").and_then(|sweep| sweep.curve(curves)).map(|curve| &curve.fit);
        if let (true, Some(fit), Some(central)) = (scheduler.starts_with("adversary"), fit, central)
            && let (relative, Some(slope)) = relative_verdict(&fit.points, &central.points)
        {
            evidence += &format!(
                "; its ratio to the steps under central grows with exponent {slope}; a heuristic bounds the worst case only from below"
            );
            verdict = if central.verdict == Some(Verdict::Tight) { relative } else { verdict };
        }
        let text = format!("stabilization takes {bound} expected steps (from {start}, under {scheduler})");
        statement(id, source, &text).judged(verdict, evidence)
    };
    BOUNDS.iter().filter(|(_, sweep)| sweep.protocol == protocol).map(judge).collect()
}

/// Rounded down to two significant digits.
fn two_digits(count: u64) -> u64 {
    let unit = 10u64.pow(count.max(10).ilog10() - 1);
    count / unit * unit
}
