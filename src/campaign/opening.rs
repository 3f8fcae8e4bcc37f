//! Making a result folder ready for a run, or for each of its shards.

use super::{Campaign, Experiment, Goal, Shard};
use crate::error::{Result, bad};
use crate::store::{Archive, Assignment, Files, Folder, Label, Ledger};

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
        self.existing()?.map_or_else(|| Ok(Archive::default()), |folder| folder.read())
    }

    fn existing(&self) -> Result<Option<Folder>> {
        Ok(self.folder.as_deref().map(Folder::inspect).transpose()?.flatten().filter(Folder::has_journal))
    }

    /// Refuses jobs that clash with what is `stored`, and then makes the folder.
    pub(super) fn open(&self, jobs: &[(Experiment, Goal)], stored: &mut Archive) -> Result<Opened> {
        let ids = || jobs.iter().map(|(experiment, _)| &experiment.id);
        stored.check_rules_of(ids())?;
        ids().try_for_each(|id| stored.ledger.entry(id).map(drop))?;
        self.check_shards(jobs)?;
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
        Ok(Opened { folder, files, labels, assignment: Assignment { shards: self.shard.count, trials, raw: self.raw } })
    }

    /// Refuses jobs that could not be merged with what the folder's shards have run, or are yet to.
    fn check_shards(&self, jobs: &[(Experiment, Goal)]) -> Result<()> {
        let Some(folder) = self.existing()? else { return Ok(()) };
        let (shards, mut all) = (Folder::read_all(&folder.shards()?)?, Ledger::default());
        let mut ids = shards.experiments().chain(jobs.iter().map(|(experiment, _)| &experiment.id));
        ids.try_for_each(|id| all.entry(id).map(drop))
    }

    /// Gives each shard a folder inside the campaign's, with the run's announcement and the stored trials of its share. So a
    /// shard need read no other, and a merge knows of a shard that never began.
    pub(crate) fn deal(&self) -> Result<()> {
        let path = self.folder.as_deref().ok_or_else(|| bad!("shards are dealt into a folder; add -o DIR"))?;
        let jobs = self.jobs_for_any_machine()?;
        let mut stored = self.existing()?.map_or_else(|| Ok(Archive::default()), |folder| folder.read_with_shards())?;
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
