//! Strongly connected components, by Tarjan's algorithm without recursion.

use super::graph::Graph;

const NONE: u32 = u32::MAX;

pub struct Components {
    /// The states, component by component. Each component leads only to earlier ones.
    states: Vec<u32>,
    /// For each state, its component's number.
    of: Vec<u32>,
    /// For each state, its place in `states`.
    places: Vec<u32>,
}

/// A state on the path of the depth-first search.
struct Visit<I> {
    state: usize,
    unfollowed: I,
    /// The rank of the earliest open state that it is known to reach.
    low: u32,
}

impl Components {
    pub fn of(graph: &Graph) -> Self {
        Self::by(graph, |state| graph.successors(state))
    }

    /// The components of the graph's states, with other `successors`.
    pub fn by<I: Iterator<Item = usize>>(graph: &Graph, successors: impl Fn(usize) -> I) -> Self {
        let mut components = Self { states: Vec::new(), of: vec![NONE; graph.states()], places: Vec::new() };
        // The order in which the states were met, and those among them that have no component yet.
        let mut rank = vec![NONE; graph.states()];
        let mut open: Vec<u32> = Vec::new();
        let mut met = 0;
        let mut path: Vec<Visit<I>> = Vec::new();
        for root in 0..graph.states() {
            let mut next = Some(root).filter(|&root| rank[root] == NONE);
            loop {
                if let Some(state) = next.take() {
                    rank[state] = met;
                    path.push(Visit { state, unfollowed: successors(state), low: met });
                    open.push(state as u32);
                    met += 1;
                }
                let Some(visit) = path.last_mut() else { break };
                if let Some(to) = visit.unfollowed.next() {
                    if rank[to] == NONE {
                        next = Some(to);
                    } else if components.of[to] == NONE {
                        visit.low = visit.low.min(rank[to]);
                    }
                    continue;
                }
                let Visit { state, low, .. } = *visit;
                path.pop();
                if low == rank[state] {
                    while let Some(member) = open.pop_if(|member| rank[*member as usize] >= low) {
                        components.of[member as usize] = low;
                        components.states.push(member);
                    }
                } else if let Some(parent) = path.last_mut() {
                    parent.low = parent.low.min(low);
                }
            }
        }
        components.places = rank;
        (0..).zip(&components.states).for_each(|(place, &state)| components.places[state as usize] = place);
        components
    }

    /// The states of each component. It leads only to those before it.
    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.states.chunk_by(|&a, &b| self.are_together(a as usize, b as usize))
    }

    /// The place of state `b` among those of all the components in turn, if it is in that of `a`.
    pub fn place_beside(&self, a: usize, b: usize) -> Option<u32> {
        self.are_together(a, b).then(|| self.places[b])
    }

    pub fn are_together(&self, a: usize, b: usize) -> bool {
        self.of[a] == self.of[b]
    }
}
