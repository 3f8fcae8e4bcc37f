//! The tables of a result folder. Each is written anew from the journal, and never over a file of the user's.

use super::{Archive, Cell, Folder, Labels, Results, Table};
use crate::error::{Error, Result, require};
use crate::experiment::{Environment, Identity};
use std::fs::File;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};

/// Unlike the summary and the histogram, these are not in every folder, so a user may have taken their names.
const TRIALS: &str = "trials.csv";
const PROFILE: &str = "profile.csv";

/// A table is known for ringlab's by so many of its first columns, which no release changes.
const TELLING_COLUMNS: usize = 3;
const OF_EXPERIMENTS: &str = "protocol,scheduler,start";

impl Folder {
    /// Refuses, before any work, a file that is in the way of the tables of these experiments, or of `single` trials.
    pub fn check_tables<'a>(&self, mut experiments: impl Iterator<Item = &'a Identity>, single: bool) -> Result<()> {
        // Another process writes the journal before a table, so they are looked for in the other order.
        let is_there = |name: &str| self.path.join(name).metadata().is_ok_and(|file| file.len() > 0);
        let is_profile = |id: &Identity| !id.profile.is_empty();
        if experiments.any(is_profile) && is_there(PROFILE) {
            self.require_own(PROFILE, self.read()?.ledger.0.keys().any(is_profile))?;
            self.check_own(PROFILE, OF_EXPERIMENTS)?;
        }
        if single && is_there(TRIALS) {
            let has_single = self.files()?.iter().any(|(path, _)| path.extension().is_some_and(|end| end == "raw"));
            self.require_own(TRIALS, has_single)?;
            self.check_own(TRIALS, OF_EXPERIMENTS)?;
        }
        Ok(())
    }

    /// Refuses a file that does not begin with these `columns`, unless it is empty.
    fn check_own(&self, name: &str, columns: &str) -> Result<()> {
        let mut head = Vec::new();
        File::open(self.path.join(name)).and_then(|file| file.take(columns.len() as u64).read_to_end(&mut head)).ok();
        self.require_own(name, head.is_empty() || head == columns.as_bytes())
    }

    fn require_own(&self, name: &str, is_own: bool) -> Result<()> {
        let path = self.path.join(name);
        require!(
            is_own,
            "{} is not what ringlab wrote there, and would be lost; move it, or give another folder",
            path.display()
        );
        Ok(())
    }

    pub fn write_table(&self, name: &str, table: &Table) -> Result<()> {
        self.check_own(name, &table.columns[..TELLING_COLUMNS].join(","))?;
        self.write_bytes(name, &csv(table))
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
            self.write_bytes("summary.csv", &csv(&results.summary()))?;
            self.write_bytes("histogram.csv", &csv(&results.histograms()))?;
            let profiles = results.profiles();
            if !profiles.rows.is_empty() {
                self.write_table(PROFILE, &profiles)?;
            }
            if !archive.raw.is_empty() {
                self.check_own(TRIALS, OF_EXPERIMENTS)?;
                let written = self.write(TRIALS, |out| write_trials(&archive, &results.labels, stop, out));
                written.map_err(|error| if stop.load(Ordering::Relaxed) { Error::Interrupted } else { error })?;
            }
            attempts += 1;
            if attempts == 3 || self.files()? == before {
                return Ok(archive);
            }
        }
    }
}

fn csv(table: &Table) -> Vec<u8> {
    let mut bytes = Vec::new();
    table.write_csv(&mut bytes).expect("memory takes any write");
    bytes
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
