//! Lowering expressions and statements to the IR: n and the parameters are put in, and constants are folded.

use super::constant::{Constant, Fraction};
use super::program::{AdversaryItem, CheckedProgram, Declaration, Node, Operation, Statement};
use crate::base::diagnostic::{Diagnostic, Source, SourceResult, Span};
use crate::ir::{
    Digit, Expr, Expressions, Fact, Instruction, Layout, MOST_COUNTED, MOST_SUMS, NEGATIVE_DIVISOR, Op, Operator,
    Preference, Probe, Side, Undefined, Variable, apply, range_len,
};
use crate::protocol::smallest_non_divisor;
use crate::random::Probability;
use std::cmp::Ordering;
use std::collections::BTreeSet;

const ZERO: Constant = Constant::whole(0);
const ONE: Constant = Constant::whole(1);

/// The state of translating a checked program to the IR for one n.
#[derive(Clone)]
pub struct Lowering {
    pub n: usize,
    pub delay: u32,
    pub parameters: Vec<Constant>,
    pub layout: Layout,
    pub expressions: Expressions,
    /// What each processor adds to each count and each sum.
    pub counted: Vec<Expr>,
    pub summed: Vec<(Expr, Span)>,
    /// The values that `smallest_non_divisor` has had. A protocol's constants jump with them.
    pub non_divisors: BTreeSet<u8>,
    /// An adversary keeps its own totals, so that it adds nothing to the cost of other schedulers' steps.
    is_in_adversary: bool,
}

fn too_large(span: Span) -> Diagnostic {
    span.error("this constant does not fit in 64 bits", "use smaller numbers")
}

fn by_zero(span: Span) -> Diagnostic {
    span.error("this divides by zero", "change the divisor, or rule the case out with `require`")
}

fn by_a_negative_number(span: Span) -> Diagnostic {
    span.error("this divides by a negative number", NEGATIVE_DIVISOR)
}

impl Lowering {
    pub fn new(n: usize, delay: u32) -> Self {
        let (parameters, layout, counted, summed, non_divisors) = Default::default();
        Self {
            n,
            delay,
            parameters,
            layout,
            expressions: Expressions::new(n),
            counted,
            summed,
            non_divisors,
            is_in_adversary: false,
        }
    }

    /// An adversary of the rules and the conditions that have been lowered.
    pub fn preference(&self, adversary: &AdversaryItem, source: &Source) -> SourceResult<Preference> {
        let mut own = Self { is_in_adversary: true, ..self.clone() };
        let keys = adversary.keys.iter().map(|key| own.expression(key)).collect::<SourceResult<_>>()?;
        // What the protocol itself counts and sums is looked up, which is quicker than to evaluate it.
        let counted = self.counted.iter().enumerate().map(|(what, &predicate)| (predicate, Fact::Counted(what)));
        let summed = self.summed.iter().enumerate().map(|(which, &(summand, _))| (summand, Fact::Summand(which)));
        own.expressions.substitute(&Vec::from_iter(counted.chain(summed)));
        Ok(Preference { source: source.clone(), expressions: own.expressions, keys, together: adversary.together })
    }

    pub fn constant(&mut self, node: &Node) -> SourceResult<Constant> {
        let operands = &node.operands;
        match node.operation {
            Operation::Literal(value) => Ok(Constant::Exact(value)),
            Operation::Size => Ok(Constant::whole(self.n as i64)),
            Operation::Delay => Ok(Constant::whole(self.delay.into())),
            Operation::Parameter(k) => Ok(self.parameters[k]),
            Operation::Abs => {
                let value = self.constant(&operands[0])?;
                if value.compare(ZERO).is_lt() {
                    ZERO.minus(value).ok_or_else(|| too_large(node.span))
                } else {
                    Ok(value)
                }
            }
            Operation::NonDivisor => {
                let value = self.whole(&operands[0])?;
                let positive = usize::try_from(value).ok().filter(|&value| value > 0);
                let refusal =
                    || node.span.error(format!("{value} has no smallest non-divisor"), "give a positive number");
                let m = smallest_non_divisor(positive.ok_or_else(refusal)?);
                self.non_divisors.insert(m);
                Ok(Constant::whole(m.into()))
            }
            Operation::If => {
                let holds = self.constant(&operands[0])? == ONE;
                self.constant(&operands[if holds { 1 } else { 2 }])
            }
            Operation::Binary(operator) => self.arithmetic(operator, node),
            _ => unreachable!("the checker lets only constants come here"),
        }
    }

