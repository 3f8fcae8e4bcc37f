//! `list`.

use super::args::Printing;
use super::output::wrapped;
use crate::protocol::Schedulers;
use crate::store::{Cell, Table, row};
use crate::{Catalog, Engine, Result, scheduler, text};

pub fn list(printing: Printing, catalog: &Catalog) -> Result<()> {
    let mut rows = Vec::new();
    for entry in &catalog.entries {
        let about = &entry.about;
        let under = match about.schedulers {
            Schedulers::Any => "any scheduler",
            Schedulers::Synchronous => "synchronous only",
            Schedulers::OneAtATime => "one mover a step",
        };
        rows.push(row!["protocol", "", about.name, format!("{}; n >= {}; {under}", about.summary, about.smallest)]);
        rows.push(row!["metrics", about.name, "", text::listed(&entry.metrics)]);
        rows.extend(about.parameters.iter().map(|(name, help)| row!["parameter", about.name, *name, *help]));
        rows.extend(about.all_starts().iter().map(|(name, help)| row!["start", about.name, *name, *help]));
        rows.extend(
            about
                .adversaries
                .iter()
                .map(|(name, help)| row!["scheduler", about.name, format!("adversary:{name}"), *help]),
        );
    }
    rows.extend(scheduler::FORMS.iter().map(|(name, help)| row!["scheduler", "", *name, *help]));
    rows.extend(Engine::ALL.map(|(_, name, help)| row!["engine", "", name, help]));
    let table = Table::new("kind,protocol,name,description", rows);
    printing.print(&table, || {
        let (mut text, mut section) = (String::new(), String::new());
        for cells in &table.rows {
            let [kind, protocol, name, help] = std::array::from_fn(|k| Cell::csv(&cells[k]));
            let label = match (kind.as_str(), protocol.is_empty()) {
                ("protocol", _) => format!("\n{name}"),
                (_, false) => format!("  {kind:10}{name}"),
                _ if section != kind => format!("\n{kind}s\n  {name}"),
                _ => format!("  {name}"),
            };
            let (indent, width) = (" ".repeat(30), 30 + label.rfind('\n').map_or(0, |at| at + 1));
            text += &wrapped(&help, &indent).replacen(&indent, &format!("{:width$}", format!("{label} ")), 1);
            section = if protocol.is_empty() { kind } else { String::new() };
        }
        text.trim_start().into()
    })
}
