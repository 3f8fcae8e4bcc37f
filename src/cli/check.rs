//! `check`.

use super::args::CheckArgs;
use super::caller::Caller;
use super::layout::wrapped;
use crate::base::error::{Error, Result};
use crate::base::text;
use crate::campaign::{Campaign, Plan, parse_sizes};
use crate::catalog::Catalog;
use crate::exact::Options;
use crate::study::{Check, Checks};
use std::path::Path;

pub fn check(caller: &Caller, args: CheckArgs, catalog: &Catalog) -> Result<()> {
    let sizes = args.sizes.as_deref().map_or(Ok(Vec::new()), parse_sizes)?;
    let plan = Plan::new(&args.protocol, sizes).schedulers(&args.scheduler);
    let (campaign, display) = caller.equip(&args.resources, Campaign::new([plan]));
    let check = |plan: &Plan, options: Options| plan.check_with(catalog, args.start.as_deref(), options);
    let mut checks = campaign.solve_each(&display, check)?.swap_remove(0);
    save(caller, &mut checks, &args.output, &args.protocol);
    caller.print(args.printing, &checks.table(), || describe(&checks))?;
    checks.notes.iter().for_each(|note| caller.tell(format!("note: {note}")));
    let left_out = caller.report_refusals(&checks.refusals);
    match checks.rows.iter().filter(|row| !row.holds).count() {
        0 => left_out,
        failed => Err(Error::Failed(format!("{failed} of the {} checks failed", checks.rows.len()))),
    }
}

/// The verdicts are worth having even where no file can be written.
pub fn save(caller: &Caller, checks: &mut Checks, folder: &Path, protocol: &str) {
    if let Err(error) = checks.save(folder, &format!("{} trace {}", caller.program(), text::shell_word(protocol))) {
        caller.warn(&[format!("{error}; -o names another folder for the start files")]);
    }
}

/// For each scheduler, a line for each property. One that fails is shown on the smallest ring where it does.
pub fn describe(checks: &Checks) -> String {
    let blocks = checks.rows.chunk_by(|a, b| a.scheduler == b.scheduler).map(|rows| {
        let Check { protocol, scheduler, .. } = &rows[0];
        let mut text = match scheduler.as_str() {
            "worst" => format!("{protocol}, under every scheduler\n"),
            "worst:central" => format!("{protocol}, under every scheduler that moves one processor a step\n"),
            _ => format!("{protocol}, under {scheduler}\n"),
        };
        let mut properties: Vec<&String> = Vec::new();
        for Check { property, .. } in rows {
            if !properties.contains(&property) {
                properties.push(property);
                text += &lines(&rows.iter().filter(|row| row.property == *property).collect::<Vec<_>>());
            }
        }
        text
    });
    blocks.collect::<Vec<_>>().join("\n")
}

fn lines(rows: &[&Check]) -> String {
    const INDENT: &str = "         ";
    let sizes = |holds: bool| text::ranges(rows.iter().filter(|row| row.holds == holds).map(|row| row.n));
    let property = &rows[0].property;
    let Some(failure) = rows.iter().find(|row| !row.holds) else {
        return format!("  holds  {property}, at n = {}\n", sizes(true));
    };
    let besides =
        if rows.iter().any(|row| row.holds) { format!(", and not at {}", sizes(true)) } else { String::new() };
    // A command is never wrapped, so that it can be pasted.
    let replay = failure.command.as_ref().map_or_else(String::new, |command| format!("{INDENT}{command}\n"));
    format!("  fails  {property}, at n = {}{besides}\n{}{replay}", sizes(false), wrapped(&failure.evidence, INDENT))
}
