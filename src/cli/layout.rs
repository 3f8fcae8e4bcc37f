//! Tables and paragraphs, laid out for a terminal.

use crate::base::text;
use crate::store::{Cell, Table};
use console::{Alignment, measure_text_width, pad_str};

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
