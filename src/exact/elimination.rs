//! Solves a component directly, by the elimination of Grassmann, Taksar and Heyman ("Regenerative Analysis and Steady State
//! Distributions for Markov Chains"). It never subtracts, so it is accurate however seldom the component is left.
//!
//! Where the scheduler chooses, Howard's policy iteration solves one choice of actions after another.

use super::system::{System, Three};
use rayon::prelude::*;

/// The matrix of so many unknowns takes 128 MB.
pub const MOST_UNKNOWNS: usize = 4096;

/// An action must be better by more than this share to be chosen instead, so that rounding cannot go round in circles.
const GAIN: f64 = 4.0 * f64::EPSILON;

/// It takes a handful. Whatever might be left after so many shows in the residual.
const MOST_POLICIES: usize = 100;

/// A thread takes at least so many entries of the matrix.
const LEAST_SHARE: usize = 1 << 16;

/// The matrix of so many takes too little memory to ask for it.
pub const FEW_UNKNOWNS: usize = 256;

pub fn bytes(unknowns: usize) -> u64 {
    (unknowns.pow(2) * size_of::<f64>()) as u64
}

/// About how many visits to edges it is worth.
pub fn cost(unknowns: usize) -> usize {
    unknowns.pow(3) / 8
}

/// The `values` that it is given choose the first policy.
pub fn solve(system: &System, values: &mut [Three]) {
    let mut factors: Option<Factors> = None;
    for k in 0..3 {
        // The action of each unknown whose reward is open. Every policy leaves the component, or its values would be infinite.
        let mut policy: Vec<_> =
            system.unknowns.iter().map(|unknown| unknown.open[k].then_some(unknown.actions.start)).collect();
        for round in 0..MOST_POLICIES {
            if !improve(system, values, k, &mut policy) && round > 0 {
                break;
            }
            factors.take_if(|factors| factors.policy != policy);
            factors.get_or_insert_with(|| Factors::of(system, &policy)).solve(system, values, k);
        }
    }
}

/// Says whether any action was changed.
fn improve(system: &System, values: &[Three], k: usize, policy: &mut [Option<u32>]) -> bool {
    let worth = |action| system.worth(action, |to| &values[to])[k];
    let mut has_changed = false;
    for (unknown, chosen) in system.unknowns.iter().zip(policy) {
        let Some(chosen) = chosen else { continue };
        let best = unknown.actions.clone().max_by(|&a, &b| worth(a).total_cmp(&worth(b))).unwrap_or(*chosen);
        if worth(best) > worth(*chosen) * (1.0 + GAIN) {
            *chosen = best;
            has_changed = true;
        }
    }
    has_changed
}

struct Factors {
    policy: Vec<Option<u32>>,
    /// Row `i` has the chance of coming from `i` to each unknown, once those before both are eliminated; then of leaving.
    rows: Vec<f64>,
    /// The chance of not coming back to each before a later one is reached, or the component left.
    onward: Vec<f64>,
}

impl Factors {
    /// A reward that is done is worth 0, so to come to it is to leave.
    fn of(system: &System, policy: &[Option<u32>]) -> Self {
        let (count, width) = (policy.len(), policy.len() + 1);
        let mut rows = vec![0.0; count * width];
        for (row, action) in rows.chunks_mut(width).zip(policy) {
            row[count] = action.map_or(1.0, |action| system.actions[action as usize].exit);
            for (to, p) in action.iter().flat_map(|&action| system.inner_edges(action)) {
                row[if policy[to].is_some() { to } else { count }] += p;
            }
        }
        let mut onward = Vec::new();
        for pivot in 0..count {
            let (done, later) = rows.split_at_mut((pivot + 1) * width);
            let ahead = &done[pivot * width + pivot + 1..];
            onward.push(ahead.iter().sum::<f64>());
            let bypass = |row: &mut [f64]| {
                let share = row[pivot] / onward[pivot];
                if share > 0.0 {
                    row[pivot + 1..].iter_mut().zip(ahead).for_each(|(own, theirs)| *own += share * theirs);
                }
            };
            match later.len() > 2 * LEAST_SHARE {
                true => later.par_chunks_mut(width).with_min_len(LEAST_SHARE / width).for_each(bypass),
                false => later.chunks_mut(width).for_each(bypass),
            }
        }
        Self { policy: policy.to_vec(), rows, onward }
    }

    fn solve(&self, system: &System, values: &mut [Three], k: usize) {
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let rows = self.rows.chunks(self.policy.len() + 1);
        // First what is gained from each unknown until a later one is reached, and then what those add.
        let mut gains: Vec<f64> = Vec::new();
        for ((row, action), onward) in rows.clone().zip(&self.policy).zip(&self.onward) {
            let own = action.map_or(0.0, |action| system.actions[action as usize].fixed[k]);
            gains.push((own + dot(row, &gains)) / onward);
        }
        for (i, row) in rows.enumerate().rev() {
            gains[i] += dot(&row[i + 1..], &gains[i + 1..]) / self.onward[i];
            if self.policy[i].is_some() {
                values[i][k] = gains[i];
            }
        }
    }
}
