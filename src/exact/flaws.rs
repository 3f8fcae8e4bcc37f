//! What is wrong in the graph of every configuration.

use super::graph::{Graph, Witness};
use super::symmetry::MEMORY_SHIFT;
use super::traps::Traps;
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
                .all(|edge| passes_messages && edge.to as usize == state && edge.rewards[1] == 0)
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
            let Some(before) = self.observation(state, k) else { return false };
            let mut afters = self.successors(state).filter_map(|next| self.observation(next, k));
            promise.is_broken_by(before) || afters.any(|after| promise.is_broken_between(before, after))
        })
    }

    /// Whether observation `k` is false in some legitimate configuration.
    pub fn fails_when_legitimate(&self, k: usize) -> bool {
        (0..self.states()).any(|state| self.is_legitimate(state) && self.observation(state, k) == Some(0))
    }

    fn observation(&self, state: usize, k: usize) -> Option<i64> {
        let each = self.observations.len() / self.states();
        (!self.excluded.contains(&state)).then(|| self.observations[state * each + k])
    }

    /// States are in breadth-first order, so the first is the nearest to a start.
    fn first(&self, is_flawed: impl Fn(usize) -> bool) -> Option<Witness> {
        (0..self.states()).find(|&state| is_flawed(state)).map(|state| self.witness(state))
    }

    /// A start file cannot say what the scheduler remembers, so a state with a memory is traced back to one without.
    fn witness(&self, state: usize) -> Witness {
        let mut witness = Witness { start: state, steps: 0 };
        while self.codes[witness.start] >> MEMORY_SHIFT != 0 {
            let leads_there = |&earlier: &usize| self.successors(earlier).any(|next| next == witness.start);
            witness.start = (0..witness.start).find(leads_there).expect("an earlier state found it");
            witness.steps += 1;
        }
        witness
    }
}
