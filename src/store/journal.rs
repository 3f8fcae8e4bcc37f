//! The journal: append-only files of checksummed records, one file to a writer, so that no lock is needed.

use super::{Block, Blocks, Identity, Ledger, Tally};
use crate::engine::Outcome;
use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// The trials that a command was asked for, over all its shards.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Assignment {
    pub shards: u64,
    pub trials: Vec<(Identity, u64)>,
}

/// Every record stands alone, so that damage to one loses nothing else.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Record {
    Command {
        version: String,
        command: String,
        assignment: Assignment,
    },
    Tally {
        experiment: Identity,
        block: Block,
        tally: Tally,
    },
    /// For each trial: 1 if it is censored, then its metrics, then zeros.
    Trials {
        experiment: Identity,
        block: Block,
        trials: Vec<[u64; 5]>,
    },
}

impl Record {
    /// The CRC-32 of the JSON in hexadecimal, a space, the JSON, a newline.
    fn append_to(&self, lines: &mut Vec<u8>) {
        let json = serde_json::to_vec(self).expect("a record has only strings and whole numbers");
        lines.extend(format!("{:08x} ", crc32fast::hash(&json)).bytes().chain(json).chain([b'\n']));
    }

    fn parse(line: &[u8]) -> Option<Self> {
        let (sum, json) = line.trim_ascii_end().split_at_checked(9)?;
        let intact = sum == format!("{:08x} ", crc32fast::hash(json)).as_bytes();
        intact.then(|| serde_json::from_slice(json).ok())?.filter(|record| match record {
            Self::Command { assignment, .. } => assignment.shards > 0,
            Self::Tally { experiment, block, tally } => {
                let shaped = (1..=4).contains(&tally.metrics.len()) && tally.metrics.len() == experiment.metrics.len();
                block.on_grid() && shaped && tally.metrics.iter().all(|metric| metric.is_of(block.count))
            }
            Self::Trials { block, trials, .. } => block.on_grid() && trials.len() as u64 == block.count,
        })
    }
}

/// Everything that some journals hold, each trial once.
#[derive(Default)]
pub struct Archive {
    pub ledger: Ledger,
    /// Where the records of single trials are: a place in `files`, and an offset.
    pub raw: BTreeMap<Identity, Blocks<(usize, u64)>>,
    pub assignments: BTreeSet<Assignment>,
    /// A line for each damaged record.
    pub damage: Vec<String>,
    files: Vec<PathBuf>,
}

impl Archive {
    /// Names begin with the shard, so in their order neighbouring blocks meet and join early.
    pub(super) fn read(mut files: Vec<PathBuf>) -> Result<Self> {
        files.sort_by(|a, b| (a.file_name(), a).cmp(&(b.file_name(), b)));
        files.dedup();
        let mut archive = Self::default();
        for (place, path) in files.iter().enumerate() {
            let mut reader = BufReader::new(File::open(path).map_err(Error::io("read", path))?);
            let (mut line, mut offset) = (Vec::new(), 0);
            for number in 1.. {
                line.clear();
                match reader.read_until(b'\n', &mut line).map_err(Error::io("read", path))? {
                    0 => break,
                    _ => archive.take(&line, (place, offset), || format!("{}, line {number}", path.display()))?,
                }
                offset += line.len() as u64;
            }
        }
        Ok(Self { files, ..archive })
    }

    fn take(&mut self, line: &[u8], place: (usize, u64), name: impl Fn() -> String) -> Result<()> {
        match Record::parse(line) {
            Some(Record::Command { assignment, .. }) => _ = self.assignments.insert(assignment),
            Some(Record::Tally { experiment, block, tally }) => self.ledger.entry(&experiment)?.record(block, tally),
            Some(Record::Trials { experiment, block, .. }) => {
                self.raw.entry(experiment).or_default().insert(block, place);
            }
            None if line.ends_with(b"\n") => {
                self.damage.push(format!("{}: the record is damaged, and its trials do not count", name()))
            }
            None => self.damage.push(format!("{}: the record is unfinished, and its trials do not count", name())),
        }
        Ok(())
    }

    /// A line for each experiment of which only some single trials are stored.
    pub fn partly_raw(&self) -> Vec<String> {
        let line = |(id, raw): (&Identity, &Blocks<_>)| {
            let (single, all) = (raw.trials(), self.ledger.0.get(id)?.trials());
            (single < all).then(|| {
                format!("{id}: trials.csv has {single} of the {all} trials; run again with --raw for the rest")
            })
        };
        self.raw.iter().filter_map(line).collect()
    }

    /// Gives every stored single trial to `visit`, in order, a block at a time.
    pub(super) fn for_each_raw(
        &self,
        mut visit: impl FnMut(&Identity, Block, &[[u64; 5]]) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut line = Vec::new();
        for (id, blocks) in &self.raw {
            for &(block, (place, offset)) in blocks.iter() {
                let mut file = File::open(&self.files[place])?;
                file.seek(SeekFrom::Start(offset))?;
                line.clear();
                BufReader::new(file).read_until(b'\n', &mut line)?;
                let Some(Record::Trials { trials, .. }) = Record::parse(&line) else {
                    return Err(io::Error::other(format!("{} changed while it was read", self.files[place].display())));
                };
                visit(id, block, &trials)?;
            }
        }
        Ok(())
    }
}

/// One process's part of a journal. Its files are made when there is something to write.
pub struct Journal {
    /// The tallies' file; the single trials are beside it.
    path: PathBuf,
    command: String,
    /// Tallies since the last flush.
    pending: Ledger,
    /// The size of the tallies' file, and its size when it was last compacted.
    written: u64,
    compacted: u64,
}

