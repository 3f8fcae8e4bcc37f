//! A whole ring as a column for each variable, and what a program gives at all its processors.

use super::element::{Element, GROUP, Group};
use super::machine::Machine;
use crate::engine::simd::WordLayout;
use crate::ir::{ColumnStep, Digit, RING_INPUTS, Total};
use crate::random::Coins;
use fearless_simd::Simd;
use std::rc::Rc;

/// The ring is taken in blocks whose registers have about this many bytes, so that they stay in the first-level cache.
const BYTES_OF_A_BLOCK: usize = 24 << 10;
/// With fewer groups in a block, choosing the operation would cost more than making it.
const FEWEST_GROUPS: usize = 4;

/// The values of one variable, in ring order. Before them and after them are copies of the far ends, so that the neighbours of a
/// stretch are a stretch too.
struct Padded<T> {
    values: Vec<T>,
    /// The place of processor 0, at the beginning of a cache line.
    origin: usize,
}

impl<T: Element> Padded<T> {
    fn new(n: usize) -> Self {
        let values = vec![T::of(0); n.next_multiple_of(GROUP) + GROUP + 2];
        Self { origin: 1 + values[1..].as_ptr().align_offset(align_of::<Group<T>>()).min(GROUP), values }
    }

    #[inline(always)]
    fn close(&mut self, n: usize) {
        let values = &mut self.values[self.origin - 1..];
        (values[0], values[n + 1]) = (values[n], values[1]);
    }

    /// The groups from processor `first - 1` on.
    #[inline(always)]
    fn groups(&self, first: usize) -> &[[T; GROUP]] {
        self.values[self.origin - 1 + first..].as_chunks().0
    }

    #[inline(always)]
    fn groups_mut(&mut self, first: usize) -> &mut [[T; GROUP]] {
        self.values[self.origin - 1 + first..].as_chunks_mut().0
    }
}

pub struct ColumnRing<T> {
    pub step: Rc<ColumnStep>,
    machine: Machine<T>,
    n: usize,
    /// The groups of a block.
    block: usize,
    may_fail: bool,
    digits: Vec<Digit>,
    states: Vec<Padded<T>>,
    // What the last evaluation gave.
    next: Vec<Padded<T>>,
    pub enabled: Vec<u64>,
    pub enabled_count: u64,
    pub tags: Vec<Vec<u64>>,
    pub totals: Vec<i64>,
}

impl<T: Element> ColumnRing<T> {
    pub fn new(step: Rc<ColumnStep>, digits: Vec<Digit>, n: usize) -> Self {
        let words = n.div_ceil(GROUP);
        let most = (BYTES_OF_A_BLOCK / (step.program.registers * size_of::<Group<T>>())).max(FEWEST_GROUPS);
        let block = words.div_ceil(words.div_ceil(most));
        Self {
            machine: Machine::new(&step.program, block),
            n,
            block,
            may_fail: !step.program.constants.contains(&(step.failed, 0)),
            states: digits.iter().map(|_| Padded::new(n)).collect(),
            digits,
            next: step.next.iter().map(|_| Padded::new(n)).collect(),
            enabled: vec![0; words],
            enabled_count: 0,
            tags: vec![vec![0; words]; step.tags.len()],
            totals: vec![0; step.totals.len()],
            step,
        }
    }

    /// Takes these numbers of states.
    #[inline(always)]
    pub fn load(&mut self, states: &[u64]) {
        for (Padded { values, origin }, digit) in self.states.iter_mut().zip(&self.digits) {
            let values = values[*origin..].iter_mut().zip(states);
            match self.digits.len() {
                1 => values.for_each(|(value, &state)| *value = T::of(digit.low + state as i64)),
                _ => values.for_each(|(value, &state)| *value = T::of(digit.read(state))),
            }
        }
    }

    #[inline(always)]
    pub fn values(&self, variable: usize) -> &[T] {
        &self.states[variable].groups(1).as_flattened()[..self.n]
    }

    /// The number of the state in which each variable has its `value`.
    pub fn number(&self, value: impl Fn(usize) -> T) -> u64 {
        let digits = self.digits.iter().enumerate();
        digits.map(|(variable, digit)| value(variable).into().abs_diff(digit.low) * digit.stride).sum()
    }

