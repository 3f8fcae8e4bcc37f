//! A [`SharedState`] protocol as a model.

use super::words::Dictionary;
use super::{
    Adversary, Counts, Description, Dice, ENABLED, Flags, Model, NamedStart, Shape, SharedState, StateModel, View,
};
use crate::Result;
use crate::random::{Sampler, outcomes};

pub struct Shared<P> {
    pub rules: P,
    pub n: usize,
    description: Description,
}

impl<P: SharedState> Shared<P> {
    const SHAPE: Shape<'static> = Shape {
        reach: P::ABOUT.reach,
        distinguished: P::ABOUT.distinguished,
        counts: P::ABOUT.counts.len(),
        milestones: P::ABOUT.milestone_counts.split_at(P::ABOUT.milestones).0,
    };

    pub fn new(rules: P, n: usize) -> Self {
        Self { rules, n, description: Description::of_states(&P::ABOUT) }
    }

    fn all_states(&self) -> Vec<(P::State, f64)> {
        outcomes(|dice| self.rules.random_state(dice))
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

    fn adversary(&self, name: &str) -> Option<Box<dyn Adversary<P::State>>> {
        self.rules.adversary(name)
    }

    #[inline(always)]
    fn random_cell(&self, dice: &mut impl Dice) -> P::State {
        self.rules.random_state(dice)
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        self.rules.check_start(start)
    }

    #[inline(always)]
    fn draw_named(&self, start: &NamedStart, dice: &mut Sampler, mut put: impl FnMut(usize, P::State, &mut Sampler)) {
        for i in 0..self.n {
            let state = self.rules.start(start, i, dice.fresh());
            put(i, state, dice);
        }
    }

    fn holdings(&self, ring: &[P::State], i: usize) -> Flags {
        self.flags(&self.view(ring, i)) & !ENABLED
    }

    fn show(&self, state: P::State) -> String {
        self.rules.show(state)
    }

    fn reader(&self) -> impl FnMut(&str) -> std::result::Result<P::State, String> {
        let states = self.all_states();
        let words = Dictionary::new("state", states.iter().map(|&(state, _)| self.show(state)).collect());
        move |word| Ok(states[words.look_up(word)?].0)
    }
}

impl<P: SharedState> StateModel for Shared<P> {
    #[inline(always)]
    fn shape(&self) -> Shape<'_> {
        Self::SHAPE
    }

    #[inline(always)]
    fn flags(&self, p: &View<P::State>) -> Flags {
        let mut flags = Flags::from(self.rules.enabled(p)) * ENABLED;
        for what in 0..Self::SHAPE.counts {
            flags |= Flags::from(self.rules.holds(what, p)) << what;
        }
        flags
    }

    #[inline(always)]
    fn act(&self, p: &mut View<P::State>, dice: &mut impl Dice) {
        self.rules.act(p, dice);
    }

    #[inline(always)]
    fn legitimate(&self, counts: &Counts) -> bool {
        self.rules.legitimate(&counts[..Self::SHAPE.counts])
    }

    fn start(&self, start: &NamedStart, i: usize, dice: &mut impl Dice) -> P::State {
        self.rules.start(start, i, dice)
    }

    fn symmetries(&self, state: P::State) -> Vec<P::State> {
        self.rules.symmetries(state)
    }
}
