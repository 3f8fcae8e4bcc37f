//! Expected rewards until legitimacy, by Gauss-Seidel iteration on one strongly connected component at a time.

use super::components::Components;
use super::graph::{Edge, Graph};
use super::traps::Traps;
use crate::error::{Result, require};

/// Iteration stops once no value changes by more than this share of itself, or by more than next to nothing.
const TOLERANCE: f64 = 2e-15;
const NEXT_TO_NOTHING: f64 = 1e-30;

/// A chain that needs more visits to edges than this converges too slowly. A state costs about as much as ten edges.
const MOST_VISITS: usize = 10_000_000_000;
const VISITS_OF_A_STATE: usize = 10;

/// A value for each reward.
type Three = [f64; 3];

pub struct Values {
    /// For each state and reward; the largest that a scheduler can make it.
    pub mean: Vec<Three>,
    pub variance: Option<Vec<Three>>,
    /// In each state of infinite mean steps, an action that keeps it so.
    pub trap: Vec<Option<u32>>,
    /// How far the means, and the variances, are from solving their equations.
    mean_residual: Three,
    variance_residual: Three,
}

impl Values {
    pub fn solve(graph: &Graph, with_variance: bool) -> Result<Self> {
        let Traps { endless, action: trap, .. } = Traps::of(graph, 0);
        let ends_sooner = graph.done.iter().any(|done| done[2] != done[0]);
        let own_endless =
            if ends_sooner && endless.contains(&true) { Traps::of(graph, 2).endless } else { endless.clone() };
        let first_value = |endless: bool| if endless { f64::INFINITY } else { 0.0 };
        let first: Vec<Three> = (0..graph.states())
            .map(|state| [endless[state], endless[state], own_endless[state]].map(first_value))
            .collect();

        let components = Components::of(graph);
        let (mean, mean_residual) = iterate(graph, &components, first.clone(), |_, edge, k| edge.rewards[k].into())?;
        if !with_variance {
            return Ok(Self { mean, variance: None, trap, mean_residual, variance_residual: [0.0; 3] });
        }
        // The variance is the sum of the squared surprises of the steps, which cancels nothing.
        let surprise = |state: usize, edge: &Edge, k: usize| {
            (f64::from(edge.rewards[k]) + mean[edge.to as usize][k] - mean[state][k]).powi(2)
        };
        let (variance, variance_residual) = iterate(graph, &components, first, surprise)?;
        Ok(Self { mean, variance: Some(variance), trap, mean_residual, variance_residual })
    }

    /// A bound on the error of reward `k`'s mean and standard deviation. An equation that is off by r in every step
    /// is off by at most r times the mean number of steps.
    pub fn error(&self, k: usize, sd: Option<f64>) -> f64 {
        // Room for the error of the means that the bound itself is made of, and for the rounding within one equation.
        const MARGIN: f64 = 1.01;
        const ROUNDING: f64 = 16.0 * f64::EPSILON;
        let most = |k: usize| self.mean.iter().map(|mean| mean[k]).filter(|mean| mean.is_finite()).fold(1.0, f64::max);
        // A milestone can be finite where the steps are not; then it is its own number of steps.
        let horizon = MARGIN * most(0).max(most(2));
        let of_mean = horizon * (self.mean_residual[k] + ROUNDING * most(k));
        let of_variance = horizon * self.variance_residual[k];
        of_mean + sd.map_or(0.0, |sd| 2.0 * of_mean * horizon.sqrt() + of_variance.sqrt().min(of_variance / sd))
    }
}

/// Solves `value = max over actions of the mean of (gain + next value)`, from below. Values that are infinite or
/// done stay as they are. Also gives the largest last change, which bounds the residual.
fn iterate(
    graph: &Graph,
    components: &Components,
    mut values: Vec<Three>,
    gain: impl Fn(usize, &Edge, usize) -> f64,
) -> Result<(Vec<Three>, Three)> {
    let mut residual = [0.0; 3];
    let mut visits = 0;
    let mut system = System::default();
    for component in components.iter() {
        system.clear();
        for &state in component {
            system.add(graph, components, &values, &gain, state as usize);
        }
        loop {
            let (change, settled) = system.improve(&mut values);
            // Without a cycle, one pass is exact.
            if system.inner_edges.is_empty() {
                break;
            }
            if settled {
                residual = std::array::from_fn(|k| change[k].max(residual[k]));
                break;
            }
            visits += system.inner_edges.len() + VISITS_OF_A_STATE * system.unknowns.len();
            require!(
                visits <= MOST_VISITS,
                "this chain converges too slowly to be solved; try a smaller ring or a fairer coin"
            );
        }
    }
    Ok((values, residual))
}

/// The equations of one component. Each list is in the order of the one before it.
#[derive(Default)]
struct System {
    unknowns: Vec<Unknown>,
    actions: Vec<Action>,
    /// The state that each leads to, and its probability.
    inner_edges: Vec<(usize, f64)>,
}

struct Unknown {
    state: usize,
    /// Which of its rewards are neither done nor infinite.
    open: [bool; 3],
    actions: usize,
}

struct Action {
    /// The gains, and the values of the states outside the component, which are known.
    fixed: Three,
    inner_edges: usize,
}

impl System {
    fn clear(&mut self) {
        self.unknowns.clear();
        self.actions.clear();
        self.inner_edges.clear();
    }

    fn add(
        &mut self,
        graph: &Graph,
        components: &Components,
        values: &[Three],
        gain: &impl Fn(usize, &Edge, usize) -> f64,
        state: usize,
    ) {
        let open: [bool; 3] = std::array::from_fn(|k| !graph.done[state][k] && values[state][k].is_finite());
        if !open.contains(&true) {
            return;
        }
        self.unknowns.push(Unknown { state, open, actions: graph.actions(state).len() });
        for action in graph.actions(state) {
            let mut fixed = [0.0; 3];
            let before = self.inner_edges.len();
            for edge in graph.edges(action) {
                let to = edge.to as usize;
                let is_inner = components.are_together(state, to);
                if is_inner {
                    self.inner_edges.push((to, edge.p));
                }
                for (k, fixed) in fixed.iter_mut().enumerate() {
                    let known = if is_inner { 0.0 } else { values[to][k] };
                    *fixed += edge.p * (gain(state, edge, k) + known);
                }
            }
            self.actions.push(Action { fixed, inner_edges: self.inner_edges.len() - before });
        }
    }

    /// One pass over the unknowns. Gives the largest change of each reward, and whether all are within the tolerance.
    fn improve(&self, values: &mut [Three]) -> (Three, bool) {
        let (mut actions, mut edges) = (self.actions.iter(), self.inner_edges.iter());
        let mut largest = [0.0f64; 3];
        let mut settled = true;
        for unknown in &self.unknowns {
            let mut best = [0.0f64; 3];
            for action in actions.by_ref().take(unknown.actions) {
                let mut worth = action.fixed;
                for &(to, p) in edges.by_ref().take(action.inner_edges) {
                    worth = std::array::from_fn(|k| worth[k] + p * values[to][k]);
                }
                best = std::array::from_fn(|k| best[k].max(worth[k]));
            }
            for k in (0..3).filter(|&k| unknown.open[k]) {
                let change = best[k] - std::mem::replace(&mut values[unknown.state][k], best[k]);
                largest[k] = largest[k].max(change);
                settled &= change <= TOLERANCE * best[k] + NEXT_TO_NOTHING;
            }
        }
        (largest, settled)
    }
}
