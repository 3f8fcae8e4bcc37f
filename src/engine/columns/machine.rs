//! The interpreter of a [`ColumnProgram`].

use super::element::{Element, GROUP, Group};
use crate::base::bits::ones;
use crate::ir::{ColumnDraw, ColumnOp, ColumnProgram, Operator, Register, apply_to_floats, draw_chance};
use crate::random::{Dice, MoveDice};
use bytemuck::TransparentWrapper;
use fearless_simd::Simd;
use fearless_simd::prelude::*;

const CACHE_LINE: usize = 64;

/// The dice of the move that an element of the columns stands for, if it stands for one.
pub type DiceOf<'a> = &'a dyn Fn(usize) -> Option<MoveDice<'a>>;

pub struct Machine<T> {
    /// The columns, and after them the caller's own values.
    pub values: Vec<T>,
    /// Where in `values` each register begins. A caller that points one to its own values saves a copy.
    pub places: Vec<usize>,
    /// Where the caller's own values begin, which is at a cache line.
    pub own: usize,
    /// For each element, the coins that its move has used so far; empty if the program draws nothing.
    coins_used: Vec<u32>,
}

impl<T: Element> Machine<T> {
    /// For columns of up to this many `groups`, and this many values of the caller's `own`.
    pub fn new(program: &ColumnProgram, groups: usize, own: usize) -> Self {
        // Columns that lie a power of two apart would compete for the same sets of the cache.
        let len = (groups | 1) * GROUP;
        let mut values = vec![T::of(0); GROUP + program.registers * len + own];
        let first = values.as_ptr().align_offset(CACHE_LINE).min(GROUP);
        let places = Vec::from_iter((0..program.registers).map(|register| first + register * len));
        program.constants.iter().for_each(|&(register, value)| values[places[register]..][..len].fill(T::of(value)));
        let coins_used = vec![0; if program.draws() { groups * GROUP } else { 0 }];
        Self { values, own: first + places.len() * len, places, coins_used }
    }

    /// The groups from the first of a register on. If a column is one group, those of the next registers follow.
    #[inline(always)]
    pub fn column(&self, register: Register) -> &[Group<T>] {
        Group::wrap_slice(self.values[self.places[register]..].as_chunks().0)
    }

    #[inline(always)]
    pub fn column_mut(&mut self, register: Register) -> &mut [Group<T>] {
        Group::wrap_slice_mut(self.values[self.places[register]..].as_chunks_mut().0)
    }

    #[inline(always)]
    pub fn first_group(&self, register: Register) -> &Group<T> {
        &self.column(register)[0]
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
        let (values, places) = (&mut self.values[..], &self.places[..]);
        let [no, yes] = [0, 1].map(|truth| T::Vector::<S>::splat(simd, T::of(truth)));
        for &(result, ref op) in &program.operations {
            let (before, rest) = values.split_at_mut(places[result]);
            let (results, after) = rest.split_at_mut(groups * GROUP);
            let (results, around) =
                (&mut Group::wrap_slice_mut(results.as_chunks_mut().0)[..groups], Around { before, after, groups });
            // Sets each group of the result from those of some operands.
            macro_rules! groups {
                (|$($operand:ident),+| $value:expr) => {{
                    $(let $operand = around.column(places[$operand]);)+
                    for g in 0..groups {
                        $(let $operand = &$operand[g];)+
                        results[g] = $value;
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
                ColumnOp::Wrap([a, period]) => {
                    vectors!(|a, period| a + a.simd_lt(no).select(period, no) - a.simd_lt(period).select(no, period))
                }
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

/// The values before and after the column that an operation writes.
struct Around<'a, T> {
    before: &'a [T],
    after: &'a [T],
    groups: usize,
}

impl<T> Around<'_, T> {
    /// The column that begins at this place among all the values.
    #[inline(always)]
    fn column(&self, place: usize) -> &[Group<T>] {
        let values = match place.checked_sub(self.before.len() + self.groups * GROUP) {
            Some(beyond) => &self.after[beyond..],
            None => &self.before[place..],
        };
        &Group::wrap_slice(values.as_chunks().0)[..self.groups]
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
