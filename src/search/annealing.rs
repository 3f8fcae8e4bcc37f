//! Simulated annealing of one candidate, on one ring or on two at once.

use super::budget::{Chooser, Meter};
use super::candidate::Candidate;
use super::evaluator::{Evaluator, Failure, Measured, Unmeasured};

/// A change that loses this share of the value is often accepted at first. The temperature falls to a twentieth of its start.
pub const HOT: f64 = 0.06;
const COOLING: f64 = 0.05;

/// For this share of an annealing that begins hot, every second challenger is a random candidate.
const SCOUTING: f64 = 0.2;

/// A change that loses this much more on the first ring than it may on average is not tried on the second.
const SLACK: f64 = 0.1;
/// What a change may lose on the last ring, and make up for by having fewer terms.
const SLACK_FOR_TERMS: f64 = 0.002;

/// Growth counts up to this power of n. More is likelier to be an accident of the smaller ring.
const STEEPEST: f64 = 3.5;

/// What a term costs, as a share of an exact value of 100, or of any mean.
const PRICE_OF_A_TERM: f64 = 4e-4;

/// Where trials are random, a candidate has at most this share of them; its second sample has twice as many.
const SHARE_OF_TRIALS: f64 = 0.004;
const FEWEST_TRIALS: f64 = 16.0;

/// A candidate that fails, and the place of the evaluator that showed it.
pub type Failed = (usize, Candidate, Failure);

pub struct Annealer<'a, 'e> {
    pub evaluators: &'e mut [Evaluator<'a>],
    pub meter: &'e mut Meter,
    pub chooser: &'e mut Chooser,
    /// The next trial that no sample has had.
    pub next_trial: &'e mut u64,
    /// A guess at the work of a trial.
    pub work_per_trial: f64,
    /// On two rings, the score is the value that their trend gives on a larger one.
    pub seeks_growth: bool,
}

#[derive(Clone)]
struct Scored {
    candidate: Candidate,
    /// The logarithm of the value on each ring.
    logs: Vec<f64>,
    score: f64,
    is_exact: bool,
}

impl Annealer<'_, '_> {
    /// The best candidate on the way from `first`, unless there was no time for any.
    pub fn anneal(&mut self, first: Candidate, temperature: f64) -> Result<Option<Candidate>, Box<Failed>> {
        let (problem, instance) = (self.evaluators[0].problem, self.evaluators[self.evaluators.len() - 1].instance);
        let (mut current, mut best, mut challenger) = (None::<Scored>, None::<Scored>, first);
        let scouting = if temperature >= HOT { SCOUTING } else { 0.0 };
        while !self.meter.is_spent() && !problem.is_stopped() {
            let temperature = temperature * libm::pow(COOLING, self.meter.fraction());
            let allowed_loss = -temperature * libm::log(1.0 - self.chooser.fraction());
            let mut place = 0;
            match self.challenge(&challenger, current.as_ref(), allowed_loss, &mut place) {
                Ok(Some(scored)) => {
                    // A random sample may be lucky, so there the last is trusted more than the highest.
                    if best.as_ref().is_none_or(|best| scored.score > best.score || !scored.is_exact) {
                        best = Some(scored.clone());
                    }
                    current = Some(scored);
                }
                Ok(None) | Err(Unmeasured::Unsuitable) => {}
                Err(Unmeasured::Late) => break,
                Err(Unmeasured::Fails(failure)) => return Err(Box::new((place, challenger, failure))),
            }
            if self.meter.fraction() < scouting && self.chooser.chance(0.5) {
                challenger = problem.random_candidate(instance, self.chooser);
                continue;
            }
            if let Some(current) = &current {
                challenger = current.candidate.clone();
            }
            problem.mutate(&mut challenger, instance, self.chooser);
        }
        Ok(best.map(|best| best.candidate))
    }

    /// The challenger's score, unless it loses more than is allowed. `place` follows the evaluator that is at work.
    fn challenge(
        &mut self,
        challenger: &Candidate,
        holder: Option<&Scored>,
        allowed_loss: f64,
        place: &mut usize,
    ) -> Measured<Option<Scored>> {
        let budget = self.meter.budget;
        let trials = (SHARE_OF_TRIALS * budget.trials.min(budget.work / self.work_per_trial)).max(FEWEST_TRIALS) as u64;
        let (problem, sizes) =
            (self.evaluators[0].problem, Vec::from_iter(self.evaluators.iter().map(|own| own.instance.n as f64)));
        let weights: &[f64] = match (sizes.len(), self.seeks_growth) {
            (1, _) => &[1.0],
            (_, false) => &[0.5, 0.5],
            (_, true) => &[-1.0, 2.0],
        };
        let (mut logs, mut is_exact, mut work_per_trial) = (Vec::<f64>::new(), true, 0.0);
        for (k, evaluator) in self.evaluators.iter_mut().enumerate() {
            *place = k;
            let wanted = match holder {
                Some(holder) if k + 1 == sizes.len() => {
                    let so_far: f64 = logs.first().map_or(0.0, |log| weights[0] * (log - holder.logs[0]));
                    libm::expm1(holder.logs[k] - (allowed_loss + so_far.min(SLACK)) / weights[k] - SLACK_FOR_TERMS)
                }
                Some(holder) if !self.seeks_growth => libm::expm1(holder.logs[k] - 2.0 * allowed_loss - SLACK),
                _ => 0.0,
            };
            let mut sample_of = |trials: u64, wanted| {
                *self.next_trial += trials;
                evaluator.sample(challenger, *self.next_trial - trials..*self.next_trial, wanted, self.meter)
            };
            let mut sample = sample_of(trials, wanted)?;
            if wanted > 0.0 && sample.mean() >= wanted && !sample.is_exact {
                // The first sample was selected for being high, so a second decides.
                sample = sample_of(2 * trials, wanted)?;
            }
            if sample.mean() < wanted {
                return Ok(None);
            }
            work_per_trial += sample.work_per_trial().max(1.0);
            is_exact &= sample.is_exact;
            logs.push(libm::log1p(sample.mean()));
        }
        self.work_per_trial = work_per_trial;
        let largest = logs[logs.len() - 1];
        if self.seeks_growth {
            logs[0] = logs[0].max(largest - STEEPEST * libm::log(sizes[sizes.len() - 1] / sizes[0]));
        }
        let price = PRICE_OF_A_TERM * if is_exact { (100.0 * libm::exp(-largest)).min(1.0) } else { 1.0 };
        let score = logs.iter().zip(weights).map(|(log, weight)| log * weight).sum::<f64>()
            - price * problem.complexity(challenger);
        let is_accepted = holder.is_none_or(|holder| score >= holder.score - allowed_loss);
        Ok(is_accepted.then(|| Scored { candidate: challenger.clone(), logs, score, is_exact }))
    }
}
