//! A [`SharedState`] protocol as a model.

use super::bug::RuleResult;
use super::description::Description;
use super::model::{FEW_STATES, Model};
use super::named_start::NamedStart;
use super::numbering::Numbering;
use super::ring::View;
use super::shared_state::{Adversary, SharedState};
use super::totals::{Condition, ENABLED, Flags, Shape, Totals};
use super::words;
use crate::base::error::Result;
use crate::random::{Dice, Sampler, outcomes, outcomes_within};

pub struct Shared<P> {
    pub rules: P,
    pub n: usize,
    description: Description,
}

impl<P: SharedState> Shared<P> {
    pub(super) const SHAPE: Shape = Shape {
        reach: P::ABOUT.reach,
        distinguished: P::ABOUT.distinguished,
        numbered: P::ABOUT.numbered,
        counts: P::ABOUT.counts.len(),
        sums: 0,
        milestones: P::ABOUT.milestones,
        move_counts: 0,
    };

    pub fn new(rules: P, n: usize) -> Self {
        Self { rules, n, description: Description::of_states(&P::ABOUT) }
    }

    pub(super) fn all_states(&self) -> Numbering<P::State> {
        Numbering::of(outcomes(|dice| self.rules.random_state(dice)).into_iter().map(|(state, _)| state))
    }

    #[inline(always)]
    pub(super) fn flags_of(&self, p: &View<P::State>) -> Flags {
        let mut flags = Flags::from(self.rules.enabled(p)) * ENABLED;
        for what in 0..Self::SHAPE.counts {
            flags |= Flags::from(self.rules.holds(what, p)) << what;
        }
        flags
    }

    #[inline(always)]
    pub(super) fn value_of(&self, condition: Condition, totals: &Totals) -> i64 {
        let counts = &totals.counts[..Self::SHAPE.counts];
        match condition {
            Condition::Legitimate => self.rules.legitimate(counts).into(),
            Condition::Milestone(k) => (counts[const { &P::ABOUT.milestone_counts }[k]] == 1).into(),
            Condition::Property(k) => P::ABOUT.property(k, counts),
        }
    }
}

impl<P: SharedState> Model for Shared<P> {
    type Cell = P::State;

    #[inline(always)]
    fn description(&self) -> &Description {
        &self.description
    }

    #[inline(always)]
    fn n(&self) -> usize {
        self.n
    }

    fn max_steps(&self) -> u64 {
        self.rules.max_steps(self.n as u64)
    }

    fn curve(&self) -> Option<String> {
        self.rules.curve()
    }

    fn states(&self) -> u64 {
        self.all_states().len() as u64
    }

    fn has_few_states(&self) -> bool {
        outcomes_within(FEW_STATES, &mut |dice| self.rules.random_state(dice)).is_some()
    }

    fn adversary(&self, name: &str) -> Option<Box<dyn Adversary<P::State>>> {
        self.rules.adversary(name)
    }

    #[inline(always)]
    fn random_cell(&self, dice: &mut impl Dice) -> P::State {
        self.rules.random_state(dice)
    }

    fn redraw(&self, i: usize, dice: &mut Sampler) -> RuleResult<P::State> {
        let is_own = self.description.has_own_random();
        Ok(if is_own { self.rules.start(&NamedStart::RANDOM, i, dice) } else { self.rules.random_state(dice) })
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        self.rules.check_start(start)
    }

    #[inline(always)]
    fn draw_named(
        &self,
        start: &NamedStart,
        dice: &mut Sampler,
        mut put: impl FnMut(usize, P::State, &mut Sampler),
    ) -> RuleResult<()> {
        for i in 0..self.n {
            let state = self.rules.start(start, i, dice.fresh());
            put(i, state, dice);
        }
        Ok(())
    }

    fn holdings(&self, ring: &[P::State], i: usize) -> Flags {
        self.flags_of(&Self::SHAPE.view(ring, i)) & !ENABLED
    }

    fn show(&self, state: P::State) -> String {
        self.rules.show(state)
    }

    fn reader(&self) -> impl FnMut(&str) -> std::result::Result<P::State, String> {
        let all = || self.all_states().values().into();
        words::reader("state", |word| self.rules.read_state(word), all, |state| self.show(state))
    }
}
