//! What one processor holds and may do, given its neighbourhood.

use super::classes::Class;
use super::options::Options;
use crate::base::error::Error;
use crate::ir::{ENABLED, Effect, Flags, RuleError, RuleResult, Tags};
use crate::protocol::{Protocol, View};
use crate::random::{Dice, outcomes_within};
use std::hash::Hash;

/// The most ways in which the draws of one move of a file, or of one processor of its start, are followed.
const MOST_PATHS: f64 = 65_536.0;

/// Listing a transition takes about as long as so many operations of the rules, and noting an outcome half as long.
const OPERATIONS_PER_TRANSITION: f64 = 100.0;

/// A file's rules are asked for as long as it takes to list so many transitions: about a minute.
const MOST_EFFORT: f64 = 1.2e8;

/// An outcome of a move.
#[derive(Clone, Copy)]
pub struct Move {
    /// The left neighbour, the processor and the right neighbour afterwards.
    pub states: [Class; 3],
    pub tags: Tags,
    pub chance: f64,
}

pub struct Local {
    pub flags: Flags,
    pub summands: Vec<i64>,
    /// None unless it is enabled.
    pub moves: Vec<Move>,
}

/// Why the outcomes of some draws are not known.
pub enum Unlisted {
    RuleError(RuleError),
    TooMany,
}

impl From<RuleError> for Unlisted {
    fn from(rule_error: RuleError) -> Self {
        Self::RuleError(rule_error)
    }
}

impl From<Unlisted> for Error {
    fn from(why: Unlisted) -> Self {
        match why {
            Unlisted::RuleError(rule_error) => rule_error.into(),
            Unlisted::TooMany => crate::base::error::too_large!(
                "the draws can fall in too many ways: the exact solver follows each, up to 65,536 for one processor; draw \
                 from smaller ranges, or sample with `run`"
            ),
        }
    }
}

/// How often rules may still be run, within some effort.
pub struct Budget {
    /// The runs that are left, and the most for one draw.
    runs: f64,
    most_paths: f64,
}

impl Budget {
    pub fn new(protocol: &Protocol, options: Options) -> Self {
        // Rules in Rust are followed as far as their author has asked.
        if protocol.description.source.is_none() && options.most_transitions.is_none() {
            return Self { runs: f64::INFINITY, most_paths: f64::INFINITY };
        }
        let each = protocol.rules.cost() + OPERATIONS_PER_TRANSITION / 2.0;
        Self {
            runs: options.most_transitions.unwrap_or(MOST_EFFORT) * OPERATIONS_PER_TRANSITION / each,
            most_paths: MOST_PATHS,
        }
    }

    /// The distinct values of `draw`, with their probabilities. A bug is reported even if there are too many.
    pub fn listed<T: Clone + Eq + Hash>(
        &mut self,
        mut draw: impl FnMut(&mut dyn Dice) -> RuleResult<T>,
    ) -> Result<Vec<(T, f64)>, Unlisted> {
        let mut first_error = None;
        let all = outcomes_within(self.runs.min(self.most_paths) as u64, &mut |dice| {
            self.runs -= 1.0;
            // What is left after a bug is of no interest, and draws nothing.
            first_error
                .is_none()
                .then(|| draw(dice).map_err(|rule_error| first_error = Some(rule_error)).ok())
                .flatten()
        });
        first_error.map_or(Ok(()), Err)?;
        Ok(all.ok_or(Unlisted::TooMany)?.into_iter().filter_map(|(value, chance)| Some((value?, chance))).collect())
    }
}

/// Runs the rules of the state model within a budget.
pub struct Asker<'a> {
    pub protocol: &'a Protocol,
    pub budget: Budget,
}

impl<'a> Asker<'a> {
    pub fn new(protocol: &'a Protocol, options: Options) -> Self {
        Self { protocol, budget: Budget::new(protocol, options) }
    }

    pub fn local(&mut self, p: View<u64>) -> Result<Local, Unlisted> {
        let Protocol { rules, shape, .. } = self.protocol;
        self.budget.runs -= 1.0;
        if self.budget.runs < 0.0 {
            return Err(Unlisted::TooMany);
        }
        let flags = rules.flags(&p)?;
        let summands = (0..shape.sums).map(|which| rules.summand(which, &p)).collect::<RuleResult<_>>()?;
        if flags & ENABLED == 0 {
            return Ok(Local { flags, summands, moves: Vec::new() });
        }
        let outcomes = self.budget.listed(|dice| rules.act(&p, None, dice))?;
        let moves =
            outcomes.into_iter().map(|(Effect { states, tags, .. }, chance)| Move { states, tags, chance }).collect();
        Ok(Local { flags, summands, moves })
    }
}
