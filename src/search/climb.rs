//! One climber: from start to start, by small changes that raise the mean.

use super::judge::{Candidate, Judge, mean};
use super::start_space::StartSpace;
use crate::ir::Cell;
use crate::random::{Dice, Sampler, TrialKey};
use std::sync::atomic::Ordering;

/// The trials that judge a move, at each stage of a climb.
pub const STAGES: [u64; 4] = [32, 128, 512, 2048];

/// The ends that are kept for the tournament.
pub const FINALISTS: usize = 32;

/// A climb goes on to the later, slower stages only if it has this share of the best mean; they gain less than the
/// rest.
const PROMISING: f64 = 0.88;

/// A challenger is dropped once it trails by `TRAILING` standard errors, or has tied in `TIES` trials.
const TRAILING: f64 = 1.5;
const TIES: usize = 64;

/// A stage ends after `FAILURES` changes in a row have failed, and `FAILURES_PER_PROCESSOR` more for each processor.
const FAILURES: usize = 100;
const FAILURES_PER_PROCESSOR: usize = 20;

/// The mutations that take the best start away from its local maximum.
const SHAKES: usize = 3;

/// Whether the paired differences so far leave the challenger a chance.
fn may_win(challenger: &[f64], holder: &[f64]) -> bool {
    let differences = || challenger.iter().zip(holder).map(|(a, b)| a - b);
    let sum: f64 = differences().sum();
    let squares: f64 = differences().map(|difference| difference * difference).sum();
    let error_of_sum = (squares - sum * sum / challenger.len() as f64).max(0.0).sqrt();
    sum > -TRAILING * error_of_sum && (squares > 0.0 || challenger.len() < TIES)
}

/// One or a few changes: two processors swapped, one moved elsewhere or copied, or most often one drawn anew.
fn mutate(space: &StartSpace, ring: &mut [Cell], dice: &mut Sampler) {
    loop {
        let [i, j] = [(); 2].map(|()| dice.fresh().below(ring.len() as u32) as usize);
        match dice.below(8) {
            0 => ring.swap(i, j),
            1 => ring[i.min(j)..=i.max(j)].rotate_left(1),
            2 => ring[i] = ring[j],
            _ => ring[i] = space.vary(ring[i], dice),
        }
        if dice.below(3) > 0 {
            return;
        }
    }
}

pub struct Climber<'a> {
    judge: Judge<'a>,
    dice: Sampler,
    /// The best ends, best first.
    pub ends: Vec<Candidate>,
}

impl<'a> Climber<'a> {
    /// Climbs from the `given` beginnings, and then in turn from a random configuration and from a shaken best one.
    pub fn run(judge: Judge<'a>, mut given: impl Iterator<Item = Candidate>) -> Self {
        // No run has a trial of this number.
        let dice = TrialKey::new(judge.seed, judge.arena.n, u64::MAX).start();
        let mut climber = Self { judge, dice, ends: Vec::new() };
        while climber.ends.is_empty() || !climber.judge.spent() {
            let beginning = given.next().unwrap_or_else(|| climber.beginning());
            if climber.judge.arena.space.admits(&beginning.ring) {
                climber.climb(beginning);
            }
        }
        climber
    }

    fn beginning(&mut self) -> Candidate {
        let (arena, dice) = (self.judge.arena, &mut self.dice);
        if let Some(mut shaken) = self.ends.first().filter(|_| dice.fresh().coin()).cloned() {
            (0..SHAKES).for_each(|_| mutate(arena.space, &mut shaken.ring, dice));
            return shaken;
        }
        let ring = (0..arena.n).map(|_| arena.space.random_cell(dice.fresh())).collect();
        Candidate { ring, from: "random".into(), mean: 0.0 }
    }

    fn climb(&mut self, mut here: Candidate) {
        let best = self.ends.first().map_or(0.0, |best| best.mean);
        for trials in STAGES {
            let Some(holder) = self.fresh_sample(&here, trials) else { break };
            if trials > STAGES[1] && mean(&holder) < PROMISING * best {
                break;
            }
            self.improve(&mut here.ring, holder, trials);
        }
        // A climb that the budget cut short has no reliable mean, so it goes to the tournament in any case.
        let last = self.fresh_sample(&here, 2 * STAGES[3]).filter(|_| !self.judge.spent());
        here.mean = last.map_or(f64::INFINITY, |values| mean(&values));
        self.ends.insert(self.ends.partition_point(|end| end.mean > here.mean), here);
        self.ends.truncate(FINALISTS);
    }

    /// Some trials on a new seed, unless the budget is spent.
    fn fresh_sample(&mut self, candidate: &Candidate, trials: u64) -> Option<Vec<f64>> {
        self.judge.reseed();
        let values = (!self.judge.spent()).then(|| self.judge.sample(&candidate.ring, trials))?;
        self.judge.arena.board.enter(candidate, &values);
        Some(values)
    }

    /// One stage. `holder` has the values of `here` on the judge's seed.
    fn improve(&mut self, here: &mut Vec<Cell>, mut holder: Vec<f64>, trials: u64) {
        let arena = self.judge.arena;
        let mut failures = 0;
        while failures < FAILURES + FAILURES_PER_PROCESSOR * arena.n && !self.judge.spent() {
            let mut ring = here.clone();
            mutate(arena.space, &mut ring, &mut self.dice);
            failures += 1;
            if ring == *here || !arena.space.admits(&ring) {
                continue;
            }
            let challenger = self.judge.sample_while(&ring, trials, &|so_far| may_win(so_far, &holder));
            arena.board.tried.fetch_add(1, Ordering::Relaxed);
            if holder.starts_with(&challenger) {
                // A change that makes no difference may open the way to one that does.
                *here = ring;
            } else if challenger.len() == holder.len() && mean(&challenger) > mean(&holder) {
                *here = ring;
                holder = challenger;
                failures = 0;
            }
        }
    }
}
