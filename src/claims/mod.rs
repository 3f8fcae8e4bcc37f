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
    let results = campaign.with_plans(plans.concat()).run()?;
    announce();
    let (rows, curves) = (results.rows(), results.dataset().fit_with(&campaign.catalog, Some("steps"), None)?);

    type Part<'a> = &'a (dyn Fn() -> Result<Vec<Claim>> + Sync);
    let parts: [Part; 8] = [
        &|| higham_myers::claims(HighamMyers::on, effort.pick(4, 5)),
        &|| Ok(growth::claims("higham-myers", &curves, &rows)),
        &|| Ok(space::higham_myers(HighamMyers::on)),
        &|| johnen::claims(effort, &rows),
        &|| Ok(growth::claims("johnen", &curves, &rows)),
        &|| Ok(service::claims(effort, &rows)),
        &|| Ok(space::johnen(Johnen::on)),
        &|| classics::claims(effort, &campaign.catalog, &rows),
    ];
    let claims = campaign.in_parallel(&parts, |part| part())?.concat();
    let comparison = comparison::table(&campaign.catalog, &curves, &rows)?;

    if let Some(folder) = campaign.folder.as_deref().map(Folder::open).transpose()? {
        folder.write_table("fits.csv", &fits_table(&curves))?;
        folder.write_table("claims.csv", &table(&claims))?;
        folder.write_table("protocols.csv", &comparison)?;
        for (name, contents) in claims.iter().filter_map(|claim| claim.file.as_ref()) {
            folder.write(name, |out| out.write_all(contents.as_bytes()))?;
        }
    }
    Ok(Findings { results, claims, comparison })
}

#[cfg(test)]
mod tests;
