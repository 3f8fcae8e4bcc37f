//! The states from which a scheduler can keep the ring from its goal.

use super::graph::Graph;

pub struct Traps {
    /// Whether some scheduler misses the goal for certain.
    pub doomed: Vec<bool>,
    /// Whether some scheduler misses the goal with a positive probability.
    pub endless: Vec<bool>,
    /// In each endless state that has actions, one that keeps it so.
    pub action: Vec<Option<u32>>,
}

impl Traps {
    /// The goal is a state in which this `reward` is done.
    pub fn of(graph: &Graph, reward: usize) -> Self {
        let touches = |action: usize, set: &[bool]| graph.edges(action).iter().any(|edge| set[edge.to as usize]);
        let first_action = |state: usize, suits: &dyn Fn(usize) -> bool| {
            graph.actions(state).find(|&action| suits(action)).map(|action| action as u32)
        };

        // First the states in which every choice risks the goal; among the rest, a scheduler can stay for ever.
        let mut risky: Vec<bool> = graph.done.iter().map(|done| done[reward]).collect();
        grow(&mut risky, |state, risky| {
            !graph.actions(state).is_empty() && graph.actions(state).all(|action| touches(action, risky))
        });
        let stays = |state: usize| first_action(state, &|action| !risky[state] && !touches(action, &risky));
        let mut action: Vec<_> = (0..graph.states()).map(stays).collect();

        // Then those from which it can get among them.
        let doomed: Vec<bool> = risky.iter().map(|risky| !risky).collect();
        let mut endless = doomed.clone();
        if endless.contains(&true) {
            grow(&mut endless, |state, endless| {
                action[state] = first_action(state, &|action| !graph.done[state][reward] && touches(action, endless));
                action[state].is_some()
            });
        }
        Self { doomed, endless, action }
    }
}

/// Adds states to `set` until no other `joins`.
pub fn grow(set: &mut [bool], mut joins: impl FnMut(usize, &[bool]) -> bool) {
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
