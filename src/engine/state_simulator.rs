//! All that the simulators of the state model do alike. They differ in how they keep track of who is enabled.

use super::cycles::{poll_cancellation, settle_or_cycle};
use super::execution::{Elapsed, Execution};
use super::inline_rules::InlineRules;
use super::simulator::{Simulator, fingerprint};
use crate::experiment::Outcome;
use crate::ir::{Condition, ENABLED, Flags, RuleError, Totals};

pub trait StateSimulator: Send + Sized + 'static {
    type Rules: InlineRules;

    fn ring(&self) -> &Execution<Self::Rules>;
    fn ring_mut(&mut self) -> &mut Execution<Self::Rules>;
    fn progress(&self) -> Elapsed;
    fn enabled_count(&self) -> usize;
    /// Takes up the ring's first configuration.
    fn restart(&mut self);
    /// Ends the round, and takes up what a fault has done to processor `i`.
    fn update_after_fault(&mut self, i: usize);
    /// Lets the time pass up to step `until`.
    fn idle(&mut self, until: u64);
    /// Makes a step, unless no processor is enabled or the trial has met a rule error.
    fn make_step(&mut self) -> bool;
    /// Steps until the ring is legitimate or stuck, or `until` steps are made.
    fn settle(&mut self, until: u64);
    /// A copy that goes on with a fork of its ring.
    fn with_ring(&self, ring: Execution<Self::Rules>) -> Self;
}

impl<W: StateSimulator> Simulator for W {
    fn begin(&mut self, trial: u64) {
        self.ring_mut().begin(trial);
        self.restart();
    }

    fn step(&mut self) -> bool {
        self.make_step()
    }

    fn stabilize(&mut self) -> Outcome {
        let limit = self.ring().setup.limit;
        settle_or_cycle(self, limit);
        self.ring().outcome(self.progress())
    }

    fn run_until_legitimate(&mut self, until: u64) {
        self.settle(until);
    }

    fn outlasts(&mut self, t: u64) -> bool {
        self.settle(t);
        !self.is_legitimate()
    }

    fn pass(&mut self, until: u64) -> u64 {
        let mut legitimate_steps = 0;
        while self.time() < until && self.rule_error().is_none() {
            let before = self.time();
            poll_cancellation(before);
            if !self.make_step() {
                self.idle(until);
            }
            legitimate_steps += u64::from(self.is_legitimate()) * (self.time() - before);
        }
        legitimate_steps
    }

    fn n(&self) -> usize {
        self.ring().setup.n
    }

    fn time(&self) -> u64 {
        self.progress().steps
    }

    fn moves(&self) -> u64 {
        self.progress().moves
    }

    fn totals(&self) -> Totals {
        self.ring().status.totals
    }

    fn value(&self, condition: Condition) -> Option<i64> {
        self.ring().setup.rules.evaluate(condition, &self.ring().status.totals).ok()
    }

    fn holdings(&self, i: usize) -> Flags {
        self.ring().status.flags[i] & !ENABLED
    }

    fn words(&self) -> Vec<String> {
        let Execution { setup, cells, .. } = self.ring();
        cells.iter().map(|&state| setup.rules.show(state)).collect()
    }

    fn number(&self, i: usize) -> u64 {
        self.ring().setup.rules.number(self.ring().cells[i])
    }

    fn fingerprint(&self) -> u64 {
        fingerprint(&self.ring().cells, self.ring().scheduler_memory())
    }

    fn next_movers(&self) -> Vec<usize> {
        let (mut ahead, mut movers) = (self.ring().fork(self.time(), 0), Vec::new());
        let enabled = Vec::from_iter((0..self.n()).filter(|&i| ahead.status.is_enabled(i)));
        if !enabled.is_empty() {
            ahead.pick(&enabled, &mut movers);
        }
        movers
    }

    fn is_legitimate(&self) -> bool {
        self.ring().status.legitimate
    }

    fn drew(&self) -> bool {
        self.ring().drew
    }

    fn is_about_to_draw(&self) -> bool {
        self.enabled_count() > 1 && self.ring().setup.scheduler.random()
    }

    fn forget_draws(&mut self) {
        self.ring_mut().drew = false;
    }

    fn rule_error(&self) -> Option<&RuleError> {
        self.ring().status.rule_error.as_ref()
    }

    fn corrupt(&mut self, i: usize) {
        let time = self.time();
        self.ring_mut().corrupt(i, time);
        self.update_after_fault(i);
    }

    fn fork(&self, branch: u64) -> Box<dyn Simulator> {
        Box::new(self.with_ring(self.ring().fork(self.time(), branch)))
    }
}
