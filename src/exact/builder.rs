//! Listing a graph, within the limits of the solver.

use super::classes::{Class, Marginal, choices, for_each_choice};
use super::graph::{Edge, Graph};
use super::symmetry::{Code, MEMORY_SHIFT, Symmetry};
use crate::error::{Error, Result, bad};
use crate::protocol::{Bug, Description, Number, Start};
use crate::scheduler::Scheduler;
use crate::text;

/// The most states, after symmetry, and the most transitions and start configurations that are listed.
const MOST_STATES: f64 = 5e6;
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
    /// Which of the protocol's own metrics is solved. A graph has room for one.
    pub own_metric: usize,
    /// Go on from legitimate configurations too, and note the properties of each.
    pub checks: bool,
    /// Give up sooner than the solver's limit says.
    pub most_transitions: Option<f64>,
}

impl Options {
    pub const EVERYTHING: Self =
        Self { everything: true, numbered: false, own_metric: 0, checks: false, most_transitions: None };

    /// The same, with at most so many transitions.
    pub fn within(self, transitions: f64) -> Self {
        Self { most_transitions: Some(self.effort().min(transitions)), ..self }
    }

    pub fn effort(self) -> f64 {
        self.most_transitions.map_or(MOST_TRANSITIONS, |most| most.min(MOST_TRANSITIONS))
    }
}

/// What is to be solved.
pub struct Question<'a> {
    pub protocol: &'a Description,
    pub n: usize,
    pub scheduler: &'a Scheduler,
    pub start: Start<Number>,
    pub options: Options,
}

/// Builds a graph breadth first: the start is added, then each state in turn is given its actions.
pub struct Builder {
    graph: Graph,
    classes: usize,
    /// What the scheduler remembers: in the state being expanded, until it is set for the edges to be added.
    pub memory: u8,
    name: String,
    n: usize,
    /// The states of the whole space, roughly, and how much more may be listed.
    space: f64,
    allowance: f64,
    /// It gives up sooner than the limits demand.
    is_hurried: bool,
}

