//! A protocol of the state model behind one pointer, so that what works on it is compiled once.

use super::bug::RuleResult;
use super::description::Description;
use super::named_start::NamedStart;
use super::planes::Planes;
use super::property::Lint;
use super::ring::View;
use super::roles::Roles;
use super::totals::{Condition, Flags, Shape, Tags, Total, TotalBounds, Totals};
use super::variable::Variable;
use super::wiring::StepCircuit;
use crate::base::error::Result;
use crate::random::Dice;

/// Reads a word of a start file. An error says what the words are.
pub type Reader<'a> = Box<dyn FnMut(&str) -> std::result::Result<u64, String> + 'a>;

/// Where a processor is, as a start sees it.
#[derive(Clone, Copy)]
pub struct Position {
    pub i: usize,
    /// Its entry in one uniform permutation of 0..n, if the start [shuffles](Rules::shuffles).
    pub shuffled: usize,
}

impl Position {
    /// Of a processor that is drawn on its own, by a start that `shuffles` or does not.
    pub fn alone(shuffles: bool, n: usize, i: usize, dice: &mut dyn Dice) -> Self {
        let shuffled = if shuffles { dice.below(n as u32) } else { 0 };
        Self { i, shuffled: shuffled as usize }
    }
}

/// A permutation of 0..n, by Fisher and Yates' shuffle. It is uniform if `below` is.
pub fn permutation(n: usize, mut below: impl FnMut(u32) -> u32) -> Vec<u32> {
    let mut entries: Vec<u32> = (0..n as u32).collect();
    for last in (1..n).rev() {
        entries.swap(last, below(last as u32 + 1) as usize);
    }
    entries
}

/// The rules on a ring of one size. States are numbered from 0, in the order in which [`Self::any_state`] gives them as
/// its draws count up. [`SharedState`](super::SharedState) explains the methods that it has too.
pub trait Rules: Send + Sync {
    fn description(&self) -> &Description;
    fn n(&self) -> usize;
    fn shape(&self) -> Shape;
    fn states(&self) -> u64;
    fn variables(&self) -> &[Variable] {
        &[]
    }
    /// About how many operations it takes to examine a processor and make its move.
    fn cost(&self) -> f64 {
        1.0
    }
    fn max_steps(&self) -> u64;
    fn curve(&self) -> Option<String>;

    /// A state that may be any.
    fn any_state(&self, dice: &mut dyn Dice) -> u64;
    fn check_start(&self, start: &NamedStart) -> Result<()>;
    fn shuffles(&self, start: &NamedStart) -> bool;
    /// A processor of one of the description's own starts, or of `random`.
    fn start(&self, start: &NamedStart, position: Position, dice: &mut dyn Dice) -> RuleResult<u64>;

    /// What `p` holds, and whether it is enabled. The bit after the counts that have names is never set, so that rules which
    /// wrap these can name one more.
    fn flags(&self, p: &View<u64>) -> RuleResult<Flags>;
    /// What `p` adds to sum number `which`.
    fn summand(&self, which: usize, p: &View<u64>) -> RuleResult<i64>;
    fn act(&self, p: &mut View<u64>, dice: &mut dyn Dice) -> RuleResult<Tags>;
    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64>;
    /// Which processors are alike, unless few are.
    fn roles(&self) -> Option<Roles> {
        Roles::of_shape(self.shape(), self.n())
    }
    /// The totals that legitimacy and the milestones depend on.
    fn watched(&self) -> Vec<TotalBounds> {
        (0..self.shape().counts).map(|what| TotalBounds::anywhere(Total::Count(what))).collect()
    }
    /// The rules as a circuit, if they can be had so without asking them about every view.
    fn wiring(&self, _: &Planes) -> Option<StepCircuit> {
        None
    }

    /// The images of `state` under some renamings of the states.
    fn renamings(&self, state: u64) -> RuleResult<Vec<u64>>;
    /// Whether the protocol says that those are symmetries. Otherwise they are guesses, to be tested.
    fn vouches_for_renamings(&self) -> bool;

    fn lints(&self) -> Vec<Lint> {
        Vec::new()
    }

    fn show(&self, state: u64) -> String;
    fn reader(&self) -> Reader<'_>;
}
