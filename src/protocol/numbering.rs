//! Numbers in place of a protocol's own values, so that the solver and the search are compiled once.

use super::ring::Value;
use rustc_hash::FxHashMap;

/// A value's place in a [`Numbering`].
pub type Number = u32;

/// Some values, numbered from 0 in the order in which they came.
pub struct Numbering<T> {
    values: Vec<T>,
    numbers: FxHashMap<T, Number>,
}

impl<T: Value> Numbering<T> {
    pub fn of(values: impl IntoIterator<Item = T>) -> Self {
        let mut numbering = Self { values: Vec::new(), numbers: FxHashMap::default() };
        values.into_iter().for_each(|value| _ = numbering.add(value));
        numbering
    }

    /// The value's number, which it gets now if it has none.
    pub fn add(&mut self, value: T) -> Number {
        *self.numbers.entry(value).or_insert_with(|| {
            self.values.push(value);
            self.values.len() as Number - 1
        })
    }

    pub fn number(&self, value: &T) -> Option<Number> {
        self.numbers.get(value).copied()
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }

    pub fn value(&self, number: Number) -> T {
        self.values[number as usize]
    }
}

/// Values as numbers and back, whether or not they are listed.
pub struct Codec<T> {
    pub value: Box<dyn Fn(u64) -> T + Send + Sync>,
    /// `None` for a value that has no number.
    pub number: Box<dyn Fn(T) -> Option<u64> + Send + Sync>,
}

impl<T: Value> From<Numbering<T>> for Codec<T> {
    fn from(numbering: Numbering<T>) -> Self {
        let Numbering { values, numbers } = numbering;
        Self {
            value: Box::new(move |number| values[number as usize]),
            number: Box::new(move |value| numbers.get(&value).map(|&number| number.into())),
        }
    }
}
