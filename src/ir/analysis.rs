//! What engines can learn from a program without running it.

use super::expression::{ANY_VALUE, Bounds, Expr, Op, Operator, hull};
use super::program::{Instruction, Program};
use super::totals::{Total, TotalBounds};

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
