//! `run`, `merge` and `tail`: the commands that print summaries.

use super::args::{self, Printing};
use super::output::{self, aligned, tell, warn};
use super::{command_line, signals, slurm};
use crate::campaign::{Forecast, merge_until};
use crate::store::{Folder, Table, row};
use crate::{Campaign, Catalog, Result, Results, Row, text};

pub fn run(args: args::Run, catalog: Catalog) -> Result<()> {
    let plan = args.chance.apply(args.sweep.plan()?).profile(args.profile).engine(args.engine).trials(args.trials);
    let plan = args.precision.into_iter().fold(plan, crate::Plan::precision);
    let mut campaign = Campaign::new([plan]).catalog(catalog).raw(args.raw);
    campaign = args.output.iter().fold(campaign, Campaign::folder);
    if let Some((index, count)) = args.shard.or(args.slurm.map(|count| (0, count))) {
        campaign = campaign.shard(index, count);
    }
    if let (Some(shards), Some(folder)) = (args.slurm, &args.output) {
        // The nodes may have more memory than the machine that submits.
        campaign.memory(u64::MAX).jobs()?;
        Folder::inspect(folder)?;
        let script = slurm::script(shards, folder)?;
        return output::write(|out| out.write_all(script.as_bytes()));
    }
    let (campaign, display) = args.resources.equip(campaign);
    if args.dry_run {
        return forecast(&campaign, &args);
    }
    let results = campaign.run()?;
    drop(display);
    warn(results.warnings());
    // CSV and JSON hold one table, so what was asked for besides takes the summary's place.
    let profile = (args.profile && args.output.is_none()).then(|| results.profiles());
    let extras: Vec<Table> =
        (!args.tail.is_empty()).then(|| tails(&results, &args.tail)).into_iter().chain(profile).collect();
    let for_people = || extras.iter().fold(summary(&results), |text, table| format!("{text}\n{}", aligned(table)));
    args.printing.print(extras.first().unwrap_or(&results.summary()), for_people)?;
    if let Some(folder) = args.output.filter(|_| !args.resources.quiet) {
        tell(format!("results are in {}", folder.display()));
    }
    Ok(())
}

pub fn merge(args: args::Merge) -> Result<()> {
    let results = merge_until(&args.inputs, &args.output, &command_line(), &signals::watch(Some(&args.output)))?;
    warn(results.warnings());
    print(&results, args.printing)
}

pub fn tail(args: args::Tail) -> Result<()> {
    let results = Results::open(&args.folder)?;
    warn(results.warnings());
    let table = tails(&results, &args.steps);
    args.printing.print(&table, || aligned(&table))
}

pub fn print(results: &Results, printing: Printing) -> Result<()> {
    printing.print(&results.summary(), || summary(results))
}

/// A block for each protocol, scheduler, start and seed. One experiment gets its histogram too.
fn summary(results: &Results) -> String {
    let rows = results.rows();
    let heading = |r: &Row| format!("{}, scheduler {}, start {}, seed {}", r.protocol, r.scheduler, r.start, r.seed);
    let cells = |r: &Row| {
        let half = r.interval.map(|(_, high)| high - r.mean);
        let (mean, half) = text::with_error(r.mean, half);
        let (bound, censored) = if r.censored > 0 { ("≥ ", Some(r.censored)) } else { ("", None) };
        let sd = r.sd.map(|sd| text::with_error(sd, Some(sd / 10.0)).0);
        row![
            r.n,
            &r.metric,
            r.trials,
            censored,
            format!("{bound}{mean}"),
            half,
            sd,
            r.min,
            r.quantiles[0],
            r.quantiles[2],
            r.max,
            r.max_trial
        ]
    };
    let block = |rows: &[Row]| {
        let table =
            Table::new("n,metric,trials,censored,mean,± 95%,sd,min,p50,p99,max,max_trial", rows.iter().map(cells));
        format!("{}\n{}", heading(&rows[0]), aligned(&table))
    };
    let mut text = rows.chunk_by(|a, b| heading(a) == heading(b)).map(block).collect::<Vec<_>>().join("\n");
    match &rows[..] {
        [] => text += "no trials\n",
        [first, ..] if results.experiments().count() == 1 => text += &histogram(first),
        _ => {}
    }
    if rows.iter().any(|row| row.resolution > 1) {
        text += "\nQuantiles are exact below 2,048, and at most 0.1% too high above it.\n";
    }
    if rows.iter().any(|row| row.trials == 1) {
        text += "\nOne trial gives no interval.\n";
    }
    text
}

