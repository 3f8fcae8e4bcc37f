//! Takes trials through the lanes of the bit planes, and hands each to the moving frame once its Marks are few.

use super::frame::Frame;
use super::packed::LanePlanes;
use super::rules::SstcSetup;
use crate::base::bits::ones;
use crate::engine::simd::{MOST_LANES, Words, splat};
use crate::engine::{Progress, Runner};
use crate::experiment::Outcome;
use fearless_simd::prelude::*;
use fearless_simd::{Level, Simd};
use std::ops::Range;
use std::rc::Rc;

/// Enough for a bit in each of eight planes, in each of the most lanes.
pub const BYTES_PER_PROCESSOR: u64 = MOST_LANES as u64;

/// Steps between looks at the Marks: enough that they cost nothing.
const PATIENCE: u32 = 128;

/// A vector step of one word costs about as much as stepping this many Marks in the moving frame.
const MARKS_TO_A_WORD: u64 = 3;

pub struct Packed<const PRIVILEGED: bool> {
    pub setup: Rc<SstcSetup<PRIVILEGED>>,
    pub level: Level,
    /// Where trials go once their Marks are few, if anywhere.
    pub frame: Option<Frame<PRIVILEGED>>,
}

impl<const PRIVILEGED: bool> Runner for Packed<PRIVILEGED> {
    fn run(&mut self, trials: Range<u64>, sink: &mut dyn FnMut(u64, Outcome)) {
        match self.setup.rules.rules.m {
            2 => fearless_simd::dispatch!(self.level, simd => self.drive::<_, 1>(simd, trials, sink)),
            3 | 4 => fearless_simd::dispatch!(self.level, simd => self.drive::<_, 2>(simd, trials, sink)),
            // M is at most 23 on the largest ring.
            _ => fearless_simd::dispatch!(self.level, simd => self.drive::<_, 5>(simd, trials, sink)),
        }
    }
}

/// How far each lane's trial has come.
#[derive(Clone, Copy)]
struct Tallies<S: Simd> {
    steps: Words<S>,
    moves: Words<S>,
    mark_steps: Words<S>,
}

impl<S: Simd> Tallies<S> {
    /// Every synchronous step is a round.
    #[inline(always)]
    fn progress(&self, lane: usize) -> Progress {
        Progress { steps: self.steps[lane], moves: self.moves[lane], rounds: self.steps[lane] }
    }
}

impl<const PRIVILEGED: bool> Packed<PRIVILEGED> {
    #[inline(always)]
    fn drive<S: Simd, const BITS: usize>(
        &mut self,
        simd: S,
        mut trials: Range<u64>,
        sink: &mut dyn FnMut(u64, Outcome),
    ) {
        let (zero, one, limit) = (splat(simd, 0), splat(simd, 1), self.setup.limit);
        let mut planes = LanePlanes::<_, PRIVILEGED, BITS>::new(simd, &self.setup);
        let mut now = Tallies::<S> { steps: zero, moves: zero, mark_steps: zero };
        // The trial of each lane, and a bit for each lane that has one.
        let (mut lanes, mut busy) = ([0; MOST_LANES], 0u64);
        let mut patience = PATIENCE;
        loop {
            for (lane, trial) in ones(!busy).take_while(|&lane| lane < Words::<S>::LEN).zip(trials.by_ref()) {
                planes.load(lane, trial);
                lanes[lane] = trial;
                busy |= 1 << lane;
                now.steps[lane] = 0;
                now.moves[lane] = 0;
                now.mark_steps[lane] = 0;
            }
            if busy == 0 {
                return;
            }

            // A step reports on the configuration before it, so a trial that ends there has the tallies `before`.
            let (before, legitimate, ended) = loop {
                let (before, status) = (now, planes.step());
                now.steps += one;
                now.moves += status.enabled;
                now.mark_steps += status.has_one_mark.select(zero, one);
                let ended = (status.legitimate | before.steps.simd_eq(limit)).to_bitmask() & busy;
                patience -= 1;
                if ended != 0 || patience == 0 {
                    break (before, status.legitimate.to_bitmask(), ended);
                }
            };
            for lane in ones(ended) {
                let is_legitimate = legitimate >> lane & 1 == 1;
                sink(lanes[lane], before.progress(lane).outcome(is_legitimate, limit, [before.mark_steps[lane]]));
            }
            busy ^= ended;

            if patience > 0 {
                continue;
            }
            patience = PATIENCE;
            let affordable = MARKS_TO_A_WORD * self.setup.n.div_ceil(64) as u64 / u64::from(busy.count_ones().max(1));
            if let Some(frame) = self.frame.as_mut().filter(|_| affordable > 2) {
                for lane in ones(planes.marks().simd_lt(affordable).to_bitmask() & busy) {
                    let coins = self.setup.key(lanes[lane]).coins(false);
                    frame.resume(coins, now.progress(lane), now.mark_steps[lane], |i| planes.charges(lane, i));
                    sink(lanes[lane], frame.finish());
                    busy ^= 1 << lane;
                }
            }
        }
    }
}
