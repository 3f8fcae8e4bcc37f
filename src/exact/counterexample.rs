//! Following a trial to see whether it shows a flaw, and putting that in words.

use crate::engine::{Simulator, first_cycle};

/// The steps for which a trial that is to show a trap is followed.
pub const TRAPPED_STEPS: u64 = 2000;

/// A cycle of more configurations is cut short in the text.
const LONGEST_PATH: usize = 7;

/// Follows a trial for a given number of steps and perhaps more. If it then shows a flaw, gives the evidence and the
/// steps to trace.
pub type Show<'a> = &'a dyn Fn(&mut dyn Simulator, u64) -> Option<(String, u64)>;

pub fn stuck(simulator: &mut dyn Simulator, steps: u64) -> Option<(String, u64)> {
    simulator.advance_to(steps);
    // To the solver, a timer that is due and has no rule is off already. The ring takes a step to come to that.
    (steps..steps + 2).find_map(|t| {
        let (there, before) = (shown(simulator), simulator.fingerprint());
        let stands_still = !simulator.is_legitimate() && (!simulator.step() || simulator.fingerprint() == before);
        stands_still.then(|| (format!("{there} is not legitimate, and nothing can happen there"), t + 1))
    })
}

pub fn leaves(simulator: &mut dyn Simulator, steps: u64) -> Option<(String, u64)> {
    simulator.advance_to(steps);
    let from = simulator.is_legitimate().then(|| shown(simulator))?;
    simulator.step();
    let how = if simulator.looks_legitimate() {
        "is a disturbance, after a trial has been taken to end"
    } else {
        "leaves the legitimate set"
    };
    (!simulator.is_legitimate()).then(|| (format!("the step {from} -> {} {how}", shown(simulator)), steps + 1))
}

/// Where legitimacy must last, the ring may stay quiet for longer than it has to.
pub fn is_disturbed(simulator: &mut dyn Simulator, steps: u64) -> Option<(String, u64)> {
    simulator.advance_to(steps);
    let mut ahead = simulator.fork(0);
    while ahead.time() < steps + TRAPPED_STEPS && ahead.is_legitimate() && ahead.step() {}
    leaves(simulator, ahead.time().saturating_sub(1).max(steps))
}

pub fn never_converges(simulator: &mut dyn Simulator, steps: u64) -> Option<(String, u64)> {
    simulator.advance_to(steps);
    let (mut again, mut further) = (simulator.fork(0), simulator.fork(0));
    let end = steps + TRAPPED_STEPS;
    while further.time() < end && !further.is_legitimate() && further.step() {}
    if further.is_legitimate() {
        return None;
    }
    let never = format!("{} never becomes legitimate", shown(simulator));
    let Some(cycle) = first_cycle(simulator, end) else {
        let how = if further.time() < end { ": it gets stuck" } else { "" };
        return Some((never + how, further.time().min(steps + LONGEST_PATH as u64) + 1));
    };
    let mut path = Vec::new();
    for t in cycle.from..=cycle.to {
        again.advance_to(t);
        path.push(shown(&*again));
    }
    if path.len() > 2 {
        path.dedup();
    }
    if path.len() > LONGEST_PATH {
        path.splice(LONGEST_PATH - 2..path.len() - 1, [format!("({} more)", path.len() + 1 - LONGEST_PATH)]);
    }
    let how = if cycle.is_forced { ": it goes round the cycle" } else { ", whatever the coins; one of its cycles is" };
    Some((format!("{never}{how} {}", path.join(" -> ")), cycle.to))
}

/// The configuration, in brackets.
pub fn shown(simulator: &dyn Simulator) -> String {
    format!("[{}]", simulator.words().join(" "))
}