    /// Runs the program at every processor, for step `t`. It gives false if some may have met an error.
    #[inline(always)]
    pub fn evaluate<S: Simd>(&mut self, simd: S, coins: &Coins, t: u64) -> bool {
        let Self { step, machine, n, states, next, enabled, tags, totals, .. } = self;
        let (n, layout, mut failed) = (*n, WordLayout::of(*n), 0);
        let last_word = layout.valid(layout.words - 1);
        states.iter_mut().for_each(|values| values.close(n));
        totals.iter_mut().for_each(|total| *total = 0);
        for first_word in (0..layout.words).step_by(self.block) {
            let (first, groups) = (first_word * GROUP, self.block.min(layout.words - first_word));
            for (input, _) in step.program.reads_input.iter().enumerate().filter(|&(_, &is_read)| is_read) {
                let column = machine.column_mut(input, groups);
                match states.get(input / RING_INPUTS) {
                    Some(values) => {
                        for (to, from) in column.zip(values.groups(first + input % RING_INPUTS)) {
                            to.0 = *from;
                        }
                    }
                    // A ring of one block keeps its processors' numbers.
                    None if self.block < layout.words || t <= 1 => number(column, first),
                    None => {}
                }
            }
            machine.run(simd, &step.program, groups, &|k| (first + k < n).then(|| coins.of_move(t, first + k)));

            let valid = |w: usize| if w + 1 < layout.words { u64::MAX } else { last_word };
            let column = |register| (first_word..).zip(machine.column(register, groups));
            for (word, group) in enabled[first_word..].iter_mut().zip(machine.column(step.enabled, groups)) {
                *word = group.bits(simd);
            }
            for (w, group) in column(step.failed).take(if self.may_fail { groups } else { 0 }) {
                failed |= group.bits(simd) & valid(w);
            }
            for (values, &register) in next.iter_mut().zip(&step.next) {
                for (to, from) in values.groups_mut(first + 1).iter_mut().zip(machine.column(register, groups)) {
                    *to = from.0;
                }
            }
            for (tagged, &register) in tags.iter_mut().zip(&step.tags) {
                for (w, group) in column(register) {
                    tagged[w] = group.bits(simd);
                }
            }
            for (total, &(watched, register)) in totals.iter_mut().zip(&step.totals) {
                let Some(register) = register else { continue };
                for (w, group) in column(register) {
                    *total = total.wrapping_add(match watched.total {
                        Total::Count(_) => (group.bits(simd) & valid(w)).count_ones().into(),
                        Total::Sum(_) => group.sum(layout.top(w) as usize + 1),
                    });
                }
            }
        }
        enabled[layout.words - 1] &= last_word;
        let mut enabled_count = 0;
        for word in enabled {
            enabled_count += u64::from(word.count_ones());
        }
        self.enabled_count = enabled_count;
        for (total, _) in totals.iter_mut().zip(&step.totals).filter(|(_, (_, register))| register.is_none()) {
            *total = enabled_count as i64;
        }
        failed == 0
    }

    /// Makes the moves of all who are enabled.
    #[inline(always)]
    pub fn move_all(&mut self) {
        std::mem::swap(&mut self.states, &mut self.next);
    }

    /// Makes the moves of the processors that have a bit in `movers`.
    #[inline(always)]
    pub fn move_some<S: Simd>(&mut self, simd: S, movers: &[u64]) {
        for (values, next) in self.states.iter_mut().zip(&self.next) {
            for ((values, next), &movers) in values.groups_mut(1).iter_mut().zip(next.groups(1)).zip(movers) {
                let mut group = Group(*values);
                group.blend(simd, movers, &Group(*next));
                *values = group.0;
            }
        }
    }
}

/// Fills a column with the numbers of the processors from `first` on.
#[inline(always)]
fn number<'a, T: Element>(column: impl Iterator<Item = &'a mut Group<T>>, mut first: usize) {
    let mut offsets = Group::splat(0);
    (0..).zip(&mut offsets.0).for_each(|(k, offset)| *offset = T::of(k));
    for group in column {
        *group = offsets.zipped(&Group::splat(first as i64), |a, b| T::of(a.into().wrapping_add(b.into())));
        first += GROUP;
    }
}