    fn arithmetic(&mut self, operator: Operator, node: &Node) -> SourceResult<Constant> {
        let (first, second) = (&node.operands[0], &node.operands[1]);
        let a = self.constant(first)?;
        if decides(operator, a) {
            return Ok(a);
        }
        let b = self.constant(second)?;
        let on_wholes = |a, b| match apply(operator, a, b) {
            Ok(value) => Ok(Constant::whole(value)),
            Err(Undefined::DivisionByZero) => Err(by_zero(node.span)),
            Err(Undefined::NegativeDivisor) => Err(by_a_negative_number(node.span)),
            Err(Undefined::Overflow) => Err(too_large(node.span)),
        };
        let result = match operator {
            Operator::Or | Operator::And | Operator::Div | Operator::Mod => {
                return on_wholes(whole(a, first)?, whole(b, second)?);
            }
            Operator::Plus => a.plus(b),
            Operator::Minus => a.minus(b),
            Operator::Times => a.times(b),
            Operator::Over if b == ZERO => return Err(by_zero(node.span)),
            Operator::Over => a.divided_by(b),
            Operator::Power if a == ZERO && b.compare(ZERO).is_lt() => return Err(by_zero(node.span)),
            Operator::Power if a.compare(ZERO).is_lt() && b.as_whole().is_none() => {
                return Err(node
                    .span
                    .error("this takes a root of a negative number", "use a whole exponent, or `abs`"));
            }
            Operator::Power => a.power(b),
            Operator::Min => Some(if a.compare(b).is_le() { a } else { b }),
            Operator::Max => Some(if a.compare(b).is_ge() { a } else { b }),
            _ => return on_wholes(a.compare(b) as i64, 0),
        };
        result.ok_or_else(|| too_large(node.span))
    }

    fn whole(&mut self, node: &Node) -> SourceResult<i64> {
        whole(self.constant(node)?, node)
    }

    /// Works out the layout.
    pub fn declare(&mut self, program: &CheckedProgram) -> SourceResult<()> {
        let variables = self.digits(&program.variables, "a processor has 2^64 states or more")?;
        let fields = self.digits(&program.fields, "there are 2^64 different messages or more")?;
        let mut timer = None;
        if let Some((name, longest)) = &program.timer {
            let values = 1 + self.count_up_to(
                longest,
                (u32::MAX - 1).into(),
                "the timer's largest value",
                "it must be 1 to 2^32 - 2",
            )?;
            timer =
                Some(Variable { name: name.clone(), digit: Digit { low: 0, values, stride: 1 }, labels: Vec::new() });
        }
        self.layout = Layout { variables, fields, timer };
        Ok(())
    }

    /// A constant from 1 to `most`. An error says `what` it is, and `help` gives the range.
    pub fn count_up_to(&mut self, node: &Node, most: u64, what: &str, help: &str) -> SourceResult<u64> {
        let value = self.whole(node)?;
        let within = u64::try_from(value).ok().filter(|value| (1..=most).contains(value));
        let trouble = if value < 1 { "too small" } else { "too large" };
        within.ok_or_else(|| node.span.error(format!("{what}, {value}, is {trouble}"), help))
    }

