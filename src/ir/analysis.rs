//! What can be learnt of a program without running a trial: which processors are alike, which totals matter, and lints.

use super::effect::Effect;
use super::expression::{ANY_VALUE, Bounds, Expr, Op, Operator, hull};
use super::interpreter::Inputs;
use super::program::{Instruction, Program};
use super::totals::{Total, TotalBounds};
use crate::random::outcomes_within;
use std::collections::BTreeSet;

impl Program {
    /// The largest parts of the rules and the totals that depend on the processor's number and on nothing else. Processors
    /// at which they all have the same values behave alike.
    pub fn place_expressions(&self) -> Vec<Expr> {
        let mut found = Vec::new();
        self.examined().for_each(|expr| self.find_place_expressions(expr, &mut found));
        self.rules.iter().for_each(|rule| self.find_in_instructions(&rule.body, &mut found));
        found
    }

    fn find_place_expressions(&self, expr: Expr, found: &mut Vec<Expr>) {
        let is_fixed = |op| matches!(op, Op::Constant(_) | Op::Place | Op::Abs(_) | Op::Binary(..) | Op::If(_));
        if self.expressions.has(expr, &|op| !is_fixed(op)) {
            self.expressions[expr].operands().iter().for_each(|&operand| self.find_place_expressions(operand, found));
        } else if self.expressions.has(expr, &|op| op == Op::Place) {
            found.push(expr);
        }
    }

    fn find_in_instructions(&self, instructions: &[Instruction], found: &mut Vec<Expr>) {
        for instruction in instructions {
            match instruction {
                Instruction::Assign { value, .. } | Instruction::SetTimer(value, _) => {
                    self.find_place_expressions(*value, found)
                }
                Instruction::Send(values, _) => {
                    values.iter().for_each(|&value| self.find_place_expressions(value, found))
                }
                Instruction::If(test, yes, no) => {
                    self.find_place_expressions(*test, found);
                    self.find_in_instructions(yes, found);
                    self.find_in_instructions(no, found);
                }
            }
        }
    }

    /// The totals that legitimacy and the milestones read, each with the bounds outside which they are all false.
    pub fn total_bounds(&self) -> Vec<TotalBounds> {
        let conditions = || self.milestones.iter().copied().chain([self.legitimate]);
        let counts = (0..self.counted.len()).map(|what| (Total::Count(what), Op::Count(what)));
        let sums = (0..self.summed.len()).map(|which| (Total::Sum(which), Op::Sum(which)));
        let bounded = |(total, read)| {
            let [least, most] = conditions().map(|condition| self.bounds(condition, read)).reduce(hull)?;
            let is_read = conditions().any(|condition| self.expressions.has(condition, &|op| op == read));
            is_read.then_some(TotalBounds { total, least, most })
        };
        counts.chain(sums).filter_map(bounded).collect()
    }

    /// Where the total that `read` gives lies outside these bounds, the condition is false and meets no error.
    fn bounds(&self, condition: Expr, read: Op) -> Bounds {
        let Op::Binary(operator, [a, b]) = self.expressions[condition] else { return ANY_VALUE };
        match (operator, self.expressions[b]) {
            (Operator::Or, _) => hull(self.bounds(a, read), self.bounds(b, read)),
            (Operator::And, _) if self.expressions.may_fail(a) => self.bounds(a, read),
            (Operator::And, _) => {
                let (a, b) = (self.bounds(a, read), self.bounds(b, read));
                [a[0].max(b[0]), a[1].min(b[1])]
            }
            _ if self.expressions[a] != read => ANY_VALUE,
            (Operator::Equal, Op::Constant(value)) => [value; 2],
            (Operator::Less | Operator::AtMost, Op::Constant(value)) => [i64::MIN, value],
            (Operator::Greater | Operator::AtLeast, Op::Constant(value)) => [value, i64::MAX],
            _ => ANY_VALUE,
        }
    }
}

/// A few seconds' worth of operations, for the guards and again for the effects. Beyond that, nothing is said.
const MOST_OPERATIONS: f64 = 1e9;

/// Noting an outcome costs about this many operations.
const OPERATIONS_PER_OUTCOME: f64 = 50.0;

/// Effects that can fall in more ways are not compared.
const MOST_PATHS: u64 = 256;

/// Chances are rounded to multiples of 1 over this, so that those which differ only by rounding compare equal.
const CHANCE_SCALE: f64 = (1u64 << 40) as f64;

/// Something of the rules that is no failure, and may be a slip.
pub struct Lint {
    /// It does not mention the ring, so that the notes of several sizes can be joined.
    pub text: String,
    pub example: Option<String>,
}

/// `all_inputs` are all that a processor can see, and there are `input_count` of them.
pub fn lints(program: &Program, input_count: f64, all_inputs: impl Iterator<Item = Inputs>) -> Vec<Lint> {
    let count = program.rules.len();
    if input_count * program.cost() > MOST_OPERATIONS {
        return Vec::new();
    }
    let mut lints = Vec::new();
    let (mut holds_somewhere, mut runs) = (vec![false; count], vec![false; count]);
    let mut noted = BTreeSet::new();
    let mut runs_left = (MOST_OPERATIONS / (program.cost() + OPERATIONS_PER_OUTCOME)) as u64;
    for p in all_inputs {
        let mut holding =
            (0..count).filter(|&k| program.is_enabled(k, &p) == Ok(true)).inspect(|&k| holds_somewhere[k] = true);
        let Some(first) = holding.next() else { continue };
        runs[first] = true;
        for later in holding.filter(|&k| !is_a_fallback(program, k)) {
            if !noted.contains(&(first, later)) && differ(program, [first, later], &p, &mut runs_left) {
                noted.insert((first, later));
                let (first, later) = (program.rule_name(first), program.rule_name(later));
                lints.push(Lint {
                    text: format!(
                        "{first} and {later} can both apply, with different effects, and only the first runs"
                    ),
                    example: Some(program.describe(&p)),
                });
            }
        }
    }
    for k in (0..count).filter(|&k| !runs[k]) {
        let why = if holds_somewhere[k] { "an earlier rule always comes first" } else { "its guard is never true" };
        lints.push(Lint { text: format!("{} can never run: {why}", program.rule_name(k)), example: None });
    }
    lints
}

/// An event's last rule often takes whatever the others leave, and is meant to come after them.
fn is_a_fallback(program: &Program, k: usize) -> bool {
    program.passes_messages && program.expressions[program.rules[k].guard] == Op::Constant(1)
}

/// Whether two rules are known to have different distributions of effects. An error is an effect too.
fn differ(program: &Program, pair: [usize; 2], p: &Inputs, runs_left: &mut u64) -> bool {
    let [first, second] = pair.map(|k| {
        let all = outcomes_within(MOST_PATHS.min(*runs_left), &mut |dice| {
            *runs_left -= 1;
            program.effect(k, p, dice).ok().map(|effect| Effect { tags: 0, ..effect })
        });
        Some(
            all?.into_iter()
                .map(|(effect, chance)| (effect, (chance * CHANCE_SCALE).round() as u64))
                .collect::<BTreeSet<_>>(),
        )
    });
    first.zip(second).is_some_and(|(first, second)| first != second)
}
