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

/// How far each lane's trial has come.
#[derive(Clone, Copy)]
struct Tallies<S: Simd> {
    steps: Words<S>,
    moves: Words<S>,
    /// The steps before the milestone.
    milestone_steps: Words<S>,
}

impl<S: Simd> Tallies<S> {
    /// Every synchronous step is a round.
    #[inline(always)]
    fn progress(&self, lane: usize) -> Progress {
        Progress { steps: self.steps[lane], moves: self.moves[lane], rounds: self.steps[lane] }
    }
}

#[inline(always)]
pub fn drive<S: Simd, K: Kernel<S>>(
    simd: S,
    mut kernel: K,
    limit: u64,
    mut trials: Range<u64>,
    sink: &mut dyn FnMut(u64, Outcome),
) {
    let (zero, one) = (splat(simd, 0), splat(simd, 1));
    let limits = splat(simd, limit);
    let mut now = Tallies::<S> { steps: zero, moves: zero, milestone_steps: zero };
    // The trial of each lane, and 1 in those that have one.
    let mut lanes = [None; MOST_LANES];
    let mut busy = zero;
    let mut patience = PATIENCE;
    loop {
        for (lane, slot) in lanes.iter_mut().enumerate().take(Words::<S>::LEN) {
            if slot.is_none() {
                *slot = trials.next();
                busy[lane] = u64::from(slot.is_some());
                if let Some(trial) = *slot {
                    kernel.load(lane, trial);
                    now.steps[lane] = 0;
                    now.moves[lane] = 0;
                    now.milestone_steps[lane] = 0;
                }
            }
        }
        let sharing = lanes.iter().flatten().count();
        if sharing == 0 {
            return;
        }

        // A kernel reports on the configuration before its step, so a trial that ends there has the tallies `before`.
        let watched = busy.simd_eq(one);
        let (before, census, ended) = loop {
            let before = now;
            let census = kernel.step();
            now.steps += one;
            now.moves += census.enabled;
            now.milestone_steps += census.milestone_count.simd_gt(one).select(one, zero);
            let ended = (census.legitimate | before.steps.simd_eq(limits)) & watched;
            patience -= 1;
            if ended.any_true() || patience == 0 {
                break (before, census, ended.select(one, zero));
            }
        };

        let legitimate = census.legitimate.select(one, zero);
        for (lane, slot) in lanes.iter_mut().enumerate().take(Words::<S>::LEN) {
            let Some(trial) = *slot else { continue };
            let outcome = if ended[lane] == 1 {
                let milestone = K::HAS_MILESTONE.then_some(before.milestone_steps[lane]);
                Some(before.progress(lane).outcome(legitimate[lane] == 1, limit, milestone))
            } else if patience == 0 {
                kernel.hand_over(Underway {
                    lane,
                    trial,
                    progress: now.progress(lane),
                    milestone_steps: now.milestone_steps[lane],
                    milestone_count: census.milestone_count[lane],
                    sharing,
                })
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
