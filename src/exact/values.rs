//! Expected rewards until legitimacy, one strongly connected component at a time.

use super::components::Components;
use super::elimination::{self, MOST_UNKNOWNS};
use super::graph::{Edge, Graph};
use super::options::{Observer, Stage};
use super::system::{System, Three};
use super::traps::Traps;
use crate::error::{Result, require};

/// A component that is too large to eliminate converges too slowly if it needs more passes and visits to edges than these.
const MOST_PASSES: usize = 10_000;
const MOST_VISITS: usize = 10_000_000_000;

/// The observer is told after so many visits: some hundredths of a second.
const VISITS_BETWEEN_NEWS: usize = 1 << 24;

pub struct Values {
    /// For each state and reward; the largest that a scheduler can make it.
    pub mean: Vec<Three>,
    pub variance: Option<Vec<Three>>,
    /// In each state of infinite mean steps, an action that keeps it so.
    pub trap: Vec<Option<u32>>,
    of_mean: Accuracy,
    of_variance: Accuracy,
}

#[derive(Default)]
struct Accuracy {
    /// How far the values are from solving their equations.
    residual: Three,
    /// A bound on their relative error, which is finite only if all were found without iteration.
    relative: f64,
}

impl Values {
    pub fn solve(graph: &Graph, with_variance: bool, observer: Option<Observer>) -> Result<Self> {
        let Traps { endless, action: trap, .. } = Traps::of(graph, 0);
        let ends_sooner = graph.done.iter().any(|done| done[2] != done[0]);
        let own_endless =
            if ends_sooner && endless.contains(&true) { Traps::of(graph, 2).endless } else { endless.clone() };
        let first_value = |endless: bool| if endless { f64::INFINITY } else { 0.0 };
        let first: Vec<Three> = (0..graph.states())
            .map(|state| [endless[state], endless[state], own_endless[state]].map(first_value))
            .collect();

        let solver = Solver { graph, components: Components::of(graph), observer };
        let (mean, of_mean) = solver.solve(first.clone(), |_, edge, k| edge.rewards[k].into())?;
        if !with_variance {
            return Ok(Self { mean, variance: None, trap, of_mean, of_variance: Accuracy::default() });
        }
        // The variance is the sum of the squared surprises of the steps, which cancels nothing.
        let surprise = |state: usize, edge: &Edge, k: usize| {
            (f64::from(edge.rewards[k]) + (mean[edge.to as usize][k] - mean[state][k])).powi(2)
        };
        let (variance, of_variance) = solver.solve(first, surprise)?;
        Ok(Self { mean, variance: Some(variance), trap, of_mean, of_variance })
    }

    /// A bound on the error of reward `k`'s mean and standard deviation. An equation that is off by r in every step
    /// is off by at most r times the mean number of steps.
    pub fn error(&self, k: usize, sd: Option<f64>) -> f64 {
        // Room for the error of the means that the bound itself is made of, and for the rounding within one equation.
        const MARGIN: f64 = 1.01;
        const ROUNDING: f64 = 16.0 * f64::EPSILON;
        let most = |values: &[Three], k: usize| {
            values.iter().map(|value| value[k]).filter(|value| value.is_finite()).fold(1.0, f64::max)
        };
        // A milestone can be finite where the steps are not; then it is its own number of steps.
        let horizon = MARGIN * most(&self.mean, 0).max(most(&self.mean, 2));
        let largest = most(&self.mean, k);
        let of_mean = (horizon * (self.of_mean.residual[k] + ROUNDING * largest)).min(self.of_mean.relative * largest);
        let Some((sd, variance)) = sd.zip(self.variance.as_ref()) else { return of_mean };
        let of_variance = (horizon * self.of_variance.residual[k]).min(self.of_variance.relative * most(variance, k));
        of_mean + 2.0 * of_mean * horizon.sqrt() + of_variance.sqrt().min(of_variance / sd)
    }
}

struct Solver<'a> {
    graph: &'a Graph,
    components: Components,
    observer: Option<Observer<'a>>,
}

impl Solver<'_> {
    /// Solves `value = max over actions of the mean of (gain + next value)`. Values that are infinite or done stay as they are.
    fn solve(
        &self,
        mut values: Vec<Three>,
        gain: impl Fn(usize, &Edge, usize) -> f64,
    ) -> Result<(Vec<Three>, Accuracy)> {
        let (mut accuracy, mut system, mut own) = (Accuracy::default(), System::default(), Vec::new());
        if !self.graph.unsettled.is_empty() {
            // Its probabilities have come from iteration.
            accuracy.relative = f64::INFINITY;
        }
        let (mut done, mut untold) = (0, 0);
        for component in self.components.iter() {
            system.clear();
            for &state in component {
                let place = |to| self.components.place_beside(state as usize, to).map(|place| place - done as u32);
                system.add(self.graph, state as usize, &values, place, |edge, k| gain(state as usize, edge, k));
            }
            own.clear();
            own.extend(component.iter().map(|&state| values[state as usize]));
            accuracy.settle(&system, &mut own, &mut || {
                untold += system.visits();
                if let Some(observer) = self.observer.filter(|_| untold >= VISITS_BETWEEN_NEWS) {
                    observer(Stage::Solving { done, states: self.graph.states() });
                    untold = 0;
                }
            })?;
            component.iter().zip(&own).for_each(|(&state, &value)| values[state as usize] = value);
            done += component.len();
        }
        Ok((values, accuracy))
    }
}

impl Accuracy {
    /// Iterates from below until that has cost what elimination does, and then eliminates. It calls `tell` after each pass.
    fn settle(&mut self, system: &System, values: &mut [Three], tell: &mut dyn FnMut()) -> Result<()> {
        // The probability of an edge is a product of up to 64, and elimination loses at most about the cube of the unknowns.
        const ROUNDING: f64 = 256.0 * f64::EPSILON;
        let count = values.len();
        for passes in 1usize.. {
            let spent = passes * system.visits();
            let is_eliminated = system.has_a_cycle() && count <= MOST_UNKNOWNS && spent >= elimination::cost(count);
            if is_eliminated {
                elimination::solve(system, values);
            }
            let change = system.improve(values);
            tell();
            // Without a cycle, one pass is exact.
            if !system.has_a_cycle() {
                self.relative += ROUNDING * system.visits() as f64;
                break;
            }
            if is_eliminated || change.is_settled {
                let is_direct = is_eliminated && !system.has_a_choice();
                self.relative += if is_direct { ROUNDING * (count as f64).powi(3) } else { f64::INFINITY };
                self.residual = std::array::from_fn(|k| change.largest[k].max(self.residual[k]));
                break;
            }
            require!(
                count <= MOST_UNKNOWNS || passes <= MOST_PASSES || spent <= MOST_VISITS,
                "this chain converges too slowly to be solved; try a smaller ring or a fairer coin"
            );
        }
        Ok(())
    }
}
