//! A trial of some handlers on a network.

use super::account::{Account, Sums};
use super::network::Network;
use crate::base::cancel::leave_if_abandoned;
use crate::engine::cycles::{Stepper, settle_or_cycle};
use crate::engine::walk::{Walk, fingerprint};
use crate::experiment::{Outcome, Setup};
use crate::protocol::{Bug, Condition, Evented, Flags, Model, Post, Reactions, Timed, Totals};
use crate::random::TrialKey;

#[derive(Clone)]
pub struct EventWalk<N> {
    setup: Setup<Evented>,
    key: TrialKey,
    account: Account,
    network: N,
    /// For how long the condition has to hold, unless no time is enough.
    quiet_steps: u64,
    never_settles: bool,
    /// The sums when the limit was reached. Hindsight may need steps beyond it.
    at_limit: Option<Sums>,
    /// The draws up to this step are forgotten.
    forgotten: u64,
}

impl<N: Network> EventWalk<N> {
    pub fn new(setup: &Setup<Evented>, reactions: Reactions) -> Self {
        let handlers = &setup.model.handlers;
        Self {
            setup: setup.clone(),
            key: TrialKey::default(),
            account: Account::new(setup, reactions),
            network: N::new(handlers.n(), setup.scheduler.longest_delay()),
            quiet_steps: handlers.quiet_steps().unwrap_or(0),
            never_settles: handlers.never_settles().is_some(),
            at_limit: None,
            forgotten: 0,
        }
    }

    /// Makes at least one step, and goes no further than step `until` or the first that may change a verdict.
    fn advance(&mut self, until: u64) {
        let limit = self.setup.limit;
        let stop = if self.time() < limit { until.min(limit) } else { until };
        self.account.lost.clear();
        self.network.advance(&mut self.account, stop);
        if self.time() == limit {
            self.at_limit = Some(self.account.now);
        }
    }

    fn is_stuck(&self) -> bool {
        self.account.is_stuck || self.never_settles || self.bug().is_some()
    }

    /// Whether nothing can happen any more.
    fn is_dead(&self) -> bool {
        self.account.totals.counts[0] == 0 && (0..self.n()).all(|i| self.network.timer(self.time(), i) == 0)
    }

    fn processor(&self, i: usize) -> Timed {
        Timed { state: self.account.states[i], timer: self.network.timer(self.time(), i) }
    }
}

impl<N: Network> Stepper for EventWalk<N> {
    /// It also stops where the trial is known to be censored.
    fn settle_until(&mut self, until: u64) {
        while !self.is_stuck() && self.account.troubled.steps <= self.setup.limit {
            let end =
                if self.account.holds { self.account.troubled.steps + self.quiet_steps } else { self.setup.limit };
            if self.time() >= end.min(until) {
                return;
            }
            self.advance(end.min(until));
        }
    }

    /// A look costs the ring for each step, where a step itself may cost one event.
    fn may_cycle(&self) -> bool {
        self.account.last_draw <= self.time() / 2
    }
}

impl<N: Network> Walk for EventWalk<N> {
    fn begin(&mut self, trial: u64) {
        self.key = self.setup.key(trial);
        self.at_limit = None;
        self.forgotten = 0;
        let Self { setup, account, network, .. } = self;
        account.restart(self.key);
        network.clear();
        let drawn = setup.start.try_draw(&*setup.model, self.key, |i, (processor, received): Post| {
            account.enter(i, processor.state);
            account.totals.counts[0] += u32::from(received.is_some());
            network.put(0, i, processor.timer, received);
        });
        account.accept(0, drawn);
        account.judge();
    }

    fn step(&mut self) -> bool {
        let can_step = self.bug().is_none();
        if can_step {
            self.advance(self.time() + 1);
        }
        can_step
    }

    fn stabilize(&mut self) -> Outcome {
        let limit = self.setup.limit;
        let mut is_on_a_cycle = false;
        if self.is_of_a_file() {
            settle_or_cycle(self, limit);
            is_on_a_cycle = !self.settled() && self.time() < limit;
        }
        if !is_on_a_cycle {
            self.settle_until(u64::MAX);
        }
        let account = &self.account;
        if self.settled() && !self.is_stuck() && account.troubled.steps <= limit {
            return Outcome::new(false, &account.metrics(account.troubled));
        }
        let sums = self.at_limit.unwrap_or_else(|| account.censored_at(limit));
        let stuck = is_on_a_cycle || self.is_stuck() || (!account.holds && self.is_dead());
        Outcome { stuck, bug: self.bug().cloned(), ..Outcome::new(true, &account.metrics(sums)) }
    }

