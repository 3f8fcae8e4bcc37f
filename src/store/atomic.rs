//! Files that are never seen half written.

use crate::error::{Error, Result};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// A word that no other writer has, on this host or another.
pub(super) fn unique_word() -> String {
    use std::hash::BuildHasher;
    format!("{:016x}", std::hash::RandomState::new().hash_one((std::process::id(), std::time::SystemTime::now())))
}

/// Writes a file under a hidden name and renames it, so that it is never seen half written.
pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let temporary = path.with_file_name(format!(".{}.tmp", unique_word()));
    let attempt = File::create_new(&temporary).and_then(|file| {
        let mut out = io::BufWriter::new(file);
        write(&mut out)?;
        out.into_inner()?.sync_data()?;
        fs::rename(&temporary, path)
    });
    if attempt.is_err() {
        fs::remove_file(&temporary).ok();
    }
    attempt.map_err(Error::io("write", path))
}
