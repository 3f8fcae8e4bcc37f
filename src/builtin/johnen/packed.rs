//! Johnen's protocols on bit planes, under the synchronous scheduler.
//!
//! The planes hold the *level* `(mr[p] - p) mod M` in binary. A Mark is then a level that differs from the left
//! neighbour's, and passing it is a copy; only the seam needs arithmetic. Privileges are one plane that rotates.

use super::frame::{Charges, Frame, add_colours};
use super::variables::Sstc;
use crate::engine::Runner;
use crate::engine::packed::{
    Census, Gatherer, Kernel, Layout, Underway, Words, blend, coins, drive, from_the_left, splat,
};
use crate::experiment::{Outcome, Setup};
use crate::protocol::{Shared, left_of};
use fearless_simd::{Level, Simd, prelude::*};
use std::ops::Range;

/// A vector step of one word costs about as much as stepping this many Marks in the moving frame.
const MARKS_TO_A_WORD: u64 = 2;

pub struct Packed<'a, const PRIVILEGED: bool> {
    pub setup: &'a Setup<Shared<Sstc<PRIVILEGED>>>,
    pub level: Level,
    /// Where trials go once their Marks are few, if anywhere.
    pub frame: Option<Frame<'a, PRIVILEGED>>,
}

impl<const PRIVILEGED: bool> Packed<'_, PRIVILEGED> {
    fn run_with<const BITS: usize>(&mut self, trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome)) {
        let (setup, frame) = (self.setup, self.frame.as_mut());
        fearless_simd::dispatch!(self.level, simd => {
            drive(simd, Lanes::<_, PRIVILEGED, BITS>::new(simd, setup, frame), setup.limit, trials, sink)
        });
    }
}

impl<const PRIVILEGED: bool> Runner for Packed<'_, PRIVILEGED> {
    fn run(&mut self, trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome)) {
        match self.setup.model.rules.m {
            2 => self.run_with::<1>(trials, sink),
            3 | 4 => self.run_with::<2>(trials, sink),
            // M is at most 23 on the largest ring.
            _ => self.run_with::<5>(trials, sink),
        }
    }
}

#[derive(Clone, Copy)]
struct Word<S: Simd, const BITS: usize> {
    level: [Words<S>; BITS],
    /// Whether the colour is 1, and whether it is 2.
    colour: [Words<S>; 2],
    privilege: Words<S>,
}

struct Lanes<'a, 'f, S: Simd, const PRIVILEGED: bool, const BITS: usize> {
    simd: S,
    setup: &'a Setup<Shared<Sstc<PRIVILEGED>>>,
    frame: Option<&'f mut Frame<'a, PRIVILEGED>>,
    layout: Layout,
    words: Vec<Word<S, BITS>>,
    /// Of the coins a and b.
    counters: [Words<S>; 2],
    stride: u64,
    /// M, and n mod M: what a level gains across the seam.
    m: u64,
    seam: u64,
    privileges: Words<S>,
}

impl<'a, 'f, S: Simd, const PRIVILEGED: bool, const BITS: usize> Lanes<'a, 'f, S, PRIVILEGED, BITS> {
    #[inline(always)]
    fn new(simd: S, setup: &'a Setup<Shared<Sstc<PRIVILEGED>>>, frame: Option<&'f mut Frame<'a, PRIVILEGED>>) -> Self {
        let layout = Layout::of(setup.model.n);
        let zero = splat(simd, 0);
        let m = u64::from(setup.model.rules.m);
        let words = vec![Word { level: [zero; BITS], colour: [zero; 2], privilege: zero }; layout.words];
        let (stride, seam) = (setup.key(0).coins(false).stride(), setup.model.n as u64 % m);
        Self { simd, setup, frame, layout, words, counters: [zero; 2], stride, m, seam, privileges: zero }
    }

    /// Bit 0 of each plane as processor 0 sees its left neighbour.
    #[inline(always)]
    fn across_the_seam(&self) -> Word<S, BITS> {
        let (mut last, top) = (self.words[self.layout.words - 1], self.layout.last_bit);
        let mut level = splat(self.simd, self.seam);
        for (bit, plane) in last.level.iter().enumerate() {
            level += (*plane >> top) << bit as u32;
        }
        if BITS > 1 {
            level = level.simd_eq(level.min(self.m - 1)).select(level, level - self.m);
        }
        for (bit, plane) in last.level.iter_mut().enumerate() {
            *plane = (level >> bit as u32) & 1;
        }
        Word { colour: [last.colour[0] >> top, last.colour[1] >> top], privilege: last.privilege >> top, ..last }
    }
}

impl<S: Simd, const PRIVILEGED: bool, const BITS: usize> Kernel<S> for Lanes<'_, '_, S, PRIVILEGED, BITS> {
    const HAS_MILESTONE: bool = true;

