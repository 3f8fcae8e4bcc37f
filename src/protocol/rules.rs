//! The one interface through which the solver, the search and the general engines use any protocol's rules.

use super::parameters::NamedStart;
use super::topology::View;
use crate::base::error::Result;
use crate::ir::circuit::{Planes, StepCircuit};
use crate::ir::{Cell, Condition, Effect, Flags, Position, Program, RuleResult, Totals};
use crate::random::Dice;
use std::sync::Arc;

/// This many states, or ways to draw one, are listed in a millisecond.
pub const FEW_STATES: u64 = 1 << 14;

/// A state or a message that was read from a word of a start file, or a sentence on what the words are.
pub type Parsed<T> = std::result::Result<T, String>;

/// The rules on a ring of one size, in either model. States and messages are numbered from 0, in the order in which the
/// start `random` gives them as its draws count up. The methods with defaults are those that only some protocols have.
pub trait Rules: Send + Sync {
    /// How many states a processor has, apart from its timer. It may list them all.
    fn states(&self) -> u64;

    /// How many different messages there are. It may list them all.
    fn messages(&self) -> u64 {
        0
    }

    fn longest_timer(&self) -> u32 {
        0
    }

    /// Whether the states are quickly listed. It is quick itself.
    fn has_few_states(&self) -> bool {
        self.states().saturating_mul(self.longest_timer().max(1).into()) <= FEW_STATES
    }

    /// About how many operations it takes to examine a processor and make its move.
    fn cost(&self) -> f64 {
        1.0
    }

    /// What `p` holds, and whether it is enabled. The bit after the counts that have names is never set, so that rules which
    /// wrap these can name one more. In message passing, count 0 is that of the messages, and its bit is never set either.
    fn flags(&self, p: &View<u64>) -> RuleResult<Flags>;

    /// What `p` adds to sum number `which`.
    fn summand(&self, _which: usize, _p: &View<u64>) -> RuleResult<i64> {
        Ok(0)
    }

    /// The move of `p`: on a message that it has `received`, or else because it is scheduled or its timer is due. Every
    /// random choice that a move makes is a draw from `dice`, so that the solver can try each answer.
    fn act(&self, p: &View<u64>, received: Option<u64>, dice: &mut dyn Dice) -> RuleResult<Effect>;

    /// How many moves an enabled processor has. [`Self::act`] draws one of them uniformly.
    fn moves(&self, _p: &View<u64>) -> RuleResult<usize> {
        Ok(1)
    }

    /// The move of `p` that has this place among them.
    fn make_move(&self, p: &View<u64>, _choice: usize, dice: &mut dyn Dice) -> RuleResult<Effect> {
        self.act(p, None, dice)
    }

    /// In message passing, whether a processor acts even in a step without a message or a due timer.
    fn acts_in_every_step(&self) -> bool {
        false
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64>;

    /// Whether a ring with these totals is known never to become legitimate.
    fn is_stuck(&self, _: &Totals) -> bool {
        false
    }

    /// Whether a ring with these totals is known to keep them for ever.
    fn is_inert(&self, _: &Totals) -> bool {
        false
    }

    /// A state and a timer that may be any. The cell has no message, and any constants have their least values.
    fn random_state(&self, dice: &mut dyn Dice) -> Cell;

    /// A message to the right that may be any, or none.
    fn random_message(&self, _: &mut dyn Dice) -> Option<u64> {
        None
    }

    /// How many messages [`Self::random_message`] gives, as its draws count up, before it first gives none.
    fn messages_before_none(&self) -> u64 {
        0
    }

    /// Refuses a start whose numbers do not suit this ring.
    fn check_start(&self, _: &NamedStart) -> Result<()> {
        Ok(())
    }

    /// Whether the start gives each processor its entry in a random permutation.
    fn shuffles(&self, _: &NamedStart) -> bool {
        false
    }

    /// A processor of one of the description's own starts, with the message that it has just sent.
    fn start(&self, start: &NamedStart, position: Position, dice: &mut dyn Dice) -> RuleResult<Cell>;

    /// A cell's state and timer as a word of a start file.
    fn show_state(&self, cell: Cell) -> String;

    fn read_state(&self, word: &str) -> Parsed<Cell>;

    fn show_message(&self, _: u64) -> String {
        String::new()
    }

    fn read_message(&self, word: &str) -> Parsed<u64> {
        Err(format!("`{word}` is a message, and the state model has none"))
    }

    /// One of the description's adversaries.
    fn adversary(&self, _name: &str) -> Option<Arc<dyn Adversary<u64>>> {
        None
    }

    /// The images of `state` under some renamings of the states.
    fn renamings(&self, _state: u64) -> RuleResult<Vec<u64>> {
        Ok(Vec::new())
    }

    /// Whether the protocol says that its renamings are symmetries. Otherwise they are guesses, to be tested.
    fn vouches_for_renamings(&self) -> bool {
        false
    }

    /// The IR that these rules run, if they do nothing else.
    fn program(&self) -> Option<&Program> {
        None
    }

    /// The IR of the guards and the totals, for analysis. Rules that wrap others give the inner ones'.
    fn inner_program(&self) -> Option<&Program> {
        self.program()
    }

    /// The rules as a circuit, if they can be had so without asking them about every view.
    fn circuit(&self, _: &Planes) -> Option<StepCircuit> {
        None
    }

    fn lints(&self) -> Vec<String> {
        Vec::new()
    }

    /// Whether the guards of two rules may hold together.
    fn may_overlap(&self) -> bool {
        false
    }
}

/// The slowest protocols that people publish take about n^3 steps.
pub fn usual_limit(n: u64) -> u64 {
    n.saturating_pow(3).saturating_mul(100).saturating_add(10_000)
}

/// A scheduler that sees the configuration, and not the coins to come.
pub trait Adversary<S>: Send + Sync {
    /// Adds a non-empty subset of `enabled` to the empty `picked`. Both are in ring order.
    fn pick(&self, ring: &[S], enabled: &[usize], picked: &mut Vec<usize>);

    /// The default of `--max-steps` under an adversary that is expected to prevent convergence.
    fn max_steps(&self) -> Option<u64> {
        None
    }
}
