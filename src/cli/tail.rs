//! `tail`, and `run --tail`.

use super::args;
use super::output::{aligned, warn};
use crate::{Result, Results, Table, Tail, Threshold};

pub fn tail(args: args::Tail) -> Result<()> {
    let results = Results::open(&args.folder)?;
    warn(results.warnings());
    let table = tails(&results, &args.steps);
    args.printing.print(&table, || aligned(&table))
}

pub fn tails(results: &Results, thresholds: &[Threshold]) -> Table {
    let tails: Vec<Tail> = thresholds.iter().flat_map(|&threshold| results.tails_beyond(threshold)).collect();
    results.labels.add_to(Tail::table(&tails))
}
