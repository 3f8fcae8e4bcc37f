//! Numbers in place of the states or the messages of rules in Rust, so that the solver and the search are compiled once.

use super::rules::{FEW_STATES, Parsed};
use super::topology::Value;
use crate::ir::{RuleError, RuleResult};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::fmt::Debug;
use std::sync::{OnceLock, PoisonError, RwLock};

type Values<T> = IndexSet<T, FxBuildHasher>;

/// Gives every value that the start `random` can draw, unless its draws can fall in more than some number of ways.
type Lister<T> = dyn Fn(u64) -> Option<Vec<T>> + Send + Sync;

/// The numbers of values that are not in the list begin here.
const FIRST_UNLISTED: u64 = 1 << 32;

/// The values that the start `random` can draw are *listed*, and numbered from 0. A large ring can have too many to list, so
/// until somebody asks for the list, those are numbered as they are met, like values that it lacks.
pub struct Numbering<T> {
    /// The protocol's name, and `state` or `message`; for errors.
    protocol: &'static str,
    kind: &'static str,
    list: Box<Lister<T>>,
    is_short: OnceLock<bool>,
    listed: OnceLock<Values<T>>,
    unlisted: RwLock<Values<T>>,
    dictionary: OnceLock<Dictionary>,
}

impl<T: Value> Numbering<T> {
    pub fn new(
        protocol: &'static str,
        kind: &'static str,
        list: impl Fn(u64) -> Option<Vec<T>> + Send + Sync + 'static,
    ) -> Self {
        let (is_short, listed, unlisted, dictionary) = Default::default();
        Self { protocol, kind, list: Box::new(list), is_short, listed, unlisted, dictionary }
    }

    /// Whether the list is quickly made.
    pub fn is_short(&self) -> bool {
        *self.is_short.get_or_init(|| (self.list)(FEW_STATES).is_some())
    }

    pub fn listed(&self) -> &Values<T> {
        self.listed.get_or_init(|| (self.list)(u64::MAX).into_iter().flatten().collect())
    }

    pub fn number(&self, value: T) -> u64 {
        let listed = if self.is_short() { Some(self.listed()) } else { self.listed.get() };
        if let Some(number) = listed.and_then(|listed| listed.get_index_of(&value)) {
            return number as u64;
        }
        let known = self.unlisted.read().unwrap_or_else(PoisonError::into_inner).get_index_of(&value);
        let add = || self.unlisted.write().unwrap_or_else(PoisonError::into_inner).insert_full(value).0;
        FIRST_UNLISTED + known.unwrap_or_else(add) as u64
    }

    /// The number of a value that the rules have made. It is an error if there is a list, and that lacks it.
    pub fn checked_number(&self, value: T) -> RuleResult<u64> {
        let number = self.number(value);
        let is_lacking = number >= FIRST_UNLISTED && self.listed.get().is_some();
        if is_lacking { Err(never_drawn(self.protocol, &format!("{value:?}"))) } else { Ok(number) }
    }

    pub fn value(&self, number: u64) -> T {
        match number.checked_sub(FIRST_UNLISTED) {
            Some(place) => self.unlisted.read().unwrap_or_else(PoisonError::into_inner)[place as usize],
            None => self.listed()[number as usize],
        }
    }

    /// The number of a word's value: as the protocol's `own` reader has it, or else by comparing with every value's word.
    pub fn read(&self, word: &str, own: Option<Parsed<T>>, show: impl Fn(T) -> String) -> Parsed<u64> {
        if let Some(read) = own {
            return read.map(|value| self.number(value)).map_err(|examples| unknown_word(self.kind, word, &examples));
        }
        let words = || self.listed().iter().map(|&value| show(value)).collect();
        self.dictionary.get_or_init(|| Dictionary::new(self.kind, words())).look_up(word).map(|place| place as u64)
    }
}

/// The error of a protocol that makes a value which it does not list.
pub fn never_drawn(protocol: &str, value: &str) -> RuleError {
    RuleError::in_program(format!(
        "{protocol} makes {value}, which its start `random` never draws; that start must cover every state"
    ))
}

/// A value as one word: its `Debug` form, with `/` between its fields.
pub fn default_word(value: impl Debug) -> String {
    format!("{value:?}").replace(' ', "").replace(',', "/")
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
    /// An error lists at most this many families of words.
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
    fn look_up(&self, word: &str) -> Parsed<usize> {
        let Self { kind, places, examples } = self;
        let place = places.get(&word.to_lowercase()).copied();
        place.ok_or_else(|| unknown_word(kind, word, examples))
    }
}
