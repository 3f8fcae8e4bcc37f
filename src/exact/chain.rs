//! The graph of a ring's configurations: in each state the scheduler has some actions, each a distribution of edges.

use super::symmetry::{Code, MEMORY_SHIFT, Symmetry};
use super::{Class, Marginal, choices, for_each_choice};
use crate::error::{Error, Result, bad};
use crate::protocol::Value;
use crate::text;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The most states, after symmetry, and the most transitions and start configurations that are listed.
pub const MOST_STATES: f64 = 5e6;
const MOST_TRANSITIONS: f64 = 1.2e8;

/// Where the whole space is too large, a start may still reach little of it; so many transitions are tried.
const TRIED_TRANSITIONS: f64 = 1.2e7;

/// No ring of more processors is solved; a set of movers is one word.
pub const LARGEST_RING: usize = 64;

#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Every configuration, in place of those that the start reaches.
    pub everything: bool,
    /// Tell the processors apart, though the protocol does not.
    pub numbered: bool,
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub p: f64,
    pub to: u32,
    /// What each of up to three metrics gains; the first is the steps.
    pub rewards: [u8; 3],
}

pub struct Chain<Cell> {
    /// A cell of each class, and the class of every cell.
    cells: Vec<Cell>,
    classes: FxHashMap<Cell, Class>,
    symmetry: Symmetry,
    codes: Vec<Code>,
    index: FxHashMap<Code, u32>,
    /// The probability of each of the first states in the start.
    start: Vec<f64>,
    /// For each state, whether each reward has stopped counting there. The first says that it is legitimate.
    pub done: Vec<[bool; 3]>,
    /// Where each state's actions begin, and each action's edges; both end with the total.
    first_action: Vec<u32>,
    first_edge: Vec<u32>,
    movers: Vec<u64>,
    edges: Vec<Edge>,
}

impl<Cell: Value> Chain<Cell> {
    pub fn states(&self) -> usize {
        self.codes.len()
    }

    /// The states of the start, which are the first.
    pub(super) fn starts(&self) -> Range<usize> {
        0..self.start.len()
    }

    pub fn actions(&self, state: usize) -> Range<usize> {
        self.first_action[state] as usize..self.first_action[state + 1] as usize
    }

    pub fn edges(&self, action: usize) -> &[Edge] {
        &self.edges[self.first_edge[action] as usize..self.first_edge[action + 1] as usize]
    }

    /// The edges of all of a state's actions.
    pub fn all_edges(&self, state: usize) -> &[Edge] {
        let actions = self.actions(state);
        &self.edges[self.first_edge[actions.start] as usize..self.first_edge[actions.end] as usize]
    }

    pub fn successors(&self, state: usize) -> impl Iterator<Item = usize> {
        self.all_edges(state).iter().map(|edge| edge.to as usize)
    }

    /// The processors that an action moves, as bits, where the scheduler chooses.
    pub(super) fn movers(&self, action: usize) -> u64 {
        self.movers[action]
    }

    /// A configuration that the state stands for.
    pub fn ring(&self, state: usize) -> Vec<Cell> {
        self.symmetry.decode(self.codes[state]).map(|class| self.cells[usize::from(class)]).collect()
    }

    /// The state that stands for `ring`, and the processor of `ring` that is its processor 0.
    pub fn find(&self, ring: &[Cell]) -> Option<(usize, usize)> {
        let mut classes = [0; LARGEST_RING];
        for (class, cell) in classes.iter_mut().zip(ring) {
            *class = *self.classes.get(cell)?;
        }
        let (code, rotation) = self.symmetry.canonical(&classes[..ring.len()]);
        Some((*self.index.get(&code)? as usize, rotation))
    }

