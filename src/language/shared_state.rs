//! A file of the state model, as [`Rules`].

use super::lints::lints;
use super::program::Trigger;
use super::ring::{Ring, Situation};
use super::roles::roles;
use super::syntax::Side;
use super::watching::watched;
use super::wiring::wiring;
use crate::base::error::Result;
use crate::protocol::{
    Condition, Description, ENABLED, Flags, Lint, NamedStart, Planes, Position, Reader, Roles, RuleResult, Rules,
    Shape, StepCircuit, Tags, TotalBounds, Totals, Variable, View, usual_limit,
};
use crate::random::Dice;

fn seeing(p: &View<u64>) -> Situation {
    Situation { trigger: Trigger::Step, view: *p }
}

impl Rules for Ring {
    fn description(&self) -> &Description {
        self.description()
    }

    fn n(&self) -> usize {
        self.n
    }

    fn shape(&self) -> Shape {
        self.shape()
    }

    fn states(&self) -> u64 {
        self.states
    }

    fn variables(&self) -> &[Variable] {
        &self.layout.variables
    }

    fn cost(&self) -> f64 {
        self.cost()
    }

    fn max_steps(&self) -> u64 {
        usual_limit(self.n as u64)
    }

    fn curve(&self) -> Option<String> {
        self.curve.clone()
    }

    fn any_state(&self, dice: &mut dyn Dice) -> u64 {
        self.any_processor(dice).0
    }

    fn check_start(&self, _: &NamedStart) -> Result<()> {
        Ok(())
    }

    fn shuffles(&self, start: &NamedStart) -> bool {
        self.shuffles(start)
    }

    fn start(&self, start: &NamedStart, position: Position, dice: &mut dyn Dice) -> RuleResult<u64> {
        Ok(self.begin(start, position, dice)?.states[Side::Own as usize])
    }

    fn flags(&self, p: &View<u64>) -> RuleResult<Flags> {
        let here = seeing(p);
        let enabled = self.first_rule(&here)?.is_some();
        Ok((Flags::from(enabled) * ENABLED) | self.holdings(&here, enabled)?)
    }

    fn summand(&self, which: usize, p: &View<u64>) -> RuleResult<i64> {
        let here = seeing(p);
        self.added(which, &here, self.first_rule(&here)?.is_some())
    }

    fn act(&self, p: &mut View<u64>, dice: &mut dyn Dice) -> RuleResult<Tags> {
        let here = seeing(p);
        let Some(k) = self.first_rule(&here)? else { return Ok(0) };
        [p.left, p.me, p.right] = self.effect(k, &here, dice)?.states;
        Ok(self.rules[k].tags)
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64> {
        self.evaluate(condition, totals)
    }

    fn roles(&self) -> Option<Roles> {
        if self.shape().numbered { roles(self) } else { Roles::of_shape(self.shape(), self.n) }
    }

    fn watched(&self) -> Vec<TotalBounds> {
        watched(self.shape(), &self.milestones.iter().chain([&self.legitimate]).collect::<Vec<_>>())
    }

    fn wiring(&self, planes: &Planes) -> Option<StepCircuit> {
        wiring(self, planes)
    }

    /// Each variable shifted, each mirrored, and all shifted together.
    fn renamings(&self, state: u64) -> RuleResult<Vec<u64>> {
        let digits = || self.layout.variables.iter().map(|variable| variable.digit);
        let mut images: Vec<u64> = digits().flat_map(|digit| [digit.shifted(state), digit.mirrored(state)]).collect();
        images.push(digits().fold(state, |state, digit| digit.shifted(state)));
        Ok(images)
    }

    fn vouches_for_renamings(&self) -> bool {
        false
    }

    fn lints(&self) -> Vec<Lint> {
        let shape = self.shape();
        lints(self, shape.view_count(self.n, self.states), shape.views(self.n, self.states).map(|(_, p)| seeing(&p)))
    }

    fn show(&self, state: u64) -> String {
        Variable::words(&self.layout.variables, state)
    }

    fn reader(&self) -> Reader<'_> {
        Box::new(|word| Variable::read("state", &self.layout.variables, word))
    }
}
