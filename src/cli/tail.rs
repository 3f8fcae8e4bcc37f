//! `tail`, and `run --tail`.

use super::args::TailArgs;
use super::caller::Caller;
use super::layout::aligned;
use crate::base::error::Result;
use crate::experiment::Threshold;
use crate::store::{Results, Table, Tail};

pub fn tail(caller: &Caller, args: TailArgs) -> Result<()> {
    let results = Results::open(&args.folder)?;
    caller.warn(results.warnings());
    let table = tails(&results, &args.steps);
    caller.print(args.printing, &table, || aligned(&table))
}

pub fn tails(results: &Results, thresholds: &[Threshold]) -> Table {
    let tails: Vec<Tail> = thresholds.iter().flat_map(|&threshold| results.tails_beyond(threshold)).collect();
    results.annotate(Tail::table(&tails))
}