    /// The mean of `value` over the start, summed in halves to keep the rounding small.
    pub(super) fn expectation(&self, value: impl Fn(usize) -> f64) -> f64 {
        fn sum(states: Range<usize>, term: &impl Fn(usize) -> f64) -> f64 {
            let middle = states.start.midpoint(states.end);
            if states.len() <= 16 {
                states.map(term).sum()
            } else {
                sum(states.start..middle, term) + sum(middle..states.end, term)
            }
        }
        let all = self.starts();
        sum(all.clone(), &|state| self.start[state] * value(state)) / sum(all, &|state| self.start[state])
    }

    pub(super) fn without_edges(self) -> Self {
        Self { edges: Vec::new(), movers: Vec::new(), first_edge: Vec::new(), ..self }
    }
}

/// Builds a chain breadth first: the start is added, then each state in turn is given its actions.
pub(super) struct Builder<Cell> {
    chain: Chain<Cell>,
    pub options: Options,
    /// What the scheduler remembers: in the state being expanded, until it is set for the edges to be added.
    pub memory: u8,
    name: &'static str,
    n: usize,
    /// The states of the whole space, roughly, and how much more may be listed.
    space: f64,
    allowance: f64,
}

pub(super) fn too_large(name: &str, n: usize, how: String) -> Error {
    bad!(
        "{name} at n = {n} {how}; the exact solver takes at most {} states and {} transitions. Lower n, or sample \
         with `run` and search with `worst`",
        text::grouped(MOST_STATES as u64),
        text::grouped(MOST_TRANSITIONS as u64)
    )
}

/// Refuses a ring whose configurations, at least 2^n, cannot even be written as codes.
pub(super) fn check_size(name: &str, n: usize) -> Result<()> {
    if n <= LARGEST_RING { Ok(()) } else { Err(too_large(name, n, format!("has at least 2^{n} configurations"))) }
}

