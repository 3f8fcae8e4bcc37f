//! What a user types besides a name: the parameters, as in `herman:p=0.3`, and a start, as in `gaps:1:1:3`.

use super::description::Description;
use crate::base::error::{Result, bad, require};
use crate::base::text;
use crate::random::Probability;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

/// The parameters that the user gave. A protocol reads them in its `new`; one that is absent gives `None`.
#[derive(Clone, Debug)]
pub struct Parameters {
    protocol: String,
    /// Reading a value puts it in its canonical spelling, so that `p=.30` and `p=0.3` are one experiment.
    values: BTreeMap<String, String>,
}

impl Parameters {
    /// Reads the `:key=value` parts of `name`.
    pub(crate) fn parse(description: &Description, name: &str) -> Result<Self> {
        let protocol = description.name.clone();
        let keys = || description.parameters.iter().map(|parameter| &parameter.name);
        let mut values = BTreeMap::new();
        for part in name.split(':').skip(1) {
            let known = text::listed(keys().map(|key| format!("{key}=VALUE")));
            require!(!known.is_empty(), "{protocol} has no parameters; leave out `:{part}`");
            let (key, value) = part.split_once('=').unwrap_or(("", ""));
            // A ring file may have both `k` and `K`.
            let key = keys()
                .find(|known| *known == key.trim())
                .or_else(|| keys().find(|known| known.eq_ignore_ascii_case(key.trim())));
            let key = key.ok_or_else(|| bad!("`{part}` is not a parameter of {protocol}; it takes {known}"))?;
            let earlier = values.insert(key.clone(), value.trim().to_lowercase());
            require!(earlier.is_none(), "`{name}` sets {key} twice; keep one");
        }
        Ok(Self { protocol, values })
    }

    /// The protocol's name with its parameters, in the canonical spelling.
    pub(crate) fn name(&self) -> String {
        self.values.iter().fold(self.protocol.clone(), |name, (key, value)| format!("{name}:{key}={value}"))
    }

    pub(crate) fn read<T: ToString>(
        &mut self,
        key: &str,
        wanted: &str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(text) = self.values.get_mut(key) else { return Ok(None) };
        let value = parse(text).ok_or_else(|| bad!("{key} of {} must be {wanted}, not `{text}`", self.protocol))?;
        *text = value.to_string();
        Ok(Some(value))
    }

    /// A whole number.
    pub fn count(&mut self, key: &str) -> Result<Option<u64>> {
        self.read(key, "a whole number", |value| text::count(value).ok())
    }

    /// A finite number.
    pub fn number(&mut self, key: &str) -> Result<Option<f64>> {
        self.read(key, "a number", |value| value.parse().ok().filter(|x: &f64| x.is_finite()))
    }

    /// A probability strictly between 0 and 1.
    pub fn probability(&mut self, key: &str) -> Result<Option<Probability>> {
        let valid = |value: &str| value.parse().ok().filter(|&p| Probability::new(p).is_some());
        Ok(self.read(key, "a probability from 1e-9 to below 1", valid)?.and_then(Probability::new))
    }

    /// One of the given lower-case words.
    pub fn word(&mut self, key: &str, words: &[&'static str]) -> Result<Option<&'static str>> {
        self.read(key, &words.join(" or "), |value| words.iter().copied().find(|word| *word == value))
    }
}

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
