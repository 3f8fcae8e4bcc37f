//! Service time: following the token from the first legitimate configuration.

use super::{Outcome, Walk};
use crate::protocol::{left_of, right_of};

pub const METRICS: [&str; 2] = ["circulation_steps", "n_circulations_steps"];

/// The limit holds for stabilization and then anew for service. A trial that never stabilizes has zeros, which are
/// the only lower bounds known. A token that wanders counts its net advance, in either direction.
pub fn measure(walk: &mut impl Walk, trial: u64, limit: u64) -> Outcome {
    walk.begin(trial);
    let stabilization = walk.stabilize();
    if stabilization.censored {
        return Outcome { values: [0; 4], ..stabilization };
    }
    if walk.time() > stabilization.values[0] {
        walk.begin(trial);
        while walk.time() < stabilization.values[0] && walk.step() {}
    }
    let n = walk.ring().len();
    let mut holder = (0..n).find(|&i| walk.holdings(i) & 1 == 1).unwrap_or(0);
    let (mut advance, mut first) = (0i64, None);
    let mut stuck = false;
    for steps in 1..=limit {
        if !walk.step() {
            stuck = true;
            break;
        }
        let places = [(holder, 0), (right_of(holder, n), 1), (left_of(holder, n), -1)].into_iter();
        let mut places = places.chain((2..n).map(|ahead| ((holder + ahead) % n, ahead as i64)));
        let (place, moved) = places.find(|&(i, _)| walk.holdings(i) & 1 == 1).unwrap_or((holder, 0));
        (holder, advance) = (place, advance + moved);
        if advance.unsigned_abs() >= n as u64 {
            let first = *first.get_or_insert(steps);
            if advance.unsigned_abs() >= (n as u64).pow(2) {
                return Outcome { censored: false, stuck, values: [first, steps, 0, 0] };
            }
        }
    }
    Outcome { censored: true, stuck, values: [first.unwrap_or(limit), limit, 0, 0] }
}