impl<Cell: Value> Builder<Cell> {
    /// `cells` has one cell of each class, and `classes` places every cell among them.
    pub fn new(
        (name, n): (&'static str, usize),
        (cells, classes): (Vec<Cell>, FxHashMap<Cell, usize>),
        options: Options,
        generators: &[Vec<Class>],
    ) -> Result<Self> {
        let configurations = (cells.len() as f64).powi(n as i32);
        let bits = Symmetry::bits(n, cells.len())
            .ok_or_else(|| too_large(name, n, format!("has {}^{n} configurations", cells.len())))?;
        let symmetry = Symmetry::new(n, cells.len(), bits, !options.numbered, generators);
        let space = configurations / symmetry.order() as f64;
        let classes = classes.into_iter().map(|(cell, class)| (cell, class as Class)).collect();
        let (codes, index, start, done, movers, edges) = Default::default();
        let chain = Chain {
            cells,
            classes,
            symmetry,
            codes,
            index,
            start,
            done,
            first_action: vec![0],
            first_edge: vec![0],
            movers,
            edges,
        };
        let allowance = match (space <= MOST_STATES, options.everything) {
            (true, _) => MOST_TRANSITIONS,
            (false, false) => TRIED_TRANSITIONS,
            (false, true) => 0.0,
        };
        Ok(Self { chain, options, memory: 0, name, n, space, allowance })
    }

    pub fn n(&self) -> usize {
        self.n
    }

    /// The states of the whole space, roughly.
    pub fn space(&self) -> f64 {
        self.space
    }

    pub fn classes(&self) -> usize {
        self.chain.cells.len()
    }

    pub fn cell(&self, class: Class) -> Cell {
        self.chain.cells[usize::from(class)]
    }

    pub fn class(&self, cell: &Cell) -> Result<Class> {
        self.chain.classes.get(cell).copied().ok_or_else(|| unknown(self.name, cell))
    }

    /// Asks whether `count` more configurations may be listed.
    pub fn afford(&self, count: f64) -> Result<()> {
        if count <= self.allowance && self.chain.states() as f64 <= MOST_STATES {
            return Ok(());
        }
        let about = if self.space < 1e15 { text::grouped(self.space as u64) } else { format!("{:.1e}", self.space) };
        let beyond = if self.space <= MOST_STATES { ", and too many transitions" } else { "" };
        Err(too_large(self.name, self.n, format!("has about {about} states after symmetry{beyond}")))
    }

    /// Accounts for `count` configurations that are about to be listed.
    pub fn reserve(&mut self, count: f64) -> Result<()> {
        self.afford(count).map(|()| self.allowance -= count)
    }

    #[inline]
    fn state(&mut self, ring: &[Class]) -> u32 {
        let Chain { symmetry, codes, index, .. } = &mut self.chain;
        *index.entry(symmetry.canonical(ring).0 | Code::from(self.memory) << MEMORY_SHIFT).or_insert_with_key(|&code| {
            codes.push(code);
            codes.len() as u32 - 1
        })
    }

    /// Adds to the start, with total probability `weight`, configurations whose processors are independent.
    pub fn add_product(&mut self, marginals: &[Marginal], weight: f64) -> Result<()> {
        let marginals = [&[self.chain.symmetry.gathered(marginals)], &marginals[1..]].concat();
        self.reserve(choices(&marginals))?;
        let mut ring = vec![0; self.n];
        for_each_choice(&marginals, |places| {
            let mut p = weight;
            for ((class, marginal), &place) in ring.iter_mut().zip(&marginals).zip(places) {
                (*class, p) = (marginal[place].0, p * marginal[place].1);
            }
            let state = self.state(&ring) as usize;
            self.chain.start.resize(self.chain.codes.len(), 0.0);
            self.chain.start[state] += p;
            Ok(())
        })
    }

    /// Calls `expand` on every state, old and new. It adds the actions, and says which rewards are done there.
    pub fn explore(mut self, mut expand: impl FnMut(&mut Self, &[Class]) -> Result<[bool; 3]>) -> Result<Chain<Cell>> {
        let mut ring = Vec::new();
        while let Some(&code) = self.chain.codes.get(self.chain.done.len()) {
            ring.clear();
            ring.extend(self.chain.symmetry.decode(code));
            self.memory = (code >> MEMORY_SHIFT) as u8;
            let done = expand(&mut self, &ring)?;
            self.chain.done.push(done);
            self.chain.first_action.push(self.chain.movers.len() as u32);
        }
        Ok(self.chain)
    }

    /// Takes the state being expanded out of the start, and says whether it was there.
    pub fn exclude(&mut self) -> bool {
        self.chain.start.get_mut(self.chain.done.len()).map(|p| *p = 0.0).is_some()
    }

    /// The states that are known, for a look at their cost before any is expanded.
    pub fn rings(&self) -> impl Iterator<Item = Vec<Class>> {
        self.chain.codes.iter().map(|&code| self.chain.symmetry.decode(code).collect())
    }

    #[inline]
    pub fn add_edge(&mut self, ring: &[Class], p: f64, rewards: [u8; 3]) {
        let to = self.state(ring);
        self.chain.edges.push(Edge { p, to, rewards });
    }

    /// Makes an action of the edges added since the last one.
    pub fn end_action(&mut self, movers: u64) {
        let Chain { edges, first_edge, .. } = &mut self.chain;
        let first = first_edge[first_edge.len() - 1] as usize;
        edges[first..].sort_unstable_by_key(|edge| (edge.to, edge.rewards));
        let mut kept = first;
        for next in first + 1..edges.len() {
            if (edges[next].to, edges[next].rewards) == (edges[kept].to, edges[kept].rewards) {
                edges[kept].p += edges[next].p;
            } else {
                kept += 1;
                edges[kept] = edges[next];
            }
        }
        edges.truncate(kept + 1);
        first_edge.push(edges.len() as u32);
        self.chain.movers.push(movers);
    }
}

/// A protocol's own fault.
pub(super) fn unknown(name: &str, value: &impl std::fmt::Debug) -> Error {
    Error::Failed(format!(
        "{name} makes {value:?}, which its start `random` never draws; that start must cover every state"
    ))
}