fn histogram(row: &Row) -> String {
    const LINES: u64 = 20;
    const WIDTH: f64 = 50.0;
    let fine = row.histogram[0].high - row.histogram[0].low + 1;
    let width = fine * ((row.max / fine - row.min / fine) / LINES + 1);
    let first = row.histogram[0].low;
    let mut counts = vec![0; ((row.max - first) / width + 1) as usize];
    row.histogram.iter().for_each(|bin| counts[((bin.low - first) / width) as usize] += bin.count);
    let tallest = counts.iter().copied().max().unwrap_or(1);
    let line = |(k, count): (u64, u64)| {
        let eighths = (8.0 * WIDTH * count as f64 / tallest as f64).ceil() as usize;
        let bar = "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8];
        let low = first + k * width;
        row![low, (width > 1).then(|| low.saturating_add(width - 1)), count, format!("{bar:50}")]
    };
    format!("\n{}", aligned(&Table::new(&format!("{},to,trials,", row.metric), (0..).zip(counts).map(line))))
}

fn tails(results: &Results, thresholds: &[u64]) -> Table {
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

fn forecast(campaign: &Campaign, args: &args::Run) -> Result<()> {
    let (forecasts, (threads, memory)) = (campaign.forecast()?, campaign.resources()?);
    let at_once = |f: &Forecast| (threads as u64).min(memory / f.experiment.memory.max(1)).max(1);
    // An experiment of few trials can share the machine with the others, but not one trial with itself.
    let seconds = |f: &Forecast| Some(f.seconds? * f.to_run? as f64 / at_once(f) as f64);
    let what = |f: &Forecast| {
        let id = &f.experiment.id;
        row![
            &id.protocol,
            &id.scheduler,
            &id.start,
            id.n,
            f.experiment.engine.to_string(),
            f.trials,
            f.to_run,
            f.pilot_trials,
            f.for_precision
        ]
    };
    let bytes = |f: &Forecast| f.experiment.memory * at_once(f);
    let columns = "protocol,scheduler,start,n,engine,trials,to_run,pilot_trials,trials_for_precision";
    let table = Table::new(
        &format!("{columns},seconds,bytes"),
        forecasts.iter().map(|f| [what(f), row![seconds(f), bytes(f)]].concat()),
    );
    args.printing.print(&table, || {
        let cells = |f: &Forecast| [what(f), row![seconds(f).map_or("?".into(), text::duration), text::bytes(bytes(f))]].concat();
        let longest = forecasts.iter().filter(|f| f.to_run > Some(0)).filter_map(|f| f.seconds).fold(0.0, f64::max);
        let total = text::duration(forecasts.iter().filter_map(seconds).sum::<f64>().max(longest));
        let total = match forecasts.iter().filter(|f| seconds(f).is_none()).count() {
            0 => format!("About {total} on {threads} threads."),
            unknown => format!("The pilot was too short for {unknown} of the experiments; smaller sizes in the sweep would let it extrapolate."),
        };
        let percent = 100.0 * args.precision.unwrap_or(0.01);
        format!(
            "{}\n{total}\ntrials_for_precision is for ±{percent}%. Rows without pilot trials are scaled from the row above.\n",
            aligned(&Table::new(&format!("{columns},time,memory"), forecasts.iter().map(cells)))
        )
    })
}
