//! Files that are never seen half written, and that survive a power cut.

use crate::error::{Error, Result, bad, require};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The hidden files that are being written.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// For a process that is about to end at once. It does not wait, since the thread that calls it may hold the lock.
pub fn remove_unfinished_files() {
    for path in UNFINISHED.try_lock().iter().flat_map(|paths| paths.iter()) {
        fs::remove_file(path).ok();
    }
}

/// A word that no other writer has, on this host or another.
pub(super) fn unique_word() -> String {
    use std::hash::BuildHasher;
    format!("{:016x}", std::hash::RandomState::new().hash_one((std::process::id(), std::time::SystemTime::now())))
}

/// Writes a file under a hidden name and renames it, so that it is never seen half written.
pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let temporary = path.with_file_name(format!(".{}.tmp", unique_word()));
    unfinished().push(temporary.clone());
    let attempt = File::create_new(&temporary).and_then(|file| {
        let mut out = io::BufWriter::new(file);
        write(&mut out)?;
        out.into_inner()?.sync_data()?;
        fs::rename(&temporary, path)
    });
    match attempt {
        Ok(()) => sync_name(path),
        Err(_) => drop(fs::remove_file(&temporary)),
    }
    unfinished().retain(|other| *other != temporary);
    attempt.map_err(Error::io("write", path))
}

/// Puts the name of a new file or folder on the disk; its contents alone would not be found after a power cut. Some file
/// systems cannot sync a folder, which is no reason to stop.
pub(super) fn sync_name(path: &Path) {
    let folder = Path::new(".").join(path.parent().unwrap_or(path));
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
}

/// Makes a folder with any that are missing above it, durably.
pub(super) fn make_folder(path: &Path) -> io::Result<()> {
    let new: Vec<&Path> = path.ancestors().take_while(|folder| !Path::new(".").join(folder).exists()).collect();
    fs::create_dir_all(path)?;
    new.into_iter().for_each(sync_name);
    Ok(())
}

/// Refuses a file that is in the way or cannot be made, before the work that it is to hold.
pub fn check_writable(path: &Path, force: bool) -> Result<()> {
    let shown = path.display();
    require!(!path.exists() || path.is_file(), "{shown} is not a plain file; give a file's name");
    require!(force || !path.exists(), "{shown} exists; give another name, or --force to replace it");
    let probe = path.with_file_name(format!(".{}.tmp", std::process::id()));
    let made = File::create_new(&probe).and_then(|_| fs::remove_file(&probe));
    made.map_err(|error| bad!("cannot write {shown}: {error}; give a file in a folder that you may write to"))
}
