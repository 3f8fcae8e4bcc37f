//! Transitions that wait to be given their states. Finding a configuration's representative is most of the work of
//! listing a graph, and all cores do it for a batch at once. States are numbered as if one core had.

use super::coding::Coding;
use super::graph::{Edge, Graph, Rewards};
use super::symmetry::Code;
use rayon::prelude::*;

/// The transitions of a full batch. They fill some megabytes, and take far longer than it does to wake the threads.
const FULL: usize = 1 << 17;

/// The fewest transitions that a thread takes.
const LEAST_SHARE: usize = 1 << 12;

const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub struct Transition {
    /// The configuration that it leads to, with what the scheduler then remembers.
    pub code: Code,
    pub p: f64,
    pub rewards: Rewards,
    to: u32,
}

impl Transition {
    pub fn new(code: Code, p: f64, rewards: Rewards) -> Self {
        Self { code, p, rewards, to: UNKNOWN }
    }
}

pub struct Batch {
    pub transitions: Vec<Transition>,
    /// Where each action ends.
    ends: Vec<usize>,
    /// A quick look is not worth starting threads for.
    is_shared: bool,
}

impl Batch {
    pub fn new(is_shared: bool) -> Self {
        Self { transitions: Vec::new(), ends: Vec::new(), is_shared }
    }

    pub fn is_full(&self) -> bool {
        self.transitions.len() >= FULL
    }

    pub fn end_action(&mut self) {
        self.ends.push(self.transitions.len());
    }

    fn uses_threads(&self) -> bool {
        self.is_shared && self.transitions.len() > LEAST_SHARE
    }

    /// Gives each transition its state, and the graph those that are new.
    fn number(&mut self, graph: &mut Graph) {
        if let Coding::Listed(listing) = &mut graph.coding {
            self.transitions.iter_mut().for_each(|transition| transition.code = listing.canonical(transition.code));
        }
        let look_up = |transition: &mut Transition| {
            if let Coding::Digits(symmetry) = &graph.coding {
                transition.code = symmetry.canonical(transition.code).0;
            }
            transition.to = graph.index.get(&transition.code).copied().unwrap_or(UNKNOWN);
        };
        match self.uses_threads() {
            true => self.transitions.par_iter_mut().with_min_len(LEAST_SHARE).for_each(look_up),
            false => self.transitions.iter_mut().for_each(look_up),
        }
        for transition in self.transitions.iter_mut().filter(|transition| transition.to == UNKNOWN) {
            transition.to = *graph.index.entry(transition.code).or_insert_with_key(|&code| {
                graph.codes.push(code);
                graph.codes.len() as u32 - 1
            });
        }
    }

    /// Empties it into the start.
    pub fn add_to_start(&mut self, graph: &mut Graph) {
        self.number(graph);
        graph.start.resize(graph.codes.len(), 0.0);
        self.transitions.drain(..).for_each(|transition| graph.start[transition.to as usize] += transition.p);
    }

    /// Empties it into the edges. Every transition must belong to an action.
    pub fn add_to_edges(&mut self, graph: &mut Graph) {
        self.number(graph);
        let uses_threads = self.uses_threads();
        let (mut rest, mut begin) = (&mut self.transitions[..], 0);
        let next_action = |end: usize| rest.split_off_mut(..end - std::mem::replace(&mut begin, end));
        let mut actions: Vec<&mut [Transition]> = self.ends.drain(..).filter_map(next_action).collect();
        match uses_threads {
            true => actions.par_iter_mut().for_each(merge),
            false => actions.iter_mut().for_each(merge),
        }
        for action in actions {
            graph.edges.extend(action.iter().map(|&Transition { p, to, rewards, .. }| Edge { p, to, rewards }));
            graph.first_edge.push(graph.edges.len() as u32);
        }
        self.transitions.clear();
    }
}

/// Shortens an action to one transition for each state and rewards, in their order.
fn merge(action: &mut &mut [Transition]) {
    let key = |&Transition { to, rewards: Rewards { steps, moves, own }, .. }: &Transition| {
        u64::from(to) << 32 | u64::from(steps) << 24 | u64::from(moves) << 16 | u64::from(own)
    };
    action.sort_unstable_by_key(key);
    let mut kept = 0;
    for next in 1..action.len() {
        if key(&action[next]) == key(&action[kept]) {
            action[kept].p += action[next].p;
        } else {
            kept += 1;
            action[kept] = action[next];
        }
    }
    *action = std::mem::take(action).split_off_mut(..=kept).unwrap_or_default();
}
