//! Herman's ring on one bit plane.

use super::rules::Herman;
use crate::engine::Runner;
use crate::engine::packed::{Census, Gatherer, Kernel, Layout, Words, blend, coins, drive, from_the_left, splat};
use crate::experiment::{Outcome, Setup};
use crate::protocol::Shared;
use fearless_simd::{Level, Simd, prelude::*};
use std::ops::Range;

pub struct Packed<'a> {
    pub setup: &'a Setup<Shared<Herman>>,
    pub level: Level,
}

impl Runner for Packed<'_> {
    fn run(&mut self, trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome)) {
        let setup = self.setup;
        fearless_simd::dispatch!(self.level, simd => drive(simd, Lanes::new(simd, setup), setup.limit, trials, sink));
    }
}

struct Lanes<'a, S: Simd> {
    simd: S,
    setup: &'a Setup<Shared<Herman>>,
    layout: Layout,
    bits: Vec<Words<S>>,
    /// For each binary digit of the bias: the digit in every bit, and where its draw's coins begin. `clock` is how
    /// far they have come in the vector's time, so a lane's origin makes up for the steps before its trial.
    draws: Vec<(Words<S>, Words<S>)>,
    clock: u64,
    stride: u64,
}

impl<'a, S: Simd> Lanes<'a, S> {
    #[inline(always)]
    fn new(simd: S, setup: &'a Setup<Shared<Herman>>) -> Self {
        let layout = Layout::of(setup.model.n);
        let zero = splat(simd, 0);
        let p = setup.model.rules.p.threshold();
        let draws =
            (p.trailing_zeros()..64).rev().map(|bit| (splat(simd, (p >> bit & 1).wrapping_neg()), zero)).collect();
        Self {
            simd,
            setup,
            layout,
            bits: vec![zero; layout.words],
            draws,
            clock: 0,
            stride: setup.key(0).coins(false).stride(),
        }
    }
}

impl<S: Simd> Kernel<S> for Lanes<'_, S> {
    const HAS_MILESTONE: bool = false;

    #[inline(always)]
    fn load(&mut self, lane: usize, trial: u64) {
        let (key, mut gatherer) = (self.setup.key(trial), Gatherer::new(self.setup.model.n));
        self.setup.start.draw(
            &*self.setup.model,
            key,
            #[inline(always)]
            |i, bit| {
                if let Some([word]) = gatherer.push(i, [bit]) {
                    self.bits[i / 64][lane] = word;
                }
            },
        );
        let coins = key.coins(false);
        for (draw, (_, origin)) in (0..).zip(&mut self.draws) {
            origin[lane] = coins.origin(draw).wrapping_sub(self.clock);
        }
    }

    #[inline(always)]
    fn step(&mut self) -> Census<S> {
        let zero = splat(self.simd, 0);
        let layout = self.layout;
        let passes = self.setup.model.rules.passes;
        self.clock = self.clock.wrapping_add(self.stride);
        let (mut carry, mut tokens) = (self.bits[layout.words - 1] >> layout.last_bit, zero);
        for (w, word) in self.bits.iter_mut().enumerate() {
            let (me, valid) = (*word, splat(self.simd, layout.valid(w)));
            let left = from_the_left::<S>(me, &mut carry, valid);
            let holders = !(me ^ left) & valid;
            tokens += holders.count_ones();
            // `Dice::chance` for all the holders at once.
            let (mut undecided, mut yes) = (holders, zero);
            for (draw, &(digit, origin)) in self.draws.iter().enumerate() {
                if draw > 0 && undecided.simd_eq(zero).all_true() {
                    break;
                }
                let decided = undecided & (coins::<S>(origin + self.clock, w) ^ digit);
                undecided ^= decided;
                yes |= decided & digit;
            }
            *word = if passes { me ^ yes } else { blend::<S>(holders, yes, left) };
        }
        let enabled = if passes { tokens } else { splat(self.simd, self.setup.model.n as u64) };
        Census { legitimate: tokens.simd_eq(splat(self.simd, 1)), enabled, milestone_count: zero }
    }
}
