//! Replacing a table without losing a user's edits. The folder notes the checksum of every table that ringlab writes, and a
//! file with any other contents is kept under a new name.

use super::folder::{Folder, JOURNAL};
use crate::base::error::{Error, Result};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// In the journal's folder: a line for each version of a table, with its name and its [`Checksum`].
const CHECKSUMS: &str = ".checksums";

/// Writes a table's bytes.
pub(super) type Contents<'a> = dyn Fn(&mut dyn Write) -> io::Result<()> + 'a;

/// Passes bytes on, and notes their CRC-32 and their number.
struct Checksum<W> {
    out: W,
    crc: crc32fast::Hasher,
    length: u64,
}

impl<W: Write> Write for Checksum<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.out.write(bytes)?;
        self.crc.update(&bytes[..count]);
        self.length += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

/// Writes the `contents` of table `name` to `out`, and gives their line of [`CHECKSUMS`].
fn checksum_line(name: &str, contents: &Contents, out: impl Write) -> io::Result<String> {
    let mut checksum = Checksum { out, crc: crc32fast::Hasher::new(), length: 0 };
    contents(&mut checksum)?;
    Ok(format!("{name} {:08x} {}", checksum.crc.finalize(), checksum.length))
}

#[derive(PartialEq)]
pub(super) enum Author {
    Ringlab,
    User,
    /// The folder has no checksum of the table, as those of formats 1 and 2 have none.
    Unknown,
}

impl Folder {
    fn checksums(&self) -> PathBuf {
        self.path.join(JOURNAL).join(CHECKSUMS)
    }

    /// Who last wrote a table, and its line of checksums, unless there is no such file or it is empty.
    pub(super) fn author(&self, name: &str) -> Result<Option<(Author, String)>> {
        let path = self.path.join(name);
        if !path.metadata().is_ok_and(|file| file.len() > 0) {
            return Ok(None);
        }
        let read = || checksum_line(name, &|out| io::copy(&mut File::open(&path)?, out).map(drop), io::sink());
        let line = crate::base::nfs::read_afresh(read).map_err(Error::io("read", &path))?;
        // A writer notes the checksum before it renames its table, so they are read in the other order.
        let noted = fs::read_to_string(self.checksums()).unwrap_or_default();
        let author = if noted.lines().any(|known| known == line) {
            Author::Ringlab
        } else if noted.lines().any(|known| known.split(' ').next() == Some(name)) {
            Author::User
        } else {
            Author::Unknown
        };
        Ok(Some((author, line)))
    }

    fn note_checksum(&self, line: &str) -> io::Result<()> {
        File::options().append(true).create(true).open(self.checksums())?.write_all(format!("{line}\n").as_bytes())
    }

    /// Takes a table that has no checksum for ringlab's, if it has just these `contents`.
    pub(super) fn adopt_table(&self, name: &str, contents: &Contents) -> Result<()> {
        let Some((Author::Unknown, line)) = self.author(name)? else { return Ok(()) };
        let adopt =
            || if checksum_line(name, contents, io::sink())? == line { self.note_checksum(&line) } else { Ok(()) };
        adopt().map_err(Error::io("write", &self.checksums()))
    }

    /// Writes a table. If that replaces a file that ringlab did not write, it gives a line on where that file is kept.
    pub(super) fn replace_table(&self, name: &str, contents: &Contents) -> Result<Option<String>> {
        let (path, mut kept) = (self.path.join(name), None);
        self.write(name, |out| {
            let new = checksum_line(name, contents, out)?;
            let old = self.author(name).map_err(io::Error::other)?;
            if old.as_ref().is_some_and(|(author, line)| *author != Author::Ringlab && *line != new) {
                kept = Some(keep_a_copy(&path)?);
            }
            if old == Some((Author::Ringlab, new.clone())) { Ok(()) } else { self.note_checksum(&new) }
        })?;
        Ok(kept.map(|copy| {
            format!("{} may have been edited, so that version is kept as {}", path.display(), copy.display())
        }))
    }
}

/// Copies `summary.csv` to `summary.edited.csv`, or to the first of `summary.edited-2.csv` and so on that is free.
fn keep_a_copy(path: &Path) -> io::Result<PathBuf> {
    let mut original = File::open(path)?;
    for number in 1u64.. {
        let name = path.with_extension(if number == 1 { "edited.csv".into() } else { format!("edited-{number}.csv") });
        let mut copy = match File::create_new(&name) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => continue,
            created => created?,
        };
        // Some file systems have no permissions.
        copy.set_permissions(original.metadata()?.permissions()).ok();
        return io::copy(&mut original, &mut copy).and_then(|_| copy.sync_data()).map(|()| name);
    }
    unreachable!("a folder has fewer than 2^64 files")
}
