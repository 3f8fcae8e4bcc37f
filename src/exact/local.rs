//! What one processor holds and may do, given its neighbourhood.

use super::classes::Class;
use crate::protocol::{Bug, Checked, Dice, ENABLED, Flags, Rules, Tags, View};
use crate::random::outcomes_within;
use std::hash::Hash;

/// The most ways in which the draws of one move, or of one processor of a start, are followed.
const MOST_PATHS: u64 = 1 << 16;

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
    Bug(Bug),
    TooMany,
}

impl From<Bug> for Unlisted {
    fn from(bug: Bug) -> Self {
        Self::Bug(bug)
    }
}

impl From<Unlisted> for crate::Error {
    fn from(why: Unlisted) -> Self {
        match why {
            Unlisted::Bug(bug) => bug.into(),
            Unlisted::TooMany => crate::error::bad!(
                "one processor's draws can fall in more than {MOST_PATHS} ways, and the exact solver follows each; draw \
                 from smaller ranges, or sample with `run`"
            ),
        }
    }
}

/// The distinct values of `draw`, with their probabilities.
pub fn listed<T: Clone + Eq + Hash>(
    mut draw: impl FnMut(&mut dyn Dice) -> Checked<T>,
) -> Result<Vec<(T, f64)>, Unlisted> {
    let all = outcomes_within(MOST_PATHS, &mut |dice| draw(dice)).ok_or(Unlisted::TooMany)?;
    all.into_iter().map(|(value, chance)| Ok((value?, chance))).collect()
}

impl Local {
    pub fn of(rules: &dyn Rules, p: View<u64>) -> Result<Self, Unlisted> {
        let flags = rules.flags(&p)?;
        let summands = (0..rules.shape().sums).map(|which| rules.summand(which, &p)).collect::<Checked<_>>()?;
        if flags & ENABLED == 0 {
            return Ok(Self { flags, summands, moves: Vec::new() });
        }
        let outcomes = listed(|dice| {
            let mut moved = p;
            let tags = rules.act(&mut moved, dice)?;
            Ok(([moved.left, moved.me, moved.right].map(|state| state as Class), tags))
        })?;
        let moves = outcomes.into_iter().map(|((states, tags), chance)| Move { states, tags, chance }).collect();
        Ok(Self { flags, summands, moves })
    }
}
