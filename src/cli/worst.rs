//! `worst`.

use super::args::{self, Format};
use super::output::{self, check_writable, tell, warn};
use super::{program::command_line, signals, summary};
use crate::error::require;
use crate::{Campaign, Catalog, Result, Search, store, text};
use std::time::Duration;

pub fn worst(args: args::Worst, catalog: Catalog) -> Result<()> {
    require!(
        (1..=10_000_000).contains(&args.seconds) && args.budget != Some(0),
        "--seconds must be from 1 to 1e7, and --budget above 0"
    );
    args.output.iter().try_for_each(|path| check_writable(path, args.force))?;

    let (campaign, display) = args.resources.equip(Campaign::new([]).catalog(catalog));
    signals::advise("no trial had ended, so there is no start to give".into());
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
        let comment = format!("# Found by: {}\n", command_line().replace(char::is_control, " "));
        store::replace(path, |out| out.write_all((comment + &shown).as_bytes()))?;
    }
    let place = args.output.as_ref().map_or("above".into(), |path| format!("in {}", path.display()));
    signals::advise(format!("the configuration is {place}; `run --start file:PATH` measures it"));
    let from = &found.from;
    tell(match found.candidates {
        0 => format!(
            "warning: there was no time to try any change, so this is the start `{from}`; lower n, or raise --seconds"
        ),
        tried => format!(
            "the best of {} configurations came from `{from}`; its mean is a lower bound on the worst case",
            text::grouped(tried)
        ),
    });
    match args.printing.format {
        Format::Table => output::write(|out| writeln!(out, "{shown}"))?,
        _ if args.output.is_none() => tell(&found.configuration),
        _ => {}
    }
    let results = campaign.measure(&found)?;
    drop(display);
    warn(results.warnings());
    summary::print(&results, args.printing)
}
