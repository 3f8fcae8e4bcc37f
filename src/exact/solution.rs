//! The means of a graph, its worst start and its worst scheduler.

use super::graph::Graph;
use super::options::Options;
use super::values::Values;
use crate::base::error::Result;

/// Means closer than this share of themselves are tied.
const TIE: f64 = 1e-10;

/// The exact value of one metric.
pub struct Answer {
    pub metric: String,
    /// Infinite if convergence may fail.
    pub mean: f64,
    /// Absent for a maximum, which each metric takes on its own.
    pub sd: Option<f64>,
    /// Bounds the error of both.
    pub error: f64,
    /// The worst start's state, if that was asked for.
    pub state: Option<usize>,
}

pub struct Solution<'a> {
    pub(super) graph: &'a Graph,
    values: Values,
}

impl<'a> Solution<'a> {
    pub fn of(graph: &'a Graph) -> Result<Self> {
        Self::within(graph, Options::default())
    }

    /// With the limits and the observer of these `options`.
    pub fn within(graph: &'a Graph, options: Options) -> Result<Self> {
        let has_spread = !graph.worst_start && !graph.worst_scheduler;
        Ok(Self { graph, values: Values::solve(graph, has_spread, options)? })
    }

    /// The same without the standard deviations, which take as long again.
    pub fn of_means(graph: &'a Graph, options: Options) -> Result<Self> {
        Ok(Self { graph, values: Values::solve(graph, false, options)? })
    }

    /// The mean steps from a state.
    pub fn steps(&self, state: usize) -> f64 {
        self.mean(state, 0)
    }

    pub(super) fn unsettled(&self, state: usize) -> f64 {
        self.graph.unsettled.get(state).copied().unwrap_or(1.0)
    }

    fn mean(&self, state: usize, reward: usize) -> f64 {
        self.unsettled(state) * self.values.mean[state][reward]
    }

    fn worst_mean(&self, reward: usize) -> f64 {
        self.graph.starts().map(|state| self.mean(state, reward)).fold(0.0, f64::max)
    }

    /// The first state of the start with the largest mean of a reward.
    pub fn worst_state(&self, reward: usize) -> usize {
        let most = self.worst_mean(reward);
        self.graph.starts().find(|&state| self.mean(state, reward) >= most * (1.0 - TIE)).unwrap_or(0)
    }

    pub fn answers(&self) -> Vec<Answer> {
        self.graph.metrics.iter().map(|(metric, reward)| self.answer(metric.clone(), *reward)).collect()
    }

    fn answer(&self, metric: String, reward: usize) -> Answer {
        let Self { graph, values } = self;
        if graph.worst_start {
            let (state, mean) = (Some(self.worst_state(reward)), self.worst_mean(reward));
            return Answer { metric, mean, sd: None, error: values.error(reward, None), state };
        }
        let mean = graph.expectation(|state| self.mean(state, reward));
        // The variance from each state, and that between the states.
        let spread = |variance: &Vec<[f64; 3]>| {
            let square = |state: usize| {
                let if_unsettled = variance[state][reward] + (values.mean[state][reward] - mean).powi(2);
                self.unsettled(state) * if_unsettled + (1.0 - self.unsettled(state)) * mean.powi(2)
            };
            graph.expectation(square).sqrt()
        };
        let sd = values.variance.as_ref().filter(|_| mean.is_finite()).map(spread);
        Answer { metric, mean, sd, error: values.error(reward, sd), state: None }
    }

    /// The action of a state that maximizes the steps: the scheduler's first best choice.
    pub(super) fn worst_action(&self, state: usize) -> Option<usize> {
        let Self { graph, values } = self;
        let worth =
            |action| graph.edges(action).iter().map(|edge| edge.p * (1.0 + self.steps(edge.to as usize))).sum::<f64>();
        let best = || graph.actions(state).find(|&action| worth(action) >= self.steps(state) * (1.0 - TIE));
        // Where every choice is worth infinity, only some really keep the ring from converging.
        values.trap[state].map(|action| action as usize).or_else(best)
    }

    /// For each state, the processors that this action moves, as bits.
    pub fn worst_movers(&self) -> Vec<u64> {
        let movers = |state| self.worst_action(state).map_or(0, |action| self.graph.movers(action));
        (0..self.graph.states()).map(movers).collect()
    }
}
