//! The papers' claims, each with the experiment that tests it.

mod growth;

use crate::campaign::fits_table;
use crate::store::{Folder, Table, row};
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

/// A row of `claims.csv`.
#[derive(Clone, Debug)]
pub struct Claim {
    pub id: String,
    pub source: String,
    pub statement: String,
    pub evidence: String,
    pub verdict: String,
}

pub struct Findings {
    pub results: Results,
    pub claims: Vec<Claim>,
}

pub fn table(claims: &[Claim]) -> Table {
    Table::new(
        "id,source,statement,evidence,verdict",
        claims.iter().map(|c| row![&c.id, &c.source, &c.statement, &c.evidence, &c.verdict]),
    )
}

/// Tests every claim with the threads and the folder of `campaign`, and writes the fits and the claims there.
pub fn verify(campaign: &Campaign, effort: Effort) -> Result<Findings> {
    let results = campaign.with_plans(growth::BOUNDS.iter().flat_map(|bound| bound.plans(effort)).collect()).run()?;
    let curves = results.dataset().fit_with(&campaign.catalog, Some("steps"), None)?;
    let claims: Vec<Claim> = growth::BOUNDS.iter().map(|bound| bound.judge(&curves, &results.rows())).collect();
    if let Some(folder) = campaign.folder.as_deref().map(Folder::open).transpose()? {
        folder.write_table("fits.csv", &fits_table(&curves))?;
        folder.write_table("claims.csv", &table(&claims))?;
    }
    Ok(Findings { results, claims })
}
