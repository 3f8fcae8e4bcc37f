//! Programs without branches, in which each operation works on a whole column of numbers. A truth value is 0 or 1.

use super::expression::{ANY_VALUE, Bounds, Operator, TRUTH, apply, binary_range, hull};
use crate::random::Probability;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// A column, by its number. While a program is built, each operation has its own.
pub type Register = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ColumnDraw {
    /// A number below the operand.
    Below,
    Chance(Probability),
    /// The operand has the bits of an `f64`. If that is no probability, the result is 2.
    ChanceOf,
}

/// No operation can fail. On a path that is not taken, it may work on any numbers, and wraps around.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ColumnOp {
    /// The column that the caller has put in the register of this number.
    Input(Register),
    Constant(i64),
    /// It is never `Greater` or `AtLeast`, and a divisor is positive.
    Binary(Operator, [Register; 2]),
    /// A number modulo a period, which it takes one addition or subtraction to reach.
    Wrap([Register; 2]),
    /// A test, and the values for true and for false.
    Select([Register; 3]),
    ToFloat(Register),
    Float(Operator, [Register; 2]),
    /// It draws where the first register is true, and is 0 elsewhere. The second is its operand. The number keeps draws apart.
    Draw(ColumnDraw, [Register; 2], usize),
}

impl ColumnOp {
    fn operands(&mut self) -> &mut [Register] {
        match self {
            Self::Input(_) | Self::Constant(_) => &mut [],
            Self::Binary(_, operands)
            | Self::Wrap(operands)
            | Self::Float(_, operands)
            | Self::Draw(_, operands, _) => operands,
            Self::Select(operands) => operands,
            Self::ToFloat(operand) => std::slice::from_mut(operand),
        }
    }
}

pub struct ColumnProgram {
    /// For each of the first registers, whether the caller has to fill it.
    pub reads_input: Vec<bool>,
    /// The registers that are filled once.
    pub constants: Vec<(Register, i64)>,
    /// Each with the register of its result, which is none of its operands.
    pub operations: Vec<(Register, ColumnOp)>,
    pub registers: usize,
    /// They hold every number that matters, and so decide the width of the columns.
    pub bounds: Bounds,
}

impl ColumnProgram {
    pub fn draws(&self) -> bool {
        self.operations.iter().any(|(_, op)| matches!(op, ColumnOp::Draw(..)))
    }
}

/// The result of an operation, and what is known of it wherever it matters.
#[derive(Clone, Copy, PartialEq)]
pub struct Value {
    pub register: Register,
    pub range: Bounds,
}

impl Value {
    pub fn as_constant(self) -> Option<i64> {
        (self.range[0] == self.range[1]).then_some(self.range[0])
    }
}

/// It makes each operation once, and none whose result is known.
#[derive(Default)]
pub struct Builder {
    operations: IndexMap<ColumnOp, Bounds, FxBuildHasher>,
    /// Some result may not fit in 64 bits.
    pub may_overflow: bool,
}

impl Builder {
    pub fn len(&self) -> usize {
        self.operations.len()
    }

    pub fn add(&mut self, op: ColumnOp, range: Bounds) -> Value {
        let op = if range[0] == range[1] { ColumnOp::Constant(range[0]) } else { op };
        let entry = self.operations.entry(op).and_modify(|known| *known = hull(*known, range));
        let register = entry.index();
        entry.or_insert(range);
        Value { register, range }
    }

    fn operation(&self, value: Value) -> ColumnOp {
        self.operations.keys()[value.register]
    }

    pub fn constant(&mut self, value: i64) -> Value {
        self.add(ColumnOp::Constant(value), [value; 2])
    }

    pub fn draw(&mut self, draw: ColumnDraw, [path, operand]: [Value; 2], most: i64) -> Value {
        self.add(ColumnOp::Draw(draw, [path.register, operand.register], self.len()), [0, most])
    }

    /// The value, where it is known to lie within these bounds.
    pub fn within(&mut self, value: Value, [least, most]: Bounds) -> Value {
        let narrowed = Value { range: value.range.map(|end| end.clamp(least, most)), ..value };
        narrowed.as_constant().map_or(narrowed, |constant| self.constant(constant))
    }

    pub fn select(&mut self, test: Value, yes: Value, no: Value) -> Value {
        let range = hull(yes.range, no.range);
        let either_first = [yes.register.min(no.register), yes.register.max(no.register)];
        match (test.as_constant(), yes.as_constant(), no.as_constant()) {
            (Some(holds), ..) => [no, yes][usize::from(holds == 1)],
            _ if yes.register == no.register => Value { range, ..yes },
            (_, Some(1), Some(0)) => test,
            // This is what a rule such as `x != E -> x := E` comes to.
            _ if self.operation(test) == ColumnOp::Binary(Operator::Unequal, either_first) => Value { range, ..yes },
            _ => self.add(ColumnOp::Select([test.register, yes.register, no.register]), range),
        }
    }

    pub fn not(&mut self, truth: Value) -> Value {
        self.with_constant(Operator::Equal, truth, 0)
    }

    pub fn with_constant(&mut self, operator: Operator, a: Value, b: i64) -> Value {
        let b = self.constant(b);
        self.binary(operator, a, b)
    }

