//! Making a result folder ready for a run, or for each of its shards.

use super::{Campaign, Experiment, Goal, Shard};
use crate::error::{Result, bad};
use crate::store::{Archive, Assignment, Files, Folder, Label};

/// A run's folder, if it has one, and what that keeps beside the trials.
pub struct Opened {
    pub folder: Option<Folder>,
    pub files: Files,
    pub labels: Vec<Label>,
    pub assignment: Assignment,
}

impl Campaign {
    /// Refuses a folder that has trials of other rules under this protocol's name.
    pub(crate) fn check_folder(&self, protocol: &str) -> Result<()> {
        let named = self.catalog.named(protocol)?;
        self.stored()?.check_rules(&named.description().name, &named.description().rules)
    }

    /// What the folder holds already, if there is one. It changes nothing.
    pub(super) fn stored(&self) -> Result<Archive> {
        let folder = self.folder.as_deref().map(Folder::inspect).transpose()?.flatten();
        folder.filter(Folder::has_journal).map_or_else(|| Ok(Archive::default()), |folder| folder.read())
    }

    /// Refuses jobs that clash with what is `stored`, and then makes the folder.
    pub(super) fn open(&self, jobs: &[(Experiment, Goal)], stored: &mut Archive) -> Result<Opened> {
        let ids = || jobs.iter().map(|(experiment, _)| &experiment.id);
        stored.check_rules_of(ids())?;
        ids().try_for_each(|id| stored.ledger.entry(id).map(drop))?;
        let labels = self.labels()?;
        let files: Files = jobs.iter().filter_map(|(experiment, _)| experiment.trials.description().file()).collect();
        let folder = self.folder.as_deref().map(|path| Folder::create(path, &self.command)).transpose()?;
        if let Some(folder) = &folder {
            folder.check_tables(stored.ledger.0.keys(), self.raw || !stored.raw.is_empty())?;
            folder.make_room_for(ids())?;
            folder.keep(&files)?;
            folder.keep_sweep(&labels)?;
        }
        let trials = jobs.iter().map(|(experiment, goal)| (experiment.id.clone(), goal.first_prefix())).collect();
        Ok(Opened { folder, files, labels, assignment: Assignment { shards: self.shard.count, trials } })
    }

    /// Gives each shard a folder inside the campaign's, with the run's announcement and the stored trials of its share. So a
    /// shard need read no other, and a merge knows of a shard that never began.
    pub(crate) fn deal(&self) -> Result<()> {
        let path = self.folder.as_deref().ok_or_else(|| bad!("shards are dealt into a folder; add -o DIR"))?;
        let jobs = self.jobs_for_any_machine()?;
        let existing = Folder::inspect(path)?.filter(Folder::has_journal);
        let shards = existing.as_ref().map_or(Ok(Vec::new()), Folder::shards)?;
        let mut stored = Folder::read_all(existing.iter().chain(&shards))?;
        let Opened { assignment, .. } = self.open(&jobs, &mut stored)?;

        for index in 0..self.shard.count {
            self.limits().check_stop()?;
            let folder = Folder::create(&Folder::path_of_shard(path, index), &self.command)?;
            folder.make_room_for(assignment.trials.iter().map(|(id, _)| id))?;
            let (mut held, mut journal) = (folder.read()?, folder.journal(index, &self.command));
            if !held.assignments.contains(&assignment) {
                journal.announce(&assignment)?;
            }
            for (share, (id, _)) in (Shard { index, ..self.shard }).shares(&assignment).zip(&assignment.trials) {
                for gap in held.ledger.entry(id)?.gaps(share) {
                    stored.ledger.0[id]
                        .meeting(gap)
                        .try_for_each(|(block, tally)| journal.record(id, *block, tally.clone()))?;
                }
            }
            journal.flush()?;
        }
        Ok(())
    }
}
