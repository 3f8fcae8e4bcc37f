//! Expected rewards until legitimacy, by Gauss-Seidel iteration on one strongly connected component at a time.

use super::graph::{Edge, Graph};
use crate::error::{Result, bad};

/// Iteration stops once no value changes by more than this share of itself.
const TOLERANCE: f64 = 2e-15;

/// A chain that needs more visits to edges than this converges too slowly.
const MOST_VISITS: usize = 10_000_000_000;

type Three = [f64; 3];

pub struct Values {
    /// For each state and reward; the largest that a scheduler can make it.
    pub mean: Vec<Three>,
    pub variance: Option<Vec<Three>>,
    /// In each state of infinite mean steps, an action that keeps it so.
    pub trap: Vec<Option<u32>>,
    /// How far the means, and the variances, are from solving their equations.
    residuals: [Three; 2],
}

impl Values {
    pub fn solve(graph: &Graph, spread: bool) -> Result<Self> {
        let (trap, endless) = traps(graph, 0);
        let same_end = graph.done.iter().all(|done| done[2] == done[0]);
        let endless_milestone = if same_end || !endless.contains(&true) { endless.clone() } else { traps(graph, 2).1 };
        let infinite = |endless: bool| if endless { f64::INFINITY } else { 0.0 };
        let start: Vec<Three> =
            (0..graph.states()).map(|s| [endless[s], endless[s], endless_milestone[s]].map(infinite)).collect();
        let components = components(graph);
        let (mean, residual) = iterate(graph, &components, start.clone(), |_, edge, k| edge.rewards[k].into())?;
        // The variance is the sum of the squared surprises of the steps, which cancels nothing.
        let surprise = |state: usize, edge: &Edge, k: usize| {
            (f64::from(edge.rewards[k]) + mean[edge.to as usize][k] - mean[state][k]).powi(2)
        };
        let (variance, residuals) = spread.then(|| iterate(graph, &components, start, surprise)).transpose()?.unzip();
        Ok(Self { mean, variance, trap, residuals: [residual, residuals.unwrap_or_default()] })
    }

    /// A bound on the error of reward `k`'s mean and standard deviation. An equation that is off by r in every step
    /// is off by at most r times the mean number of steps.
    pub fn error(&self, k: usize, sd: Option<f64>) -> f64 {
        let most = |k: usize| self.mean.iter().map(|mean| mean[k]).filter(|mean| mean.is_finite()).fold(1.0, f64::max);
        // The milestone can be finite where the steps are not; then it is its own number of steps.
        let horizon = 1.01 * most(0).max(most(2));
        let mean = horizon * (self.residuals[0][k] + 16.0 * f64::EPSILON * most(k));
        let variance = horizon * self.residuals[1][k];
        mean + sd.map_or(0.0, |sd| 2.0 * mean * horizon.sqrt() + variance.sqrt().min(variance / sd))
    }
}

/// The states from which some scheduler can miss the end of reward `k`, and how.
fn traps(graph: &Graph, k: usize) -> (Vec<Option<u32>>, Vec<bool>) {
    let states = graph.states();
    let touches = |action: usize, set: &[bool]| graph.edges(action).iter().any(|edge| set[edge.to as usize]);
    // First the states in which every choice risks the end; among the rest, a scheduler can stay for ever.
    let mut risky: Vec<bool> = graph.done.iter().map(|done| done[k]).collect();
    grow(&mut risky, |state, risky| {
        !graph.actions(state).is_empty() && graph.actions(state).all(|action| touches(action, risky))
    });
    let safe = |state: usize| {
        graph.actions(state).find(|&action| !risky[state] && !touches(action, &risky)).map(|action| action as u32)
    };
    let mut trap: Vec<_> = (0..states).map(safe).collect();
    let mut endless: Vec<bool> = risky.iter().map(|risky| !risky).collect();
    if endless.contains(&true) {
        grow(&mut endless, |state, endless| {
            trap[state] = graph
                .actions(state)
                .find(|&action| !graph.done[state][k] && touches(action, endless))
                .map(|action| action as u32);
            trap[state].is_some()
        });
    }
    (trap, endless)
}

/// Adds states to `set` until no other `joins`.
fn grow(set: &mut [bool], mut joins: impl FnMut(usize, &[bool]) -> bool) {
    let mut outside: Vec<usize> = (0..set.len()).rev().filter(|&state| !set[state]).collect();
    loop {
        let before = outside.len();
        outside.retain(|&state| {
            set[state] = joins(state, set);
            !set[state]
        });
        if outside.len() == before {
            return;
        }
    }
}

