//! Drives a bit-plane kernel of the state model under the synchronous scheduler, a trial to a lane.

use super::{MOST_LANES, Words, splat};
use crate::engine::Progress;
use crate::experiment::Outcome;
use fearless_simd::{Simd, prelude::*};
use std::ops::Range;

/// Enough for a bit in each of eight planes, in each of the most lanes.
pub const BYTES_PER_PROCESSOR: u64 = MOST_LANES as u64;

pub type Mask<S> = <Words<S> as SimdBase<S>>::Mask;

/// What a kernel sees in each lane's configuration.
pub struct Census<S: Simd> {
    pub legitimate: Mask<S>,
    pub enabled: Words<S>,
    /// The count whose fall to 1 is the milestone; it never rises. All 0 if there is no milestone.
    pub milestone_count: Words<S>,
}

pub trait Kernel<S: Simd> {
    const HAS_MILESTONE: bool;

    /// Puts a trial's first configuration and its coins in a lane.
    fn load(&mut self, lane: usize, trial: u64);
    /// Makes a step, and reports on the configuration before it.
    fn step(&mut self) -> Census<S>;
    /// Finishes a lane's trial on another engine, if that is faster.
    fn hand_over(&mut self, _: Underway) -> Option<Outcome> {
        None
    }
}

/// A trial that a kernel may hand over.
pub struct Underway {
    pub lane: usize,
    pub trial: u64,
    pub progress: Progress,
    /// The steps so far before the milestone, and its count now.
    pub milestone_steps: u64,
    pub milestone_count: u64,
    /// The lanes that have a trial, and so share the cost of a step.
    pub sharing: usize,
}

/// Steps between offers to hand over: enough that asking costs nothing.
const PATIENCE: u32 = 128;

#[inline(always)]
pub fn drive<S: Simd, K: Kernel<S>>(
    simd: S,
    mut kernel: K,
    limit: u64,
    mut trials: Range<u64>,
    sink: &mut dyn FnMut(u64, Outcome),
) {
    let (zero, one, limits) = (splat(simd, 0), splat(simd, 1), splat(simd, limit));
    // Steps, moves and steps before the milestone; `busy` is 1 in the lanes that have a trial.
    let (mut totals, mut busy) = ([zero; 3], zero);
    let mut lanes = [None; MOST_LANES];
    let progress = |[steps, moves, _]: &[Words<S>; 3], lane: usize| Progress {
        steps: steps[lane],
        moves: moves[lane],
        rounds: steps[lane],
    };
    let mut patience = PATIENCE;
    loop {
        for (lane, slot) in lanes.iter_mut().enumerate().take(Words::<S>::LEN) {
            if slot.is_none() {
                *slot = trials.next();
                busy[lane] = u64::from(slot.is_some());
                if let Some(trial) = *slot {
                    kernel.load(lane, trial);
                    totals.iter_mut().for_each(|total| total[lane] = 0);
                }
            }
        }
        let sharing = lanes.iter().flatten().count();
        if sharing == 0 {
            return;
        }
        let watched = busy.simd_eq(one);
        let (before, census, ended) = loop {
            let (before, census) = (totals, kernel.step());
            totals = [
                before[0] + one,
                before[1] + census.enabled,
                before[2] + census.milestone_count.simd_gt(one).select(one, zero),
            ];
            let ended = (census.legitimate | before[0].simd_eq(limits)) & watched;
            patience -= 1;
            if ended.any_true() || patience == 0 {
                break (before, census, ended.select(one, zero));
            }
        };
        let legitimate = census.legitimate.select(one, zero);
        for (lane, slot) in lanes.iter_mut().enumerate().take(Words::<S>::LEN) {
            let Some(trial) = *slot else { continue };
            let outcome = if ended[lane] == 1 {
                let milestone = K::HAS_MILESTONE.then_some(before[2][lane]);
                Some(progress(&before, lane).outcome(legitimate[lane] == 1, limit, milestone))
            } else if patience == 0 {
                let (milestone_steps, milestone_count) = (totals[2][lane], census.milestone_count[lane]);
                let progress = progress(&totals, lane);
                kernel.hand_over(Underway { lane, trial, progress, milestone_steps, milestone_count, sharing })
            } else {
                None
            };
            if let Some(outcome) = outcome {
                sink(trial, outcome);
                *slot = None;
            }
        }
        if patience == 0 {
            patience = PATIENCE;
        }
    }
}