    /// `and` and `or` look at both operands, and a divisor must be positive.
    pub fn binary(&mut self, operator: Operator, a: Value, b: Value) -> Value {
        use Operator::{And, AtLeast, AtMost, Equal, Greater, Less, Max, Min, Or, Plus, Times, Unequal};
        let is_symmetric = matches!(operator, And | Or | Equal | Unequal | Plus | Times | Min | Max);
        let order = |value: Value| (value.as_constant().is_some(), value.register);
        match operator {
            Greater => self.binary(Less, b, a),
            AtLeast => self.binary(AtMost, b, a),
            _ if is_symmetric && order(a) > order(b) => self.binary(operator, b, a),
            _ => self.simplified(operator, a, b).unwrap_or_else(|| {
                let range = binary_range(operator, [a.range, b.range]);
                self.may_overflow |= range.is_none();
                self.add(ColumnOp::Binary(operator, [a.register, b.register]), range.unwrap_or(ANY_VALUE))
            }),
        }
    }

    /// A cheaper form, if the operands' ranges allow one. Of a symmetric operation, any constant operand is `b`.
    fn simplified(&mut self, operator: Operator, a: Value, b: Value) -> Option<Value> {
        use Operator::{And, AtMost, Div, Equal, Less, Max, Min, Minus, Mod, Or, Plus, Times, Unequal};
        let ([least, most], [low, high]) = (a.range, b.range);
        Some(match (operator, b.as_constant()) {
            (_, Some(b)) if least == most => self.constant(apply(operator, least, b).ok()?),
            (Equal | AtMost, _) if a.register == b.register => self.constant(1),
            (Unequal | Less | Minus, _) if a.register == b.register => self.constant(0),
            (Plus | Minus | Or, Some(0)) | (Times | Div | And, Some(1)) => a,
            (And | Or, Some(_)) => b,
            (Or, None) => self.two_cases(a, b)?,
            (Equal | Unequal, _) if most < low || high < least => self.constant((operator == Unequal).into()),
            (Equal, Some(1)) | (Unequal, Some(0)) if a.range == TRUTH => a,
            (Equal, Some(0)) => match self.operation(a) {
                ColumnOp::Binary(Equal, operands) => self.add(ColumnOp::Binary(Unequal, operands), TRUTH),
                ColumnOp::Binary(Unequal, operands) => self.add(ColumnOp::Binary(Equal, operands), TRUTH),
                _ => return None,
            },
            (Less | AtMost, _) if most < low || (operator == AtMost && most == low) => self.constant(1),
            (Less | AtMost, _) if least > high || (operator == Less && least == high) => self.constant(0),
            (Min, _) if most <= low => a,
            (Max, _) if least >= high => a,
            (Mod, _) if least >= 0 && most < low => a,
            // Most clocks and counters leave their range by less than one period.
            (Mod, Some(period)) if least >= -period && most / 2 < period => {
                self.add(ColumnOp::Wrap([a.register, b.register]), [0, period - 1])
            }
            _ => return None,
        })
    }

    /// `a or b` as one selection, if they are `x == y and p` and `x != y and q`, as the guards of a leader and of the others are.
    fn two_cases(&mut self, a: Value, b: Value) -> Option<Value> {
        use ColumnOp::Binary;
        use Operator::{And, Equal, Unequal};
        let (Binary(And, a), Binary(And, b)) = (self.operation(a), self.operation(b)) else { return None };
        let orders = |[x, y]: [Register; 2]| [[x, y], [y, x]];
        let mut pairs = orders(a).into_iter().flat_map(|a| orders(b).map(|b| (a, b)));
        let ([test, yes], [_, no]) = pairs.find(|&([a, _], [b, _])| {
            matches!([a, b].map(|test| self.operations.keys()[test]), [Binary(Equal, a), Binary(Unequal, b)] | [Binary(Unequal, a), Binary(Equal, b)] if a == b)
        })?;
        Some(self.add(ColumnOp::Select([test, yes, no]), TRUTH))
    }

    /// The program that makes the draws and the `outputs`, whose registers it renumbers. The first `inputs` registers are the
    /// caller's. Any other is used again once its value is no longer needed, so that the columns stay in the first-level cache.
    pub fn finish(&self, inputs: usize, outputs: &mut [&mut Register]) -> ColumnProgram {
        const NEVER: usize = usize::MAX;
        let mut last_uses = vec![None; self.len()];
        outputs.iter().for_each(|output| last_uses[**output] = Some(NEVER));
        for (place, mut op) in self.operations.keys().copied().enumerate().rev() {
            if matches!(op, ColumnOp::Draw(..)) {
                last_uses[place].get_or_insert(NEVER);
            }
            if last_uses[place].is_some() {
                op.operands().iter().for_each(|&operand| _ = last_uses[operand].get_or_insert(place));
            }
        }
        let (mut reads_input, mut constants, mut operations) = (vec![false; inputs], Vec::new(), Vec::new());
        let (mut registers, mut free, mut renumbered, mut bounds) = (inputs, Vec::new(), vec![0; self.len()], TRUTH);
        for (place, (&(mut op), &range)) in self.operations.iter().enumerate() {
            if last_uses[place].is_none() {
                continue;
            }
            bounds = hull(bounds, range);
            renumbered[place] = match op {
                ColumnOp::Input(input) => input,
                ColumnOp::Constant(_) => registers,
                _ => free.pop().unwrap_or(registers),
            };
            for operand in op.operands() {
                free.extend(last_uses[*operand].take_if(|last| *last == place).map(|_| renumbered[*operand]));
                *operand = renumbered[*operand];
            }
            registers = registers.max(renumbered[place] + 1);
            match op {
                ColumnOp::Input(input) => reads_input[input] = true,
                ColumnOp::Constant(value) => constants.push((renumbered[place], value)),
                _ => operations.push((renumbered[place], op)),
            }
            if op.operands().is_empty() {
                last_uses[place] = Some(NEVER);
            }
        }
        outputs.iter_mut().for_each(|output| **output = renumbered[**output]);
        ColumnProgram { reads_input, constants, operations, registers, bounds }
    }
}