    #[inline(always)]
    fn load(&mut self, lane: usize, trial: u64) {
        let (model, key) = (&*self.setup.model, self.setup.key(trial));
        let (words, rules) = (&mut self.words[..], model.rules);
        let mut levels = Gatherer::<BITS>::new(model.n);
        let mut others = Gatherer::new(model.n);
        // (i - 1) mod M.
        let mut ramp = rules.m - 1;
        // The `pr` of processor 0 and of the left neighbour. Processor 0's Privilege is known only at the end.
        let (mut first, mut left) = (0, 0);
        self.setup.start.draw(
            model,
            key,
            #[inline(always)]
            |i, p| {
                let level = rules.charge(ramp, p.mr);
                if let Some(full) = levels.push(i, std::array::from_fn(|bit| level >> bit & 1 == 1)) {
                    words[i / 64].level.iter_mut().zip(full).for_each(|(plane, word)| plane[lane] = word);
                }
                if let Some(full) = others.push(i, [p.c == 1, p.c == 2, PRIVILEGED && p.pr != rules.next(left)]) {
                    let Word { colour: [one, two], privilege, .. } = &mut words[i / 64];
                    [one[lane], two[lane], privilege[lane]] = full;
                }
                ramp = rules.next(ramp);
                first = if i == 0 { p.pr } else { first };
                left = p.pr;
            },
        );
        words[0].privilege[lane] = words[0].privilege[lane] & !1 | u64::from(first != rules.next(left));
        self.privileges[lane] = words.iter().map(|word| u64::from(word.privilege[lane].count_ones())).sum();
        let coins = key.coins(false);
        self.counters[0][lane] = coins.origin(0);
        self.counters[1][lane] = coins.origin(1);
    }

    #[inline(always)]
    fn step(&mut self) -> Census<S> {
        let (zero, one) = (splat(self.simd, 0), splat(self.simd, 1));
        let layout = self.layout;
        self.counters = [self.counters[0] + self.stride, self.counters[1] + self.stride];
        let mut carry = self.across_the_seam();
        let [mut marks, mut tokens, mut enabled] = [zero; 3];
        for (w, word) in self.words.iter_mut().enumerate() {
            let (me, valid) = (*word, splat(self.simd, layout.valid(w)));
            let mut left = me;
            // Who has a Mark, and whose colour differs from the left neighbour's.
            let [mut mark, mut differs] = [zero; 2];
            for k in 0..BITS {
                left.level[k] = from_the_left::<S>(me.level[k], &mut carry.level[k], valid);
                mark |= me.level[k] ^ left.level[k];
            }
            for k in 0..2 {
                left.colour[k] = from_the_left::<S>(me.colour[k], &mut carry.colour[k], valid);
                differs |= me.colour[k] ^ left.colour[k];
            }
            marks += mark.count_ones();
            tokens += (mark ^ differs).count_ones();
            if PRIVILEGED {
                word.privilege = from_the_left::<S>(me.privilege, &mut carry.privilege, valid);
            } else {
                enabled += (mark | differs).count_ones();
            }

            // A processor that is not enabled changes nothing by copying, so in the weak protocol all may act.
            let acts = if PRIVILEGED { me.privilege } else { !zero };
            let (a, b) = (coins::<S>(self.counters[0], w), coins::<S>(self.counters[1], w));
            // R3, and R1 and R2 with a = 0.
            let copies = acts & !(mark & a);
            // R2 with a = 1, which adds 1 + b to the colour.
            let recolours = acts & mark & a & !differs;
            let is_zero = !(me.colour[0] | me.colour[1]);
            let new = [blend::<S>(b, me.colour[1], is_zero), blend::<S>(b, is_zero, me.colour[0])];
            for k in 0..BITS {
                word.level[k] = blend::<S>(copies, left.level[k], me.level[k]);
            }
            for (k, new) in new.into_iter().enumerate() {
                word.colour[k] = blend::<S>(copies, left.colour[k], blend::<S>(recolours, new, me.colour[k]));
            }
        }
        let legitimate = marks.simd_eq(one) & tokens.simd_eq(one);
        Census { legitimate, enabled: if PRIVILEGED { self.privileges } else { enabled }, milestone_count: marks }
    }

    #[inline(always)]
    fn hand_over(&mut self, underway: Underway) -> Option<Outcome> {
        let Underway { lane, trial, progress, milestone_steps, milestone_count: marks, sharing } = underway;
        let frame_is_quicker = (marks + 1) * sharing as u64 <= MARKS_TO_A_WORD * self.layout.words as u64;
        let frame = self.frame.as_mut().filter(|_| frame_is_quicker)?;
        let words = &self.words;
        let n = self.setup.model.n;
        let m = self.m as u8;
        let seam = self.seam as u8;
        let number = |planes: &[Words<S>], i: usize| {
            planes.iter().rev().fold(0, |number, plane| number << 1 | (plane[lane] >> (i % 64) & 1) as u8)
        };
        frame.resume(self.setup.key(trial).coins(false), progress, milestone_steps, |i| {
            let left = left_of(i, n);
            let (mine, theirs) = (&words[i / 64], &words[left / 64]);
            let gain = if i == 0 { seam } else { 0 };
            Charges {
                mark: (number(&mine.level, i) + 2 * m - number(&theirs.level, left) - gain) % m,
                colour: add_colours(number(&mine.colour, i), 3 - number(&theirs.colour, left)),
                privileged: !PRIVILEGED || mine.privilege[lane] >> (i % 64) & 1 == 1,
            }
        });
        Some(frame.finish())
    }
}
