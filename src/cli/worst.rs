//! `worst`.

use super::args::WorstArgs;
use super::caller::Caller;
use super::summary;
use crate::base::error::{Result, require};
use crate::base::text;
use crate::campaign::Campaign;
use crate::catalog::Catalog;
use crate::search::Search;
use crate::store;
use std::time::Duration;

pub fn worst(caller: &Caller, args: WorstArgs, catalog: Catalog) -> Result<()> {
    require!(
        (1..=10_000_000).contains(&args.seconds) && args.budget != Some(0),
        "--seconds must be from 1 to 1e7, and --budget above 0"
    );
    args.output.iter().try_for_each(|path| store::check_writable(path, args.force))?;

    let (campaign, display) = caller.equip(&args.resources, Campaign::new([]).catalog(catalog));
    caller.advise("no trial had ended, so there is no start to give");
    let mut search = match args.budget {
        Some(trials) => Search::for_trials(trials),
        None => Search::for_time(Duration::from_secs(args.seconds)),
    };
    if let Some(trials) = args.trials {
        search = search.measured_on(trials);
    }
    let mut found = campaign.search(&args.single.plan(), &search.named_starts(!args.random_only))?;
    // The configuration is safe before it is measured, which may take long.
    let shown = format!("{}\n", found.configuration);
    if let Some(path) = &args.output {
        found.experiment.id.start = format!("file:{}", path.display());
        let comment = format!("# Found by: {}\n", caller.command_line().replace(char::is_control, " "));
        store::replace(path, |out| out.write_all((comment + &shown).as_bytes()))?;
    }
    let place = args.output.as_ref().map_or("above".into(), |path| format!("in {}", path.display()));
    caller.advise(format!("the configuration is {place}; `run --start file:PATH` measures it"));
    let from = &found.from;
    let tried = text::grouped(found.candidates);
    if found.candidates == 0 {
        let advice = "lower n, or raise --seconds";
        caller.warn(&[format!("there was no time to try any change, so this is the start `{from}`; {advice}")]);
    } else {
        let bound = "its mean is a lower bound on the worst case";
        caller.tell(format!("the best of {tried} configurations came from `{from}`; {bound}"));
    }
    if caller.reads_text(args.printing) {
        caller.write(|out| writeln!(out, "{shown}"))?;
    } else if args.output.is_none() {
        caller.tell(&found.configuration);
    }
    let results = campaign.measure(&found)?;
    drop(display);
    caller.warn(results.warnings());
    summary::print(caller, &results, args.printing)
}
