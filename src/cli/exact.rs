//! `exact`.

use super::args::ExactArgs;
use super::caller::Caller;
use super::layout::aligned;
use crate::base::error::{Result, require};
use crate::base::text;
use crate::catalog::Catalog;
use crate::report;
use crate::store::{Table, check_writable, replace, row};
use crate::study::{Exact, ExactTail, Partial, RowCount};

/// A second or so.
const LEAST_EFFORT: f64 = 5e6;
const TRANSITIONS_PER_STATE: f64 = 1000.0;

/// A tail is right to one part in a million.
const DIGITS_OF_A_TAIL: usize = 7;

pub fn exact(caller: &Caller, args: ExactArgs, catalog: Catalog) -> Result<()> {
    if let Some(path) = &args.plot {
        require!(
            path.extension().is_some_and(|end| end.eq_ignore_ascii_case("svg")),
            "--plot draws SVG; give a name that ends in .svg"
        );
        check_writable(path, args.force)?;
    }
    let campaign = args.sweep.campaign(args.sweep.protocols()?, catalog, |plan| plan)?;
    let (campaign, display) = caller.equip(&args.resources, campaign);
    let (labels, catalog) = (campaign.check_names()?, &campaign.catalog);
    if args.distribution || !args.tail.is_empty() {
        let count = RowCount::default();
        let parts = campaign
            .solve_each(&display, |plan, options| plan.exact_tails_with(catalog, &args.tail, options, &count))?;
        let Partial { rows, refusals } = Partial::joined(parts).unless_empty()?;
        let flaws = caller.inspect(&campaign)?.flaws;
        let annotate = |table| labels.add_to(flaws.add_to(table));
        caller.print(args.printing, &annotate(ExactTail::table(&rows)), || describe_tails(&rows, &annotate))?;
        return caller.report_refusals(&refusals);
    }
    let parts = campaign.solve_each(&display, |plan, options| plan.exact_with(catalog, options))?;
    let Partial { rows, refusals } = Partial::joined(parts).unless_empty()?;
    // A check of the rings that were solved may take about as long as that did.
    let states = rows.iter().map(|row| row.states).max().unwrap_or(0);
    let inspection = campaign.inspect_within(LEAST_EFFORT + TRANSITIONS_PER_STATE * states as f64)?;
    caller.warn(&inspection.warnings());
    let annotate = |table| labels.add_to(inspection.flaws.add_to(table));
    caller.print(args.printing, &annotate(Exact::table(&rows)), || describe(&rows, &annotate))?;
    if let Some(path) = &args.plot {
        let svg = report::exact_sweep(&rows)?;
        replace(path, |out| out.write_all(svg.as_bytes()))?;
    }
    caller.report_refusals(&refusals)
}

/// Adds the columns of flaws and of what was varied.
type Annotate<'a> = &'a dyn Fn(Table) -> Table;

fn describe(rows: &[Exact], annotate: Annotate) -> String {
    let what = |r: &Exact| row![&r.protocol, &r.scheduler, &r.start, r.n, &r.metric];
    let digits = |value: f64| format!("{value:.9}");
    let cells =
        |r: &Exact| [what(r), row![digits(r.mean), r.sd.map(digits), r.states, r.configuration.as_ref()]].concat();
    let table = Table::new("protocol,scheduler,start,n,metric,mean,sd,states,configuration", rows.iter().map(cells));
    let error = rows.iter().map(|r| r.error).fold(0.0, f64::max);
    let endless = if rows.iter().any(|r| r.mean.is_infinite()) { " inf: the ring may never converge." } else { "" };
    format!(
        "{}\nBefore rounding, the numerical error is below {:.0e}.{endless}\n",
        aligned(&annotate(table)),
        1.5 * error
    )
}

fn describe_tails(tails: &[ExactTail], annotate: Annotate) -> String {
    let digits = |value: f64| text::significant(value, DIGITS_OF_A_TAIL);
    let cells = |t: &ExactTail| {
        row![&t.protocol, &t.scheduler, &t.start, t.n, t.threshold, digits(t.probability), t.exactly.map(digits)]
    };
    let table = Table::new("protocol,scheduler,start,n,threshold,probability,exactly", tails.iter().map(cells));
    format!("{}\nEach probability is that of more steps than the threshold.\n", aligned(&annotate(table)))
}
