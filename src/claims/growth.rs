//! The bounds on stabilization time and on messages, each tested by a sweep and a fit.

use super::claim::{Claim, extent, statement};
use super::sweep::{Effort, SizeSeries, power_of_two, rows_of, six_times_odd};
use crate::base::error::Result;
use crate::campaign::Plan;
use crate::import::{Dataset, Observation};
use crate::stats::{Estimate, Point, Verdict, steady_ratio};
use crate::store::Row;
use crate::study::Curve;

const fn higham_myers(start: &'static str, largest: [u32; 2], budget: f64) -> SizeSeries {
    SizeSeries { size: power_of_two, ..SizeSeries::new(["higham-myers", "synchronous", start], largest, 1.0, budget) }
}

const fn johnen(scheduler: &'static str, start: &'static str, largest: [u32; 2], budget: f64) -> SizeSeries {
    SizeSeries::new(["johnen", scheduler, start], largest, 2.0, budget)
}

const STAGGERED: SizeSeries = higham_myers("staggered", [17, 24], 8e6);
const PRODUCERS: SizeSeries = higham_myers("producers", [17, 24], 1e7);
pub const HM_RANDOM: SizeSeries = higham_myers("random", [21, 26], 4e7);
const FULL: SizeSeries = higham_myers("full", [18, 24], 1.5e7);
const ENVELOPES: SizeSeries = higham_myers("envelopes", [14, 20], 3e6);

const ONE_PRIVILEGE: SizeSeries = johnen("central", "one-privilege", [13, 16], 1e10);
const M_3: SizeSeries = SizeSeries { size: power_of_two, largest: [10, 14], budget: 5e8, ..ONE_PRIVILEGE };
const M_4: SizeSeries = SizeSeries { size: six_times_odd, largest: [9, 13], ..M_3 };
pub const CENTRAL: SizeSeries = johnen("central", "random", [12, 14], 3e8).in_stages();
const SYNCHRONOUS: SizeSeries = johnen("synchronous", "random", [11, 14], 2e8);
const ROUND_ROBIN: SizeSeries = johnen("round-robin", "random", [10, 13], 1e8);
/// Everyone has a Privilege, and round-robin keeps nearly all. The quick effort cannot fit it.
const ZEROS: SizeSeries = SizeSeries { start: "zeros", full_work: 30.0, ..ROUND_ROBIN };
/// The slowest strategy known, which `strategies/johnen.ring` has too. Only the full effort can afford to decide it on its own.
const SLOWEST: SizeSeries = SizeSeries { start: "three-marks", full_work: 30.0, budget: 2e8, ..ROUND_ROBIN };

const HM_TIME: [(&str, SizeSeries); 4] = [
    ("hm-5.1-staggered", STAGGERED),
    ("hm-5.1-producers", PRODUCERS),
    ("hm-5.1-random", HM_RANDOM),
    ("hm-5.1-full", FULL),
];

/// The paper bounds no messages. These laws are ours, and depend on how many envelopes are left to time out.
const HM_MESSAGES: [(&str, SizeSeries, &str); 3] = [
    ("hm-messages-staggered", STAGGERED, "n log n"),
    ("hm-messages-random", HM_RANDOM, "n^1.5"),
    ("hm-messages-envelopes", ENVELOPES, "n^2"),
];

/// From `random`, messages / n^1.5 rises until about n = 32 and only then falls, which no two lower-order terms follow.
const SMALLEST_FOR_MESSAGES: u64 = 64;

struct JohnenBound {
    id: &'static str,
    sweep: SizeSeries,
    /// The rings that it is about, unless those are the odd ones.
    rings: &'static str,
    /// The nearest sweep of its kind that has more precise means.
    yardstick: Option<&'static JohnenBound>,
}

const FROM_ONE_PRIVILEGE: JohnenBound =
    JohnenBound { id: "j-time-one-privilege", sweep: ONE_PRIVILEGE, rings: "", yardstick: None };
const FROM_RANDOM: JohnenBound =
    JohnenBound { id: "j-time-central", sweep: CENTRAL, rings: "", yardstick: Some(&FROM_ONE_PRIVILEGE) };

const JOHNEN_TIME: [JohnenBound; 7] = [
    FROM_ONE_PRIVILEGE,
    JohnenBound { id: "j-time-m3", sweep: M_3, rings: ", with M = 3", yardstick: Some(&FROM_ONE_PRIVILEGE) },
    JohnenBound { id: "j-time-m4", sweep: M_4, rings: ", with M = 4", yardstick: Some(&FROM_ONE_PRIVILEGE) },
    FROM_RANDOM,
    JohnenBound { id: "j-time-synchronous", sweep: SYNCHRONOUS, rings: "", yardstick: Some(&FROM_RANDOM) },
    JohnenBound { id: "j-time-round-robin", sweep: ROUND_ROBIN, rings: "", yardstick: Some(&FROM_RANDOM) },
    JohnenBound { id: "j-time-adversary", sweep: SLOWEST, rings: "", yardstick: Some(&FROM_RANDOM) },
];

