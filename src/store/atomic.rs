//! Files that are never seen half written, and that survive a power cut.

use crate::base::error::{Error, Result, bad, require};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io};

const UNIQUE_DIGITS: usize = 16;

/// Hexadecimal digits that stand for this host.
static HOST: LazyLock<String> =
    LazyLock::new(|| format!("{:08x}", crc32fast::hash(sysinfo::System::host_name().unwrap_or_default().as_bytes())));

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
    format!(
        "{:0UNIQUE_DIGITS$x}",
        std::hash::RandomState::new().hash_one((std::process::id(), std::time::SystemTime::now()))
    )
}

/// A new hidden name in `folder`. It begins with this host's mark, since a lock may be seen only on the host that took it.
fn temporary_in(folder: &Path) -> PathBuf {
    folder.join(format!(".{}{}.tmp", *HOST, unique_word()))
}

/// Removes the hidden files of writers that were killed. A living writer holds a lock on its file before it writes to it, and
/// keeps writing.
pub fn remove_abandoned_files(folder: &Path) {
    const SURELY_DEAD: Duration = Duration::from_secs(3600);
    let is_abandoned = |path: &Path| {
        let word = path.file_name()?.to_str()?.strip_prefix('.')?.strip_suffix(".tmp")?;
        let is_ours = word.len() >= UNIQUE_DIGITS && word.bytes().all(|b| b.is_ascii_hexdigit());
        let file = is_ours.then(|| File::options().append(true).open(path).ok())??;
        let metadata = file.metadata().ok()?;
        let is_unlocked = || word.starts_with(&*HOST) && metadata.len() > 0 && file.try_lock().is_ok();
        Some(is_unlocked() || metadata.modified().ok()?.elapsed().ok()? > SURELY_DEAD)
    };
    for entry in fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten() {
        if is_abandoned(&entry.path()) == Some(true) {
            fs::remove_file(entry.path()).ok();
        }
    }
}

/// Whether a file can be made in `folder`. It also removes what killed writers left there.
pub(super) fn probe(folder: &Path) -> io::Result<()> {
    remove_abandoned_files(folder);
    let probe = temporary_in(folder);
    File::create_new(&probe).and_then(|_| fs::remove_file(&probe))
}

/// Writes a file under a hidden name and renames it, so that it is never seen half written. It keeps the permissions of a file
/// that it replaces.
pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let temporary = temporary_in(path.parent().unwrap_or(path));
    unfinished().push(temporary.clone());
    let attempt = File::create_new(&temporary).and_then(|file| {
        // Some file systems have no locks or no permissions, and neither is needed to write.
        file.try_lock().ok();
        fs::metadata(path).and_then(|old| file.set_permissions(old.permissions())).ok();
        let mut out = io::BufWriter::new(&file);
        write(&mut out)?;
        out.flush()?;
        file.sync_data()?;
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
    probe(path.parent().unwrap_or(path))
        .map_err(|error| bad!("cannot write {shown}: {error}; give a file in a folder that you may write to"))
}
