//! `verify`.

use super::args;
use super::output::{tell, warn, wrapped};
use crate::claims::{self, Claim};
use crate::{Campaign, Catalog, Result, text};
use std::path::Path;

pub fn verify(args: args::Verify, catalog: Catalog) -> Result<()> {
    let folder = args.output.unwrap_or_else(|| Path::new("ringlab-results").join(args.effort.name()));
    let (campaign, display) = args.resources.equip(Campaign::new([]).catalog(catalog).folder(&folder));
    let findings = claims::verify(&campaign, args.effort)?;
    drop(display);
    warn(findings.results.warnings());
    args.printing.print(&claims::table(&findings.claims), || findings.claims.iter().map(describe).collect())?;
    let trials: u64 = findings.results.tallies.iter().map(|(_, tally)| tally.trials()).sum();
    tell(format!(
        "\n{} trials; summary.csv, histogram.csv, fits.csv and claims.csv are in {}",
        text::grouped(trials),
        folder.display()
    ));
    Ok(())
}

fn describe(claim: &Claim) -> String {
    let indent = " ".repeat(14);
    let heading = wrapped(&format!("{}: {}", claim.source, claim.statement), &indent);
    heading.replacen(&indent, &format!("{:14}", claim.verdict), 1) + &wrapped(&claim.evidence, &format!("{indent}  "))
}
