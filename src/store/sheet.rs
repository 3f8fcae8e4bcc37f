//! A CSV file as people save it: any delimiter, a title above the header, empty rows, other names for the columns.

use super::numbers::{Notation, missing};
use crate::error::{Result, bad, require};
use csv::StringRecord;

/// Other names of the columns that are read.
const SYNONYMS: [(&str, &[&str]); 6] = [
    ("n", &["size", "ring", "ring_size", "processors", "nodes"]),
    ("mean", &["average", "avg"]),
    ("se", &["sem", "stderr", "std_err", "std_error", "standard_error", "s_e"]),
    ("sd", &["std", "stdev", "stddev", "std_dev", "standard_deviation"]),
    ("protocol", &["algorithm"]),
    ("scheduler", &["daemon"]),
];

/// The header is sought in this many lines.
const PREAMBLE: usize = 100;

pub struct Sheet {
    header: Vec<String>,
    delimiter: u8,
    rows: Vec<(u64, StringRecord)>,
    notation: Notation,
}

/// One row of a sheet.
pub struct Line<'a> {
    sheet: &'a Sheet,
    record: &'a StringRecord,
    /// Its line in the file, from 1.
    pub number: u64,
}

/// The records of `text` that are not empty, each with its line, from 1.
fn records(text: &str, delimiter: u8) -> impl Iterator<Item = (u64, StringRecord)> {
    let mut builder = csv::ReaderBuilder::new();
    builder.has_headers(false).flexible(true).delimiter(delimiter).trim(csv::Trim::All);
    // Text is valid UTF-8 and records may have any length, so reading cannot fail.
    let records = builder.from_reader(text.as_bytes()).into_records().flatten().map(move |record| {
        // The reader dates a record from the empty lines before it.
        let (byte, line) = record.position().map_or((0, 1), |at| (at.byte() as usize, at.line()));
        let line = line + text[byte..].bytes().take_while(|&b| b == b'\n').count() as u64;
        let unquoted =
            record.iter().map(|field| field.strip_prefix('"').and_then(|f| f.strip_suffix('"')).unwrap_or(field));
        (line, unquoted.filter(|field| delimiter != b' ' || !field.is_empty()).collect::<StringRecord>())
    });
    records.filter(|(_, record)| record.iter().any(|field| !field.is_empty()))
}

impl Sheet {
    /// A column's name in lower case, with `_` between words, without a unit in brackets, and not as a synonym.
    pub fn column_name(field: &str) -> String {
        let field = field.split(['(', '[']).next().unwrap_or_default().to_lowercase();
        let name =
            field.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        let known = SYNONYMS.iter().find(|(_, others)| others.contains(&name.as_str()));
        known.map_or(if name.starts_with("unnamed_") { String::new() } else { name }, |(known, _)| (*known).into())
    }

