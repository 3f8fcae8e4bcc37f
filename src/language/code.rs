//! A program on a ring of one size: every constant is a whole number.

use super::source::Span;
use super::syntax::{Operator, Side};
use crate::protocol::{Digit, Variable};
use crate::random::Probability;

#[derive(PartialEq)]
pub enum Code {
    Constant(i64),
    /// The message that has arrived stands in the place of the left neighbour.
    Read(Side, Digit),
    Place,
    Shuffled,
    Enabled,
    /// Of the ring's totals.
    Count(usize),
    Sum(usize),
    Random(Box<[Code; 2]>, Span),
    /// A draw from a constant range: its least value, and how many it has.
    Uniform(i64, u32),
    Chance(Probability),
    Abs(Box<Code>, Span),
    Binary(Operator, Box<[Code; 2]>, Span),
    If(Box<[Code; 3]>),
}

impl Code {
    pub fn parts(&self) -> &[Self] {
        match self {
            Self::Random(operands, _) | Self::Binary(_, operands, _) => &operands[..],
            Self::If(parts) => &parts[..],
            Self::Abs(operand, _) => std::slice::from_ref(operand),
            _ => &[],
        }
    }

    /// Whether it or any part of it is as `wanted`.
    pub fn has(&self, wanted: &dyn Fn(&Self) -> bool) -> bool {
        wanted(self) || self.parts().iter().any(|part| part.has(wanted))
    }

    /// The operations that it takes, if each test comes out either way half the time.
    pub fn cost(&self) -> f64 {
        1.0 + match self {
            Self::Binary(Operator::And | Operator::Or, operands, _) => operands[0].cost() + operands[1].cost() / 2.0,
            Self::Random(operands, _) | Self::Binary(_, operands, _) => operands[0].cost() + operands[1].cost(),
            Self::If(parts) => parts[0].cost() + parts[1].cost().midpoint(parts[2].cost()),
            Self::Abs(operand, _) => operand.cost(),
            Self::Uniform(..) => 2.0,
            _ => 0.0,
        }
    }
}

pub enum Instruction {
    Assign { side: Side, variable: usize, value: Code, span: Span },
    SetTimer(Code, Span),
    Send(Vec<Code>, Span),
    If(Code, Vec<Instruction>, Vec<Instruction>),
}

impl Instruction {
    pub fn cost(instructions: &[Self]) -> f64 {
        let each = |instruction: &Self| match instruction {
            Self::Assign { value, .. } | Self::SetTimer(value, _) => 1.0 + value.cost(),
            Self::Send(values, _) => 1.0 + values.iter().map(Code::cost).sum::<f64>(),
            Self::If(condition, yes, no) => condition.cost() + Self::cost(yes).midpoint(Self::cost(no)),
        };
        instructions.iter().map(each).sum()
    }
}

/// What instructions write to.
#[derive(Default)]
pub struct Layout {
    pub variables: Vec<Variable>,
    pub fields: Vec<Variable>,
    /// Its range is 0 to its largest value.
    pub timer: Option<Variable>,
}

/// Why two whole numbers give no result.
pub enum Undefined {
    DivisionByZero,
    NegativeDivisor,
    Overflow,
}

/// `div` rounds down, and `mod` is never negative. Only for a positive `b` do those two give `(a div b) * b + a mod b == a`.
#[inline(always)]
pub fn apply(operator: Operator, a: i64, b: i64) -> Result<i64, Undefined> {
    let result = match operator {
        Operator::Or => Some(a | b),
        Operator::And => Some(a & b),
        Operator::Equal => Some((a == b).into()),
        Operator::Unequal => Some((a != b).into()),
        Operator::Less => Some((a < b).into()),
        Operator::AtMost => Some((a <= b).into()),
        Operator::Greater => Some((a > b).into()),
        Operator::AtLeast => Some((a >= b).into()),
        Operator::Plus => a.checked_add(b),
        Operator::Minus => a.checked_sub(b),
        Operator::Times => a.checked_mul(b),
        Operator::Min => Some(a.min(b)),
        Operator::Max => Some(a.max(b)),
        Operator::Div | Operator::Mod if b == 0 => return Err(Undefined::DivisionByZero),
        Operator::Div | Operator::Mod if b < 0 => return Err(Undefined::NegativeDivisor),
        Operator::Div => a.checked_div_euclid(b),
        Operator::Mod => a.checked_rem_euclid(b),
        Operator::Over | Operator::Power => unreachable!("only constants have these, and they are folded"),
    };
    result.ok_or(Undefined::Overflow)
}
