//! `worst`.

use super::args::{self, Format};
use super::output::{self, check_writable, tell, warn};
use super::{command_line, signals, summary};
use crate::campaign::{Budget, Goal, Search};
use crate::error::require;
use crate::{Campaign, Catalog, Result, store, text};
use std::time::Duration;

pub fn worst(args: args::Worst, catalog: Catalog) -> Result<()> {
    require!(
        (1..=10_000_000).contains(&args.seconds) && args.budget != Some(0),
        "--seconds must be from 1 to 1e7, and --budget above 0"
    );
    args.output.iter().try_for_each(|path| check_writable(path, args.force))?;

    let (campaign, display) = args.resources.equip(Campaign::new([]).catalog(catalog));
    signals::advise("the search is not saved; it ends sooner with a lower --seconds or --budget".into());
    let budget = args.budget.map_or(Budget::Time(Duration::from_secs(args.seconds)), Budget::Trials);
    let search = Search { budget, named: !args.random_only, trials: args.trials, stop: campaign.stop.clone() };
    let name = args.output.as_ref().map_or("found".into(), |path| format!("file:{}", path.display()));
    let found = campaign.search(&args.single.plan(), &search, &name)?;
    // The configuration is safe before it is measured, which may take long.
    let shown = format!("{}\n", found.text);
    if let Some(path) = &args.output {
        let comment = format!("# Found by: {}\n", command_line().replace(char::is_control, " "));
        store::replace(path, |out| out.write_all((comment + &shown).as_bytes()))?;
    }
    let place = args.output.as_ref().map_or("above".into(), |path| format!("in {}", path.display()));
    signals::advise(format!("the configuration is {place}; `run --start file:PATH` measures it"));
    let tried = text::grouped(found.candidates);
    tell(format!(
        "the best of {tried} configurations came from `{}`; its mean is a lower bound on the worst case",
        found.from
    ));
    match args.printing.format {
        Format::Table => output::write(|out| writeln!(out, "{shown}"))?,
        _ if args.output.is_none() => tell(&found.text),
        _ => {}
    }
    let results = campaign.run_jobs(vec![(found.experiment, Goal::Trials(found.trials))])?;
    drop(display);
    warn(results.warnings());
    summary::print(&results, args.printing)
}
