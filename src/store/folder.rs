//! A result folder: a marker with the format's version, the journal, and the tables derived from it.

use super::atomic::{replace, unique_word};
use super::format;
use super::{Archive, Cell, Files, Journal, Label, Labels, Ledger, Results, Table};
use crate::error::{Error, Result, bad, require};
use crate::experiment::{Environment, Identity};
use crate::random::fingerprint;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{fs, sync::atomic::AtomicBool, sync::atomic::Ordering};

const MARKER: &str = "ringlab.json";
const JOURNAL: &str = "journal";
const PROTOCOLS: &str = "protocols";
const SWEEPS: &str = "sweeps";

#[derive(Serialize, Deserialize)]
struct Marker {
    format: u64,
    #[serde(default)]
    version: String,
    #[serde(default)]
    command: String,
}

impl Marker {
    fn read(folder: &Path) -> Result<Self> {
        let (shown, file) = (folder.display(), folder.join(MARKER));
        let text = fs::read(&file)
            .map_err(|error| bad!("{shown} is not a result folder ({MARKER}: {error}); give one that ringlab wrote"))?;
        let latest = format::LATEST;
        let marker: Self = serde_json::from_slice(&text).map_err(|error| {
            bad!("{} is damaged ({error}); restore it, or write {{\"format\": {latest}}} in it", file.display())
        })?;
        let format = marker.format;
        require!(
            (1..=latest).contains(&format),
            "{shown} has format {format}, and this ringlab reads formats 1 to {latest}; upgrade ringlab"
        );
        Ok(marker)
    }

    fn write(&self, folder: &Path) -> Result<()> {
        replace(&folder.join(MARKER), |out| writeln!(out, "{}", serde_json::to_string_pretty(self)?))
    }
}

impl Results {
    /// Everything in a result folder's journal.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = Folder::open(folder.as_ref())?;
        let archive = folder.read()?;
        Ok(Self { warnings: archive.damage, ..folder.results(&archive.ledger)? })
    }
}

pub struct Folder {
    path: PathBuf,
}

impl Folder {
    /// An existing result folder of a format that this version knows.
    pub fn open(path: &Path) -> Result<Self> {
        require!(path.is_dir(), "{} is not a folder; give one that `run -o` or `verify` wrote", path.display());
        Marker::read(path)?;
        Ok(Self { path: path.into() })
    }

