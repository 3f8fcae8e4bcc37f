//! How much of the time the two papers' rings are legitimate while faults keep coming. Neither paper claims anything of it, so
//! the report only draws it.

use super::effort::Effort;
use crate::campaign::Plan;
use crate::experiment::Measure;

/// From a fault in every hundred recoveries or so, to several in each.
const RATES: [&str; 7] = ["1e-5", "3e-5", "1e-4", "3e-4", "1e-3", "3e-3", "1e-2"];

/// Ten faults at the lowest rate, and far longer than a recovery.
const WINDOW: u64 = 1_000_000;

pub fn plans(effort: Effort) -> Vec<Plan> {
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
