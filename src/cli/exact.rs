//! `exact`.

use super::args;
use super::output::{aligned, warn};
use super::progress::Display;
use crate::campaign::{pool, thread_count};
use crate::exact::Options;
use crate::store::{Table, row};
use crate::{Catalog, Exact, Plan, Result};

/// A second or so.
const LEAST_EFFORT: f64 = 5e6;
const TRANSITIONS_PER_STATE: f64 = 1000.0;

pub fn exact(args: args::Exact, catalog: &Catalog) -> Result<()> {
    let (catalog, protocol) = catalog.clone().adopting(&args.sweep.protocol)?;
    let plan = args::Sweep { protocol, ..args.sweep }.plan()?;
    let rows = solve(&plan, &catalog, &args.resources)?;
    // A check of the rings that were solved may take about as long as that did.
    let states = rows.iter().map(|row| row.states).max().unwrap_or(0);
    warn(&plan.cautions_within(&catalog, LEAST_EFFORT + TRANSITIONS_PER_STATE * states as f64));
    let what = |r: &Exact| row![&r.protocol, &r.scheduler, &r.start, r.n, &r.metric];
    args.printing.print(&Exact::table(&rows), || {
        let digits = |value: f64| format!("{value:.9}");
        let cells =
            |r: &Exact| [what(r), row![digits(r.mean), r.sd.map(digits), r.states, r.configuration.as_ref()]].concat();
        let table =
            Table::new("protocol,scheduler,start,n,metric,mean,sd,states,configuration", rows.iter().map(cells));
        let error = rows.iter().map(|r| r.error).fold(0.0, f64::max);
        let endless = if rows.iter().any(|r| r.mean.is_infinite()) { " inf: the ring may never converge." } else { "" };
        format!("{}\nBefore rounding, the numerical error is below {:.0e}.{endless}\n", aligned(&table), 1.5 * error)
    })
}

fn solve(plan: &Plan, catalog: &Catalog, resources: &args::Resources) -> Result<Vec<Exact>> {
    let display = Display::new(resources.quiet);
    let options =
        Options { memory: resources.memory, observer: Some(&|stage| display.show_stage(stage)), ..Options::default() };
    pool(thread_count(resources.threads.map(|threads| threads as usize))?)?
        .install(|| plan.exact_with(catalog, options))
}