    /// Some variables as the digits of one number, the first the most significant.
    fn digits(&mut self, declarations: &[Declaration], too_many: &str) -> SourceResult<Vec<Variable>> {
        let mut variables: Vec<Variable> = Vec::new();
        let mut numbers = 1u64;
        for Declaration { name, low, high, labels, span } in declarations {
            let low = self.whole(low)?;
            let values =
                range_len(low, self.whole(high)?).map_err(|why| span.error(format!("`{name}` has {why}"), NARROW))?;
            let too_many = || span.error(too_many, "use fewer or smaller variables");
            numbers = numbers.checked_mul(values.into()).ok_or_else(too_many)?;
            let digit = Digit { low, values: values.into(), stride: 1 };
            variables.iter_mut().for_each(|earlier| earlier.digit.stride *= digit.values);
            variables.push(Variable { name: name.clone(), digit, labels: labels.clone() });
        }
        Ok(variables)
    }

    pub fn expression(&mut self, node: &Node) -> SourceResult<Expr> {
        let (operands, span) = (&node.operands, node.span);
        let op = match node.operation {
            _ if node.is_constant => Op::Constant(self.whole(node)?),
            Operation::Variable(side, k) => Op::Read(side, self.layout.variables[k].digit),
            Operation::Field(k) => Op::Read(Side::Message, self.layout.fields[k].digit),
            Operation::Messages => Op::Count(0),
            Operation::Place => Op::Place,
            Operation::Shuffled => Op::Shuffled,
            Operation::Enabled => Op::Enabled,
            Operation::Fact(fact) => Op::Fact(fact),
            Operation::Probe(probe) => Op::Probe(probe, self.expression(&operands[0])?),
            Operation::Count | Operation::Sum if self.is_in_adversary => {
                Op::Probe(Probe::Total, self.expression(&operands[0])?)
            }
            Operation::Count => self.count(node)?,
            Operation::Sum => self.sum(node)?,
            Operation::Random => {
                let ends = [self.expression(&operands[0])?, self.expression(&operands[1])?];
                let [Op::Constant(low), Op::Constant(high)] = ends.map(|end| self.expressions[end]) else {
                    return Ok(self.expressions.add_at(Op::Random(ends), span));
                };
                let values =
                    range_len(low, high).map_err(|why| span.error(format!("this draws from {why}"), NARROW))?;
                Op::Uniform(low, values)
            }
            Operation::Chance => chance(self.constant(&operands[0])?, span)?,
            Operation::Abs => {
                let operand = self.expression(&operands[0])?;
                return Ok(self.expressions.add_at(Op::Abs(operand), span));
            }
            Operation::Binary(operator) => return self.binary(operator, node),
            Operation::If => {
                let test = self.expression(&operands[0])?;
                // A branch that is never taken may be undefined on this ring.
                if let Op::Constant(holds) = self.expressions[test] {
                    return self.expression(&operands[if holds == 1 { 1 } else { 2 }]);
                }
                Op::If([test, self.expression(&operands[1])?, self.expression(&operands[2])?])
            }
            _ => unreachable!("the rest are constants"),
        };
        Ok(self.expressions.add(op))
    }

    fn binary(&mut self, operator: Operator, node: &Node) -> SourceResult<Expr> {
        let (first, second, span) = (&node.operands[0], &node.operands[1], node.span);
        let known = |lowering: &mut Self, node: &Node| node.is_constant.then(|| lowering.constant(node)).transpose();
        let a = known(self, first)?;
        if let Some(a) = a.filter(|&a| decides(operator, a)) {
            return Ok(self.expressions.add(Op::Constant((a == ONE).into())));
        }
        let b = known(self, second)?;
        match b.filter(|_| matches!(operator, Operator::Div | Operator::Mod)).map(|b| b.compare(ZERO)) {
            Some(Ordering::Equal) => return Err(by_zero(span)),
            Some(Ordering::Less) => return Err(by_a_negative_number(span)),
            _ => {}
        }
        let threshold = |side: Option<Constant>| {
            side.filter(|_| operator.compares())
                .map(|side| side.as_threshold().ok_or_else(|| too_large(span)))
                .transpose()
        };
        let (a, b) = (threshold(a)?, threshold(b)?);
        // x > 7/2 becomes 2 * x > 7.
        let scale = a.or(b).map_or(1, |constant| constant.denominator);
        let mut side = |node: &Node, constant: Option<Fraction>| match constant {
            Some(constant) => Ok(self.expressions.add(Op::Constant(constant.numerator))),
            None if scale == 1 => self.expression(node),
            None => {
                let factors = [self.expressions.add(Op::Constant(scale)), self.expression(node)?];
                Ok(self.expressions.add_at(Op::Binary(Operator::Times, factors), span))
            }
        };
        let operands = [side(first, a)?, side(second, b)?];
        Ok(self.expressions.add_at(Op::Binary(operator, operands), span))
    }

