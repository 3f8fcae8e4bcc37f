//! What a protocol says of itself.

/// How many of each counted thing a configuration has.
pub(crate) type Counts = [u32; 4];

/// Whose variables a rule of a [`SharedState`](super::SharedState) protocol uses, besides its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reach {
    /// It reads its left neighbour: a unidirectional ring.
    ReadsLeft,
    /// It reads both neighbours.
    ReadsBoth,
    /// It reads and writes both neighbours, so only one processor can move at a time.
    WritesBoth,
}

/// The schedulers under which a protocol is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Schedulers {
    /// All of them.
    Any,
    /// Only `synchronous`.
    Synchronous,
    /// Those that move one processor a step.
    OneAtATime,
}

/// A protocol's name and fixed properties. Begin with [`About::new`] and add what differs from the defaults.
#[derive(Clone, Copy, Debug)]
pub struct About {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) bound: Option<&'static str>,
    pub(crate) smallest: usize,
    pub(crate) parameters: &'static [(&'static str, &'static str)],
    pub(crate) starts: &'static [(&'static str, &'static str)],
    pub(crate) adversaries: &'static [(&'static str, &'static str)],
    pub(crate) counts: &'static [&'static str],
    pub(crate) milestone: Option<(&'static str, usize)>,
    pub(crate) reach: Reach,
    pub(crate) schedulers: Schedulers,
    pub(crate) distinguished: bool,
    pub(crate) needs_a_token: bool,
}

impl About {
    /// An anonymous, unidirectional protocol for n >= 3 under any scheduler, in which tokens are counted.
    /// The name is what users type: lower-case letters, digits and `-`.
    pub const fn new(name: &'static str, summary: &'static str) -> Self {
        Self {
            name,
            summary,
            bound: None,
            smallest: 3,
            parameters: &[],
            starts: &[],
            adversaries: &[],
            counts: &["tokens"],
            milestone: None,
            reach: Reach::ReadsLeft,
            schedulers: Schedulers::Any,
            distinguished: false,
            needs_a_token: false,
        }
    }

    /// The claimed order of the mean steps, such as `n log n`; `fit` tests it unless it is given another.
    pub const fn bound(self, bound: &'static str) -> Self {
        Self { bound: Some(bound), ..self }
    }

    /// The smallest ring: at least 2 for message passing, and 3 for shared state.
    pub const fn smallest(self, smallest: usize) -> Self {
        Self { smallest, ..self }
    }

    /// The parameters, each with a line of help.
    pub const fn parameters(self, parameters: &'static [(&'static str, &'static str)]) -> Self {
        Self { parameters, ..self }
    }

    /// The starts besides `random`, each with a line of help. `name:K` takes one number and `name:A:...` any
    /// positive number of them. A start named `settled` brings `faults:K` with it.
    pub const fn starts(self, starts: &'static [(&'static str, &'static str)]) -> Self {
        Self { starts, ..self }
    }

    /// The names that follow `adversary:`, each with a line of help.
    pub const fn adversaries(self, adversaries: &'static [(&'static str, &'static str)]) -> Self {
        Self { adversaries, ..self }
    }

    /// The one to four things that a processor may hold. The first is the token that circulates. A message-passing
    /// protocol has exactly two: its messages and its leaders.
    pub const fn counts(self, counts: &'static [&'static str]) -> Self {
        assert!(!counts.is_empty() && counts.len() <= 4, "a protocol counts one to four things");
        Self { counts, ..self }
    }

    /// A further metric of a shared-state protocol: the steps until count number `count` is first 1.
    pub const fn milestone(self, metric: &'static str, count: usize) -> Self {
        Self { milestone: Some((metric, count)), ..self }
    }

    /// Whose variables a rule uses.
    pub const fn reach(self, reach: Reach) -> Self {
        let schedulers = if matches!(reach, Reach::WritesBoth) { Schedulers::OneAtATime } else { self.schedulers };
        Self { reach, schedulers, ..self }
    }

    /// The schedulers under which the protocol is defined.
    pub const fn schedulers(self, schedulers: Schedulers) -> Self {
        assert!(!matches!(self.reach, Reach::WritesBoth), "a rule that writes its neighbours moves alone");
        Self { schedulers, ..self }
    }

    /// For a shared-state protocol whose states are the tokens themselves: a ring without any is no configuration.
    /// Starts are drawn again until they have one.
    pub const fn needs_a_token(self) -> Self {
        Self { needs_a_token: true, ..self }
    }

    /// Processor 0 has rules of its own; see [`View::distinguished`](super::View::distinguished).
    pub const fn distinguished(self) -> Self {
        Self { distinguished: true, ..self }
    }
}
