//! A report's tables, and the findings that it opens with.

use super::canvas::escape;
use crate::base::text;
use crate::stats::Verdict;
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

/// More are left to the tables below.
const MOST_CURVES: usize = 10;

/// A sentence for each curve that has a law or a verdict: bounds that fail or are exceeded first, and then the curves of most sizes.
pub fn of_curves<'a>(curves: impl Iterator<Item = &'a Curve>) -> Vec<String> {
    let verdict =
        |curve: &Curve| curve.fit.claim.zip(curve.fit.verdict.filter(|verdict| *verdict != Verdict::Inconclusive));
    let mut telling: Vec<&Curve> = curves.filter(|curve| curve.fit.law.is_some() || verdict(curve).is_some()).collect();
    telling.sort_by_key(|curve| {
        std::cmp::Reverse((
            matches!(curve.fit.verdict, Some(Verdict::Exceeded | Verdict::Fails)),
            curve.fit.points.len(),
        ))
    });
    let sentence = |curve: &&Curve| {
        let law = curve.fit.law.map(|_| format!("the mean {} grow as {}", curve.metric, curve.fit.headline()));
        let judged = verdict(curve).map(|(claim, verdict)| match verdict {
            Verdict::Fails => format!("O({claim}) fails, since the protocol does not stabilize"),
            _ => format!("O({claim}) is {verdict}"),
        });
        format!("{}: {}.", curve.title(), law.into_iter().chain(judged).collect::<Vec<_>>().join("; "))
    };
    let rest = telling.len().checked_sub(MOST_CURVES).filter(|&rest| rest > 0);
    telling
        .iter()
        .take(MOST_CURVES)
        .map(sentence)
        .chain(rest.map(|rest| format!("The tables below have {rest} more.")))
        .collect()
}

/// How many rows of a table have each verdict, if it has such a column. The first column names those that are bad news.
pub fn of_verdicts(heading: &str, table: &Table) -> Option<String> {
    let column = table.columns.iter().position(|name| name == "verdict")?;
    let mut groups: Vec<(String, Vec<String>)> = Vec::new();
    for row in &table.rows {
        let [verdict, name] = [&row[column], &row[0]].map(Cell::text);
        match groups.iter_mut().find(|(known, _)| *known == verdict) {
            Some((_, names)) => names.push(name),
            None => groups.push((verdict, vec![name])),
        }
    }
    let count = |(verdict, mut names): (String, Vec<String>)| {
        let count = names.len();
        names.dedup();
        let named = ["fails", "exceeded"].contains(&&*verdict).then(|| format!(" ({})", text::listed(names)));
        format!("{count} {verdict}{}", named.unwrap_or_default())
    };
    (!groups.is_empty())
        .then(|| format!("{heading}: {}.", groups.into_iter().map(count).collect::<Vec<_>>().join("; ")))
}
