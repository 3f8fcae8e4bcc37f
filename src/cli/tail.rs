//! `tail`, and `run --tail`.

use super::args;
use super::caller::Caller;
use super::layout::aligned;
use crate::{Result, Results, Table, Tail, Threshold};

pub fn tail(caller: &Caller, args: args::Tail) -> Result<()> {
    let results = Results::open(&args.folder)?;
    caller.warn(results.warnings());
    let table = tails(&results, &args.steps);
    caller.print(args.printing, &table, || aligned(&table))
}

pub fn tails(results: &Results, thresholds: &[Threshold]) -> Table {
    let tails: Vec<Tail> = thresholds.iter().flat_map(|&threshold| results.tails_beyond(threshold)).collect();
    results.annotate(Tail::table(&tails))
}
