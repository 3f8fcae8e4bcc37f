//! Running code at one processor. A mistake's text here goes on from the name of the rule that made it.

use super::code::{Code, Instruction, Layout, Undefined, apply};
use super::lowering::{NEGATIVE_DIVISOR, range};
use super::source::{Diagnostic, SourceResult, Span};
use super::syntax::{Operator, Side};
use crate::protocol::{Totals, Variable, View};
use crate::random::Dice;

/// The checker sees to it that code uses only the parts that it is given.
#[derive(Default)]
pub struct Machine<'a, 'd> {
    /// Of the left neighbour, the processor and the right neighbour.
    pub states: [u64; 3],
    /// What it has set its timer to, and what it has sent.
    pub timer: Option<u32>,
    pub sent: Option<u64>,
    pub place: usize,
    pub shuffled: usize,
    pub enabled: bool,
    pub totals: Option<&'a Totals>,
    pub dice: Option<&'a mut (dyn Dice + 'd)>,
}

impl<'d> Machine<'_, 'd> {
    pub fn at(p: &View<u64>) -> Self {
        Self { states: [p.left, p.me, p.right], place: p.place, ..Self::default() }
    }

    /// The leaves are most of any code, and are worth a call less.
    #[inline(always)]
    pub fn value(&mut self, code: &Code) -> SourceResult<i64> {
        match code {
            Code::Constant(value) => Ok(*value),
            Code::Read(side, digit) => Ok(digit.read(self.states[*side as usize])),
            Code::Uniform(low, values) => Ok(low + i64::from(self.dice().below(*values))),
            _ => self.compound(code),
        }
    }

    fn compound(&mut self, code: &Code) -> SourceResult<i64> {
        Ok(match code {
            Code::Constant(_) | Code::Read(..) | Code::Uniform(..) => self.value(code)?,
            Code::Place => self.place as i64,
            Code::Shuffled => self.shuffled as i64,
            Code::Enabled => self.enabled.into(),
            Code::Count(what) => self.totals().counts[*what].into(),
            Code::Sum(which) => self.totals().sums[*which],
            Code::Random(ends, span) => {
                let low = self.value(&ends[0])?;
                let values = range(low, self.value(&ends[1])?).map_err(|why| bad_draw(&why, *span))?;
                low + i64::from(self.dice().below(values))
            }
            Code::Chance(p) => self.dice().chance(*p).into(),
            Code::Abs(operand, span) => {
                self.value(operand)?.checked_abs().ok_or_else(|| undefined(Undefined::Overflow, *span))?
            }
            Code::Binary(operator, operands, span) => match (operator, self.value(&operands[0])?) {
                (Operator::Or, 1) => 1,
                (Operator::And, 0) => 0,
                (_, first) => {
                    apply(*operator, first, self.value(&operands[1])?).map_err(|why| undefined(why, *span))?
                }
            },
            Code::If(parts) => {
                let branch = if self.value(&parts[0])? == 1 { &parts[1] } else { &parts[2] };
                self.value(branch)?
            }
        })
    }

    fn totals(&self) -> &Totals {
        self.totals.expect("only conditions have counts and sums")
    }

    fn dice(&mut self) -> &mut (dyn Dice + 'd) {
        self.dice.as_deref_mut().expect("only statements draw")
    }

    pub fn run(&mut self, instructions: &[Instruction], layout: &Layout) -> SourceResult<()> {
        for instruction in instructions {
            match instruction {
                Instruction::Assign { side, variable, value, span } => {
                    let (variable, value) = (&layout.variables[*variable], self.value(value)?);
                    let state = &mut self.states[*side as usize];
                    *state = written(variable, *side, *state, value, *span)?;
                }
                Instruction::SetTimer(value, span) => {
                    let timer = layout.timer.as_ref().expect("the checker has seen it");
                    self.timer = Some(written(timer, Side::Own, 0, self.value(value)?, *span)? as u32);
                }
                Instruction::Send(values, span) => {
                    let mut message = 0;
                    for (field, value) in layout.fields.iter().zip(values) {
                        message += written(field, Side::Own, 0, self.value(value)?, *span)?;
                    }
                    if self.sent.replace(message).is_some() {
                        let help =
                            "a link takes one message a step; set the timer to 1, and send the next when it is due";
                        return Err(span.error("sends a second message in one step", help));
                    }
                }
                Instruction::If(condition, yes, no) => {
                    let branch = if self.value(condition)? == 1 { yes } else { no };
                    self.run(branch, layout)?;
                }
            }
        }
        Ok(())
    }
}

/// The `number` of a state or a message, with this value of one of its variables.
#[inline(always)]
fn written(variable: &Variable, side: Side, number: u64, value: i64, span: Span) -> SourceResult<u64> {
    variable.digit.write(number, value).ok_or_else(|| out_of_range(variable, side, value, span))
}

#[cold]
fn out_of_range(Variable { name, digit, .. }: &Variable, side: Side, value: i64, span: Span) -> Diagnostic {
    let what = format!("sets {}{name} to {value}, outside its range {}..{}", side.prefix(), digit.low, digit.high());
    span.error(what, "nothing is wrapped or clamped; add `mod`, narrow the guard, or widen the range")
}

#[cold]
fn undefined(why: Undefined, span: Span) -> Diagnostic {
    match why {
        Undefined::DivisionByZero => span.error("divides by zero", "test the divisor first, as in `x != 0 and ...`"),
        Undefined::NegativeDivisor => span.error("divides by a negative number", NEGATIVE_DIVISOR),
        Undefined::Overflow => span.error("makes a number beyond 64 bits", "use smaller numbers"),
    }
}

#[cold]
fn bad_draw(why: &str, span: Span) -> Diagnostic {
    span.error(format!("draws from {why}"), "test the ends first; a range has 1 to 2^32 - 1 values")
}