    /// Whether `path` is a result folder or may become one. It changes nothing.
    pub fn inspect(path: &Path) -> Result<Option<Self>> {
        let shown = path.display();
        require!(!path.as_os_str().is_empty(), "the folder's name is empty; give one");
        require!(!path.exists() || path.is_dir(), "{shown} is a file; give a new or empty folder");
        // Another process may be making the folder now. It writes the marker first, so look for that last.
        let names = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.file_name());
        let other = names.map(|name| name.to_string_lossy().into_owned()).find(|name| !is_temporary(name));
        match other {
            None => Ok(None),
            Some(_) if path.join(MARKER).exists() => {
                let folder = Self::open(path)?;
                require!(
                    !path.join("summary.csv").exists() || folder.has_journal(),
                    "{shown} has tables but no {JOURNAL}/, so adding to it would lose them; give another folder"
                );
                Ok(Some(folder))
            }
            Some(other) => Err(bad!("{shown} holds something else ({other}); give a new or empty folder")),
        }
    }

    /// Opens a result folder for writing, or makes one; `command` is recorded in a new one.
    pub fn create(path: &Path, command: &str) -> Result<Self> {
        let unwritable = |error: &dyn std::fmt::Display| {
            bad!("cannot write to {}: {error}; give a folder that you may write to", path.display())
        };
        if Self::inspect(path)?.is_none() {
            fs::create_dir_all(path).map_err(|error| unwritable(&error))?;
            let marker = Marker { format: 1, version: env!("CARGO_PKG_VERSION").into(), command: command.into() };
            marker.write(path).map_err(|error| match error {
                Error::Io { source, .. } => unwritable(&source),
                other => other,
            })?;
        }
        let probe = path.join(JOURNAL).join(format!(".{}.tmp", unique_word()));
        fs::create_dir_all(path.join(JOURNAL))
            .and_then(|()| fs::write(&probe, ""))
            .and_then(|()| fs::remove_file(&probe))
            .map_err(|error| unwritable(&error))?;
        Ok(Self { path: path.into() })
    }

    /// Raises the folder's format, if these experiments need a later one. It must come before their first record.
    pub fn make_room_for<'a>(&self, experiments: impl IntoIterator<Item = &'a Identity>) -> Result<()> {
        self.raise_format(format::needed(experiments))
    }

    fn raise_format(&self, format: u64) -> Result<()> {
        let marker = Marker::read(&self.path)?;
        if format > marker.format { Marker { format, ..marker }.write(&self.path) } else { Ok(()) }
    }

    /// Keeps a copy of each ring file. The caller has seen that its rules are those of any trials that are here.
    pub fn keep(&self, files: &Files) -> Result<()> {
        files.iter().try_for_each(|(name, text)| self.write_bytes(&format!("{PROTOCOLS}/{name}.ring"), text.as_bytes()))
    }

    /// The copies that it keeps.
    pub fn ring_files(&self) -> Result<Files> {
        let read = |name: String| Ok((name.clone(), crate::text::read(&self.copy_of(&name))?.into()));
        self.stems(PROTOCOLS, ".ring").into_iter().map(read).collect()
    }

    /// The names of the files in a subfolder, in order and without their `extension`.
    fn stems(&self, subfolder: &str, extension: &str) -> BTreeSet<String> {
        let entries = fs::read_dir(self.path.join(subfolder)).into_iter().flatten().flatten();
        let stems = entries.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(extension)?.to_owned()));
        stems.filter(|stem| !stem.starts_with('.')).collect()
    }

    /// Keeps a sweep's labels. The file is named by its contents, so processes that share the folder never overwrite each other.
    pub fn keep_sweep(&self, labels: &[Label]) -> Result<()> {
        if labels.is_empty() {
            return Ok(());
        }
        self.raise_format(format::OF_SWEEPS)?;
        let text = serde_json::to_string(labels).expect("labels are plain text");
        self.write_bytes(&format!("{SWEEPS}/{}.json", fingerprint(&text)), text.as_bytes())
    }

    /// The labels of each sweep.
    pub fn sweeps(&self) -> Result<Vec<Vec<Label>>> {
        let read = |stem: String| {
            let path = self.path.join(SWEEPS).join(format!("{stem}.json"));
            serde_json::from_str(&crate::text::read(&path)?)
                .map_err(|error| bad!("{} is damaged ({error}); remove it, and run the sweep again", path.display()))
        };
        self.stems(SWEEPS, ".json").into_iter().map(read).collect()
    }

    /// The sums of a ledger, with what the folder keeps beside its journal.
    pub fn results(&self, ledger: &Ledger) -> Result<Results> {
        Ok(Results { files: self.ring_files()?, labels: self.labels()?, ..Results::of(ledger) })
    }

    fn labels(&self) -> Result<Labels> {
        Ok(self.sweeps()?.into_iter().flatten().collect())
    }

    /// Where the copy of a protocol's ring file is, if it has one.
    pub fn copy_of(&self, protocol: &str) -> PathBuf {
        self.path.join(PROTOCOLS).join(format!("{protocol}.ring"))
    }

    /// The command that made the folder.
    pub fn command(&self) -> Result<String> {
        Ok(Marker::read(&self.path)?.command)
    }

    pub fn has_journal(&self) -> bool {
        self.path.join(JOURNAL).is_dir()
    }

    /// A new part of the journal, for a process that runs shard number `shard`.
    pub fn journal(&self, shard: u64, command: &str) -> Journal {
        Journal::new(self.path.join(JOURNAL).join(format!("{shard:06}-{}.log", unique_word())), command)
    }

    /// The journal's files with their sizes, in order.
    fn files(&self) -> Result<Vec<(PathBuf, u64)>> {
        let (journal, mut files) = (self.path.join(JOURNAL), Vec::new());
        require!(self.has_journal(), "{} has no {JOURNAL}/; give the folder that the run wrote", self.path.display());
        for entry in fs::read_dir(&journal).map_err(Error::io("list", &journal))? {
            let path = entry.map_err(Error::io("list", &journal))?.path();
            let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
            if !hidden && path.extension().is_some_and(|extension| extension == "log" || extension == "raw") {
                files.push((path.clone(), fs::metadata(&path).map_err(Error::io("read", &path))?.len()));
            }
        }
        files.sort();
        Ok(files)
    }

    /// What the folders' journals hold together.
    pub fn read_all<'a>(folders: impl IntoIterator<Item = &'a Self>) -> Result<Archive> {
        let files = folders.into_iter().map(Self::files).collect::<Result<Vec<_>>>()?;
        Archive::read(files.into_iter().flatten().map(|(path, _)| path).collect())
    }

    pub fn read(&self) -> Result<Archive> {
        Self::read_all([self])
    }

    /// Replaces a file of the folder; `name` may have a folder in front.
    pub fn write(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<PathBuf> {
        let path = self.path.join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(Error::io("make the folder of", &path))?;
        replace(&path, write).map(|()| path)
    }

    pub fn write_table(&self, name: &str, table: &Table) -> Result<()> {
        let mut bytes = Vec::new();
        table.write_csv(&mut bytes).map_err(Error::io("write", &self.path))?;
        self.write_bytes(name, &bytes)
    }

    /// Leaves the file alone if it is right already.
    fn write_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        if fs::read(self.path.join(name)).is_ok_and(|old| old == bytes) {
            return Ok(());
        }
        self.write(name, |out| out.write_all(bytes)).map(drop)
    }

    /// Derives the tables from the journal, again if another process added to it meanwhile. So the last to finish
    /// leaves complete tables, whichever order they write in.
    pub fn derive(&self, stop: &AtomicBool) -> Result<Archive> {
        let mut attempts = 0;
        loop {
            let (before, archive) = (self.files()?, self.read()?);
            // Of two processes that made the folder at once, the later may have written an earlier format.
            self.make_room_for(archive.experiments())?;
            let results = Results { labels: self.labels()?, ..Results::of(&archive.ledger) };
            self.write_table("summary.csv", &results.summary())?;
            self.write_table("histogram.csv", &results.histograms())?;
            let profiles = results.profiles();
            if !profiles.rows.is_empty() {
                self.write_table("profile.csv", &profiles)?;
            }
            if !archive.raw.is_empty() {
                let written = self.write("trials.csv", |out| write_trials(&archive, &results.labels, stop, out));
                written.map_err(|error| if stop.load(Ordering::Relaxed) { Error::Interrupted } else { error })?;
            }
            attempts += 1;
            if attempts == 3 || self.files()? == before {
                return Ok(archive);
            }
        }
    }
}

