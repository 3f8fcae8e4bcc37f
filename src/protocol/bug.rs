//! A mistake of a protocol that shows only when a rule runs, such as a value out of range.

use crate::base::error::Error;
use std::sync::Arc;

/// It ends the trial, and then the command. It is one word, so that the loops that may meet one stay small.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RuleError(Arc<Report>);

#[derive(Debug, PartialEq, Eq, Hash)]
struct Report {
    text: String,
    is_input: bool,
}

/// What a rule gives, unless it has a bug.
pub type RuleResult<T> = Result<T, RuleError>;

impl RuleError {
    /// Of rules that the user gave. The first line of `text` says it all; any others show the place.
    pub fn in_input(text: String) -> Self {
        Self(Arc::new(Report { text, is_input: true }))
    }

    /// Of rules that were compiled in.
    pub fn in_program(text: String) -> Self {
        Self(Arc::new(Report { text, is_input: false }))
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    pub fn headline(&self) -> &str {
        self.text().lines().next().unwrap_or_default()
    }

    /// The same, with a line on where it was met.
    pub fn noting(&self, note: &str) -> Self {
        Self(Arc::new(Report { text: format!("{}\n  = note: {note}", self.text()), is_input: self.0.is_input }))
    }
}

impl From<RuleError> for Error {
    fn from(rule_error: RuleError) -> Self {
        if rule_error.0.is_input {
            Self::Input(rule_error.text().into())
        } else {
            Self::Failed(rule_error.text().into())
        }
    }
}
