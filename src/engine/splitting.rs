//! Tail probabilities by splitting: Fleming and Viot's particle system, in which a trial that has stabilized is replaced by a
//! fork of one that has not. The product of the shares that survive is unbiased (Del Moral, "Feynman-Kac Formulae").
//!
//! A ring that passes messages may have had its last disturbance before that is known. So a trial runs past a checkpoint until it
//! is known to outlast it, and is forked only there: what has been seen of its future is never drawn again.
//!
//! A rare draw of the start or of a rule may lead to the slowest trials, and yet be in no member of a population. So such draws
//! are boosted, and the members that had them form strata that each keep a share of the population, however light they are.

use super::simulator::Simulator;
use crate::base::error::Result;
use crate::random::{Boost, Stream};
use std::collections::BTreeMap;
use std::ops::Range;

/// About how many checkpoints there are. More would cost a pass through memory each, and gain little: on the way to
/// 1e-12, nine trials in ten survive one.
const CHECKPOINTS: u64 = 256;
/// The rare outcomes that a member is to have in its start, and between two checkpoints, on average.
const RARE_OUTCOMES_OF_A_START: f64 = 0.4;
const RARE_OUTCOMES_OF_A_STRETCH: f64 = 0.05;
/// A member that has had this many rare outcomes gets no more boosts.
const MOST_RARE_OUTCOMES: u32 = 2;
/// Strata that would have fewer members than this are joined.
const SMALLEST_STRATUM: usize = 50;

/// What a population says of one threshold.
#[derive(Clone, Copy)]
pub struct Survivors {
    /// An estimate of the probability of exceeding it.
    pub probability: f64,
    /// The chance that two of the members, drawn by their weights, descend from one trial.
    pub kinship: f64,
}

/// The boosted outcomes that a member has had: their number, and a hash of their probabilities.
type Stratum = (u32, u64);

struct Member {
    simulator: Box<dyn Simulator>,
    /// The trial that it descends from.
    founder: u64,
    /// The probability that it stands for.
    weight: f64,
    stratum: Stratum,
    /// The draws with a rare outcome in its last stretch.
    draws: u64,
}

impl Member {
    fn boosted<T>(&mut self, rare_outcomes: f64, work: impl FnOnce(&mut dyn Simulator) -> T) -> T {
        let wanted = if self.stratum.0 < MOST_RARE_OUTCOMES { rare_outcomes } else { 0.0 };
        let (result, boost) = Boost::during(wanted, self.draws, || work(&mut *self.simulator));
        self.weight *= boost.likelihood_ratio;
        self.stratum = (self.stratum.0 + boost.outcomes, self.stratum.1.wrapping_add(boost.hash));
        self.draws = boost.draws;
        result
    }
}

pub struct Population {
    /// Each is known to outlast `time`. It is empty once it has died out.
    members: Vec<Member>,
    size: usize,
    time: u64,
    forks: u64,
    /// It chooses who is forked.
    choices: Stream,
}

impl Population {
    /// A population of these trials, at their start.
    pub fn new(mut simulator: Box<dyn Simulator>, trials: Range<u64>, choices: Stream) -> Self {
        let size = (trials.end - trials.start) as usize;
        // Only a simulator that has begun can be forked. Its start also shows how many draws to expect.
        let draws = Boost::during(0.0, 0, || simulator.begin(trials.start)).1.draws;
        let begin = |trial| {
            let mut member = Member {
                simulator: simulator.fork(0),
                founder: trial,
                weight: 1.0 / size as f64,
                stratum: (0, 0),
                draws,
            };
            member.boosted(RARE_OUTCOMES_OF_A_START, |simulator| simulator.begin(trial));
            member
        };
        Self { members: trials.map(begin).collect(), size, time: 0, forks: 0, choices }
    }

    /// The thresholds rise, and are within the limit of the trials. `pause` is called at each checkpoint.
    pub fn tails(mut self, thresholds: &[u64], pause: &dyn Fn() -> Result<()>) -> Result<Vec<Survivors>> {
        let gap = thresholds.last().map_or(1, |last| last.div_ceil(CHECKPOINTS));
        self.advance(0)?;
        let mut tails = Vec::new();
        for &threshold in thresholds {
            while self.time < threshold && !self.members.is_empty() {
                self.advance(threshold.min(self.time + gap))?;
                pause()?;
            }
            tails.push(self.survivors());
        }
        Ok(tails)
    }

    fn survivors(&self) -> Survivors {
        let mut families: BTreeMap<u64, f64> = BTreeMap::new();
        self.members.iter().for_each(|member| *families.entry(member.founder).or_default() += member.weight);
        let total = weight_of(&self.members);
        Survivors { probability: total, kinship: families.values().map(|family| (family / total).powi(2)).sum() }
    }

    fn advance(&mut self, checkpoint: u64) -> Result<()> {
        self.time = checkpoint;
        // One that has met a rule error is kept, to be reported.
        self.members.retain_mut(|member| {
            member.boosted(RARE_OUTCOMES_OF_A_STRETCH, |simulator| {
                simulator.outlasts(checkpoint) || simulator.rule_error().is_some()
            })
        });
        self.members.iter().find_map(|member| member.simulator.rule_error().cloned()).map_or(Ok(()), Err)?;

        let mut by_stratum: BTreeMap<Stratum, Vec<Member>> = BTreeMap::new();
        self.members.drain(..).for_each(|member| by_stratum.entry(member.stratum).or_default().push(member));
        let mut strata: Vec<Vec<Member>> = by_stratum.into_values().collect();
        let most = (self.size / SMALLEST_STRATUM).max(1);
        if strata.len() > most {
            let joined = strata.split_off(most - 1).into_iter().flatten().collect();
            strata.push(joined);
        }
        let count = strata.len();
        for (k, stratum) in strata.into_iter().enumerate() {
            let refilled = self.refill(stratum, (self.size + k) / count);
            self.members.extend(refilled);
        }
        Ok(())
    }

    /// Makes `size` members of one weight out of some, with the same weight in all.
    fn refill(&mut self, mut members: Vec<Member>, size: usize) -> Vec<Member> {
        let weight = weight_of(&members) / size as f64;
        if members.len() > size || members.iter().any(|member| member.weight != members[0].weight) {
            members = self.resample(members, weight);
        }
        let survivors = members.len();
        while survivors > 0 && members.len() < size {
            let parent = self.choices.below(survivors);
            members.push(self.fork(&members[parent]));
        }
        members.iter_mut().for_each(|member| member.weight = weight);
        members
    }

    /// Systematic resampling: a member gets a copy for each `weight` that it has, rounded at random.
    fn resample(&mut self, members: Vec<Member>, weight: f64) -> Vec<Member> {
        let mut owed = self.choices.word() as f64 / u64::MAX as f64;
        let mut resampled = Vec::new();
        for member in members {
            owed += member.weight / weight;
            let copies = owed as u64;
            owed -= copies as f64;
            for _ in 1..copies {
                resampled.push(self.fork(&member));
            }
            resampled.extend((copies > 0).then_some(member));
        }
        resampled
    }

    fn fork(&mut self, parent: &Member) -> Member {
        self.forks += 1;
        Member { simulator: parent.simulator.fork(self.forks), ..*parent }
    }
}

fn weight_of(members: &[Member]) -> f64 {
    members.iter().fold(0.0, |sum, member| sum + member.weight)
}
