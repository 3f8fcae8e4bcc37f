//! Reading journals.

use super::record::Record;
use super::{Assignment, Block, Blocks, Ledger};
use crate::error::{Error, Result};
use crate::experiment::Identity;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::PathBuf;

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
            Some(Record::Format2(_)) | None => self.damage.push(format!(
                "{}: the record is {}, and is skipped; its command runs the trials again if they are still missing",
                name(),
                if line.ends_with(b"\n") { "damaged" } else { "unfinished" }
            )),
        }
        Ok(())
    }

    /// Every experiment that some record names.
    pub fn experiments(&self) -> impl Iterator<Item = &Identity> {
        let assigned = self.assignments.iter().flat_map(|assignment| &assignment.trials).map(|(id, _)| id);
        self.ledger.0.keys().chain(self.raw.keys()).chain(assigned)
    }

    /// Refuses other rules under the name of any experiment here, even one that a run has only announced: its trials may
    /// be under way.
    pub fn check_rules(&self, protocol: &str, rules: &str) -> Result<()> {
        self.experiments().try_for_each(|id| id.check_rules(protocol, rules))
    }

    /// The same for the rules of some experiments, each version once.
    pub fn check_rules_of<'a>(&self, experiments: impl IntoIterator<Item = &'a Identity>) -> Result<()> {
        let versions: BTreeSet<_> = experiments.into_iter().map(|id| (&id.protocol, &id.rules)).collect();
        versions.into_iter().try_for_each(|(protocol, rules)| self.check_rules(protocol, rules))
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
        mut visit: impl FnMut(&Identity, Block, &[Vec<u64>]) -> io::Result<()>,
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
