//! Small rings, solved: the Markov chain of a protocol's rules, or its decision process under the worst scheduler.
//! docs/exact.md has the method and the limits.

mod chain;
mod message_passing;
mod shared_state;
mod symmetry;
mod values;

pub use chain::{Chain, Options};

use crate::engine::Setup;
use crate::error::Result;
use crate::protocol::{Adversary, Model, Start};
use crate::scheduler::Scheduler;
use chain::Builder;
use values::Values;

/// A processor's cell in a configuration, as its place in a list of cells that behave differently.
type Class = u8;

/// A distribution over the classes of one processor.
type Marginal = Vec<(Class, f64)>;

/// A model whose chain can be built.
pub trait Solve: Model {
    /// The configurations that the setup's start can reach; `everything` takes all of them instead.
    fn chain(setup: &Setup<Self>, options: Options) -> Result<Chain<Self::Cell>>;
    /// The metrics that the chain determines, each with its place among the rewards of an edge.
    fn determined(scheduler: &Scheduler) -> Vec<(&'static str, usize)>;
}

/// The exact value of one metric.
pub struct Answer<Cell> {
    pub metric: &'static str,
    /// Infinite if convergence may fail.
    pub mean: f64,
    /// Absent for a maximum, which each metric takes on its own.
    pub sd: Option<f64>,
    /// Bounds the error of both.
    pub error: f64,
    /// The worst start, if that was asked for.
    pub ring: Option<Vec<Cell>>,
}

pub struct Solution<M: Solve> {
    pub chain: Chain<M::Cell>,
    values: Values,
    metrics: Vec<(&'static str, usize)>,
    worst_start: bool,
}

impl<M: Solve> Solution<M> {
    /// Means closer than this share of themselves are tied.
    const TIE: f64 = 1e-10;

    /// Solves the setup; with `worst_start`, from every configuration.
    pub fn new(setup: &Setup<M>, worst_start: bool) -> Result<Self> {
        let chain = M::chain(setup, Options { everything: worst_start, ..Options::default() })?;
        let spread = !worst_start && !matches!(setup.scheduler, Scheduler::Worst | Scheduler::WorstCentral);
        Ok(Self {
            values: Values::solve(&chain, spread)?,
            chain,
            metrics: M::determined(&setup.scheduler),
            worst_start,
        })
    }

    /// The mean steps from a state.
    pub fn steps(&self, state: usize) -> f64 {
        self.values.mean[state][0]
    }

    fn worst_mean(&self, reward: usize) -> f64 {
        self.chain.starts().map(|state| self.values.mean[state][reward]).fold(0.0, f64::max)
    }

    /// The first state of the start with the largest mean of a reward.
    pub fn worst_state(&self, reward: usize) -> usize {
        let most = self.worst_mean(reward);
        self.chain.starts().find(|&state| self.values.mean[state][reward] >= most * (1.0 - Self::TIE)).unwrap_or(0)
    }

    pub fn answers(&self) -> Vec<Answer<M::Cell>> {
        let Values { mean: means, variance, .. } = &self.values;
        let answer = |&(metric, k): &(&'static str, usize)| {
            if self.worst_start {
                let (state, mean) = (self.worst_state(k), self.worst_mean(k));
                return Answer {
                    metric,
                    mean,
                    sd: None,
                    error: self.values.error(k, None),
                    ring: Some(self.chain.ring(state)),
                };
            }
            let mean = self.chain.expectation(|state| means[state][k]);
            let spread = |variance: &Vec<[f64; 3]>| {
                self.chain.expectation(|s| variance[s][k] + (means[s][k] - mean).powi(2)).sqrt()
            };
            let sd = variance.as_ref().filter(|_| mean.is_finite()).map(spread);
            Answer { metric, mean, sd, error: self.values.error(k, sd), ring: None }
        };
        self.metrics.iter().map(answer).collect()
    }