impl Journal {
    /// A file is rewritten with its blocks joined once it has grown by this much and fourfold.
    const SLACK: u64 = if cfg!(test) { 1 << 12 } else { 1 << 22 };

    pub(super) fn new(path: PathBuf, command: &str) -> Self {
        Self { path, command: command.into(), pending: Ledger::default(), written: 0, compacted: 0 }
    }

    fn append(path: &Path, lines: &[u8], durably: bool) -> Result<()> {
        let write =
            |mut file: File| file.write_all(lines).and_then(|()| if durably { file.sync_data() } else { Ok(()) });
        File::options().append(true).create(true).open(path).and_then(write).map_err(Error::io("write", path))
    }

    fn command_record(&self, assignment: &Assignment) -> Record {
        let version = env!("CARGO_PKG_VERSION").into();
        Record::Command { version, command: self.command.clone(), assignment: assignment.clone() }
    }

    pub fn announce(&mut self, assignment: &Assignment) -> Result<()> {
        let mut line = Vec::new();
        self.command_record(assignment).append_to(&mut line);
        Self::append(&self.path, &line, false)
    }

    /// Keeps a tally for the next flush.
    pub fn record(&mut self, id: &Identity, block: Block, tally: Tally) -> Result<()> {
        self.pending.entry(id).map(|blocks| blocks.record(block, tally))
    }

    pub fn record_trials(&mut self, id: &Identity, block: Block, outcomes: &[Outcome]) -> Result<()> {
        let row = |&Outcome { censored, values: [a, b, c, d] }| [censored.into(), a, b, c, d];
        self.append_trials(id, block, outcomes.iter().map(row).collect())
    }

    fn append_trials(&mut self, id: &Identity, block: Block, trials: Vec<[u64; 5]>) -> Result<()> {
        let mut line = Vec::new();
        Record::Trials { experiment: id.clone(), block, trials }.append_to(&mut line);
        Self::append(&self.path.with_extension("raw"), &line, false)
    }

    /// Takes in whatever `theirs` has and `mine` lacks.
    pub fn absorb(&mut self, theirs: &Archive, mine: &Archive) -> Result<()> {
        fn lacks<T>(held: Option<&Blocks<T>>, block: Block) -> bool {
            held.is_none_or(|held| !held.gaps(block.trials()).is_empty())
        }
        theirs.assignments.difference(&mine.assignments).try_for_each(|assignment| self.announce(assignment))?;
        for (id, blocks) in &theirs.ledger.0 {
            for (block, tally) in blocks.iter().filter(|(block, _)| lacks(mine.ledger.0.get(id), *block)) {
                self.record(id, *block, tally.clone())?;
            }
        }
        let raw = self.path.with_extension("raw");
        let copy = |id: &Identity, block, trials: &[[u64; 5]]| match lacks(mine.raw.get(id), block) {
            true => self.append_trials(id, block, trials.to_vec()).map_err(io::Error::other),
            false => Ok(()),
        };
        theirs.for_each_raw(copy).map_err(Error::io("copy single trials to", &raw))?;
        self.flush()
    }

    fn lines(ledger: Ledger, lines: &mut Vec<u8>) {
        for (id, blocks) in &ledger.0 {
            for (block, tally) in blocks.iter() {
                Record::Tally { experiment: id.clone(), block: *block, tally: tally.clone() }.append_to(lines);
            }
        }
    }

    /// Puts the pending tallies on the disk.
    pub fn flush(&mut self) -> Result<()> {
        let mut lines = Vec::new();
        Self::lines(std::mem::take(&mut self.pending), &mut lines);
        if lines.is_empty() {
            return Ok(());
        }
        Self::append(&self.path, &lines, true)?;
        self.written += lines.len() as u64;
        if self.compacted == 0 {
            self.compacted = self.written;
        } else if self.written > 4 * self.compacted + Self::SLACK {
            self.compact()?;
        }
        Ok(())
    }

    /// Keeps a week's journal as small as a minute's. A reader sees the old file or the new, with the same trials.
    fn compact(&mut self) -> Result<()> {
        let (own, mut lines) = (Archive::read(vec![self.path.clone()])?, Vec::new());
        own.assignments.iter().for_each(|assignment| self.command_record(assignment).append_to(&mut lines));
        Self::lines(own.ledger, &mut lines);
        (self.written, self.compacted) = (lines.len() as u64, lines.len() as u64);
        replace(&self.path, |out| out.write_all(&lines))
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::stats::Recorder;

    #[test]
    fn compaction_keeps_every_trial_in_a_small_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.log");
        let text = r#"{"protocol":"p","scheduler":"s","start":"r","seed":0,"measure":"service","n":3,"limit":9,
            "configuration":"","metrics":["steps"]}"#;
        let (id, mut journal) = (serde_json::from_str::<Identity>(text).unwrap(), Journal::new(path.clone(), ""));
        for trial in 0..300 {
            let mut recorder = Recorder::default();
            recorder.record(trial, trial % 3);
            let tally = Tally { censored: 0, metrics: vec![recorder.finish()], profile: Vec::new() };
            journal.record(&id, Block { first: trial, count: 1 }, tally).unwrap();
            journal.flush().unwrap();
        }
        assert!(fs::read_to_string(&path).unwrap().lines().count() < 60);
        let sum = Archive::read(vec![path]).unwrap().ledger.0[&id].sum_before(u64::MAX).unwrap();
        assert_eq!((sum.trials(), sum.metrics[0].moments.mean()), (300, 1.0));
    }
}