    fn outlasts(&mut self, t: u64) -> bool {
        self.settle_until(t);
        while !self.is_stuck() && self.account.holds && self.account.troubled.steps <= t {
            if self.settled() {
                return false;
            }
            self.advance(self.account.troubled.steps + self.quiet_steps);
        }
        true
    }

    fn pass(&mut self, until: u64) -> u64 {
        let mut legitimate_steps = 0;
        while self.time() < until && self.bug().is_none() {
            let (before, held) = (self.time(), self.account.holds);
            self.advance(until);
            leave_if_abandoned();
            // Only the last of those steps can have changed the condition.
            legitimate_steps += u64::from(held) * (self.time() - before - 1) + u64::from(self.account.holds);
        }
        legitimate_steps
    }

    fn leap(&mut self) -> bool {
        let before = self.time();
        self.settle_until(2 * before + 1);
        self.time() > before
    }

    fn stay_settled(&mut self, t: u64) {
        while self.time() < t && self.settled() && self.bug().is_none() {
            self.advance(t);
        }
    }

    fn advance_to(&mut self, t: u64) {
        self.pass(t);
    }

    fn n(&self) -> usize {
        self.account.states.len()
    }

    fn time(&self) -> u64 {
        self.account.now.steps
    }

    fn moves(&self) -> u64 {
        self.account.events
    }

    fn totals(&self) -> Totals {
        self.account.totals
    }

    fn value(&self, condition: Condition) -> Option<i64> {
        self.setup.model.handlers.evaluate(condition, &self.account.totals).ok()
    }

    fn holdings(&self, i: usize) -> Flags {
        let (reactions, state) = (&self.account.reactions, self.account.states[i]);
        let own = reactions.flags(i, state).unwrap_or_else(|| reactions.handlers.flags(i, state).unwrap_or(0));
        Flags::from(self.network.expects(self.time(), i)) | own
    }

    /// A word has room for one message: the next that its processor receives.
    fn words(&self) -> Vec<String> {
        let mut ring: Vec<Post> = (0..self.n()).map(|i| (self.processor(i), None)).collect();
        self.network.each_letter(self.time(), &mut |letter, _| _ = ring[letter.to].1.get_or_insert(letter.message));
        ring.into_iter().map(|cell| self.setup.model.show(cell)).collect()
    }

    fn number(&self, i: usize) -> u64 {
        self.account.states[i]
    }

    /// A ring that has been quiet for longer is nearer its end, and so is not where it was.
    fn fingerprint(&self) -> u64 {
        let quiet_for = if self.account.holds { self.time() - self.account.troubled.steps } else { 0 };
        let mut more = quiet_for.min(self.quiet_steps);
        self.network
            .each_letter(self.time(), &mut |letter, wait| more = more.wrapping_add(fingerprint(&[letter], wait)));
        fingerprint(&(0..self.n()).map(|i| self.processor(i)).collect::<Vec<_>>(), more)
    }

    fn settled(&self) -> bool {
        let quiet_for = self.time() - self.account.troubled.steps;
        self.account.holds && quiet_for >= self.quiet_steps && !self.never_settles
    }

    fn looks_legitimate(&self) -> bool {
        self.account.holds
    }

    fn inert(&self) -> bool {
        self.setup.model.handlers.inert(&self.account.totals)
    }

    fn drew(&self) -> bool {
        self.account.last_draw > self.forgotten
    }

    fn forget_draws(&mut self) {
        self.forgotten = self.time();
    }

    fn is_of_a_file(&self) -> bool {
        self.setup.model.description().is_of_a_file()
    }

    fn bug(&self) -> Option<&Bug> {
        self.account.bug()
    }

    fn lost(&self) -> &[usize] {
        &self.account.lost
    }

    fn corrupt(&mut self, i: usize) {
        let now = self.time();
        let Self { setup, account, network, .. } = self;
        let drawn = setup.model.redraw(i, self.key.fault(now, i).fresh());
        if let Some((processor, received)) = account.accept(i, drawn) {
            account.replace(i, processor.state);
            account.totals.counts[0] -= u32::from(network.withdraw(now, i));
            account.totals.counts[0] += u32::from(received.is_some());
            network.put(now, i, processor.timer, received);
        }
        account.troubled = account.now;
        account.judge();
    }

    fn fork(&self, branch: u64) -> Box<dyn Walk> {
        let mut fork = Self { key: self.key.branch(self.time(), branch), ..self.clone() };
        fork.account.draw_from(fork.key);
        Box::new(fork)
    }
}
