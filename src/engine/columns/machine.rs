//! The interpreter of a [`ColumnProgram`].

use super::element::{Element, GROUP, Group};
use crate::base::bits::ones;
use crate::ir::{ColumnDraw, ColumnOp, ColumnProgram, Operator, Register, apply_to_floats, draw_chance};
use crate::random::{Dice, MoveDice};
use fearless_simd::Simd;
use fearless_simd::prelude::*;

/// The dice of the move that an element of the columns stands for, if it stands for one.
pub type DiceOf<'a> = &'a dyn Fn(usize) -> Option<MoveDice<'a>>;

pub struct Machine<T> {
    /// The first group of every register, then the second of each, and so on.
    groups: Vec<Group<T>>,
    registers: usize,
    /// For each element, the coins that its move has used so far; empty if the program draws nothing.
    coins_used: Vec<u32>,
}

impl<T: Element> Machine<T> {
    /// For columns of up to this many `groups`.
    pub fn new(program: &ColumnProgram, groups: usize) -> Self {
        let draws = program.operations.iter().any(|(_, op)| matches!(op, ColumnOp::Draw(..)));
        let mut registers = vec![Group::splat(0); program.registers];
        program.constants.iter().for_each(|&(register, value)| registers[register] = Group::splat(value));
        let coins_used = vec![0; if draws { groups * GROUP } else { 0 }];
        Self { groups: registers.repeat(groups), registers: program.registers, coins_used }
    }

    /// Group `g` of each register.
    #[inline(always)]
    pub fn registers(&self, g: usize) -> &[Group<T>] {
        &self.groups[g * self.registers..][..self.registers]
    }

    #[inline(always)]
    pub fn registers_mut(&mut self, g: usize) -> &mut [Group<T>] {
        &mut self.groups[g * self.registers..][..self.registers]
    }

    /// The first `groups` of a register.
    #[inline(always)]
    pub fn column(&self, register: Register, groups: usize) -> impl Iterator<Item = &Group<T>> {
        let (mut rest, count) = (&self.groups[..groups * self.registers], self.registers);
        std::iter::from_fn(move || Some(&rest.split_off(..count)?[register]))
    }

    #[inline(always)]
    pub fn column_mut(&mut self, register: Register, groups: usize) -> impl Iterator<Item = &mut Group<T>> {
        let (mut rest, count) = (&mut self.groups[..groups * self.registers], self.registers);
        std::iter::from_fn(move || Some(&mut rest.split_off_mut(..count)?[register]))
    }

    /// Runs the program on the first `groups` of each column.
    #[inline(never)]
    pub fn run<S: Simd>(&mut self, simd: S, program: &ColumnProgram, groups: usize, dice_of: DiceOf) {
        if !self.coins_used.is_empty() {
            self.coins_used.fill(0);
        }
        simd.vectorize(
            #[inline(always)]
            || self.interpret(simd, program, groups, dice_of),
        );
    }

    #[inline(always)]
    fn interpret<S: Simd>(&mut self, simd: S, program: &ColumnProgram, groups: usize, dice_of: DiceOf) {
        let (all, count) = (&mut self.groups[..groups * self.registers], self.registers);
        let [no, yes] = [0, 1].map(|truth| T::Vector::<S>::splat(simd, T::of(truth)));
        for &(result, ref op) in &program.operations {
            // Sets each group of the result from those of some operands.
            macro_rules! groups {
                (|$($operand:ident),+| $value:expr) => {{
                    let mut rest = &mut *all;
                    while let Some((registers, later)) = rest.split_at_mut_checked(count) {
                        $(let $operand = &registers[$operand];)+
                        (registers[result], rest) = ($value, later);
                    }
                }};
            }
            macro_rules! vectors {
                (|$($operand:ident),+| $value:expr) => {
                    groups!(|$($operand),+| Group::of_vectors::<S>(#[inline(always)] |k| {
                        $(let $operand = $operand.vector(simd, k);)+
                        $value
                    }))
                };
            }
            match *op {
                ColumnOp::Select([test, a, b]) => vectors!(|test, a, b| test.simd_eq(no).select(b, a)),
                ColumnOp::Binary(operator, [a, b]) => match operator {
                    Operator::Or => vectors!(|a, b| a | b),
                    Operator::And => vectors!(|a, b| a & b),
                    Operator::Equal => vectors!(|a, b| a.simd_eq(b).select(yes, no)),
                    Operator::Unequal => vectors!(|a, b| a.simd_eq(b).select(no, yes)),
                    Operator::Less => vectors!(|a, b| a.simd_lt(b).select(yes, no)),
                    Operator::AtMost => vectors!(|a, b| a.simd_le(b).select(yes, no)),
                    Operator::Plus => vectors!(|a, b| a + b),
                    Operator::Minus => vectors!(|a, b| a - b),
                    Operator::Times => vectors!(|a, b| a * b),
                    Operator::Min => vectors!(|a, b| a.min(b)),
                    Operator::Max => vectors!(|a, b| a.max(b)),
                    Operator::Div => groups!(|a, b| a.zipped(
                        b,
                        #[inline(always)]
                        |a, b| a.divided_by(b)[0]
                    )),
                    Operator::Mod => groups!(|a, b| a.zipped(
                        b,
                        #[inline(always)]
                        |a, b| a.divided_by(b)[1]
                    )),
                    _ => unreachable!("no column has this operator"),
                },
                ColumnOp::ToFloat(a) => groups!(|a| floats(a, a, &|a, _| a as f64)),
                ColumnOp::Float(operator, [a, b]) => {
                    groups!(|a, b| floats(a, b, &|a, b| apply_to_floats(operator, float(a), float(b))))
                }
                ColumnOp::Draw(kind, [path, operand], _) => {
                    let mut first = 0;
                    groups!(|path, operand| {
                        let (drawing, mut drawn) = (path.bits(simd), Group::splat(0));
                        if drawing != 0 {
                            drawn = draw(kind, drawing, operand, first, &mut self.coins_used, dice_of);
                        }
                        first += GROUP;
                        drawn
                    })
                }
                ColumnOp::Input(_) | ColumnOp::Constant(_) => unreachable!("these are filled beforehand"),
            }
        }
    }
}

fn float(bits: i64) -> f64 {
    f64::from_bits(bits as u64)
}

/// A program that has floats keeps their bits in its columns, and so has the widest.
#[inline(never)]
fn floats<T: Element>(a: &Group<T>, b: &Group<T>, value: &dyn Fn(i64, i64) -> f64) -> Group<T> {
    a.zipped(b, |a, b| T::of(value(a.into(), b.into()).to_bits() as i64))
}

/// The draws of the group that begins at element `first`. Each move uses as many coins as it needs, so they are made one by one.
#[inline(never)]
fn draw<T: Element>(
    kind: ColumnDraw,
    drawing: u64,
    operands: &Group<T>,
    first: usize,
    coins_used: &mut [u32],
    dice_of: DiceOf,
) -> Group<T> {
    let mut drawn = Group::splat(0);
    for k in ones(drawing) {
        let Some(dice) = dice_of(first + k) else { continue };
        let (mut dice, operand) = (dice.after(coins_used[first + k]), operands.0[k].into());
        drawn.0[k] = T::of(match kind {
            // After an error, the operand may be anything.
            ColumnDraw::Below => dice.below((operand as u32).max(1)).into(),
            ColumnDraw::Chance(p) => dice.chance(p).into(),
            ColumnDraw::ChanceOf => draw_chance(float(operand), &mut dice).map_or(2, i64::from),
        });
        coins_used[first + k] = dice.used();
    }
    drawn
}