fn too_large(name: &str, n: usize, how: String) -> Error {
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

/// The bits of a class in a code, unless a configuration does not fit in one.
pub(super) fn bits(name: &str, n: usize, classes: u64) -> Result<u32> {
    Symmetry::bits(n, classes).ok_or_else(|| too_large(name, n, format!("has {classes}^{n} configurations")))
}

impl Builder {
    /// `generators` are renamings of the classes that change nothing, and `metrics` those of [`Graph::metrics`].
    pub fn new(
        question: &Question,
        classes: usize,
        generators: &[Vec<Class>],
        metrics: Vec<(String, usize)>,
    ) -> Result<Self> {
        let Question { protocol, n, scheduler, options, .. } = *question;
        let name = protocol.name.clone();
        let bits = bits(&name, n, classes as u64)?;
        let symmetry = Symmetry::new(n, classes, bits, !options.numbered, generators);
        let space = (classes as f64).powi(n as i32) / symmetry.order() as f64;
        let graph = Graph {
            symmetry,
            codes: Vec::new(),
            index: Default::default(),
            start: Vec::new(),
            worst_start: options.everything,
            worst_scheduler: scheduler.is_worst(),
            metrics,
            done: Vec::new(),
            unsettled: Vec::new(),
            observations: Vec::new(),
            excluded: Default::default(),
            bug: None,
            false_end: None,
            first_action: vec![0],
            first_edge: vec![0],
            movers: Vec::new(),
            edges: Vec::new(),
        };
        let allowance = match (space <= MOST_STATES, options.everything) {
            (true, _) => options.effort(),
            (false, false) => options.effort().min(TRIED_TRANSITIONS),
            (false, true) => 0.0,
        };
        let is_hurried = options.most_transitions.is_some() && space <= MOST_STATES;
        Ok(Self { graph, classes, memory: 0, name, n, space, allowance, is_hurried })
    }

    pub fn n(&self) -> usize {
        self.n
    }

    /// The states of the whole space, roughly.
    pub fn space(&self) -> f64 {
        self.space
    }

    pub fn classes(&self) -> usize {
        self.classes
    }

    /// Asks whether `count` more configurations may be listed.
    pub fn afford(&self, count: f64) -> Result<()> {
        if count <= self.allowance && self.graph.states() as f64 <= MOST_STATES {
            return Ok(());
        }
        let about = if self.space < 1e15 { text::grouped(self.space as u64) } else { format!("{:.1e}", self.space) };
        let beyond = if self.space <= MOST_STATES { ", and too many transitions" } else { "" };
        if self.is_hurried {
            return Err(bad!(
                "{} at n = {} has about {about} states after symmetry, too many for a quick look; `check -n {1}` takes longer",
                self.name,
                self.n
            ));
        }
        Err(too_large(&self.name, self.n, format!("has about {about} states after symmetry{beyond}")))
    }

    /// Accounts for `count` configurations that are about to be listed.
    pub fn reserve(&mut self, count: f64) -> Result<()> {
        self.afford(count).map(|()| self.allowance -= count)
    }

    #[inline]
    fn state(&mut self, ring: &[Class]) -> u32 {
        let Graph { symmetry, codes, index, .. } = &mut self.graph;
        *index.entry(symmetry.canonical(ring).0 | Code::from(self.memory) << MEMORY_SHIFT).or_insert_with_key(|&code| {
            codes.push(code);
            codes.len() as u32 - 1
        })
    }

    /// Adds to the start, with total probability `weight`, configurations whose processors are independent.
    pub fn add_product(&mut self, marginals: &[Marginal], weight: f64) -> Result<()> {
        let marginals = [&[self.graph.symmetry.gathered(marginals)], &marginals[1..]].concat();
        self.reserve(choices(&marginals))?;
        let mut ring = vec![0; self.n];
        for_each_choice(&marginals, |places| {
            let mut p = weight;
            for ((class, marginal), &place) in ring.iter_mut().zip(&marginals).zip(places) {
                let (drawn, chance) = marginal[place];
                *class = drawn;
                p *= chance;
            }
            let state = self.state(&ring) as usize;
            self.graph.start.resize(self.graph.codes.len(), 0.0);
            self.graph.start[state] += p;
            Ok(())
        })
    }

    /// Calls `expand` on every state, old and new. It adds the actions, and says which rewards are done there.
    pub fn explore(mut self, mut expand: impl FnMut(&mut Self, &[Class]) -> Result<[bool; 3]>) -> Result<Graph> {
        let mut ring = Vec::new();
        while let Some(&code) = self.graph.codes.get(self.graph.done.len()) {
            ring.clear();
            ring.extend(self.graph.symmetry.decode(code));
            self.memory = (code >> MEMORY_SHIFT) as u8;
            let done = expand(&mut self, &ring)?;
            self.graph.done.push(done);
            self.graph.first_action.push(self.graph.movers.len() as u32);
        }
        Ok(self.graph)
    }

    /// Takes the state being expanded out of the start, and says whether it was there.
    pub fn exclude(&mut self) -> bool {
        let state = self.graph.done.len();
        self.graph.start.get_mut(state).map(|p| *p = 0.0).is_some() && self.graph.excluded.insert(state)
    }

    /// Notes a bug that a condition has in the state being expanded.
    pub fn note_bug(&mut self, bug: Bug) {
        self.graph.bug.get_or_insert((self.graph.done.len(), bug));
    }

    /// Notes the next value of the state being expanded.
    pub fn observe(&mut self, value: i64) {
        self.graph.observations.push(value);
    }

    /// The states that are known, for a look at their cost before any is expanded.
    pub fn rings(&self) -> impl Iterator<Item = Vec<Class>> {
        self.graph.codes.iter().map(|&code| self.graph.symmetry.decode(code).collect())
    }

    #[inline]
    pub fn add_edge(&mut self, ring: &[Class], p: f64, rewards: [u8; 3]) {
        let to = self.state(ring);
        self.graph.edges.push(Edge { p, to, rewards });
    }

    /// Makes an action of the edges added since the last one.
    pub fn end_action(&mut self, movers: u64) {
        let Graph { edges, first_edge, .. } = &mut self.graph;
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
        self.graph.movers.push(movers);
    }
}
