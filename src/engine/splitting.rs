//! Tail probabilities by splitting: Fleming and Viot's particle system, in which a trial that has stabilized is replaced by a
//! fork of one that has not. The product of the shares that survive is unbiased (Del Moral, "Feynman-Kac Formulae").
//!
//! A ring that passes messages may have had its last disturbance before that is known. So a trial runs past a checkpoint until it
//! is known to outlast it, and is forked only there: what has been seen of its future is never drawn again.

use super::Walk;
use crate::error::Result;
use crate::random::Stream;
use std::ops::Range;

/// There are about so many checkpoints. More would cost a pass through memory each, and gain little: on the way to 1e-12, nine
/// trials in ten survive one.
const CHECKPOINTS: u64 = 256;

/// What a population says of one threshold.
#[derive(Clone, Copy)]
pub struct Survivors {
    /// An estimate of the probability of exceeding it.
    pub probability: f64,
    /// The chance that two of the walks descend from one trial.
    pub kinship: f64,
}

struct Member {
    walk: Box<dyn Walk>,
    /// The trial that it descends from.
    founder: u64,
}

pub struct Population {
    /// Each is known to outlast `time`. It is empty once it has died out.
    members: Vec<Member>,
    time: u64,
    /// The estimate of the probability of that.
    weight: f64,
    forks: u64,
    /// It chooses who is forked.
    choices: Stream,
}

impl Population {
    /// These trials, at their start.
    pub fn new(mut walk: Box<dyn Walk>, trials: Range<u64>, choices: Stream) -> Self {
        let begin = |trial| {
            walk.begin(trial);
            Member { walk: walk.fork(0), founder: trial }
        };
        Self { members: trials.map(begin).collect(), time: 0, weight: 1.0, forks: 0, choices }
    }

    /// The thresholds rise, and are within the limit of the walks. `pause` is
    /// called at each checkpoint.
    pub fn tails(mut self, thresholds: &[u64], pause: &dyn Fn() -> Result<()>) -> Result<Vec<Survivors>> {
        let gap = thresholds.last().map_or(1, |last| last.div_ceil(CHECKPOINTS));
        self.advance(0)?;
        let mut tails = Vec::new();
        for &threshold in thresholds {
            while self.time < threshold && !self.members.is_empty() {
                self.advance(threshold.min(self.time + gap))?;
                pause()?;
            }
            tails.push(Survivors { probability: self.weight, kinship: self.kinship() });
        }
        Ok(tails)
    }

    fn kinship(&self) -> f64 {
        let mut founders: Vec<u64> = self.members.iter().map(|member| member.founder).collect();
        founders.sort_unstable();
        founders.chunk_by(u64::eq).map(|family| (family.len() as f64 / founders.len() as f64).powi(2)).sum()
    }

    fn advance(&mut self, checkpoint: u64) -> Result<()> {
        self.time = checkpoint;
        let size = self.members.len();
        // One that has met a bug is kept, to be reported.
        self.members.retain_mut(|Member { walk, .. }| walk.outlasts(checkpoint) || walk.bug().is_some());
        self.members.iter().find_map(|member| member.walk.bug().cloned()).map_or(Ok(()), Err)?;
        let survivors = self.members.len();
        self.weight *= survivors as f64 / size as f64;
        while survivors > 0 && self.members.len() < size {
            self.forks += 1;
            let parent = &self.members[self.choices.below(survivors)];
            self.members.push(Member { walk: parent.walk.fork(self.forks), founder: parent.founder });
        }
        Ok(())
    }
}
