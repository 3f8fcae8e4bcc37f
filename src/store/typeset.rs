//! A table for a paper, in LaTeX or Markdown.

use super::table::{Cell, Table};
use crate::base::text;
use std::io;
use std::io::Write;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::decompose_canonical;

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
        let lines = lines(&columns, escape, latex_number);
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

/// Signs and letters that only the mathematical fonts have.
const MATHEMATICS: &str = r"≤ \le  ≥ \ge  ≠ \ne  ≈ \approx  ≡ \equiv  ± \pm  ∧ \wedge  ∨ \vee  ¬ \neg  → \to  ← \gets
    ↔ \leftrightarrow  ⇒ \Rightarrow  − -  × \times  · \cdot  √ \surd  ∞ \infty  ∈ \in  ∀ \forall  ∃ \exists  ⊕ \oplus
    ¹ ^1  ² ^2  ³ ^3  ⁴ ^4  ⁿ ^n  ° ^\circ  α \alpha  β \beta  γ \gamma  δ \delta  ε \varepsilon  ζ \zeta  η \eta
    θ \theta  κ \kappa  λ \lambda  μ \mu  µ \mu  ν \nu  ξ \xi  π \pi  ρ \rho  σ \sigma  τ \tau  φ \varphi  χ \chi  ψ \psi
    ω \omega  Γ \Gamma  Δ \Delta  Θ \Theta  Λ \Lambda  Π \Pi  Σ \Sigma  Φ \Phi  Ψ \Psi  Ω \Omega";
/// Signs and letters that the text font has.
const TEXT: &str = r"ß \ss  æ \ae  Æ \AE  œ \oe  Œ \OE  ø \o  Ø \O  ł \l  Ł \L  ı \i  – \textendash  — \textemdash
    ‘ \textquoteleft  ’ \textquoteright  “ \textquotedblleft  ” \textquotedblright  … \dots  \ \textbackslash
    ^ \textasciicircum  ~ \textasciitilde  < \textless  > \textgreater  | \textbar";
const ACCENTS: [(char, char); 11] = [
    ('\u{300}', '`'),
    ('\u{301}', '\''),
    ('\u{302}', '^'),
    ('\u{303}', '~'),
    ('\u{304}', '='),
    ('\u{306}', 'u'),
    ('\u{308}', '"'),
    ('\u{30a}', 'r'),
    ('\u{30b}', 'H'),
    ('\u{30c}', 'v'),
    ('\u{327}', 'c'),
];

/// A character that LaTeX's standard fonts lack is given by its code point, as in `U+4E2D`.
pub fn escape(text: &str) -> String {
    text.nfc().map(escape_character).collect::<String>().replace("--", "-{}-")
}

fn escape_character(c: char) -> String {
    match c {
        '#' | '$' | '%' | '&' | '_' | '{' | '}' => format!(r"\{c}"),
        // These two would be read as part of the `\\` before them.
        '[' | '*' => format!("{{{c}}}"),
        _ if c.is_control() || c.is_whitespace() => " ".into(),
        _ if c.is_ascii_alphanumeric() => c.into(),
        _ if let Some(command) = look_up(TEXT, c) => format!("{command}{{}}"),
        _ if c.is_ascii() => c.into(),
        _ if let Some(command) = look_up(MATHEMATICS, c) => format!("${command}$"),
        _ => accented(c).unwrap_or_else(|| format!(r"\texttt{{U+{:04X}}}", u32::from(c))),
    }
}

/// The word that follows `c` in a list of pairs.
fn look_up(pairs: &'static str, c: char) -> Option<&'static str> {
    let mut words = pairs.split_whitespace();
    std::iter::from_fn(|| words.next().zip(words.next()))
        .find_map(|(sign, command)| sign.starts_with(c).then_some(command))
}

fn accented(c: char) -> Option<String> {
    let mut parts = Vec::new();
    decompose_canonical(c, |part| parts.push(part));
    let [letter, mark] = parts[..] else { return None };
    let (_, command) = ACCENTS.iter().find(|(accent, _)| *accent == mark && letter.is_ascii_alphabetic())?;
    Some(format!(r"\{command}{{{letter}}}"))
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
    use super::escape;

    #[test]
    fn signs_accents_and_other_scripts_become_ascii() {
        assert_eq!(escape("a ≠ b ∧ c ∨ ¬d"), r"a $\ne$ b $\wedge$ c $\vee$ $\neg$d");
        assert_eq!(escape("Delaët, De\u{301}lai, Straße 中"), r#"Dela\"{e}t, D\'{e}lai, Stra\ss{}e \texttt{U+4E2D}"#);
        assert!(escape(&('\0'..'\u{3000}').collect::<String>()).is_ascii());
    }
}
