//! The journal: append-only files of checksummed records, one file to a writer, so that no lock is needed.

use super::archive::Archive;
use super::atomic::{replace, sync_name};
use super::flaw::{Flaw, Flaws};
use super::ledger::{Block, Blocks, Ledger, Tally};
use crate::base::error::{Error, Result};
use crate::experiment::{Identity, Outcome, Subject};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::io::Write;
use std::path::{Path, PathBuf};

/// The trials that a command was asked for, over all its shards.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Assignment {
    pub shards: u64,
    pub trials: Vec<(Identity, u64)>,
    /// Its single trials were asked for too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub raw: bool,
    /// For each place in `trials` whose goal is a precision: that share, as a decimal. Its trials there are the first prefix.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub precisions: BTreeMap<usize, String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub behaviours: BTreeSet<Behaviour>,
}

/// A hash of what a protocol in Rust does in some short trials. It stands in for a hash of the rules, which are compiled.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Behaviour {
    pub subject: Subject,
    pub n: u64,
    pub hash: String,
}

/// Every record stands alone, so that damage to one loses nothing else.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Record {
    Command {
        version: String,
        command: String,
        assignment: Assignment,
        /// Greater than that of every run that the folder knew of when this one began.
        #[serde(default)]
        serial: u64,
    },
    Flaw(Flaw),
    Tally {
        experiment: Identity,
        block: Block,
        tally: Tally,
    },
    /// For each trial: 1 if it is censored, then its metrics. Formats 1 and 2 pad those with zeros to four.
    Trials {
        experiment: Identity,
        block: Block,
        trials: Vec<Vec<u64>>,
    },
    /// Format 2 wraps some of its records in this.
    Format2(Box<Record>),
}

impl Record {
    /// The CRC-32 of the JSON in hexadecimal, a space, the JSON, a newline.
    pub fn append_to(self, lines: &mut Vec<u8>) {
        let json = serde_json::to_vec(&self).expect("a record has only strings and whole numbers");
        lines.extend(format!("{:08x} ", crc32fast::hash(&json)).bytes().chain(json).chain([b'\n']));
    }

    /// The record in a line, out of its wrapping, unless it is damaged.
    pub fn parse(line: &[u8]) -> Option<Self> {
        let (sum, json) = line.trim_ascii_end().split_at_checked(9)?;
        let intact = sum == format!("{:08x} ", crc32fast::hash(json)).as_bytes();
        let record = match intact.then(|| serde_json::from_slice(json).ok())?? {
            Self::Format2(record) => *record,
            record => record,
        };
        Some(record).filter(|record| match record {
            Self::Format2(_) => false,
            Self::Flaw(_) => true,
            Self::Command { assignment, .. } => assignment.shards > 0,
            Self::Tally { experiment, block, tally } => {
                let shaped = !tally.metrics.is_empty() && tally.metrics.len() == experiment.metrics.len();
                let counted = tally.stuck.unwrap_or(0) <= tally.censored && tally.censored <= block.count;
                block.on_grid() && shaped && counted && tally.metrics.iter().all(|metric| metric.is_of(block.count))
            }
            Self::Trials { experiment, block, trials } => {
                let shaped = trials.iter().all(|trial| trial.len() > experiment.metrics.len());
                block.on_grid() && shaped && trials.len() as u64 == block.count
            }
        })
    }
}

/// One process's part of a journal. Its files are made when there is something to write.
pub struct Journal {
    /// The tallies' file; the single trials are beside it.
    path: PathBuf,
    command: String,
    /// Tallies since the last flush.
    pending: Ledger,
    /// Whether single trials were appended since the last flush.
    has_unsynced_trials: bool,
    /// The size of the tallies' file, and its size when it was last compacted.
    written: u64,
    compacted: u64,
}

impl Journal {
    /// A file is rewritten with its blocks joined once it has grown by this much and fourfold.
    const SLACK: u64 = if cfg!(test) { 1 << 12 } else { 1 << 22 };

    pub(super) fn new(path: PathBuf, command: &str) -> Self {
        Self {
            path,
            command: command.into(),
            pending: Ledger::default(),
            has_unsynced_trials: false,
            written: 0,
            compacted: 0,
        }
    }

    fn append(path: &Path, lines: &[u8], durably: bool) -> Result<()> {
        let write =
            |mut file: File| file.write_all(lines).and_then(|()| if durably { file.sync_data() } else { Ok(()) });
        let is_new = !path.exists();
        File::options().append(true).create(true).open(path).and_then(write).map_err(Error::io("write", path))?;
        if is_new {
            sync_name(path);
        }
        Ok(())
    }