    /// The header is the first line with a column `key` that is followed by a row. A title can hold the word too, so
    /// spaces part columns only if no other delimiter gives a header.
    pub fn parse(text: &str, key: &str) -> Result<Self> {
        let starts = || {
            text.split_inclusive('\n').scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
        };
        let header_in = |line: &str, delimiter: u8| {
            let (_, record) = records(line, delimiter).next()?;
            let names: Vec<String> = record.iter().map(Self::column_name).collect();
            // The column's own name wins over a synonym's.
            let own = |name: &String| record.iter().any(|field| field.eq_ignore_ascii_case(name));
            let named = |(name, field): (&String, &str)| {
                if own(name) && !field.eq_ignore_ascii_case(name) { field.to_lowercase() } else { name.clone() }
            };
            let names: Vec<String> = names.iter().zip(&record).map(named).collect();
            let numbers = record.iter().any(|field| field.parse::<f64>().is_ok_and(f64::is_finite));
            (names.iter().filter(|name| !name.is_empty()).count() > 1
                && !numbers
                && names.iter().any(|name| name == key))
            .then_some(names)
        };
        let search = |delimiters: &[u8]| {
            let mut lines = starts().take(PREAMBLE).enumerate();
            lines.find_map(|(index, (at, line))| {
                delimiters.iter().find_map(|&d| Some((index as u64, at + line.len(), d, header_in(line, d)?)))
            })
        };
        let spaced = || {
            search(b" ").filter(|(_, at, _, header)| {
                records(&text[*at..], b' ').next().is_none_or(|row| row.1.len() >= header.len())
            })
        };
        let (above, at, delimiter, header) = search(b",;\t|").or_else(spaced).ok_or_else(|| {
            bad!(
                "no line is a header with a column {key} and another; begin with one, such as `n,mean,se` or `n,steps`"
            )
        })?;

        // R's `summarise(n = n())` calls the number of trials n.
        if let Some(other) = header.iter().find(|name| *name != key && Self::column_name(name) == key) {
            return Err(bad!(
                "line {}: both `{key}` and `{other}` could be the ring's size; rename the one that is not",
                above + 1
            ));
        }
        let mut rows: Vec<_> =
            records(&text[at..], delimiter).map(|(line, record)| (line + above + 1, record)).collect();
        let is_header = |record: &StringRecord| record.iter().map(Self::column_name).eq(header.iter().cloned());
        rows.retain(|(_, record)| !(is_header(record) || (record[0].starts_with('#') && record.len() < header.len())));
        // R's write.table gives its row names no column name.
        let numbered = rows.len() > 1
            && (1..).zip(&rows).all(|(k, (_, row))| row.len() == header.len() + 1 && row[0] == k.to_string());
        let header = if numbered { [vec![String::new()], header].concat() } else { header };
        let width = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        for (line, record) in &rows {
            require!(
                record.len() >= width && record.iter().skip(header.len()).all(str::is_empty),
                "line {line} has {} fields, and the header {}; complete or remove the row, and quote any field that \
                 holds a `{}`",
                record.len(),
                header.len(),
                char::from(delimiter).escape_debug()
            );
        }
        Ok(Self { header, delimiter, rows, notation: Notation::default() })
    }

    /// Where several metrics stand side by side, as in `mean_steps` or `steps_mean`, takes this one's columns.
    pub fn focus(&mut self, metric: &str) {
        let plain = |name: &str| {
            name.strip_suffix(&format!("_{metric}")).or(name.strip_prefix(&format!("{metric}_"))).map(Self::column_name)
        };
        for name in &mut self.header {
            *name = plain(name).filter(|plain| ["mean", "se", "sd"].contains(&plain.as_str())).unwrap_or(name.clone());
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.header.iter().map(String::as_str)
    }

    pub fn columns(&self) -> String {
        crate::text::listed(self.names().filter(|name| !name.is_empty()))
    }

    pub fn has(&self, column: &str) -> bool {
        self.names().any(|name| name == column)
    }

    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        self.rows.iter().map(|(number, record)| Line { sheet: self, record, number: *number })
    }

    /// Settles the decimal mark from the columns of whole numbers and of other numbers that will be read.
    pub fn learn_notation(&mut self, whole: &[&str], others: &[&str]) -> Result<()> {
        let (mut notation, mut commas) = (Notation::default(), false);
        for &column in whole.iter().chain(others) {
            let count = self.names().filter(|&name| name == column).count();
            require!(count <= 1, "{count} columns are named {column}; rename all but one");
            for line in self.lines() {
                commas |= line.text(column).contains(',');
                notation.observe(line.text(column), whole.contains(&column), line.number)?;
            }
        }
        // Semicolons are the sign of a locale in which a point may group digits.
        if self.delimiter != b';' && !commas {
            notation.presume_point();
        }
        self.notation = notation;
        Ok(())
    }
}

impl Line<'_> {
    /// Empty if there is no such column.
    pub fn text(&self, column: &str) -> &str {
        self.sheet.names().position(|name| name == column).and_then(|place| self.record.get(place)).unwrap_or("")
    }

    pub fn number(&self, column: &str) -> Result<f64> {
        self.sheet.notation.read(self.text(column), column, self.number)
    }

    pub fn optional(&self, column: &str) -> Result<Option<f64>> {
        (!missing(self.text(column))).then(|| self.number(column)).transpose()
    }

    pub fn whole(&self, column: &str) -> Result<u64> {
        if let Ok(exact) = self.text(column).parse() {
            return Ok(exact);
        }
        let value = self.number(column)?;
        let (line, text) = (self.number, self.text(column));
        require!(
            value.fract() == 0.0 && value < 1e19,
            "line {line}: {column} `{text}` is not a whole number; correct it"
        );
        Ok(value as u64)
    }
}