/// The components in an order in which each leads only to earlier ones.
struct Components {
    states: Vec<u32>,
    /// For each state, its component's number.
    of: Vec<u32>,
}

/// Tarjan's algorithm, without recursion.
fn components(graph: &Graph) -> Components {
    const NONE: u32 = u32::MAX;
    let (mut order, mut of) = (vec![NONE; graph.states()], vec![NONE; graph.states()]);
    let (mut states, mut open, mut count) = (Vec::new(), Vec::new(), 0);
    // A state, its edges still to be followed, and the earliest open state that it reaches.
    let mut path: Vec<(usize, &[Edge], u32)> = Vec::new();
    for root in 0..graph.states() {
        let mut next = Some(root).filter(|&root| order[root] == NONE);
        while next.is_some() || !path.is_empty() {
            if let Some(state) = next.take() {
                (order[state], count) = (count, count + 1);
                open.push(state as u32);
                path.push((state, graph.all_edges(state), order[state]));
            }
            let Some((state, edges, low)) = path.last_mut() else { break };
            if let Some(edge) = edges.split_off_first() {
                match edge.to as usize {
                    to if order[to] == NONE => next = Some(to),
                    to if of[to] == NONE => *low = order[to].min(*low),
                    _ => {}
                }
                continue;
            }
            let (state, low) = (*state, *low);
            path.pop();
            if low == order[state] {
                while let Some(member) = open.pop_if(|member| order[*member as usize] >= low) {
                    of[member as usize] = low;
                    states.push(member);
                }
            } else if let Some(parent) = path.last_mut() {
                parent.2 = parent.2.min(low);
            }
        }
    }
    Components { states, of }
}

/// Solves `value = max over actions of the mean of (gain + next value)`, from below. Values that are infinite or
/// done stay as they are. Also gives the largest last change, which bounds the residual.
fn iterate(
    graph: &Graph,
    components: &Components,
    mut values: Vec<Three>,
    gain: impl Fn(usize, &Edge, usize) -> f64,
) -> Result<(Vec<Three>, Three)> {
    let (of, mut residual, mut visits) = (&components.of, [0.0; 3], 0);
    // Of one component: each state's number of actions, each action's fixed part and number of inner edges, and those.
    let (mut free, mut actions, mut inner) = (Vec::new(), Vec::new(), Vec::new());
    for component in components.states.chunk_by(|&a, &b| of[a as usize] == of[b as usize]) {
        free.clear();
        actions.clear();
        inner.clear();
        for state in component.iter().map(|&state| state as usize) {
            let open: [bool; 3] = std::array::from_fn(|k| !graph.done[state][k] && values[state][k].is_finite());
            if open.contains(&true) {
                free.push((state, open, graph.actions(state).len()));
                for action in graph.actions(state) {
                    let (mut fixed, before) = ([0.0; 3], inner.len());
                    for edge in graph.edges(action) {
                        let (to, inside) = (edge.to as usize, of[edge.to as usize] == of[state]);
                        inner.extend(inside.then_some((to, edge.p)));
                        (0..3).for_each(|k| {
                            fixed[k] += edge.p * (gain(state, edge, k) + if inside { 0.0 } else { values[to][k] })
                        });
                    }
                    actions.push((fixed, inner.len() - before));
                }
            }
        }
        loop {
            let (mut actions, mut edges, mut change, mut settled) = (actions.iter(), inner.iter(), [0.0f64; 3], true);
            for &(state, open, count) in &free {
                let mut best = [0.0f64; 3];
                for &(mut worth, count) in actions.by_ref().take(count) {
                    edges.by_ref().take(count).for_each(|&(to, p)| (0..3).for_each(|k| worth[k] += p * values[to][k]));
                    best = std::array::from_fn(|k| best[k].max(worth[k]));
                }
                for k in (0..3).filter(|&k| open[k]) {
                    let step = best[k] - std::mem::replace(&mut values[state][k], best[k]);
                    (change[k], settled) = (change[k].max(step), settled && step <= TOLERANCE * best[k] + 1e-30);
                }
            }
            if inner.is_empty() {
                break;
            } else if settled {
                residual = std::array::from_fn(|k| change[k].max(residual[k]));
                break;
            }
            visits += inner.len() + 10 * free.len();
            if visits > MOST_VISITS {
                return Err(bad!("this chain converges too slowly to be solved; try a smaller ring or a fairer coin"));
            }
        }
    }
    Ok((values, residual))
}
