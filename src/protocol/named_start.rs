//! A start as a user names it.

use super::description::Description;
use crate::base::error::{Result, bad, require};
use crate::base::text;
use std::borrow::Cow;
use std::fmt;

/// One of the starts that a protocol lists in [`About::starts`](super::About::starts), with the numbers that the user gave it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamedStart {
    name: Cow<'static, str>,
    numbers: Vec<u64>,
}

impl NamedStart {
    /// The legitimate configuration that `faults:K` corrupts.
    pub(crate) const SETTLED: Self = Self { name: Cow::Borrowed("settled"), numbers: Vec::new() };

    pub(crate) const RANDOM: Self = Self { name: Cow::Borrowed("random"), numbers: Vec::new() };

    /// The name, without its numbers.
    #[inline(always)]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The numbers after the name; there are as many as [`About::starts`](super::About::starts) announced.
    #[inline(always)]
    pub fn numbers(&self) -> &[u64] {
        &self.numbers
    }

    /// Reads any start but `file:` and `worst`.
    pub(crate) fn parse(description: &Description, text: &str) -> Result<Self> {
        let mut parts = text.split(':');
        let name = parts.next().unwrap_or_default().trim();
        let mut forms = description.drawn_starts().into_iter().map(|start| start.name);
        let form = forms
            .find(|form| form.split(':').next().is_some_and(|own| own.to_lowercase() == name.to_lowercase()))
            .ok_or_else(|| {
                let known = text::listed(description.all_starts().into_iter().map(|start| start.name));
                bad!("{} has no start `{text}`; choose from {known}", description.name)
            })?;
        let numbers = parts.map(text::count).collect::<Result<Vec<_>>>().map_err(|e| bad!("in start `{text}`: {e}"))?;
        let fits = if form.ends_with("...") { !numbers.is_empty() } else { numbers.len() == form.matches(':').count() };
        require!(fits, "start `{text}` is written {form}");
        Ok(Self { name: form.split(':').next().unwrap_or_default().to_owned().into(), numbers })
    }
}

impl fmt::Display for NamedStart {
    /// The canonical spelling, as results have it.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.name)?;
        self.numbers.iter().try_for_each(|number| write!(f, ":{number}"))
    }
}
