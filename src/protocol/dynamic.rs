//! [`Rules`] that are known only at run time, as a model.

use super::bug::RuleResult;
use super::description::Description;
use super::model::{Model, SECONDS_PER_QUICK_MOVE, StateModel};
use super::named_start::NamedStart;
use super::numbering::{Codec, Numbering};
use super::ring::View;
use super::roles::Roles;
use super::rules::{Position, Rules, permutation};
use super::table::ViewTable;
use super::totals::{Condition, Counts, ENABLED, Flags, Shape, Tags, Totals};
use super::variable::{Digit, Variable};
use crate::base::error::Result;
use crate::random::{Dice, Sampler};
use std::sync::Arc;

/// A move asks the rules three or four times, and an operation of theirs takes over a nanosecond.
const SECONDS_PER_OPERATION: f64 = 5e-9;

/// The four bits of each number below 16.
const BITS_OF: [[u32; 4]; 16] = {
    let mut table = [[0; 4]; 16];
    let mut number = 0;
    while number < 16 {
        table[number as usize] = [number & 1, number >> 1 & 1, number >> 2 & 1, number >> 3];
        number += 1;
    }
    table
};

pub struct Dynamic {
    rules: Arc<dyn Rules>,
    shape: Shape,
    n: usize,
    table: Option<ViewTable>,
    /// Those of the variables, if they are the whole of a state.
    digits: Option<Vec<Digit>>,
}

impl Dynamic {
    pub fn new(rules: Arc<dyn Rules>) -> Self {
        let digits: Vec<Digit> = rules.variables().iter().map(|variable| variable.digit).collect();
        let are_all = digits.iter().map(|digit| digit.values).product::<u64>() == rules.states();
        Self { shape: rules.shape(), n: rules.n(), rules, table: None, digits: are_all.then_some(digits) }
    }

    pub fn roles(&self) -> Option<Roles> {
        self.rules.roles()
    }

    /// The same model, with the answers for every view worked out in advance, if the views are few.
    pub fn tabulated(&self, roles: Roles) -> Self {
        Self { table: ViewTable::of(&*self.rules, roles), ..Self::new(self.rules.clone()) }
    }
}

impl Model for Dynamic {
    type Cell = u64;

    fn description(&self) -> &Description {
        self.rules.description()
    }

    #[inline(always)]
    fn n(&self) -> usize {
        self.n
    }

    fn max_steps(&self) -> u64 {
        self.rules.max_steps()
    }

    fn curve(&self) -> Option<String> {
        self.rules.curve()
    }

    fn states(&self) -> u64 {
        self.rules.states()
    }

    fn variables(&self) -> &[Variable] {
        self.rules.variables()
    }

    fn number(&self, state: u64) -> u64 {
        state
    }

    fn seconds_per_move(&self) -> f64 {
        let operations =
            if ViewTable::suits(&*self.rules, self.shape.places(self.n)) { 0.0 } else { self.rules.cost() };
        // With a sum, the conditions are evaluated after every step, which costs about as much again.
        let quick = SECONDS_PER_QUICK_MOVE * if self.shape.sums > 0 { 2.0 } else { 1.0 };
        quick + SECONDS_PER_OPERATION * operations
    }

    /// The start is a fifth of a trial on bit planes, so it is worth drawing without a call.
    #[inline(always)]
    fn random_cell(&self, dice: &mut impl Dice) -> u64 {
        match self.digits.as_deref() {
            // A bit needs no multiplication.
            Some([Digit { values: 2, .. }]) => dice.coin().into(),
            Some(digits) => {
                let mut state = 0;
                for digit in digits {
                    state += digit.drawn(dice);
                }
                state
            }
            None => self.rules.any_state(dice),
        }
    }

    fn redraw(&self, i: usize, dice: &mut Sampler) -> RuleResult<u64> {
        let random = NamedStart::RANDOM;
        self.rules.start(&random, Position::alone(self.rules.shuffles(&random), self.n, i, dice), dice)
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        self.rules.check_start(start)
    }

    fn draw_named(
        &self,
        start: &NamedStart,
        dice: &mut Sampler,
        mut put: impl FnMut(usize, u64, &mut Sampler),
    ) -> RuleResult<()> {
        let entries =
            if self.rules.shuffles(start) { permutation(self.n, |k| dice.fresh().below(k)) } else { Vec::new() };
        for i in 0..self.n {
            let shuffled = entries.get(i).map_or(0, |&entry| entry as usize);
            let state = self.rules.start(start, Position { i, shuffled }, dice.fresh())?;
            put(i, state, dice);
        }
        Ok(())
    }

    fn holdings(&self, ring: &[u64], i: usize) -> Flags {
        self.flags(&self.shape.view(ring, i)).unwrap_or(0) & !ENABLED
    }

    fn show(&self, state: u64) -> String {
        self.rules.show(state)
    }

    fn reader(&self) -> impl FnMut(&str) -> std::result::Result<u64, String> {
        self.rules.reader()
    }
}

impl StateModel for Dynamic {
    #[inline(always)]
    fn shape(&self) -> Shape {
        self.shape
    }

    #[inline(always)]
    fn flags(&self, p: &View<u64>) -> RuleResult<Flags> {
        match &self.table {
            Some(table) => Ok(table.flags(p)),
            None => self.rules.flags(p),
        }
    }

    #[inline(always)]
    fn summand(&self, which: usize, p: &View<u64>) -> RuleResult<i64> {
        match &self.table {
            Some(table) => Ok(table.summand(which, p)),
            None => self.rules.summand(which, p),
        }
    }

    #[inline(always)]
    fn act(&self, p: &mut View<u64>, dice: &mut impl Dice) -> RuleResult<Tags> {
        match &self.table {
            Some(table) => Ok(table.act(p, dice)),
            None => self.rules.act(p, dice),
        }
    }

    #[inline(always)]
    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64> {
        self.rules.evaluate(condition, totals)
    }

    /// The compiler does not know the number of counts, so they go four at a time, with no branch on the flags.
    #[inline(always)]
    fn recount(&self, counts: &mut Counts, before: Flags, after: Flags) {
        for (k, four) in counts.as_chunks_mut::<4>().0.iter_mut().take(self.shape.counts.div_ceil(4)).enumerate() {
            let [before, after] = [before, after].map(|flags| BITS_OF[(flags >> (4 * k) & 15) as usize]);
            *four = std::array::from_fn(|bit| four[bit] + after[bit] - before[bit]);
        }
    }

    /// A condition costs more than a comparison, and most moves only pass something on.
    #[inline(always)]
    fn may_decide_otherwise(&self, decided: &mut Totals, totals: &Totals) -> bool {
        let fours = decided.counts.as_chunks::<4>().0.iter().zip(totals.counts.as_chunks::<4>().0);
        let differs = fours.take(self.shape.counts.div_ceil(4)).any(|(old, new)| old != new) || self.shape.sums > 0;
        if differs {
            decided.counts = totals.counts;
        }
        differs
    }

    fn rules(self: &Arc<Self>) -> Arc<dyn Rules> {
        self.rules.clone()
    }

    fn cells(&self) -> Numbering<u64> {
        Numbering::of(0..self.states())
    }

    fn codec(&self) -> Codec<u64> {
        Codec { value: Box::new(|state| state), number: Box::new(Some) }
    }
}