    /// The scheduler that maximizes the steps: in each state the first best choice.
    pub fn into_policy(self) -> Policy<M::Cell> {
        let (chain, values) = (&self.chain, &self.values);
        let choose = |state: usize| {
            let worth = |action| {
                chain.edges(action).iter().map(|edge| edge.p * (1.0 + self.steps(edge.to as usize))).sum::<f64>()
            };
            let best = || chain.actions(state).find(|&action| worth(action) >= self.steps(state) * (1.0 - Self::TIE));
            // Where every choice is worth infinity, only some really keep the ring from converging.
            values.trap[state].map(|action| action as usize).or_else(best).map_or(0, |action| chain.movers(action))
        };
        let movers = (0..chain.states()).map(choose).collect();
        Policy { movers, chain: self.chain.without_edges() }
    }
}

/// The optimal adversary of a solved ring.
pub struct Policy<Cell> {
    chain: Chain<Cell>,
    movers: Vec<u64>,
}

impl<Cell: crate::protocol::Value> Adversary<Cell> for Policy<Cell> {
    fn pick(&self, ring: &[Cell], enabled: &[usize], picked: &mut Vec<usize>) {
        if let Some((state, rotation)) = self.chain.find(ring) {
            picked.extend(
                enabled.iter().filter(|&&i| self.movers[state] >> ((i + ring.len() - rotation) % ring.len()) & 1 == 1),
            );
        }
        // A legitimate ring has no choice that matters to its steps.
        if picked.is_empty() {
            picked.push(enabled[0]);
        }
    }
}

/// Adds the start's configurations to the builder, given how to add a start in which each processor is drawn by a
/// named start or, where `random` has its bit, at random.
fn add_start<Cell: crate::protocol::Value>(
    builder: &mut Builder<Cell>,
    start: &Start<Cell>,
    mut add: impl FnMut(&mut Builder<Cell>, Option<&crate::protocol::NamedStart>, u64, f64) -> Result<()>,
) -> Result<()> {
    let n = builder.n();
    match start {
        _ if builder.options.everything => {
            builder.add_product(&vec![(0..builder.classes()).map(|c| (c as Class, 1.0)).collect(); n], 0.0)
        }
        Start::Random => add(builder, None, u64::MAX, 1.0),
        Start::Named(named) => add(builder, Some(named), 0, 1.0),
        Start::Given(ring) => {
            let point = ring.iter().map(|cell| Ok(vec![(builder.class(cell)?, 1.0)])).collect::<Result<Vec<_>>>()?;
            builder.add_product(&point, 1.0)
        }
        Start::Faults(faults) => {
            let count = (0..*faults).fold(1.0, |count, k| count * (n - k) as f64 / (k + 1) as f64);
            builder.reserve(count)?;
            let mut sets = vec![0u64];
            for _ in 0..*faults {
                sets = sets
                    .iter()
                    .flat_map(|&set| (64 - set.leading_zeros()..n as u32).map(move |i| set | 1 << i))
                    .take(1 << 24)
                    .collect();
                builder.reserve(sets.len() as f64)?;
            }
            sets.into_iter()
                .try_for_each(|set| add(builder, Some(&crate::protocol::NamedStart::SETTLED), set, 1.0 / count))
        }
    }
}

/// Calls `visit` with every way to take one item from each list, as places in the lists.
fn for_each_choice<T>(lists: &[impl AsRef<[T]>], mut visit: impl FnMut(&[usize]) -> Result<()>) -> Result<()> {
    let mut places = vec![0; lists.len()];
    loop {
        visit(&places)?;
        let Some(next) = (0..lists.len()).rev().find(|&i| places[i] + 1 < lists[i].as_ref().len()) else {
            return Ok(());
        };
        places[next] += 1;
        places[next + 1..].fill(0);
    }
}

/// How many ways there are to take one item from each list.
fn choices<T>(lists: &[impl AsRef<[T]>]) -> f64 {
    lists.iter().map(|list| list.as_ref().len() as f64).product()
}
