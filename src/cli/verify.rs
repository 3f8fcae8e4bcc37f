//! `verify`.

use super::args::VerifyArgs;
use super::caller::Caller;
use super::layout::{aligned, wrapped};
use super::report::name_of;
use crate::base::error::Result;
use crate::base::text;
use crate::campaign::Campaign;
use crate::catalog::Catalog;
use crate::claims;
use crate::claims::{Claim, Judgement, TABLES};
use crate::report::Report;
use std::path::Path;

pub fn verify(caller: &Caller, args: VerifyArgs, catalog: Catalog) -> Result<()> {
    let folder = args.output.unwrap_or_else(|| Path::new("ringlab-results").join(args.effort.name()));
    let (mut campaign, display) = caller.equip(&args.resources, Campaign::new([]).catalog(catalog).folder(&folder));
    // The gallery is tested with the crate.
    campaign.inspection = Some(Default::default());
    let findings = claims::verify(&campaign, args.effort, || {
        drop(display);
        if !args.resources.quiet {
            caller.tell("the trials are done; checking small rings exhaustively");
        }
    })?;
    caller.warn(findings.results.warnings());
    let name = name_of(&folder);
    let mut report = Report::new(&name, &findings.dataset, &findings.curves);
    for ((heading, _), table) in TABLES.into_iter().zip(findings.tables()) {
        report = report.table(heading, table);
    }
    let page = report.write(&folder)?;
    caller.print(args.printing, &claims::table(&findings.claims), || {
        let claims: String = findings.claims.iter().map(describe).collect();
        format!("{claims}\n{}\n{}", aligned(&findings.comparison), overview(&findings.claims))
    })?;
    let trials = text::grouped(findings.results.experiments().map(|(_, tally)| tally.trials()).sum::<u64>());
    caller.tell(format!(
        "\n{trials} trials; summary.csv, histogram.csv, fits.csv and claims.csv are in {}",
        folder.display()
    ));
    caller.tell(format!("the report is {}", page.display()));
    Ok(())
}

/// The verdicts in a few lines, for the end of the screen.
fn overview(claims: &[Claim]) -> String {
    let line = |verdict: Judgement| {
        let ids: Vec<_> = claims.iter().filter(|claim| claim.verdict == verdict).map(|claim| &claim.id).collect();
        let named = if verdict == Judgement::Holds { String::new() } else { wrapped(&text::listed(&ids), "      ") };
        (!ids.is_empty()).then(|| format!("{:3} {verdict}: {}\n{named}", ids.len(), verdict.meaning()))
    };
    Judgement::ALL.into_iter().filter_map(line).collect()
}

fn describe(claim: &Claim) -> String {
    let indent = " ".repeat(14);
    let heading = wrapped(&format!("{}: {} [{}]", claim.source, claim.statement, claim.id), &indent);
    heading.replacen(&indent, &format!("{:14}", claim.verdict), 1) + &wrapped(&claim.evidence, &format!("{indent}  "))
}
