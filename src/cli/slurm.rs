//! `run --slurm K`: a script that submits the run as a job array, and a merge to follow it.

use crate::base::error::{Error, Result, bad};
use crate::base::text::shell_word;
use std::env;
use std::ffi::OsString;
use std::path::Path;

fn quoted(word: impl Into<OsString>) -> Result<String> {
    let word = word
        .into()
        .into_string()
        .map_err(|word| bad!("{word:?} is not UTF-8, so a script cannot name it; rename it"))?;
    Ok(shell_word(&word))
}

/// The script for the command of these `words`.
pub fn script(words: &[OsString], shards: u64, folder: &Path) -> Result<String> {
    // A launcher, such as Python's, is named by its path; the process itself is then the interpreter.
    let typed = words.first().map(Path::new).filter(|path| path.components().count() > 1);
    let program = typed.map_or_else(env::current_exe, std::path::absolute);
    let program = quoted(program.map_err(Error::io("find", Path::new("this program")))?)?;
    let here = quoted(env::current_dir().map_err(Error::io("find", Path::new("the current folder")))?)?;
    let mut arguments = Vec::new();
    let mut words = words.iter().skip(2);
    while let Some(word) = words.next() {
        if word == "--slurm" {
            words.next();
        } else if !word.as_encoded_bytes().starts_with(b"--slurm=") {
            arguments.push(quoted(word)?);
        }
    }
    let folder = quoted(Path::new(".").join(folder))?;
    // Slurm gives a command to a shell of its own, so these are quoted twice.
    let [here, program, arguments, folder] =
        [here, program, arguments.join(" "), folder].map(|words| shell_word(&words));
    let settings = format!("here={here}\nprogram={program}\narguments={arguments}\nfolder={folder}\nshards={shards}");
    Ok(include_str!("slurm.sh").replacen("# SETTINGS", &settings, 1))
}
