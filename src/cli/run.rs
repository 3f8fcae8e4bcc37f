//! `run`.

use super::output::{self, aligned, tell, warn};
use super::{args, dry_run::dry_run, slurm, summary::summary, tail::tails};
use crate::store::{Folder, Table};
use crate::{Campaign, Catalog, Result};

pub fn run(args: args::Run, catalog: Catalog) -> Result<()> {
    let mut plan = args.chance.apply(args.sweep.plan()?).profile(args.profile).engine(args.engine).trials(args.trials);
    if let Some(share) = args.precision {
        plan = plan.precision(share);
    }
    let mut campaign = Campaign::new([plan]).catalog(catalog).raw(args.raw);
    if let Some(folder) = &args.output {
        campaign = campaign.folder(folder);
    }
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
        return dry_run(&campaign, &args);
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