    fn command_record(&self, assignment: &Assignment, serial: u64) -> Record {
        let version = env!("CARGO_PKG_VERSION").into();
        Record::Command { version, command: self.command.clone(), assignment: assignment.clone(), serial }
    }

    pub fn announce(&mut self, assignment: &Assignment, serial: u64) -> Result<()> {
        let mut line = Vec::new();
        self.command_record(assignment, serial).append_to(&mut line);
        Self::append(&self.path, &line, true)
    }

    /// Stores those of the `flaws` that add to the `stored` ones.
    pub fn record_flaws(&mut self, flaws: &Flaws, stored: &Flaws) -> Result<()> {
        let mut lines = Vec::new();
        flaws
            .iter()
            .filter(|flaw| !stored.covers(flaw))
            .for_each(|flaw| Record::Flaw(flaw.clone()).append_to(&mut lines));
        if lines.is_empty() { Ok(()) } else { Self::append(&self.path, &lines, true) }
    }

    /// Keeps a tally for the next flush.
    pub fn record(&mut self, id: &Identity, block: Block, tally: Tally) {
        self.pending.entry(id).record(block, tally);
    }

    pub fn record_trials(&mut self, id: &Identity, block: Block, outcomes: &[Outcome]) -> Result<()> {
        let row = |outcome: &Outcome| [&[outcome.censored.into()], &outcome.values[..]].concat();
        self.append_trials(id, block, outcomes.iter().map(row).collect())
    }

    fn append_trials(&mut self, id: &Identity, block: Block, trials: Vec<Vec<u64>>) -> Result<()> {
        let mut line = Vec::new();
        Record::Trials { experiment: id.clone(), block, trials }.append_to(&mut line);
        self.has_unsynced_trials = true;
        Self::append(&self.path.with_extension("raw"), &line, false)
    }

    /// Takes in whatever `theirs` has and `mine` lacks.
    pub fn absorb(&mut self, theirs: &Archive, mine: &Archive) -> Result<()> {
        fn lacks<T>(held: Option<&Blocks<T>>, block: Block) -> bool {
            held.is_none_or(|held| !held.gaps(block.trials()).is_empty())
        }
        for (assignment, serial) in &theirs.assignments {
            if mine.assignments.get(assignment) < Some(serial) {
                self.announce(assignment, *serial)?;
            }
        }
        self.record_flaws(&theirs.flaws, &mine.flaws)?;
        for (id, blocks) in &theirs.ledger.0 {
            for (block, tally) in blocks.iter().filter(|(block, _)| lacks(mine.ledger.0.get(id), *block)) {
                self.record(id, *block, tally.clone());
            }
        }
        let raw = self.path.with_extension("raw");
        let copy = |id: &Identity, block, trials: &[Vec<u64>]| match lacks(mine.raw.get(id), block) {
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

    /// Puts the single trials and the pending tallies on the disk.
    pub fn flush(&mut self) -> Result<()> {
        if std::mem::take(&mut self.has_unsynced_trials) {
            Self::append(&self.path.with_extension("raw"), &[], true)?;
        }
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
        own.assignments
            .iter()
            .for_each(|(assignment, &serial)| self.command_record(assignment, serial).append_to(&mut lines));
        own.flaws.iter().for_each(|flaw| Record::Flaw(flaw.clone()).append_to(&mut lines));
        Self::lines(own.ledger, &mut lines);
        self.written = lines.len() as u64;
        self.compacted = lines.len() as u64;
        replace(&self.path, |out| out.write_all(&lines))
    }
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
        let id = serde_json::from_str::<Identity>(text).unwrap();
        let mut journal = Journal::new(path.clone(), "");
        for trial in 0..300 {
            let mut recorder = Recorder::default();
            recorder.record(trial, trial % 3);
            let tally = Tally {
                censored: 0,
                stuck: None,
                first_stuck: None,
                exact: false,
                metrics: vec![recorder.finish()],
                profile: Vec::new(),
            };
            journal.record(&id, Block { first: trial, count: 1 }, tally);
            journal.flush().unwrap();
        }
        assert!(std::fs::read_to_string(&path).unwrap().lines().count() < 60);
        let sum = Archive::read(vec![path]).unwrap().ledger.0[&id].sum_before(u64::MAX).unwrap();
        assert_eq!((sum.trials(), sum.metrics[0].moments.mean()), (300, 1.0));
    }
}
