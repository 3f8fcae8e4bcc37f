//! A program on a ring of one size: every constant is a whole number.

use super::source::Span;
use super::syntax::{Operator, Side};
use crate::protocol::{Digit, Probability};

#[derive(PartialEq)]
pub enum Code {
    Constant(i64),
    Read(Side, Digit),
    Place,
    Shuffled,
    Enabled,
    /// Of the ring's totals.
    Count(usize),
    Sum(usize),
    Random(Box<[Code; 2]>, Span),
    Chance(Probability),
    Abs(Box<Code>, Span),
    Binary(Operator, Box<[Code; 2]>, Span),
    If(Box<[Code; 3]>),
}

impl Code {
    pub fn size(&self) -> usize {
        let operands: &[Self] = match self {
            Self::Random(operands, _) | Self::Binary(_, operands, _) => &operands[..],
            Self::If(parts) => &parts[..],
            Self::Abs(operand, _) => std::slice::from_ref(operand),
            _ => &[],
        };
        1 + operands.iter().map(Self::size).sum::<usize>()
    }
}

pub enum Instruction {
    Assign { side: Side, variable: usize, value: Code, span: Span },
    If(Code, Vec<Instruction>, Vec<Instruction>),
}

/// Why two whole numbers give no result.
pub enum Undefined {
    DivisionByZero,
    Overflow,
}

/// `div` rounds down, and `mod` is never negative.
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
        Operator::Div => a.checked_div(b).map(|toward_zero| toward_zero - i64::from(a % b != 0 && (a < 0) != (b < 0))),
        Operator::Mod => a.checked_rem_euclid(b),
        Operator::Over | Operator::Power => unreachable!("only constants have these, and they are folded"),
    };
    result.ok_or(Undefined::Overflow)
}
