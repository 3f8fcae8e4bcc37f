//! What is wrong in a graph: deadlocks, steps that break a property, and the states from which a scheduler can keep the ring from
//! its goal.

use super::graph::{Graph, Witness};
use super::symmetry::MEMORY_SHIFT;
use crate::ir::RuleError;
use crate::protocol::Promise;

impl Graph {
    pub fn is_legitimate(&self, state: usize) -> bool {
        self.done[state][0]
    }

    /// A configuration in which a condition cannot be evaluated.
    pub fn rule_error(&self) -> Option<(&RuleError, Witness)> {
        self.rule_error.as_ref().map(|(state, rule_error)| (rule_error, self.witness(*state)))
    }

    /// A configuration that is not legitimate and has no step. A ring that passes messages always has one, so there it
    /// is one whose steps send nothing and change nothing.
    pub fn deadlock(&self, passes_messages: bool) -> Option<Witness> {
        let stands_still = |state| {
            self.all_edges(state)
                .iter()
                .all(|edge| passes_messages && edge.to as usize == state && edge.rewards.moves == 0)
        };
        self.first(|state| !self.is_legitimate(state) && stands_still(state))
    }

    /// A configuration that is legitimate, or is taken to be, with a step to one that is not.
    pub fn leak(&self) -> Option<Witness> {
        let leaks = |state| self.is_legitimate(state) && self.successors(state).any(|next| !self.is_legitimate(next));
        self.false_end.or_else(|| self.first(leaks))
    }

    /// A configuration from which the scheduler keeps the ring from ever being legitimate: on a cycle, or stuck.
    pub fn trap(&self) -> Option<Witness> {
        let traps = Traps::of(self, 0);
        let mut state = traps.doomed.iter().position(|&doomed| doomed)?;
        let mut seen = vec![false; self.states()];
        while !std::mem::replace(&mut seen[state], true)
            && let Some(action) = traps.action[state]
        {
            state = self.edges(action as usize)[0].to as usize;
        }
        Some(self.witness(state))
    }

    /// A configuration in which, or by a step from which, observation `k` breaks its promise.
    pub fn breach(&self, k: usize, promise: Promise) -> Option<Witness> {
        self.first(|state| {
            let before = self.observation(state, k);
            let mut afters = self.successors(state).map(|next| self.observation(next, k));
            promise.is_broken_by(before) || afters.any(|after| promise.is_broken_between(before, after))
        })
    }

    /// Whether observation `k` is false in some legitimate configuration.
    pub fn fails_when_legitimate(&self, k: usize) -> bool {
        (0..self.states()).any(|state| self.is_legitimate(state) && self.observation(state, k) == 0)
    }

    fn observation(&self, state: usize, k: usize) -> i64 {
        let each = self.observations.len() / self.states();
        self.observations[state * each + k]
    }

    /// States are in breadth-first order, so the first is the nearest to a start.
    fn first(&self, is_flawed: impl Fn(usize) -> bool) -> Option<Witness> {
        (0..self.states()).find(|&state| is_flawed(state)).map(|state| self.witness(state))
    }

    /// A state is traced back to one that a start file can give, which cannot say what the scheduler remembers.
    pub(super) fn witness(&self, state: usize) -> Witness {
        let mut witness = Witness { start: state, steps: 0 };
        while self.codes[witness.start] >> MEMORY_SHIFT != 0 || self.unwritten.contains(&witness.start) {
            let leads_there = |&earlier: &usize| self.successors(earlier).any(|next| next == witness.start);
            witness.start = (0..witness.start).find(leads_there).expect("an earlier state found it");
            witness.steps += 1;
        }
        witness
    }
}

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