fn is_temporary(name: &str) -> bool {
    name.starts_with('.') && name.ends_with(".tmp")
}

/// A column for each metric of any experiment; a trial leaves the others empty.
fn write_trials(archive: &Archive, labels: &Labels, stop: &AtomicBool, out: &mut dyn Write) -> io::Result<()> {
    let mut metrics: Vec<&String> = Vec::new();
    for metric in archive.raw.keys().flat_map(|id| &id.metrics) {
        if !metrics.contains(&metric) {
            metrics.push(metric);
        }
    }
    let mut csv = csv::Writer::from_writer(out);
    let fixed = ["protocol", "scheduler", "start", "n", "seed", "trial", "censored"];
    let has_faults = archive.raw.keys().any(|id| id.environment.is_some());
    let last = Environment::COLUMNS.into_iter().filter(|_| has_faults);
    let columns: Vec<&str> =
        fixed.into_iter().chain(metrics.iter().map(|metric| metric.as_str())).chain(last).collect();
    csv.write_record(columns.iter().copied().chain(labels.headings(&columns).iter().map(String::as_str)))?;
    archive.for_each_raw(|id, block, trials| {
        if stop.load(Ordering::Relaxed) {
            return Err(io::Error::other("interrupted"));
        }
        let names = [&id.protocol, &id.scheduler, &id.start].map(|name| Cell::from(name).csv());
        let places: Vec<_> = metrics.iter().map(|metric| id.metrics.iter().position(|own| own == *metric)).collect();
        let environment = id.environment.map(|e| [e.faults.to_string(), e.window.to_string()]).unwrap_or_default();
        let last = if has_faults { &environment[..] } else { &[] };
        let varied: Vec<String> = labels.cells(&id.names()).iter().map(Cell::csv).collect();
        for (trial, row) in block.trials().zip(trials) {
            let (censored, values) = (row[0], &row[1..]);
            let values: Vec<_> = places.iter().map(|place| values.get((*place)?)).collect();
            csv.serialize((&names, id.n, id.seed, trial, censored, values, last, &varied))?;
        }
        Ok(())
    })?;
    csv.flush()
}