    fn count(&mut self, node: &Node) -> SourceResult<Op> {
        let predicate = self.expression(&node.operands[0])?;
        let what = self.counted.iter().position(|known| *known == predicate).unwrap_or(self.counted.len());
        if what == MOST_COUNTED {
            let what = format!("the file counts or shows more than {} different things", MOST_COUNTED - 1);
            return Err(node.span.error(what, "name what is counted in several places with `let`"));
        }
        self.counted.extend((what == self.counted.len()).then_some(predicate));
        Ok(Op::Count(what))
    }

    fn sum(&mut self, node: &Node) -> SourceResult<Op> {
        let summand = self.expression(&node.operands[0])?;
        let which = self.summed.iter().position(|(known, _)| *known == summand).unwrap_or(self.summed.len());
        if which == MOST_SUMS {
            return Err(node
                .span
                .error(format!("the file has more than {MOST_SUMS} different sums"), "add inside one `sum`"));
        }
        self.summed.extend((which == self.summed.len()).then_some((summand, node.span)));
        Ok(Op::Sum(which))
    }

    pub fn instructions(&mut self, statements: &[Statement]) -> SourceResult<Vec<Instruction>> {
        let mut instructions = Vec::new();
        for statement in statements {
            match statement {
                &Statement::Assign { side, variable, ref value, span } => {
                    instructions.push(Instruction::Assign { side, variable, value: self.expression(value)?, span });
                }
                Statement::SetTimer(value, span) => {
                    instructions.push(Instruction::SetTimer(self.expression(value)?, *span))
                }
                Statement::Send(values, span) => {
                    let values = values.iter().map(|value| self.expression(value)).collect::<SourceResult<_>>()?;
                    instructions.push(Instruction::Send(values, *span));
                }
                Statement::If(condition, yes, no) => {
                    let test = self.expression(condition)?;
                    match self.expressions[test] {
                        Op::Constant(holds) => {
                            instructions.extend(self.instructions(if holds == 1 { yes } else { no })?)
                        }
                        _ => instructions.push(Instruction::If(test, self.instructions(yes)?, self.instructions(no)?)),
                    }
                }
            }
        }
        Ok(instructions)
    }
}

const NARROW: &str = "a range is LOW..HIGH, with both ends and fewer than 2^32 values; `require` can rule a ring out";

/// Whether `and` or `or` is decided by its first operand.
fn decides(operator: Operator, first: Constant) -> bool {
    (operator == Operator::Or && first == ONE) || (operator == Operator::And && first == ZERO)
}

fn whole(value: Constant, node: &Node) -> SourceResult<i64> {
    let help = "fractions are for `chance` and comparisons; `div` gives a whole number";
    value.as_whole().ok_or_else(|| node.span.error(format!("this is {value}, where a whole number is needed"), help))
}

fn chance(p: Constant, span: Span) -> SourceResult<Op> {
    if p == ZERO || p == ONE {
        return Ok(Op::Constant((p == ONE).into()));
    }
    let refusal =
        || span.error(format!("the probability here is {p}"), "a probability is 0, 1, or from 1e-9 to 1 - 1e-15");
    Probability::new(p.as_f64()).map(Op::Chance).ok_or_else(refusal)
}
