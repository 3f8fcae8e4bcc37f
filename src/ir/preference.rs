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
    /// All that tie on every key move. Otherwise the one with the least number does.
    pub together: bool,
}