pub fn plans(effort: Effort) -> Vec<Plan> {
    let sweeps =
        HM_TIME.map(|bound| bound.1).into_iter().chain([ENVELOPES]).chain(JOHNEN_TIME.map(|bound| bound.sweep));
    let mut plans: Vec<Plan> = sweeps.flat_map(|sweep| sweep.plans(effort).collect::<Vec<_>>()).collect();
    if effort == Effort::Full {
        // The skew of these trials asks for about 200.
        plans.push(ONE_PRIVILEGE.plan(100_001, effort).trials(400));
        plans.extend(ZEROS.plans(effort));
    }
    // The report shows how the counts fall on one ring of each main sweep.
    let profile = |sweep: SizeSeries, n| sweep.plan(n, effort).trials(effort.pick(300, 10_000)).profile(true);
    plans.extend(HM_TIME.map(|(_, sweep)| profile(sweep, 4096)));
    plans.extend([ONE_PRIVILEGE, CENTRAL, SYNCHRONOUS].map(|sweep| profile(sweep, 511)));
    plans
}

/// The curves of Higham and Myers' messages, each fitted against its own law.
pub fn message_curves(dataset: &Dataset) -> Result<Vec<Curve>> {
    let mut curves = Vec::new();
    for (_, sweep, law) in HM_MESSAGES {
        let is_own = |o: &&Observation| {
            [&o.series.protocol, &o.series.start] == [sweep.protocol, sweep.start] && o.n >= SMALLEST_FOR_MESSAGES
        };
        let observations = dataset.observations.iter().filter(is_own).cloned().collect();
        let own = Dataset { observations, ..Dataset::default() };
        curves.extend(own.fit(Some("messages"), Some(law.parse()?))?);
    }
    Ok(curves)
}

/// The fit's verdict on a sweep, and the evidence.
pub fn fitted(sweep: SizeSeries, curves: &[Curve], rows: &[Row]) -> (Verdict, String) {
    let Some(curve) = sweep.curve(curves) else { return (Verdict::Inconclusive, "no trials".into()) };
    let evidence = format!("mean {} {}; {}", curve.metric, curve.fit.law_or_exponent(), extent(&rows_of(curve, rows)));
    (curve.fit.verdict.unwrap_or(Verdict::Inconclusive), evidence)
}

/// The exponent of the ratio of one sweep's means to another's, if that ratio is steady.
fn ratio(sweep: SizeSeries, known: SizeSeries, curves: &[Curve]) -> Option<Estimate> {
    // The small sizes that a fit leaves out are good for a ratio.
    let points = |curve: &Curve| -> Vec<Point> {
        let uncensored = curve.observations.iter().filter(|o| !o.censored);
        uncensored.filter_map(|o| Some(Point::new(o.n, o.mean, o.se?))).collect()
    };
    steady_ratio(&points(sweep.curve(curves)?), &points(known.curve(curves)?))
}

fn setting(sweep: SizeSeries) -> String {
    format!("from {}, under {}", sweep.start, sweep.scheduler)
}

pub fn higham_myers_claims(steps: &[Curve], messages: &[Curve], rows: &[Row]) -> Vec<Claim> {
    let time = HM_TIME.map(|(id, sweep)| {
        let text = format!("stabilization takes O(n log n) expected steps ({})", setting(sweep));
        let (verdict, evidence) = fitted(sweep, steps, rows);
        statement(id, "Theorem 5.1", &text).judged(verdict, evidence)
    });
    let traffic = HM_MESSAGES.map(|(id, sweep, law)| {
        let text = format!("stabilization takes O({law}) expected messages (from {})", sweep.start);
        let (verdict, evidence) = fitted(sweep, messages, rows);
        statement(id, "not in the paper", &text).judged(verdict, evidence)
    });
    [&time[..], &traffic].concat()
}

/// Telling n^3 from n^3 log n takes precise means of large rings, which only the cheapest sweep affords. So a sweep that
/// its own fit leaves open is tight if its ratio to its yardstick is steady, and that one is tight.
fn fitted_or_by_ratio(bound: &JohnenBound, steps: &[Curve], rows: &[Row]) -> (Verdict, String) {
    let (verdict, evidence) = fitted(bound.sweep, steps, rows);
    if verdict == Verdict::Inconclusive
        && let Some(known) = bound.yardstick
        && let Some(exponent) = ratio(bound.sweep, known.sweep, steps)
        && fitted_or_by_ratio(known, steps, rows).0 == Verdict::Tight
    {
        let steady =
            format!("its ratio to the steps on odd rings {} is steady, with exponent {exponent}", setting(known.sweep));
        return (Verdict::Tight, format!("{evidence}; {steady}"));
    }
    (verdict, evidence)
}

pub fn johnen_claims(steps: &[Curve], rows: &[Row]) -> Vec<Claim> {
    let judge = |bound: JohnenBound| {
        let JohnenBound { id, sweep, rings, .. } = bound;
        let (verdict, mut evidence) = fitted_or_by_ratio(&bound, steps, rows);
        if sweep.start == SLOWEST.start {
            evidence += "; the slowest strategy known bounds the worst case only from below";
        }
        let text = format!("stabilization takes O(N^3) expected steps ({}{rings})", setting(sweep));
        statement(id, "section 1", &text).judged(verdict, evidence)
    };
    JOHNEN_TIME.map(judge).into()
}
