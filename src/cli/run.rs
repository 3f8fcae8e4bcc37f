//! `run`.

use super::args::RunArgs;
use super::caller::{Caller, Event};
use super::dry_run::dry_run;
use super::layout::aligned;
use super::slurm;
use super::summary::summary;
use super::tail::tails;
use crate::base::error::Result;
use crate::base::text;
use crate::catalog::{Catalog, Spelling};
use crate::store::{Folder, Table};
use std::path::Path;

pub fn run(caller: &Caller, args: RunArgs, catalog: Catalog) -> Result<()> {
    let mut protocols = args.sweep.protocols()?;
    for protocol in &mut protocols {
        if let Some(copy) = args.output.as_deref().and_then(|folder| kept_copy(folder, protocol, &catalog)) {
            caller.tell(format!("running the folder's copy, {copy}"));
            *protocol = copy;
        }
    }
    let finish = |plan| {
        let plan = args.chance.apply(plan).profile(args.profile).engine(args.engine).trials(args.trials);
        if let Some(share) = args.precision { plan.precision(share) } else { plan }
    };
    let mut campaign = args.sweep.campaign(protocols, catalog, finish)?.raw(args.raw);
    let apart = args.shard.filter(|_| args.apart).zip(args.output.as_deref());
    let folder = apart.map(|((index, _), folder)| Folder::path_of_shard(folder, index)).or(args.output.clone());
    if let Some(folder) = &folder {
        campaign = campaign.folder(folder);
    }
    if let Some((index, count)) = args.shard.or(args.slurm.or(args.deal).map(|count| (0, count))) {
        campaign = campaign.shard(index, count);
    }
    if args.deal.is_some() {
        return caller.equip(&args.resources, campaign).0.deal();
    }
    if let (Some(shards), Some(folder)) = (args.slurm, &args.output) {
        // The nodes may have more memory than the machine that submits.
        campaign.jobs_for_any_machine()?;
        Folder::inspect(folder)?;
        caller.inspect(&campaign)?;
        let script = slurm::script(&caller.words, shards, folder)?;
        return caller.write(|out| out.write_all(script.as_bytes()));
    }
    let (mut campaign, display) = caller.equip(&args.resources, campaign);
    // Flaws are told first, since the trials of a protocol that never converges may take long.
    campaign.check_names()?;
    campaign.inspection = Some(caller.inspect(&campaign)?);
    if folder.is_none() {
        caller.advise("nothing was saved; with -o DIR a run can be resumed");
    }
    if args.dry_run {
        return dry_run(caller, &campaign, &args);
    }
    if let Some((_, whole)) = apart {
        // A merge takes only a result folder.
        campaign.check_options()?;
        Folder::create(whole, &campaign.command)?;
    }
    let results = campaign.run()?;
    drop(display);
    caller.warn(results.warnings());
    results.files.values().for_each(|text| caller.send(Event::Ring(text.clone())));
    // Any format but the default holds one table, so what was asked for besides takes the summary's place.
    let profile = (args.profile && args.output.is_none()).then(|| results.profiles());
    let extras: Vec<Table> =
        (!args.tail.is_empty()).then(|| tails(&results, &args.tail)).into_iter().chain(profile).collect();
    let for_people = || extras.iter().fold(summary(&results), |text, table| format!("{text}\n{}", aligned(table)));
    caller.print(args.printing, extras.first().unwrap_or(&results.summary()), for_people)?;
    if let Some(folder) = folder.filter(|_| !args.resources.quiet) {
        caller.tell(format!("results are in {}", folder.display()));
    }
    Ok(())
}

/// The same protocol by way of the copy that a result folder keeps, if it cannot be had otherwise. The copy goes by its
/// protocol's name, and by the path in the command that made the folder.
fn kept_copy(folder: &Path, protocol: &str, catalog: &Catalog) -> Option<String> {
    let spelling = Spelling::of(protocol);
    let is_there =
        if spelling.is_path() { Path::new(spelling.base).exists() } else { catalog.protocol(spelling.base).is_ok() };
    let folder = Folder::open(folder).ok().filter(|_| !is_there && !spelling.base.contains('{'))?;
    let names: Vec<String> = folder.ring_files().ok()?.into_keys().collect();
    let name = match &names[..] {
        [only] if folder.command().ok()?.contains(&format!(" {} ", text::shell_word(protocol))) => only,
        _ => names.iter().find(|name| Path::new(spelling.base).file_stem() == Some(name.as_ref()))?,
    };
    Some(spelling.with_base(folder.copy_of(name).to_str()?))
}
