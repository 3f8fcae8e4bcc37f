//! The text form of a configuration: one word for each processor, from processor 0 on.

use super::Model;
use crate::error::{Result, bad, require};
use rustc_hash::FxHashMap;
use std::fmt::Debug;

/// The largest ring that a file may give: reading one lists the protocol's states, whose number may grow with n.
pub const LARGEST: usize = 1 << 20;

/// A value as one word: its `Debug` form, with `/` between its fields.
pub fn word(value: impl Debug) -> String {
    format!("{value:?}").replace(' ', "").replace(',', "/")
}

/// The words of a set of values, in any letter case.
pub struct Dictionary<T> {
    values: FxHashMap<String, T>,
    examples: String,
}

impl<T: Copy> Dictionary<T> {
    pub fn new(entries: impl Iterator<Item = (String, T)>) -> Self {
        let entries: Vec<_> = entries.collect();
        // Words that differ only in their digits form a family, shown by its first and its last.
        let mut families: Vec<(String, &str, &str)> = Vec::new();
        for (word, _) in &entries {
            let letters = word.replace(|c: char| c.is_ascii_digit(), "");
            match families.iter_mut().find(|family| family.0 == letters) {
                Some(family) => family.2 = word,
                None => families.push((letters, word, word)),
            }
        }
        let range = |(_, a, b): &(_, &str, &str)| if a == b { a.to_string() } else { format!("{a} to {b}") };
        let examples = crate::text::listed(families.iter().take(12).map(range));
        Self { examples, values: entries.into_iter().map(|(word, value)| (word.to_lowercase(), value)).collect() }
    }

    pub fn look_up(&self, what: &str, word: &str) -> std::result::Result<T, String> {
        let value = self.values.get(&word.to_lowercase()).copied();
        value.ok_or_else(|| format!("`{word}` is not a {what} on this ring; the {what}s are {}", self.examples))
    }
}

/// The configuration on one line.
pub fn show<M: Model>(model: &M, ring: &[M::Cell]) -> String {
    ring.iter().map(|&cell| model.show(cell)).collect::<Vec<_>>().join(" ")
}

/// The processors' words in `text`, each with its line. Spaces around `>` do not part words.
pub fn words(text: &str) -> Vec<(usize, String)> {
    let mut words: Vec<(usize, String)> = Vec::new();
    for (index, line) in text.lines().enumerate() {
        let line = line.split('#').next().unwrap_or_default();
        for word in line.split(|c: char| c.is_whitespace() || ",;\"".contains(c)).filter(|word| !word.is_empty()) {
            match words.last_mut() {
                Some((_, last)) if last.ends_with('>') || word.starts_with('>') => last.push_str(word),
                _ => words.push((index + 1, word.into())),
            }
        }
    }
    words
}

/// Reads a configuration; `source` names it in errors.
pub fn parse<M: Model>(model: &M, text: &str, source: &str) -> Result<Vec<M::Cell>> {
    let (n, words) = (model.n(), words(text));
    require!(n <= LARGEST, "a start file gives at most 2^20 processors; use a named start at n = {n}");
    require!(!words.is_empty(), "{source} has no processors; write one word for each, as docs/protocols.md shows");
    let mut read = model.reader();
    let cells = words.iter().map(|(line, word)| read(word).map_err(|why| bad!("{source}, line {line}: {why}")));
    let ring = cells.collect::<Result<Vec<_>>>();
    let count = words.len();
    match ring {
        Ok(_) if count != n => Err(bad!("{source} has {count} processors, but n is {n}; use -n {count}")),
        Err(error) if count != n => Err(bad!("{error} (and the file has {count} words, but n is {n})")),
        Ok(ring) if !model.admits(&ring) => {
            Err(bad!("{source} has no token, and {} needs one; add one", M::ABOUT.name))
        }
        ring => ring,
    }
}
