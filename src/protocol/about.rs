//! What a protocol says of itself.

use crate::base::error::{Result, require};

/// The most counts that a protocol names: half of a processor's flags, which leaves the rest for its conditions.
pub const MOST_COUNTS: usize = 15;

/// The most metrics of a protocol's own: a move has a bit for each.
pub const MOST_METRICS: usize = 15;

const DEFAULT_COUNTS: &[&str] = &["tokens"];

/// A function of a configuration's counts, with its name.
type OfCounts<T> = (&'static str, fn(&[u32]) -> T);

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
    /// Every scheduler that moves one processor a step.
    OneAtATime,
    /// `synchronous` and `delay:D`: it passes messages, and its timers allow for their delays. In the state model it means
    /// `Synchronous`.
    Delays,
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
    /// How many entries of `milestone_names` and `milestone_counts` are in use.
    pub(crate) milestones: usize,
    pub(crate) milestone_names: [&'static str; MOST_METRICS],
    pub(crate) milestone_counts: [usize; MOST_METRICS],
    pub(crate) always: &'static [OfCounts<bool>],
    pub(crate) closed: &'static [OfCounts<bool>],
    pub(crate) nonincreasing: &'static [OfCounts<i64>],
    pub(crate) rules: Option<&'static str>,
    pub(crate) reach: Reach,
    pub(crate) schedulers: Schedulers,
    pub(crate) distinguished: bool,
    pub(crate) numbered: bool,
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
            counts: DEFAULT_COUNTS,
            milestones: 0,
            milestone_names: [""; MOST_METRICS],
            milestone_counts: [0; MOST_METRICS],
            always: &[],
            closed: &[],
            nonincreasing: &[],
            rules: None,
            reach: Reach::ReadsLeft,
            schedulers: Schedulers::Any,
            distinguished: false,
            numbered: false,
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

    /// The starts, each with a line of help. One named `random` takes the place of the usual one.
    /// `name:K` takes one number and `name:A:...` any
    /// positive number of them. A start named `settled` brings `faults:K` with it.
    pub const fn starts(self, starts: &'static [(&'static str, &'static str)]) -> Self {
        Self { starts, ..self }
    }

    /// The names that follow `adversary:`, each with a line of help.
    pub const fn adversaries(self, adversaries: &'static [(&'static str, &'static str)]) -> Self {
        Self { adversaries, ..self }
    }

    /// The one to fifteen things that a processor may hold. The first is the token that circulates. A message-passing
    /// protocol has exactly two: its messages and its leaders.
    pub const fn counts(self, counts: &'static [&'static str]) -> Self {
        assert!(!counts.is_empty() && counts.len() <= MOST_COUNTS, "a protocol counts one to fifteen things");
        Self { counts, ..self }
    }

    /// Further metrics of a shared-state protocol, each with the number of a count: the steps until that count is first 1.
    pub const fn milestones(mut self, milestones: &[(&'static str, usize)]) -> Self {
        assert!(self.milestones + milestones.len() <= MOST_METRICS, "a protocol has at most fifteen milestones");
        let earlier = self.milestones;
        while self.milestones < earlier + milestones.len() {
            let (name, count) = milestones[self.milestones - earlier];
            self.milestone_names[self.milestones] = name;
            self.milestone_counts[self.milestones] = count;
            self.milestones += 1;
        }
        self
    }

    /// Conditions on the counts that hold in every configuration, each with its name. `check`
    /// tests them.
    pub const fn always(self, always: &'static [OfCounts<bool>]) -> Self {
        Self { always, ..self }
    }

    /// Conditions on the counts that no step makes false, each with its name. `check` tests them.
    pub const fn closed(self, closed: &'static [OfCounts<bool>]) -> Self {
        Self { closed, ..self }
    }

    /// Functions of the counts that no step raises, each with its name. `check` tests them.
    pub const fn nonincreasing(self, nonincreasing: &'static [OfCounts<i64>]) -> Self {
        Self { nonincreasing, ..self }
    }

    /// Refuses what can be said only of the state model.
    pub(crate) fn check_for_messages(&self) -> Result<()> {
        let name = self.name;
        require!(
            self.counts == DEFAULT_COUNTS || self.counts.len() == 2,
            "{name} passes messages, so it counts its messages and its leaders; give About::counts two names"
        );
        require!(self.milestones == 0, "{name} passes messages, and has no milestones; leave them out of its About");
        Ok(())
    }

    /// The value of property `k`. They are numbered through `always`, `closed` and `nonincreasing`, in that order.
    pub(crate) fn property(&self, k: usize, counts: &[u32]) -> i64 {
        match self.always.iter().chain(self.closed).nth(k) {
            Some((_, condition)) => condition(counts).into(),
            None => self.nonincreasing[k - self.always.len() - self.closed.len()].1(counts),
        }
    }

    /// A text that changes whenever the rules do, such as a revision or their source. A result folder keeps its hash,
    /// and refuses to pool trials of different rules. Without it, the folder notices only an edit that shows in some short trials.
    pub const fn rules(self, text: &'static str) -> Self {
        Self { rules: Some(text), ..self }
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

    /// Every processor knows its number; see [`View::place`](super::View::place).
    pub const fn numbered(self) -> Self {
        Self { numbered: true, ..self }
    }
}
