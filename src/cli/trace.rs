//! `trace`.

use super::args::{self, Format};
use super::output::{aligned, check_writable, tell};
use crate::campaign::{Extent, Trace};
use crate::error::{bad, require};
use crate::report::Diagram;
use crate::store::{Cell, Table, replace, row};
use crate::{Catalog, Result, text};

/// Text shows every configuration of a ring up to this size, in a trial up to this length.
const TEXT_RING: u64 = 64;
const TEXT_STEPS: u64 = 10_000;

/// A longer trial's counts are thinned to about this many rows.
const COUNT_ROWS: u64 = 100_000;

pub fn trace(args: args::Trace, catalog: &Catalog) -> Result<()> {
    let kind = args.output.as_ref().map(|path| path.extension().unwrap_or_default().to_string_lossy().to_lowercase());
    require!(
        kind.as_deref().is_none_or(|kind| ["png", "svg", "csv"].contains(&kind)),
        "-o takes a name that ends in .png, .svg or .csv"
    );
    require!(args.output.is_none() || args.output != args.save_start, "-o and --save-start name one file; give two");
    [&args.output, &args.save_start].into_iter().flatten().try_for_each(|path| check_writable(path, args.force))?;
    let experiment = args
        .single
        .plan()
        .starts([&args.start])
        .experiments(catalog)?
        .pop()
        .ok_or_else(|| bad!("the plan is empty"))?;
    if args.output.is_none() && args.printing.format == Format::Table && experiment.id.n > TEXT_RING {
        tell(format!("text shows up to {TEXT_RING} processors, so only the outcome follows; see -o FILE.png"));
    }
    let unasked = if args.single.chance.max_steps.is_some() { Extent::Whole } else { Extent::Eventful };
    let extent = args.steps.map_or(unasked, Extent::Steps);
    let (id, mut trace) = (&experiment.id, experiment.trials.trace(args.trial, extent, experiment.cost)?);
    let title = format!("{id}, seed {}, trial {}", id.seed, args.trial);

    if let Some(path) = &args.save_start {
        let start =
            format!("# The start of {}\n{}\n", title.replace(char::is_control, " "), trace.replay.words().join(" "));
        replace(path, |out| out.write_all(start.as_bytes()))?;
    }
    let mut shown = String::new();
    match args.output.as_ref().zip(kind.as_deref()) {
        Some((path, "csv")) => replace(path, |out| counts(&mut trace).write_csv(out))?,
        Some((path, kind)) => {
            let diagram = Diagram::of(&mut trace, id.n as usize, &title, args.follow);
            replace(path, |out| out.write_all(&if kind == "png" { diagram.png() } else { diagram.svg().into() }))?;
        }
        None if args.printing.format != Format::Table || id.n > TEXT_RING => {}
        None if trace.end <= TEXT_STEPS => shown = configurations(&mut trace) + "\n",
        None => tell(format!("text shows up to {TEXT_STEPS} steps; see --steps, or -o FILE.png")),
    }

    let (censored, values) = (trace.outcome.censored, &trace.outcome.values[..id.metrics.len()]);
    let cells = [
        row![&id.protocol, &id.scheduler, &id.start, id.n, id.seed, args.trial, u64::from(censored)],
        values.iter().map(|&v| v.into()).collect(),
    ];
    let table = Table::new(
        &format!("protocol,scheduler,start,n,seed,trial,censored,{}", id.metrics.join(",")),
        [cells.concat()],
    );
    let outcome =
        text::listed(id.metrics.iter().zip(values).map(|(name, &value)| format!("{name} {}", text::grouped(value))));
    args.printing.print(&table, || format!("{shown}{title}\n{}{outcome}\n", if censored { "censored: " } else { "" }))
}

fn step_and_counts(trace: &Trace) -> Vec<Cell> {
    let counts = trace.replay.counts().map(u64::from);
    [trace.replay.time()].iter().chain(&counts[..trace.counts.len()]).map(|&value| value.into()).collect()
}

/// A row for each of the steps that the ring reaches.
fn rows(trace: &mut Trace, steps: impl IntoIterator<Item = u64>, row: impl Fn(&Trace) -> Vec<Cell>) -> Vec<Vec<Cell>> {
    let reach = |t| {
        trace.replay.advance(t);
        (trace.replay.time() == t).then(|| row(trace))
    };
    steps.into_iter().map_while(reach).collect()
}

fn counts(trace: &mut Trace) -> Table {
    let mut steps: Vec<u64> = (0..trace.end).step_by(trace.end.div_ceil(COUNT_ROWS).max(1) as usize).collect();
    steps.extend([trace.end].into_iter().chain(trace.stabilized.filter(|&step| step < trace.end)));
    steps.sort_unstable();
    steps.dedup();
    Table::new(&format!("step,{}", trace.counts.join(",")), rows(trace, steps, step_and_counts))
}

/// A line for each configuration: its counts, and each processor's word with the initials of what it holds.
fn configurations(trace: &mut Trace) -> String {
    let line = |trace: &Trace| {
        let words = trace.replay.words().into_iter().enumerate().map(|(i, word)| {
            let held = trace
                .counts
                .iter()
                .enumerate()
                .filter(|(what, _)| trace.hides_holdings && trace.replay.holdings(i) >> what & 1 == 1);
            let initials: String = held.filter_map(|(_, name)| name.chars().next()).collect();
            Cell::Text(if initials.is_empty() { word } else { format!("{word}:{}", initials.to_uppercase()) })
        });
        let note = (trace.stabilized == Some(trace.replay.time())).then_some("<- legitimate");
        step_and_counts(trace).into_iter().chain(words).chain([note.into()]).collect()
    };
    let processors: String = (0..trace.replay.words().len()).map(|i| format!("{i},")).collect();
    aligned(&Table::new(&format!("step,{},{processors}", trace.counts.join(",")), rows(trace, 0..=trace.end, line)))
}
