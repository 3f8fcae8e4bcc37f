//! The tables of a report.

use super::markup::escape;
use crate::base::text;
use crate::store::{Cell, Table, row};
use crate::study::Curve;

/// Without the columns that are empty.
pub fn html(table: &Table) -> String {
    let text = Cell::text;
    let used = |k: &usize| table.rows.iter().any(|row| !text(&row[*k]).is_empty());
    let columns: Vec<_> =
        (0..table.columns.len()).filter(used).map(|k| (k, escape(&table.columns[k].replace('_', " ")))).collect();
    let line = |row: &Vec<Cell>| {
        let cell = |(k, name): &(usize, String)| {
            let text = escape(&text(&row[*k]));
            format!("<td data-name=\"{name}\" class=\"{}\">{text}</td>", if name == "verdict" { &text } else { "" })
        };
        format!("<tr>{}</tr>\n", columns.iter().map(cell).collect::<String>())
    };
    let head: String = columns.iter().map(|(_, name)| format!("<th>{name}</th>")).collect();
    format!(
        "<table><thead><tr>{head}</tr></thead><tbody>\n{}</tbody></table>\n",
        table.rows.iter().map(line).collect::<String>()
    )
}

pub fn fits(curves: &[Curve]) -> Table {
    let has_several_protocols = curves.iter().any(|curve| curve.protocol != curves[0].protocol);
    let cells = |Curve { protocol, scheduler, start, group, class, fit, observations, .. }: &Curve| {
        let mut sizes: Vec<_> =
            [observations.first(), observations.last()].iter().flatten().map(|o| text::grouped(o.n)).collect();
        sizes.dedup();
        let [exponent, claim, verdict] = [
            fit.exponent.map(|e| e.to_string()),
            fit.claim.map(|c| format!("O({c})")),
            fit.verdict.map(|v| v.to_string()),
        ];
        row![
            has_several_protocols.then_some(protocol),
            scheduler,
            start,
            group,
            class,
            sizes.join(" to "),
            fit.headline(),
            exponent,
            claim,
            verdict,
            sentences(&fit.notes)
        ]
    };
    Table::new(
        "protocol,scheduler,start,group,class,n,fitted law,free exponent,claim,verdict,notes",
        curves.iter().map(cells),
    )
}

/// Notes begin in lower case and have no full stop, which suits a terminal but not a paragraph.
fn sentences(notes: &[String]) -> String {
    let sentence = |note: &String| {
        let (first, rest) = note.split_at_checked(1).unwrap_or(("", note));
        format!("{}{rest}.", first.to_uppercase())
    };
    notes.iter().map(sentence).collect::<Vec<_>>().join(" ")
}
