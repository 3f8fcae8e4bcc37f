//! `run --dry-run`.

use super::args::RunArgs;
use super::caller::Caller;
use super::layout::aligned;
use crate::base::error::Result;
use crate::base::text;
use crate::campaign::{Campaign, Forecast};
use crate::store::{Labels, Table, row};

pub fn dry_run(caller: &Caller, campaign: &Campaign, args: &RunArgs) -> Result<()> {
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
            (!id.profile.is_empty()).then_some("profile"),
            f.experiment.engine.to_string(),
            f.trials,
            f.to_run,
            f.pilot_trials,
            f.for_precision
        ]
    };
    let bytes = |f: &Forecast| f.experiment.memory * at_once(f);
    let columns = "protocol,scheduler,start,n,part,engine,trials,to_run,pilot_trials,trials_for_precision";
    let table = Table::of_experiments(
        &format!("{columns},seconds,bytes"),
        forecasts.iter().map(|f| ([what(f), row![seconds(f), bytes(f)]].concat(), f.experiment.id.environment)),
    );
    caller.print(args.printing, &Labels::from_iter(campaign.labels()?).add_to(table), || {
        let cells = |f: &Forecast| [what(f), row![seconds(f).map_or("?".into(), text::duration), text::bytes(bytes(f))]].concat();
        let rows = forecasts.iter().map(|f| (cells(f), f.experiment.id.environment));
        let longest = forecasts.iter().filter(|f| f.to_run > Some(0)).filter_map(|f| f.seconds).fold(0.0, f64::max);
        let total = text::duration(forecasts.iter().filter_map(seconds).sum::<f64>().max(longest));
        let total = match forecasts.iter().filter(|f| seconds(f).is_none()).count() {
            0 => format!("About {total} on {threads} threads."),
            unknown => format!("The pilot was too short for {unknown} of the experiments; smaller sizes in the sweep would let it extrapolate."),
        };
        let percent = 100.0 * args.precision.unwrap_or(0.01);
        format!(
            "{}\n{total}\ntrials_for_precision is for ±{percent}%. Rows without pilot trials are scaled from the row above.\n",
            aligned(&Table::of_experiments(&format!("{columns},time,memory"), rows))
        )
    })
}
