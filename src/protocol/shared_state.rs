//! The public trait of the state model, whose guarded rules read the neighbours' variables, and its adapter to a [`Protocol`].

use super::about::About;
use super::description::Description;
use super::instance::Protocol;
use super::numbering::{Numbering, default_word};
use super::parameters::{NamedStart, Parameters};
use super::rules::{Adversary, Parsed, Rules, usual_limit};
use super::shape::Shape;
use super::topology::{Value, View};
use crate::base::error::Result;
use crate::base::limits::catch_panic;
use crate::ir::{Cell, Condition, ENABLED, Effect, Flags, Position, RuleError, RuleResult, Totals};
use crate::random::{Dice, values_within};
use std::sync::Arc;

/// A protocol in the state model, on a ring of one size.
///
/// In a step the scheduler picks some enabled processors, and each of them [acts](Self::act) on the configuration
/// as it was before the step. A trial in which no processor is enabled is stuck. Four methods are required.
pub trait SharedState: Sized + Send + Sync + 'static {
    /// One processor's variables.
    type State: Value;

    /// The name and the fixed properties.
    const ABOUT: About;

    /// The protocol for a ring of `n`, or [`Error::Input`](crate::Error::Input) if there is none.
    fn new(n: usize, parameters: &mut Parameters) -> Result<Self>;

    /// A processor of the start `random`. It must be able to yield every state: that is how the states are known.
    fn random_state(&self, dice: &mut impl Dice) -> Self::State;

    /// Whether some guard of `p` is true.
    fn enabled(&self, p: &View<Self::State>) -> bool;

    /// The move of an enabled processor: changes `p.me`.
    fn act(&self, p: &mut View<Self::State>, dice: &mut impl Dice);

    /// Whether `p` holds thing number `what` of [`About::counts`]. By default an enabled processor has a token.
    fn holds(&self, what: usize, p: &View<Self::State>) -> bool {
        let _ = what;
        self.enabled(p)
    }

    /// Whether a configuration with these [`About::counts`] is legitimate. By default, when it has one token.
    fn legitimate(&self, counts: &[u32]) -> bool {
        counts[0] == 1
    }

    /// Processor `i` of one of the [`About::starts`]. Processors are drawn independently.
    fn start(&self, start: &NamedStart, i: usize, dice: &mut impl Dice) -> Self::State {
        let _ = (start, i);
        self.random_state(dice)
    }

    /// Refuses a start whose numbers do not suit this ring.
    fn check_start(&self, start: &NamedStart) -> Result<()> {
        let _ = start;
        Ok(())
    }

    /// The images of `state` under each generator of the protocol's symmetries: renamings of the states that, applied
    /// to every processor at once, change neither the rules nor the counts. They only speed up the exact solver.
    fn symmetries(&self, state: Self::State) -> Vec<Self::State> {
        let _ = state;
        Vec::new()
    }

    /// The state as one word of a start file. Different states must differ in more than letter case.
    fn show(&self, state: Self::State) -> String {
        default_word(state)
    }

    /// The inverse of [`Self::show`], in any letter case; an error lists the states, such as `0 to 9`. Without it a start file is
    /// read by showing every one, which is slow if there are millions.
    fn read_state(&self, word: &str) -> Option<std::result::Result<Self::State, String>> {
        let _ = word;
        None
    }

    /// One of the [`About::adversaries`].
    fn adversary(&self, name: &str) -> Option<Box<dyn Adversary<Self::State>>> {
        let _ = name;
        None
    }

    /// The default of `--max-steps`: far beyond any trial that converges.
    fn max_steps(&self, n: u64) -> u64 {
        usual_limit(n)
    }

    /// A label that ring sizes share if they lie on one curve, where a protocol's constants jump with n.
    fn curve(&self) -> Option<String> {
        None
    }
}

pub struct SharedStateAdapter<P: SharedState> {
    pub rules: Arc<P>,
    pub states: Arc<Numbering<P::State>>,
}

impl<P: SharedState> Clone for SharedStateAdapter<P> {
    fn clone(&self) -> Self {
        Self { rules: self.rules.clone(), states: self.states.clone() }
    }
}

impl<P: SharedState> SharedStateAdapter<P> {
    pub const SHAPE: Shape = Shape {
        reach: P::ABOUT.reach,
        distinguished: P::ABOUT.distinguished,
        numbered: P::ABOUT.numbered,
        counts: P::ABOUT.counts.len(),
        sums: 0,
        milestones: P::ABOUT.milestones,
        move_counts: 0,
    };

    pub fn new(rules: P) -> Self {
        let rules = Arc::new(rules);
        let drawn = rules.clone();
        let list = move |most| values_within(most, &mut |dice| drawn.random_state(dice));
        Self { rules, states: Arc::new(Numbering::new(P::ABOUT.name, "state", list)) }
    }

