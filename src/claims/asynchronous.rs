//! Two measurements that neither paper claims anything of: our adaptation of Higham and Myers' protocol to delays, and how much
//! of the time the papers' rings are legitimate while faults keep coming.

use super::claim::{Claim, extent, statement};
use super::growth::fitted;
use super::sweep::{Effort, SizeSeries, power_of_two};
use crate::base::error::Result;
use crate::base::text;
use crate::campaign::Plan;
use crate::experiment::Measure;
use crate::stats::{Estimate, Point, Verdict, fit};
use crate::store::Row;
use crate::study::Curve;

const PROTOCOL: &str = "higham-myers-async";
const SOURCE: &str = "our adaptation of their remark on asynchronous rings";

/// Producers without envelopes are the slowest of the drawn starts.
const OVER_SIZES: SizeSeries =
    SizeSeries { size: power_of_two, ..SizeSeries::new([PROTOCOL, "delay:4", "producers"], [12, 16], 1.0, 6e5) };

/// The ring on which the delay grows, and on which the other starts are tried. No sweep over sizes has it.
const RING: u64 = 24;
const OTHER_STARTS: [&str; 5] = ["random", "full", "staggered", "envelopes", "empty"];

fn delays(effort: Effort) -> impl Iterator<Item = u64> {
    (3..=effort.pick(9, 13)).map(power_of_two)
}

pub fn plans(effort: Effort) -> Vec<Plan> {
    let on_the_ring = Plan::new(PROTOCOL, [RING]).trials(effort.pick(10_000, 200_000));
    let over_delays =
        on_the_ring.clone().starts([OVER_SIZES.start]).schedulers(delays(effort).map(|d| format!("delay:{d}")));
    let over_starts = on_the_ring.starts(OTHER_STARTS).schedulers([OVER_SIZES.scheduler]);
    OVER_SIZES.plans(effort).chain([over_delays, over_starts]).collect()
}

pub fn claims(curves: &[Curve], rows: &[Row]) -> Result<Vec<Claim>> {
    let own: Vec<&Row> = rows.iter().filter(|row| row.protocol == PROTOCOL && row.metric == "steps").collect();
    let (verdict, evidence) = fitted(OVER_SIZES, curves, rows);
    let over_sizes = "with delays, stabilization takes O(n log n) expected steps (from producers, under delay:4)";
    Ok(vec![converges(&own), statement("hm-async-n", SOURCE, over_sizes).judged(verdict, evidence), over_delays(&own)?])
}

pub fn converges(rows: &[&Row]) -> Claim {
    let censored: u64 = rows.iter().map(|row| row.censored).sum();
    let evidence = format!("sampled, from six starts: {} are censored of {}", text::grouped(censored), extent(rows));
    statement("hm-async-converges", SOURCE, "with time-outs of nD and 2nD, a ring with delays of up to D converges")
        .decided(!rows.is_empty() && censored == 0, evidence)
}

/// The means against the longest delay, fitted as means against n are.
pub fn over_delays(rows: &[&Row]) -> Result<Claim> {
    let mut points = Vec::new();
    let mut used = Vec::new();
    for &row in rows.iter().filter(|row| row.n == RING && row.start == OVER_SIZES.start && row.censored == 0) {
        if let Some((delay, se)) = row.scheduler.strip_prefix("delay:").and_then(|delay| delay.parse().ok()).zip(row.se)
        {
            points.push(Point::new(delay, row.mean, se));
            used.push(row);
        }
    }
    points.sort_by_key(|point| point.n);
    let verdict = fit(&points, Some("n".parse()?)).verdict.unwrap_or(Verdict::Inconclusive);
    let per_delay = |point: &Point| {
        format!("{} at D = {}", Estimate::normal(point.mean / point.n as f64, point.se / point.n as f64), point.n)
    };
    let ends = text::listed(points.first().into_iter().chain(points.last()).map(per_delay));
    let text = format!("on a ring of {RING}, stabilization takes O(D) expected steps (from producers, under delay:D)");
    Ok(statement("hm-async-delay", SOURCE, &text)
        .judged(verdict, format!("mean steps / D is {ends}; {}", extent(&used))))
}

/// From a fault in every hundred recoveries or so, to several in each.
const RATES: [&str; 7] = ["1e-5", "3e-5", "1e-4", "3e-4", "1e-3", "3e-3", "1e-2"];

/// Ten faults at the lowest rate, and far longer than a recovery.
const WINDOW: u64 = 1_000_000;

pub fn availability_plans(effort: Effort) -> Vec<Plan> {
    let exposed = |protocol, sizes: [u64; 3], fault: &str| {
        let plan = Plan::new(protocol, sizes).starts(["settled"]).measure(Measure::Availability).window(WINDOW);
        plan.faults(RATES.map(|rate| format!("{fault}:{rate}"))).trials(200)
    };
    let all = vec![
        exposed("higham-myers", [16, 64, 256], "corrupt"),
        exposed("higham-myers", [16, 64, 256], "loss"),
        exposed("johnen", [7, 15, 31], "corrupt").schedulers(["central"]),
    ];
    effort.pick(Vec::new(), all)
}
