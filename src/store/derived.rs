//! The tables of a result folder. Each is written anew from the journal, unless that would lose anything.
//!
//! Replacing a table without losing a user's edits. The folder notes the checksum of every table that ringlab writes, and a
//! file with any other contents is kept under a new name.

use super::archive::Archive;
use super::clashes::Index;
use super::flaw::{FLAW_COLUMN, flaw_cell};
use super::folder::{Folder, JOURNAL};
use super::results::Results;
use super::shortfall::{DERIVED, HISTOGRAM, PROFILE, SUMMARY, Shortfall, TRIALS};
use super::table::{Cell, Table};
use crate::base::error::{Error, Result, require};
use crate::experiment::{Environment, Identity};
use std::cell::LazyCell;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, io};

impl Results {
    /// Everything in a result folder's journal, and in those of its shards.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = Folder::open(folder.as_ref())?;
        let (tabulated, mut archive) = (folder.tabulated(&[SUMMARY])?, folder.read_with_shards()?);
        folder.restore_flaws(&mut archive);
        let mut results = folder.results(&archive)?;
        results.warnings.extend(Shortfall::describe(&tabulated.shortfalls(&archive)));
        Ok(results)
    }
}

impl Folder {
    /// Refuses, before any work, a file of the user's where these experiments, or their `single` trials, are to have a table.
    /// `stored` is what the journal holds so far.
    pub fn prepare_tables<'a>(
        &self,
        mut experiments: impl Iterator<Item = &'a Identity>,
        single: bool,
        stored: &Archive,
    ) -> Result<()> {
        // Another process writes the journal before a table, so they are looked for in the other order.
        let is_there = |name: &str| self.path.join(name).metadata().is_ok_and(|file| file.len() > 0);
        let is_profile = |id: &Identity| !id.profile.is_empty();
        if experiments.any(is_profile) && is_there(PROFILE) {
            self.require_own(PROFILE, self.read()?.ledger.0.keys().any(is_profile))?;
        }
        if single && is_there(TRIALS) {
            let has_single = self.files()?.iter().any(|(path, _)| path.extension().is_some_and(|end| end == "raw"));
            self.require_own(TRIALS, has_single)?;
        }
        let results = LazyCell::new(|| self.results(stored).unwrap_or_default());
        DERIVED.into_iter().try_for_each(|name| {
            self.adopt_table(name, &|out| contents(name, stored, &results, &AtomicBool::default(), out))
        })
    }

    /// A table is ringlab's if the journal has what it is derived from, or if its checksum says so.
    fn require_own(&self, name: &str, is_in_journal: bool) -> Result<()> {
        require!(
            is_in_journal || matches!(self.author(name)?, Some((Author::Ringlab, _))),
            "{} is not what ringlab wrote there, and would be lost; move it, or give another folder",
            self.path.join(name).display()
        );
        Ok(())
    }

    /// Gives a warning if the table replaces an edited one.
    pub fn write_table(&self, name: &str, table: &Table) -> Result<Option<String>> {
        self.replace_table(name, &|out| table.write_csv(out))
    }

    /// Derives the tables from the journal, again if another process added to it meanwhile. So the last to finish
    /// leaves complete tables, whichever order they write in. It also gives a warning for each edited table that it kept.
    pub fn derive(&self, stop: &AtomicBool) -> Result<(Archive, Vec<String>)> {
        const MOST_ATTEMPTS: usize = 3;
        let (mut attempts, mut warnings) = (0, Vec::new());
        loop {
            let (tabulated, before, mut archive) = (self.tabulated(&DERIVED)?, self.files()?, self.read()?);
            self.restore_flaws(&mut archive);
            if let Some(loss) = Shortfall::describe(&tabulated.shortfalls(&archive)) {
                return Err(Error::Failed(format!(
                    "new trials are in the journal, but the tables are left as they were: {loss}"
                )));
            }
            let results = self.results(&archive)?;
            let has_profiles = archive.ledger.0.keys().any(|id| !id.profile.is_empty());
            let tables =
                [(SUMMARY, true), (HISTOGRAM, true), (PROFILE, has_profiles), (TRIALS, !archive.raw.is_empty())];
            for (name, _) in tables.into_iter().filter(|(_, has_rows)| *has_rows) {
                let written = self.replace_table(name, &|out| contents(name, &archive, &results, stop, out));
                warnings.extend(
                    written.map_err(|error| if stop.load(Ordering::Relaxed) { Error::Interrupted } else { error })?,
                );
            }
            attempts += 1;
            if attempts == MOST_ATTEMPTS || self.files()? == before {
                return Ok((archive, warnings));
            }
        }
    }
}

/// Writes the derived table of this name.
fn contents(
    name: &str,
    archive: &Archive,
    results: &Results,
    stop: &AtomicBool,
    out: &mut dyn Write,
) -> io::Result<()> {
    match name {
        SUMMARY => results.summary().write_csv(out),
        HISTOGRAM => results.histograms().write_csv(out),
        PROFILE => results.profiles().write_csv(out),
        _ => write_trials(archive, results, stop, out),
    }
}

/// A column for each metric of any experiment; a trial leaves the others empty.
fn write_trials(
    archive: &Archive,
    Results { labels, flaws, .. }: &Results,
    stop: &AtomicBool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut metrics: Vec<&String> = Vec::new();
    for metric in archive.raw.keys().flat_map(|id| &id.metrics) {
        if !metrics.contains(&metric) {
            metrics.push(metric);
        }
    }
    let mut csv = csv::Writer::from_writer(out);
    let fixed = ["protocol", "scheduler", "start", "n", "seed", "trial", "censored"];
    let has_faults = archive.raw.keys().any(|id| id.environment.is_some());
    let has_flaws = archive.raw.keys().any(|id| !flaws.of(&id.subject()).is_empty());
    let last = Environment::COLUMNS.into_iter().filter(|_| has_faults).chain(has_flaws.then_some(FLAW_COLUMN));
    let index: Index = archive.ledger.0.keys().collect();
    let columns: Vec<&str> =
        fixed.into_iter().chain(metrics.iter().map(|metric| metric.as_str())).chain(last).collect();
    csv.write_record(columns.iter().copied().chain(labels.headings(&columns).iter().map(String::as_str)))?;
    archive.for_each_raw(|id, block, trials| {
        if stop.load(Ordering::Relaxed) {
            return Err(io::Error::other("interrupted"));
        }
        let names = [&index.distinct(id).protocol, &id.scheduler, &id.start].map(|name| Cell::from(name).csv());
        let places: Vec<_> = metrics.iter().map(|metric| id.metrics.iter().position(|own| own == *metric)).collect();
        let environment = id.environment.map(|e| [e.faults.to_string(), e.window.to_string()]).unwrap_or_default();
        let last = if has_faults { &environment[..] } else { &[] };
        let flaw = has_flaws.then(|| flaw_cell(&flaws.of(&id.subject())));
        let further: Vec<String> = flaw.iter().chain(&labels.cells(&id.names())).map(Cell::csv).collect();
        for (trial, row) in block.trials().zip(trials) {
            let (censored, values) = (row[0], &row[1..]);
            let values: Vec<_> = places.iter().map(|place| values.get((*place)?)).collect();
            csv.serialize((&names, id.n, id.seed, trial, censored, values, last, &further))?;
        }
        Ok(())
    })?;
    csv.flush()
}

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
