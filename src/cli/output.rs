//! Results to stdout, everything else to stderr.

use super::args::{Format, Printing};
use crate::error::{bad, require};
use crate::store::{Cell, Table};
use crate::{Error, Result, text};
use console::{Alignment, measure_text_width, pad_str};
use std::io::{self, Write};
use std::path::Path;

/// Names from a user's file must not drive the terminal.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', "\u{fffd}")
}

/// A line on stderr. A closed stderr is no reason to stop.
pub fn tell(message: impl AsRef<str>) {
    writeln!(io::stderr(), "{}", printable(message.as_ref())).ok();
}

pub fn warn(warnings: &[String]) {
    const MOST: usize = 20;
    warnings.iter().take(MOST).for_each(|warning| tell(format!("warning: {warning}")));
    if warnings.len() > MOST {
        tell(format!("warning: and {} more", warnings.len() - MOST));
    }
}

pub fn write(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    write(&mut out).and_then(|()| out.flush()).map_err(|source| Error::Io { action: "write to stdout".into(), source })
}

/// Refuses a file that is in the way or cannot be made, before the work that it is to hold.
pub fn check_writable(path: &Path, force: bool) -> Result<()> {
    let shown = path.display();
    require!(!path.exists() || path.is_file(), "{shown} is not a plain file; give a file's name");
    require!(force || !path.exists(), "{shown} exists; give another name, or --force to replace it");
    let probe = path.with_file_name(format!(".{}.tmp", std::process::id()));
    let made = std::fs::File::create_new(&probe).and_then(|_| std::fs::remove_file(&probe));
    made.map_err(|error| bad!("cannot write {shown}: {error}; give a file in a folder that you may write to"))
}

impl Printing {
    /// Prints the table in the format, or by default the text for people.
    pub fn print(self, table: &Table, for_people: impl FnOnce() -> String) -> Result<()> {
        write(|out| match self.format {
            Format::Csv => table.write_csv(out),
            Format::Json => table.write_json(out),
            Format::Latex => table.write_latex(out),
            Format::Markdown => table.write_markdown(out),
            Format::Table => out.write_all(printable(&for_people()).as_bytes()),
        })
    }
}

/// The table in columns, without those that are empty. Columns of figures are aligned to the right.
pub fn aligned(table: &Table) -> String {
    let show = |cell: &Cell| match cell {
        Cell::Empty => String::new(),
        Cell::Text(text) => text.replace('\n', " "),
        Cell::Whole(value) => text::grouped(*value),
        Cell::Number(value) => text::significant(*value, 4),
        Cell::Given(value) => value.to_string(),
    };
    let mut lines = vec![String::new(); table.rows.len() + 1];
    for (k, name) in table.columns.iter().enumerate() {
        let cells: Vec<String> = table.rows.iter().map(|row| show(&row[k])).collect();
        if cells.iter().all(String::is_empty) {
            continue;
        }
        let figures = cells.iter().all(|cell| {
            !cell.starts_with(|c: char| c.is_alphabetic() || c == '<') || ["inf", "exact"].contains(&&**cell)
        });
        let width = cells.iter().chain([name]).map(|cell| measure_text_width(cell)).max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip([name].into_iter().chain(&cells)) {
            *line += &pad_str(cell, width, if figures { Alignment::Right } else { Alignment::Left }, None);
            *line += "  ";
        }
    }
    lines.iter().map(|line| format!("{}\n", line.trim_end())).collect()
}

/// `text` in lines of at most 110 columns, each after `indent`.
pub fn wrapped(text: &str, indent: &str) -> String {
    let mut lines = vec![String::new()];
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if line.is_empty() || indent.len() + line.len() + word.len() <= 110 => {
                *line += &format!("{word} ")
            }
            _ => lines.push(format!("{word} ")),
        }
    }
    lines.iter().map(|line| format!("{indent}{}\n", line.trim_end())).collect()
}
