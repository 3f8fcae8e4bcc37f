//! The papers' claims, each with the experiment that tests it. docs/claims.md lists them.

mod claim;
mod classics;
mod comparison;
mod duality;
mod executions;
mod growth;
mod higham_myers;
mod johnen;
mod schedules;
mod service;
mod space;
mod sweep;

pub use claim::{Claim, table};

use crate::campaign::fits_table;
use crate::protocol::{higham_myers::HighamMyers, johnen::Johnen};
use crate::store::{Folder, Table};
use crate::{Campaign, Result, Results};

/// How much `verify` does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Effort {
    Quick,
    Full,
}

impl Effort {
    pub fn name(self) -> &'static str {
        self.pick("quick", "full")
    }

    fn pick<T>(self, quick: T, full: T) -> T {
        if self == Self::Quick { quick } else { full }
    }
}

pub struct Findings {
    pub results: Results,
    pub claims: Vec<Claim>,
    /// Every protocol's memory, growth law and service time.
    pub comparison: Table,
}

/// Tests every claim with the threads and the folder of `campaign`, and writes what it finds there. `announce` is told
/// when the sampling is over and the exhaustive checks begin.
pub fn verify(campaign: &Campaign, effort: Effort, announce: impl FnOnce()) -> Result<Findings> {
    let plans = [
        growth::plans(effort),
        johnen::plans(effort),
        service::plans(effort),
        classics::plans(effort),
        comparison::plans(effort),
    ];
    let mut results = campaign.with_plans(plans.concat()).run()?;
    // The largest rings have few trials on purpose, and the fits weigh them so.
    results.forget_too_few_trials();
    announce();
    let (rows, dataset) = (results.rows(), results.dataset());
    let curves = dataset.fit_with(&campaign.catalog, Some("steps"), None)?;
    let messages = growth::message_curves(&dataset)?;

    type Part<'a> = &'a (dyn Fn() -> Result<Vec<Claim>> + Sync);
    let parts: [Part; 8] = [
        &|| higham_myers::claims(HighamMyers::on, effort.pick(4, 5)),
        &|| Ok(growth::higham_myers_claims(&curves, &messages, &rows)),
        &|| Ok(space::higham_myers(HighamMyers::on)),
        &|| johnen::claims(effort, &rows),
        &|| Ok(growth::johnen_claims(&curves, &rows)),
        &|| Ok(service::claims(effort, &rows)),
        &|| Ok(space::johnen(Johnen::on)),
        &|| classics::claims(effort, &campaign.catalog, &rows),
    ];
    let claims = campaign.in_parallel(&parts, |part| part())?.concat();
    let comparison = comparison::table(&campaign.catalog, &curves, &rows)?;

    if let Some(folder) = campaign.folder.as_deref().map(Folder::open).transpose()? {
        folder.write_table("fits.csv", &fits_table(&[curves, messages].concat()))?;
        folder.write_table("claims.csv", &table(&claims))?;
        folder.write_table("protocols.csv", &comparison)?;
        for (name, contents) in claims.iter().filter_map(|claim| claim.file.as_ref()) {
            folder.write(name, |out| out.write_all(contents.as_bytes()))?;
        }
    }
    Ok(Findings { results, claims, comparison })
}

#[cfg(test)]
mod broken;
#[cfg(test)]
mod tests;
