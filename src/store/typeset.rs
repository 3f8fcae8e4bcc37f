//! A table for a paper, in LaTeX or Markdown.

use super::latex;
use super::table::{Cell, Table};
use crate::base::text;
use std::io;
use std::io::Write;

/// More than a sampled mean knows. CSV and JSON have every digit.
const DIGITS: usize = 6;

/// In LaTeX, a column with a longer text is set as a paragraph.
const LONGEST_LINE: usize = 48;

/// A column that is not empty.
struct Column<'a> {
    name: &'a str,
    cells: Vec<&'a Cell>,
}

impl Column<'_> {
    fn texts(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().filter_map(|cell| if let Cell::Text(text) = cell { Some(text.as_str()) } else { None })
    }

    fn has_figures(&self) -> bool {
        self.texts().all(str::is_empty)
    }
}

impl Table {
    /// A `tabular` that needs no package, without the empty columns, and with numbers to six digits.
    pub fn write_latex(&self, out: &mut dyn Write) -> io::Result<()> {
        let columns = self.filled_columns();
        let alignment = |column: &Column| match column.has_figures() {
            true => "r",
            false if column.texts().any(|text| text.chars().count() > LONGEST_LINE) => r"p{0.3\linewidth}",
            false => "l",
        };
        let lines = lines(&columns, latex::escape, latex_number);
        writeln!(out, "\\begin{{tabular}}{{{}}}\n\\hline", columns.iter().map(alignment).collect::<String>())?;
        for (k, cells) in lines.iter().enumerate() {
            writeln!(out, "{} \\\\{}", cells.join(" & "), if k == 0 { "\n\\hline" } else { "" })?;
        }
        writeln!(out, "\\hline\n\\end{{tabular}}")
    }

    /// A table in GitHub's Markdown, without the empty columns, and with numbers to six digits.
    pub fn write_markdown(&self, out: &mut dyn Write) -> io::Result<()> {
        let columns = self.filled_columns();
        let mut lines = lines(&columns, markdown_text, rounded);
        let rule = |column: &Column| if column.has_figures() { "---:" } else { "---" }.to_owned();
        lines.insert(1, columns.iter().map(rule).collect());
        lines.iter().try_for_each(|cells| writeln!(out, "| {} |", cells.join(" | ")))
    }

    /// A table without rows keeps all its columns.
    fn filled_columns(&self) -> Vec<Column<'_>> {
        let columns = self.columns.iter().enumerate();
        let columns = columns.map(|(k, name)| Column { name, cells: self.rows.iter().map(|row| &row[k]).collect() });
        columns
            .filter(|column| self.rows.is_empty() || column.cells.iter().any(|cell| !cell.text().is_empty()))
            .collect()
    }
}

/// The heading, and then each row.
fn lines(columns: &[Column], text: fn(&str) -> String, number: fn(f64) -> String) -> Vec<Vec<String>> {
    let show = |cell: &Cell| match cell {
        Cell::Empty => String::new(),
        Cell::Text(words) => text(words),
        Cell::Whole(value) => value.to_string(),
        Cell::Number(value) => number(*value),
        Cell::Given(value) => value.to_string(),
    };
    let heading = columns.iter().map(|column| text(column.name)).collect();
    let rows = 0..columns.first().map_or(0, |column| column.cells.len());
    [heading]
        .into_iter()
        .chain(rows.map(|row| columns.iter().map(|column| show(column.cells[row])).collect()))
        .collect()
}

/// Without the zeros that end a fraction.
fn rounded(value: f64) -> String {
    let digits = text::significant(value, DIGITS);
    let (front, power) = digits.split_at(digits.find('e').unwrap_or(digits.len()));
    let front = if front.contains('.') { front.trim_end_matches('0').trim_end_matches('.') } else { front };
    format!("{front}{power}")
}

fn latex_number(value: f64) -> String {
    let digits = rounded(value).replace("inf", r"\infty");
    match digits.split_once('e') {
        Some((front, power)) => format!(r"${front}\times10^{{{power}}}$"),
        None if value < 0.0 || value.is_infinite() => format!("${digits}$"),
        None => digits,
    }
}

fn markdown_text(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '|' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '&' | '~' | '$' | '^' => format!(r"\{c}"),
        c if c.is_control() => " ".into(),
        c => c.into(),
    };
    text.chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use crate::store::{Table, row};

    fn table() -> Table {
        let rows = [row!["[a]_1 & \\b|<i>\n", "", 12u64, 2.5e-14], row!["50%", "", 7u64, f64::INFINITY]];
        Table::new("name,nothing,n,ci_low", rows)
    }

    #[test]
    fn text_stays_text_in_latex() {
        let mut out = Vec::new();
        table().write_latex(&mut out).unwrap();
        let expected = r"\begin{tabular}{lrr}
\hline
name & n & ci\_low \\
\hline
{[}a]\_1 \& \textbackslash{}b\textbar{}\textless{}i\textgreater{}  & 12 & $2.5\times10^{-14}$ \\
50\% & 7 & $\infty$ \\
\hline
\end{tabular}
";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }

    #[test]
    fn text_stays_text_in_markdown() {
        let mut out = Vec::new();
        table().write_markdown(&mut out).unwrap();
        let expected = r"| name | n | ci\_low |
| --- | ---: | ---: |
| \[a\]\_1 \& \\b\|\<i\>  | 12 | 2.5e-14 |
| 50% | 7 | inf |
";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
