//! What can be measured on any simulator: stabilization, service, availability, containment and profiles. Each driver is compiled once.

use super::cycles::{CycleDetector, period, poll_cancellation};
use super::simulator::Simulator;
use crate::experiment::{FaultTimes, Measure, Outcome, Profile, Setup, checkpoint};
use crate::ir::RuleError;
use crate::protocol::{left_of, right_of};

pub fn measure(simulator: &mut dyn Simulator, setup: &Setup, trial: u64) -> Outcome {
    let Setup { measure, limit, .. } = *setup;
    simulator.begin(trial);
    match measure {
        Measure::Stabilization => simulator.stabilize(),
        Measure::Service => service_once_stable(simulator, trial, limit),
        Measure::Availability => availability(simulator, setup.fault_times(trial), limit),
        Measure::Containment => {
            let mut outcome = simulator.stabilize();
            outcome.values.truncate(2);
            outcome.values.extend(simulator.containment(outcome.values[0]));
            outcome
        }
    }
}

fn availability(simulator: &mut dyn Simulator, fault_times: FaultTimes, window: u64) -> Outcome {
    let mut legitimate_steps = 0;
    for (time, i) in fault_times.take_while(|&(time, _)| time < window) {
        legitimate_steps += simulator.pass(time);
        if simulator.rule_error().is_some() {
            break;
        }
        simulator.corrupt(i);
    }
    legitimate_steps += simulator.pass(window);
    Outcome { rule_error: simulator.rule_error().cloned(), ..Outcome::new(false, &[legitimate_steps]) }
}

fn service_once_stable(simulator: &mut dyn Simulator, trial: u64, limit: u64) -> Outcome {
    let stabilization = simulator.stabilize();
    if stabilization.censored {
        return TokenTracker::never_begun(stabilization);
    }
    let steps = stabilization.values[0];
    if simulator.time() > steps {
        simulator.begin(trial);
        simulator.advance_to(steps);
    }
    let tokens = simulator.counts()[0];
    if tokens != 1 {
        let why = format!(
            "service time follows one token, and a legitimate ring here has {tokens}; name the token first in `show` or in \
             `About::counts`, unless it is a message"
        );
        return Outcome { rule_error: Some(RuleError::in_input(why)), ..Outcome::new(true, &[0, 0]) };
    }
    let outcome = service(simulator, limit);
    Outcome { rule_error: simulator.rule_error().cloned(), ..outcome }
}

/// Follows the token from a legitimate configuration, for up to `limit` more steps.
fn service(simulator: &mut dyn Simulator, limit: u64) -> Outcome {
    let mut token = TokenTracker::new(simulator.n(), limit, |i| simulator.holdings(i) & 1 == 1);
    let mut watch = CycleDetector::default();
    for steps in 1..=limit {
        poll_cancellation(steps);
        if watch.sees_a_cycle(simulator, token.advance) || !simulator.step() {
            return Outcome { stuck: true, ..token.censored() };
        }
        if let Some(outcome) = token.follow(steps, |i| simulator.holdings(i) & 1 == 1) {
            return outcome;
        }
    }
    token.censored()
}

/// The end of a trial is known only in hindsight, so it is simulated twice. A stuck ring may still change, up to the limit.
pub fn profile(simulator: &mut dyn Simulator, trial: u64, profile: &mut Profile) -> Outcome {
    simulator.begin(trial);
    let outcome = simulator.stabilize();

    // A trial that ended on a cycle would go round it up to the limit.
    let is_stuck = outcome.stuck && outcome.rule_error.is_none();
    let cycle = if is_stuck { period(simulator).map(|period| (simulator.time(), period)) } else { None };

    simulator.begin(trial);
    for (k, counts) in profile.iter_mut().enumerate() {
        let t = checkpoint(k).min(outcome.values[0]);
        let found = match cycle {
            Some((begins, period)) if t > begins => {
                simulator.advance_to(begins);
                let mut ahead = simulator.fork(0);
                ahead.advance_to(begins + (t - begins) % period);
                ahead.counts()
            }
            _ if simulator.inert() => simulator.counts(),
            _ => {
                simulator.advance_to(t);
                simulator.counts()
            }
        };
        counts.copy_from_slice(&found[..2]);
    }
    outcome
}

/// Whether the steps of a trial make no random choice. `outcome` is that of any one that was not censored.
pub fn draws_nothing(simulator: &mut dyn Simulator, measure: Measure, outcome: &Outcome, limit: u64) -> bool {
    simulator.begin(0);
    if measure == Measure::Availability {
        while !simulator.drew() && simulator.time() < limit && simulator.rule_error().is_none() {
            simulator.pass(limit.min(2 * simulator.time() + 1));
        }
        return !simulator.drew();
    }
    while !simulator.drew() && !simulator.is_legitimate() && simulator.leap() {}
    let end = simulator.time() + if measure == Measure::Service { outcome.values[1] } else { 0 };
    while !simulator.drew() && simulator.time() < end && simulator.step() {}
    !simulator.drew()
}

/// Follows the token, for service time. One that wanders counts its net advance, in either direction.
pub struct TokenTracker {
    n: usize,
    limit: u64,
    pub holder: usize,
    pub advance: i64,
    /// The steps of the first circulation.
    first_lap: Option<u64>,
}

impl TokenTracker {
    /// From a legitimate configuration, for up to `limit` steps.
    pub fn new(n: usize, limit: u64, has_token: impl Fn(usize) -> bool) -> Self {
        Self { n, limit, holder: (0..n).find(|&i| has_token(i)).unwrap_or(0), advance: 0, first_lap: None }
    }

    /// Finds the token again, `steps` steps after the tracking began, and gives the outcome if that is known.
    #[inline(always)]
    pub fn follow(&mut self, steps: u64, has_token: impl Fn(usize) -> bool) -> Option<Outcome> {
        let (n, holder) = (self.n, self.holder);
        let nearby = [(holder, 0), (right_of(holder, n), 1), (left_of(holder, n), -1)].into_iter();
        let mut places = nearby.chain((2..n).map(|ahead| ((holder + ahead) % n, ahead as i64)));
        let (place, moved) = places.find(|&(i, _)| has_token(i)).unwrap_or((holder, 0));
        self.holder = place;
        self.gain(steps, moved)
    }

    /// Notes that the token has gone `places` places further, `steps` steps after the tracking began, and gives the
    /// outcome if that is known.
    #[inline(always)]
    pub fn gain(&mut self, steps: u64, places: i64) -> Option<Outcome> {
        if steps > self.limit {
            return Some(self.censored());
        }
        self.advance += places;
        let (advance, n) = (self.advance.unsigned_abs(), self.n as u64);
        let first_lap = *(advance >= n).then(|| self.first_lap.get_or_insert(steps))?;
        (advance >= n * n).then(|| Outcome::new(false, &[first_lap, steps]))
    }

    pub fn censored(&self) -> Outcome {
        Outcome::new(true, &[self.first_lap.unwrap_or(self.limit), self.limit])
    }

    /// Zeros are the only lower bounds that are known of a trial that never stabilizes.
    pub fn never_begun(stabilization: Outcome) -> Outcome {
        Outcome { values: [0, 0][..].into(), ..stabilization }
    }
}
