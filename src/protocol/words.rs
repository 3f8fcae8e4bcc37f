//! States and messages as words.

use rustc_hash::FxHashMap;
use std::cell::LazyCell;
use std::fmt::Debug;

/// A value as one word: its `Debug` form, with `/` between its fields.
pub fn word(value: impl Debug) -> String {
    format!("{value:?}").replace(' ', "").replace(',', "/")
}

/// Reads words by the protocol's `own` way, if it has one, and otherwise by spelling out `all` its values.
pub fn reader<T: Copy>(
    kind: &'static str,
    own: impl Fn(&str) -> Option<Result<T, String>>,
    all: impl FnOnce() -> Vec<T>,
    show: impl Fn(T) -> String,
) -> impl Fn(&str) -> Result<T, String> {
    let listed = LazyCell::new(move || {
        let values = all();
        (Dictionary::new(kind, values.iter().map(|&value| show(value)).collect()), values)
    });
    move |word| match own(word) {
        Some(read) => read.map_err(|examples| unknown_word(kind, word, &examples)),
        None => Ok(listed.1[listed.0.look_up(word)?]),
    }
}

pub fn unknown_word(kind: &str, word: &str, examples: &str) -> String {
    format!("`{word}` is not a {kind} on this ring; the {kind}s are {examples}")
}

/// The words of some values, in any letter case.
struct Dictionary {
    /// What the values are, such as `state`.
    kind: &'static str,
    places: FxHashMap<String, usize>,
    examples: String,
}

impl Dictionary {
    /// An error lists at most so many families of words.
    const EXAMPLES: usize = 12;

    fn new(kind: &'static str, words: Vec<String>) -> Self {
        // Words that differ only in their digits form a family, shown by its first and its last.
        let mut families: Vec<(String, &str, &str)> = Vec::new();
        for word in &words {
            let letters = word.replace(|c: char| c.is_ascii_digit(), "");
            match families.iter_mut().find(|family| family.0 == letters) {
                Some(family) => family.2 = word,
                None => families.push((letters, word, word)),
            }
        }
        let range = |(_, a, b): &(_, &str, &str)| if a == b { a.to_string() } else { format!("{a} to {b}") };
        let examples = crate::base::text::listed(families.iter().take(Self::EXAMPLES).map(range));
        Self { kind, examples, places: words.into_iter().map(|word| word.to_lowercase()).zip(0..).collect() }
    }

    /// The word's place among the words, or a sentence on what they are.
    fn look_up(&self, word: &str) -> Result<usize, String> {
        let Self { kind, places, examples } = self;
        let place = places.get(&word.to_lowercase()).copied();
        place.ok_or_else(|| unknown_word(kind, word, examples))
    }
}
