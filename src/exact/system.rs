//! The equations of one strongly connected component, and Gauss-Seidel iteration on them.

use super::graph::{Edge, Graph};
use rayon::prelude::*;
use std::ops::Range;

/// Iteration stops once no value changes by more than this share of itself, or by more than next to nothing.
const TOLERANCE: f64 = 2e-15;
const NEXT_TO_NOTHING: f64 = 1e-30;

/// A state costs about as much to visit as ten edges.
const VISITS_OF_A_STATE: usize = 10;

/// A thread's part of a pass takes at least so many visits. It sees the other parts as they were before the pass, so the
/// values do not depend on the threads; but smaller parts would take more passes.
const VISITS_OF_A_PART: usize = 1 << 21;

/// A value for each reward.
pub type Three = [f64; 3];

/// Unknowns are numbered by their place in the component.
#[derive(Default)]
pub struct System {
    pub unknowns: Vec<Unknown>,
    pub actions: Vec<Action>,
    /// The unknown that each inner edge leads to, and its probability.
    targets: Vec<u32>,
    chances: Vec<f64>,
}

pub struct Unknown {
    /// Which of its rewards are neither done nor infinite.
    pub open: [bool; 3],
    pub actions: Range<u32>,
}

pub struct Action {
    /// The gains, and the values of the states outside the component, which are known.
    pub fixed: Three,
    /// The probability of leaving the component.
    pub exit: f64,
    inner_edges: Range<u32>,
}

/// The largest change of each reward in a pass, and whether all are within the tolerance.
#[derive(Clone, Copy)]
pub struct Change {
    pub largest: Three,
    pub is_settled: bool,
}

impl Change {
    const NONE: Self = Self { largest: [0.0; 3], is_settled: true };

    fn with(self, other: Self) -> Self {
        let largest = std::array::from_fn(|k| self.largest[k].max(other.largest[k]));
        Self { largest, is_settled: self.is_settled && other.is_settled }
    }
}

impl System {
    pub fn clear(&mut self) {
        self.unknowns.clear();
        self.actions.clear();
        self.targets.clear();
        self.chances.clear();
    }

    /// Adds the next unknown. `place` gives the unknown of a state, unless that lies outside.
    pub fn add(
        &mut self,
        graph: &Graph,
        state: usize,
        values: &[Three],
        place: impl Fn(usize) -> Option<u32>,
        gain: impl Fn(&Edge, usize) -> f64,
    ) {
        let open: [bool; 3] = std::array::from_fn(|k| !graph.done[state][k] && values[state][k].is_finite());
        let first_action = self.actions.len() as u32;
        for action in graph.actions(state).filter(|_| open.contains(&true)) {
            let (mut fixed, mut exit, first_edge) = ([0.0; 3], 0.0, self.targets.len() as u32);
            for edge in graph.edges(action) {
                let mut known = [0.0; 3];
                if let Some(unknown) = place(edge.to as usize) {
                    self.targets.push(unknown);
                    self.chances.push(edge.p);
                } else {
                    exit += edge.p;
                    known = values[edge.to as usize];
                }
                fixed = std::array::from_fn(|k| fixed[k] + edge.p * (gain(edge, k) + known[k]));
            }
            self.actions.push(Action { fixed, exit, inner_edges: first_edge..self.targets.len() as u32 });
        }
        self.unknowns.push(Unknown { open, actions: first_action..self.actions.len() as u32 });
    }

    pub fn has_a_cycle(&self) -> bool {
        !self.targets.is_empty()
    }

    /// What a pass costs.
    pub fn visits(&self) -> usize {
        self.targets.len() + VISITS_OF_A_STATE * self.unknowns.len()
    }

    /// The unknown that each leads to, and its probability.
    #[inline(always)]
    pub fn inner_edges(&self, action: u32) -> impl Iterator<Item = (usize, f64)> {
        let Range { start, end } = self.actions[action as usize].inner_edges;
        let edges = start as usize..end as usize;
        self.targets[edges.clone()].iter().zip(&self.chances[edges]).map(|(&to, &p)| (to as usize, p))
    }

    #[inline(always)]
    pub fn worth<'a>(&self, action: u32, value: impl Fn(usize) -> &'a Three) -> Three {
        let add = |worth: Three, (to, p): (usize, f64)| {
            let next = value(to);
            std::array::from_fn(|k| worth[k] + p * next[k])
        };
        self.inner_edges(action).fold(self.actions[action as usize].fixed, add)
    }

    /// One pass over the unknowns.
    pub fn improve(&self, values: &mut [Three]) -> Change {
        let parts = self.visits() / VISITS_OF_A_PART;
        if parts < 2 {
            return self.improve_part(0, values, &[]);
        }
        let (before, length) = (values.to_vec(), values.len().div_ceil(parts));
        let changes =
            values.par_chunks_mut(length).enumerate().map(|(k, own)| self.improve_part(k * length, own, &before));
        changes.reduce(|| Change::NONE, Change::with)
    }

    /// `own` has the values from unknown `first` on, and `others` is asked for the rest.
    fn improve_part(&self, first: usize, own: &mut [Three], others: &[Three]) -> Change {
        let mut change = Change::NONE;
        for (place, unknown) in self.unknowns[first..][..own.len()].iter().enumerate() {
            let mut best = [0.0f64; 3];
            for action in unknown.actions.clone() {
                let worth = self.worth(action, |to| own.get(to.wrapping_sub(first)).unwrap_or_else(|| &others[to]));
                best = std::array::from_fn(|k| best[k].max(worth[k]));
            }
            for k in (0..3).filter(|&k| unknown.open[k]) {
                let by = (best[k] - std::mem::replace(&mut own[place][k], best[k])).abs();
                change.largest[k] = change.largest[k].max(by);
                change.is_settled &= by <= TOLERANCE * best[k] + NEXT_TO_NOTHING;
            }
        }
        change
    }
}
