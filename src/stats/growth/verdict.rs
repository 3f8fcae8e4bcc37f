//! What data can say of a bound.

use std::fmt;

/// What the data say of a claim O(f), over the sizes tried. It is evidence, never proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// A multiple of f, with lower-order terms, fits, and its faster and slower rivals do not.
    Tight,
    /// The mean grows more slowly than f.
    Loose,
    /// It grows faster.
    Exceeded,
    /// Too few sizes, too narrow a range or too much noise to say.
    Inconclusive,
    /// The protocol has a bug or does not stabilize, so there is no mean for a bound to hold of.
    Fails,
}

impl Verdict {
    /// What the word means, for a reader.
    pub(crate) fn meaning(self) -> &'static str {
        match self {
            Self::Tight => "the means grow as the bound does",
            Self::Loose => "the bound holds with room, since the means grow more slowly",
            Self::Exceeded => "over these sizes the means grow faster than the bound",
            Self::Fails => "the protocol does not stabilize, so no bound holds",
            Self::Inconclusive => "the data do not decide",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
