//! `tail`, and `run --tail`.

use super::args;
use super::output::{aligned, warn};
use crate::store::{Table, row};
use crate::{Result, Results};

pub fn tail(args: args::Tail) -> Result<()> {
    let results = Results::open(&args.folder)?;
    warn(results.warnings());
    let table = tails(&results, &args.steps);
    args.printing.print(&table, || aligned(&table))
}

pub fn tails(results: &Results, thresholds: &[u64]) -> Table {
    let cells = |crate::Tail { row: r, threshold, exceeding, unresolved, interval: (low, high) }| {
        let probability = exceeding as f64 / r.trials as f64;
        row![
            r.protocol,
            r.scheduler,
            r.start,
            r.n,
            r.metric,
            r.seed,
            r.trials,
            threshold,
            exceeding,
            unresolved,
            probability,
            low,
            high
        ]
    };
    let columns =
        "protocol,scheduler,start,n,metric,seed,trials,threshold,exceeding,unresolved,probability,ci_low,ci_high";
    Table::new(columns, thresholds.iter().flat_map(|&steps| results.tails(steps)).map(cells))
}
