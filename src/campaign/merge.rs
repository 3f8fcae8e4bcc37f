//! Joining result folders.

use super::Shard;
use crate::error::{Result, require};
use crate::experiment::Identity;
use crate::store::{Archive, Blocks, Folder, Results};
use crate::text;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::sync::atomic::AtomicBool;

/// Adds the trials of some result folders to `output`, which may be new or one of them, and writes its tables.
///
/// The folders in an input's `shards/` are inputs too. Every trial counts once, however often it is stored.
/// [`Results::warnings`] names the shards that are missing.
pub fn merge(inputs: impl IntoIterator<Item = impl AsRef<Path>>, output: impl AsRef<Path>) -> Result<Results> {
    let inputs: Vec<_> = inputs.into_iter().map(|path| path.as_ref().to_owned()).collect();
    Ok(merge_until(&inputs, output.as_ref(), "", &AtomicBool::new(false))?.0)
}

/// Also says whether every run that the folders know of has all its trials.
pub(crate) fn merge_until(
    inputs: &[impl AsRef<Path>],
    output: &Path,
    command: &str,
    stop: &AtomicBool,
) -> Result<(Results, bool)> {
    let mut inputs = inputs.iter().map(|path| Folder::open(path.as_ref())).collect::<Result<Vec<_>>>()?;
    let shards = inputs.iter().map(Folder::shards).collect::<Result<Vec<_>>>()?;
    inputs.extend(shards.into_iter().flatten());
    require!(!inputs.is_empty(), "there is nothing to merge; give at least one folder");
    // Reading all together finds any clash before anything is written.
    let existing = Folder::inspect(output)?.filter(Folder::has_journal);
    let all = Folder::read_all(inputs.iter().chain(&existing))?;
    all.check_rules_of(all.experiments())?;
    let folder = Folder::create(output, command)?;
    folder.check_tables(all.experiments(), !all.raw.is_empty())?;
    folder.make_room_for(all.experiments())?;
    let differing = carry_files(&inputs, &folder)?;
    for input in &inputs {
        input.sweeps()?.iter().try_for_each(|labels| folder.keep_sweep(labels))?;
    }
    folder.journal(0, command).absorb(&all, &folder.read()?)?;
    let missing = missing(&all);
    let is_complete = missing.is_empty();
    let warnings = [all.damage.clone(), all.partly_raw(), missing, differing].concat();
    drop(all);
    let results = Results { warnings, ..folder.results(&folder.derive(stop)?.ledger)? };
    Ok((results.with_cautions(), is_complete))
}

/// Gives the output a copy of each ring file that it lacks, and a line for each of which the folders have different texts.
fn carry_files(inputs: &[Folder], output: &Folder) -> Result<Vec<String>> {
    let mut kept = output.ring_files()?;
    let mut lines = BTreeSet::new();
    for input in inputs {
        for (name, text) in input.ring_files()? {
            if *kept.entry(name.clone()).or_insert(text.clone()) != text {
                let copy = output.copy_of(&name);
                lines.insert(format!(
                    "the folders' files of {name} differ in comments or claims; the first is {}",
                    copy.display()
                ));
            }
        }
    }
    output.keep(&kept)?;
    Ok(lines.into_iter().collect())
}

/// A line for each command whose trials are not all there.
fn missing(archive: &Archive) -> Vec<String> {
    fn lacks_any<T>(held: Option<&Blocks<T>>, trials: &Range<u64>) -> bool {
        !trials.is_empty() && held.is_none_or(|blocks| !blocks.gaps(trials.clone()).is_empty())
    }
    let mut lines = Vec::new();
    for assignment in &archive.assignments {
        let count = assignment.shards;
        let lacks = |(share, (id, _)): (Range<u64>, &(Identity, u64))| {
            let needs_single = assignment.raw && id.profile.is_empty();
            lacks_any(archive.ledger.0.get(id), &share) || (needs_single && lacks_any(archive.raw.get(id), &share))
        };
        let unfinished = |&index: &u64| Shard { index, count }.shares(assignment).zip(&assignment.trials).any(lacks);
        let shards: Vec<u64> = (0..count).filter(unfinished).collect();
        let runs = shards.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        if let (Some((id, trials)), false) = (assignment.trials.first(), shards.is_empty()) {
            let others = if assignment.trials.len() > 1 { " and others" } else { "" };
            let raw = if assignment.raw { " --raw" } else { "" };
            let what = format!("the{raw} run with {} trials of {id}{others}", text::grouped(*trials));
            lines.push(match count {
                1 => format!("{what} is unfinished; run its command again"),
                _ => format!(
                    "{what} lacks all or part of shards {} of {count}; run them and merge again",
                    runs.collect::<Vec<_>>().join(",")
                ),
            });
        }
    }
    lines
}