    /// The protocol on a ring of `n`, which is the size that the rules were made for.
    pub fn protocol(&self, n: usize) -> Protocol {
        let plain = Protocol::new(Description::of_states(&P::ABOUT).into(), n, Self::SHAPE, Arc::new(self.clone()));
        Protocol { max_steps: self.rules.max_steps(n as u64), curve: self.rules.curve(), ..plain }
    }

    #[inline(always)]
    pub fn flags_of(&self, p: &View<P::State>) -> Flags {
        let mut flags = Flags::from(self.rules.enabled(p)) * ENABLED;
        for what in 0..Self::SHAPE.counts {
            flags |= Flags::from(self.rules.holds(what, p)) << what;
        }
        flags
    }

    #[inline(always)]
    pub fn value_of(&self, condition: Condition, totals: &Totals) -> i64 {
        let counts = &totals.counts[..Self::SHAPE.counts];
        match condition {
            Condition::Legitimate => self.rules.legitimate(counts).into(),
            Condition::Milestone(k) => (counts[const { &P::ABOUT.milestone_counts }[k]] == 1).into(),
            Condition::Property(k) => P::ABOUT.property(k, counts),
            Condition::Final(_) => unreachable!("only a ring file has such a metric"),
        }
    }

    /// What the rules `answer` at `p`. They are asked about views that no trial may reach, so a panic is an error of that view
    /// alone.
    fn ask<T>(&self, p: &View<u64>, answer: impl FnOnce(View<P::State>) -> T) -> RuleResult<T> {
        let p = p.map(|number| self.states.value(number));
        catch_panic(|| answer(p)).map_err(|message| {
            let states = [p.left, p.me, p.right].map(|state| self.rules.show(state)).join(" ");
            RuleError::in_program(format!("{} panics ({message}) in the middle of {states}", P::ABOUT.name))
        })
    }
}

impl<P: SharedState> Rules for SharedStateAdapter<P> {
    fn states(&self) -> u64 {
        self.states.listed().len() as u64
    }

    fn has_few_states(&self) -> bool {
        self.states.is_short()
    }

    fn flags(&self, p: &View<u64>) -> RuleResult<Flags> {
        self.ask(p, |p| self.flags_of(&p))
    }

    fn act(&self, p: &View<u64>, _: Option<u64>, mut dice: &mut dyn Dice) -> RuleResult<Effect> {
        let moved = self.ask(p, |mut p| {
            self.rules.act(&mut p, &mut dice);
            p
        })?;
        let number = |state| self.states.checked_number(state);
        Ok(Effect::writing([number(moved.left)?, number(moved.me)?, number(moved.right)?]))
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64> {
        Ok(self.value_of(condition, totals))
    }

    fn random_state(&self, mut dice: &mut dyn Dice) -> Cell {
        Cell::of_state(self.states.number(self.rules.random_state(&mut dice)))
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        self.rules.check_start(start)
    }

    fn start(&self, start: &NamedStart, position: Position, mut dice: &mut dyn Dice) -> RuleResult<Cell> {
        self.states.checked_number(self.rules.start(start, position.i, &mut dice)).map(Cell::of_state)
    }

    fn show_state(&self, cell: Cell) -> String {
        self.rules.show(self.states.value(cell.state))
    }

    fn read_state(&self, word: &str) -> Parsed<Cell> {
        self.states.read(word, self.rules.read_state(word), |state| self.rules.show(state)).map(Cell::of_state)
    }

    fn adversary(&self, name: &str) -> Option<Arc<dyn Adversary<u64>>> {
        let states = self.states.clone();
        Some(Arc::new(NumberedAdversary { adversary: self.rules.adversary(name)?, states }))
    }

    fn renamings(&self, state: u64) -> RuleResult<Vec<u64>> {
        let images = self.rules.symmetries(self.states.value(state));
        images.into_iter().map(|image| self.states.checked_number(image)).collect()
    }

    fn vouches_for_renamings(&self) -> bool {
        true
    }
}

/// An adversary of rules in Rust, for a caller that has the numbers of the states.
struct NumberedAdversary<S> {
    adversary: Box<dyn Adversary<S>>,
    states: Arc<Numbering<S>>,
}

impl<S: Value> Adversary<u64> for NumberedAdversary<S> {
    fn pick(&self, ring: &[u64], enabled: &[usize], picked: &mut Vec<usize>) {
        self.adversary.pick(&Vec::from_iter(ring.iter().map(|&number| self.states.value(number))), enabled, picked);
    }

    fn max_steps(&self) -> Option<u64> {
        self.adversary.max_steps()
    }
}
