//! An adversary that is written in the ring language: of the enabled processors, it moves the one with the greatest keys.

use super::expression::{Expr, Expressions};
use crate::base::diagnostic::Source;

#[derive(Clone)]
pub struct Preference {
    /// The text that errors point into.
    pub source: Source,
    pub expressions: Expressions,
    /// Each decides among the processors that tie on those before it.
    pub keys: Vec<Expr>,
    pub ties: Ties,
}

/// Who moves, once the keys have been compared.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Ties {
    /// Of those that tie on every key, the one with the least number.
    #[default]
    First,
    /// All of those.
    Together,
    /// Every enabled processor. The keys choose only among its own moves.
    Synchronously,
}

impl Ties {
    /// The words that may end an adversary.
    pub const WORDS: [(&str, Self); 2] = [("together", Self::Together), ("synchronously", Self::Synchronously)];
}
