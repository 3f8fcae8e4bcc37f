//! What can be measured on any walk. Each driver is compiled once.

use super::chase::Chase;
use super::cycles::{Watch, may_abandon_at, period};
use super::walk::Walk;
use crate::experiment::{Measure, Outcome, Profile, Strikes, checkpoint};
use crate::protocol::Bug;

/// `strikes` gives the trial's corruptions.
pub fn measure(
    walk: &mut dyn Walk,
    trial: u64,
    measure: Measure,
    limit: u64,
    strikes: &dyn Fn(u64) -> Strikes,
) -> Outcome {
    walk.begin(trial);
    match measure {
        Measure::Stabilization => walk.stabilize(),
        Measure::Service => service_once_stable(walk, trial, limit),
        Measure::Availability => availability(walk, strikes(trial), limit),
    }
}

fn availability(walk: &mut dyn Walk, strikes: Strikes, window: u64) -> Outcome {
    let mut legitimate_steps = 0;
    for (time, i) in strikes.take_while(|&(time, _)| time < window) {
        legitimate_steps += walk.pass(time);
        if walk.bug().is_some() {
            break;
        }
        walk.corrupt(i);
    }
    legitimate_steps += walk.pass(window);
    Outcome { bug: walk.bug().cloned(), ..Outcome::new(false, &[legitimate_steps]) }
}

fn service_once_stable(walk: &mut dyn Walk, trial: u64, limit: u64) -> Outcome {
    let stabilization = walk.stabilize();
    if stabilization.censored {
        return Chase::never_begun(stabilization);
    }
    let steps = stabilization.values[0];
    if walk.time() > steps {
        walk.begin(trial);
        walk.advance_to(steps);
    }
    let tokens = walk.counts()[0];
    if tokens != 1 {
        let why = format!(
            "service time follows one token, and a legitimate ring here has {tokens}; name the token first in `show` or in \
             `About::counts`, unless it is a message"
        );
        return Outcome { bug: Some(Bug::in_input(why)), ..Outcome::new(true, &[0, 0]) };
    }
    let outcome = service(walk, limit);
    Outcome { bug: walk.bug().cloned(), ..outcome }
}

/// Follows the token from a legitimate configuration, for up to `limit` more steps.
fn service(walk: &mut dyn Walk, limit: u64) -> Outcome {
    let mut chase = Chase::new(walk.n(), limit, |i| walk.holdings(i) & 1 == 1);
    let mut watch = walk.is_of_a_file().then(Watch::default);
    for steps in 1..=limit {
        may_abandon_at(steps);
        if watch.as_mut().is_some_and(|watch| watch.sees_a_cycle(walk, chase.advance)) || !walk.step() {
            return Outcome { stuck: true, ..chase.censored() };
        }
        if let Some(outcome) = chase.follow(steps, |i| walk.holdings(i) & 1 == 1) {
            return outcome;
        }
    }
    chase.censored()
}

/// The end of a trial is known only in hindsight, so it is walked twice. A stuck ring may still change, up to the limit.
pub fn profile(walk: &mut dyn Walk, trial: u64, profile: &mut Profile) -> Outcome {
    walk.begin(trial);
    let outcome = walk.stabilize();

    // The trial of a file that ended on a cycle would go round it up to the limit.
    let cycle = (outcome.stuck && outcome.bug.is_none() && walk.is_of_a_file()).then(|| (walk.time(), period(walk)));

    walk.begin(trial);
    for (k, counts) in profile.iter_mut().enumerate() {
        let t = checkpoint(k).min(outcome.values[0]);
        let found = match cycle {
            Some((begins, period)) if t > begins => {
                walk.advance_to(begins);
                let mut ahead = walk.fork(0);
                ahead.advance_to(begins + (t - begins) % period);
                ahead.counts()
            }
            _ if walk.inert() => walk.counts(),
            _ => {
                walk.advance_to(t);
                walk.counts()
            }
        };
        counts.copy_from_slice(&found[..2]);
    }
    outcome
}

/// Whether the steps of a trial make no random choice. `outcome` is that of any one that was not censored.
pub fn draws_nothing(walk: &mut dyn Walk, measure: Measure, outcome: &Outcome, limit: u64) -> bool {
    walk.begin(0);
    if measure == Measure::Availability {
        while !walk.drew() && walk.time() < limit && walk.bug().is_none() {
            walk.pass(limit.min(2 * walk.time() + 1));
        }
        return !walk.drew();
    }
    while !walk.drew() && !walk.settled() && walk.leap() {}
    let end = walk.time() + if measure == Measure::Service { outcome.values[1] } else { 0 };
    while !walk.drew() && walk.time() < end && walk.step() {}
    !walk.drew()
}
