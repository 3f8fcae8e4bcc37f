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
    let mut arguments = Vec::new();
    let mut words = env::args_os().skip(2);
    while let Some(word) = words.next() {
        if word == "--slurm" {
            words.next();
        } else if !word.as_encoded_bytes().starts_with(b"--slurm=") {
            arguments.push(quoted(word)?);
        }
    }
    let folder = quoted(Path::new(".").join(folder))?;
    // Slurm gives a command to a shell of its own, so these are quoted twice.
    let [program, arguments, folder] = [program, arguments.join(" "), folder].map(|words| shell_word(&words));
    let settings = format!("cd {here}\nprogram={program}\narguments={arguments}\nfolder={folder}\nshards={shards}");
    Ok(include_str!("slurm.sh").replacen("# SETTINGS", &settings, 1))
}
