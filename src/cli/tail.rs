//! `tail`, and `run --tail`.

use super::args;
use super::output::{aligned, warn};
use crate::{Result, Results, Table, Tail};

pub fn tail(args: args::Tail) -> Result<()> {
    let results = Results::open(&args.folder)?;
    warn(results.warnings());
    let table = tails(&results, &args.steps);
    args.printing.print(&table, || aligned(&table))
}

pub fn tails(results: &Results, thresholds: &[u64]) -> Table {
    Tail::table(&thresholds.iter().flat_map(|&steps| results.tails(steps)).collect::<Vec<_>>())
}
