//! `run --slurm K`: a script that submits the run as a job array, and a merge to follow it.

use crate::error::{Error, Result, bad};
use crate::text::shell_word;
use std::{env, ffi::OsString, path::Path};

fn quoted(word: impl Into<OsString>) -> Result<String> {
    let word = word
        .into()
        .into_string()
        .map_err(|word| bad!("{word:?} is not UTF-8, so a script cannot name it; rename it"))?;
    Ok(shell_word(&word))
}

/// The script for this process's own command.
pub fn script(shards: u64, folder: &Path) -> Result<String> {
    let program = quoted(env::current_exe().map_err(Error::io("find", Path::new("this program")))?)?;
    let here = quoted(env::current_dir().map_err(Error::io("find", Path::new("the current folder")))?)?;
    // The number of shards is written out: Slurm's own count changes when a few tasks are resubmitted.
    let mut task = format!("exec {program} run --shard \"$SLURM_ARRAY_TASK_ID/{shards}\"");
    let mut words = env::args_os().skip(2);
    while let Some(word) = words.next() {
        if word == "--slurm" {
            words.next();
        } else if !word.as_encoded_bytes().starts_with(b"--slurm=") {
            task += &format!(" {}", quoted(word)?);
        }
    }
    let folder = quoted(Path::new(".").join(folder))?;
    let task = shell_word(&task);
    let merge = shell_word(&format!("exec {program} merge {folder} -o {folder}"));
    let last = shards - 1;
    Ok(format!(
        r#"#!/bin/sh
# Submits a ringlab run as {shards} Slurm tasks, and a merge for when they have ended.
# Run it with sh, not with sbatch. Its arguments go to sbatch:
#     sh THIS --cpus-per-task=8 --time=2:00:00
# Run it again to finish what was cancelled, or for only some tasks:
#     TASKS=0,{last} sh THIS
set -eu
cd {here}
array=$(sbatch --parsable --job-name=ringlab "$@" --array="${{TASKS:-0-{last}}}" --wrap={task})
merge=$(sbatch --parsable --job-name=ringlab-merge "$@" --dependency="afterany:${{array%%;*}}" --wrap={merge})
echo "submitted array $array and merge $merge"
"#
    ))
}
