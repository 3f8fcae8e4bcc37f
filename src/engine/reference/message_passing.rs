//! The reference engine of the message-passing model.

use crate::engine::cycles::may_abandon_at;
use crate::engine::simulator::{Simulator, fingerprint};
use crate::experiment::{Outcome, Setup};
use crate::protocol::{Condition, Event, Flags, MessageModel, RuleError, Totals, corrupt, right_of};
use crate::random::{Coins, Transit, TrialKey};

#[derive(Clone, Copy, Default)]
struct Sums {
    steps: u64,
    /// These do not count steps past the limit.
    messages: u64,
    timeouts: u64,
}

pub struct PassingWalk<M: MessageModel> {
    setup: Setup<M>,
    key: TrialKey,
    coins: Coins,
    ring: Vec<M::Cell>,
    now: Sums,
    /// As they were after the last disturbance. If none follows, they are the outcome.
    disturbed: Sums,
    /// The messages and the leaders.
    counts: [u32; 2],
    drew: bool,
    /// The senders of the messages that the last step lost.
    lost: Vec<usize>,
    rule_error: Option<RuleError>,
}

impl<M: MessageModel> PassingWalk<M> {
    pub fn new(setup: &Setup<M>) -> Self {
        Self {
            setup: setup.clone(),
            key: TrialKey::default(),
            coins: Coins::default(),
            ring: Vec::new(),
            now: Sums::default(),
            disturbed: Sums::default(),
            counts: [0; 2],
            drew: false,
            lost: Vec::new(),
            rule_error: None,
        }
    }

    pub fn ring(&self) -> &[M::Cell] {
        &self.ring
    }

    fn recount(&mut self) {
        let messages = self.ring.iter().filter(|cell| cell.1.is_some()).count();
        let leaders = self.ring.iter().filter(|cell| self.setup.model.is_leader(cell.0)).count();
        self.counts = [messages as u32, leaders as u32];
    }

    /// A trial knows its end by the last disturbance, so a count that changes without one would give it a false end.
    #[cold]
    fn breach(&self, before: [u32; 2]) -> RuleError {
        let protocol = self.setup.model.description();
        let what = usize::from(before[0] == self.counts[0]);
        RuleError::in_program(format!(
            "in step {}, the {} of {} go from {} to {} without a disturbance; a `step` that changes their number must \
             return Event::TimeOut or Event::Loss",
            self.now.steps, protocol.counts[what], protocol.name, before[what], self.counts[what]
        ))
    }

    /// Of those that were sent in the last step.
    fn lose_messages(&mut self) {
        let (n, transit) = (self.ring.len(), Transit::of(self.key));
        self.drew |= self.counts[0] > 0;
        self.lost.clear();
        for i in 0..n {
            let link = &mut self.ring[right_of(i, n)].1;
            if link.take_if(|_| transit.is_lost(self.now.steps, i, self.setup.faults.loss)).is_some() {
                self.counts[0] -= 1;
                self.lost.push(i);
                self.disturbed = self.now;
            }
        }
    }

    /// Whether no disturbance can follow, if there is one leader and one message.
    fn has_been_quiet(&self) -> bool {
        self.now.steps - self.disturbed.steps >= self.setup.model.quiet_steps()
    }
}

impl<M: MessageModel> Simulator for PassingWalk<M> {
    fn begin(&mut self, trial: u64) {
        self.key = self.setup.key(trial);
        self.setup.start.fill(&*self.setup.model, self.key, &mut self.ring);
        self.coins = self.key.coins(false);
        self.now = Sums::default();
        self.disturbed = Sums::default();
        self.drew = false;
        self.lost.clear();
        self.rule_error = None;
        self.recount();
    }

    fn step(&mut self) -> bool {
        if self.rule_error.is_some() {
            return false;
        }
        let (model, coins) = (&*self.setup.model, self.coins);
        let t = self.now.steps + 1;
        may_abandon_at(t);
        let [mut messages, mut leaders, mut timeouts] = [0; 3];
        let (mut disturbed, mut drew) = (false, false);
        let mut from_left = None;
        for (i, cell) in self.ring.iter_mut().enumerate() {
            let mut dice = coins.of_move(t, i);
            let (state, sent, event) = model.step(*cell, &mut dice);
            *cell = (state, from_left);
            from_left = sent;
            messages += u64::from(sent.is_some());
            leaders += u64::from(model.is_leader(state));
            timeouts += u64::from(event == Event::TimeOut);
            disturbed |= event != Event::Quiet;
            drew |= dice.drew();
        }
        self.ring[0].1 = from_left;
        self.drew |= drew;
        self.now.steps = t;
        if t <= self.setup.limit {
            self.now.messages += messages;
            self.now.timeouts += timeouts;
        }
        let before = std::mem::replace(&mut self.counts, [messages as u32, leaders as u32]);
        if disturbed {
            self.disturbed = self.now;
        } else if self.counts != before {
            self.rule_error = Some(self.breach(before));
        }
        if !self.setup.faults.loss.is_zero() {
            self.lose_messages();
        }
        true
    }

    fn stabilize(&mut self) -> Outcome {
        let limit = self.setup.limit;
        loop {
            let [messages, leaders] = self.counts;
            let pair = messages == 1 && leaders == 1;
            let stuck = self.rule_error.is_some() || self.setup.model.stuck(leaders, messages);
            if stuck || self.disturbed.steps > limit || (self.now.steps >= limit && !pair) {
                return Outcome {
                    stuck,
                    rule_error: self.rule_error.clone(),
                    ..Outcome::new(true, &[limit, self.now.messages, self.now.timeouts])
                };
            }
            if pair && self.has_been_quiet() {
                let Sums { steps, messages, timeouts } = self.disturbed;
                return Outcome::new(false, &[steps, messages, timeouts]);
            }
            self.step();
        }
    }

    fn outlasts(&mut self, t: u64) -> bool {
        while self.rule_error.is_none() && self.disturbed.steps <= t && (self.now.steps < t || self.looks_legitimate())
        {
            if self.settled() {
                return false;
            }
            self.step();
        }
        true
    }

    fn pass(&mut self, until: u64) -> u64 {
        let mut legitimate_steps = 0;
        while self.time() < until && self.step() {
            legitimate_steps += u64::from(self.looks_legitimate());
        }
        legitimate_steps
    }

    fn n(&self) -> usize {
        self.setup.model.n()
    }

    fn time(&self) -> u64 {
        self.now.steps
    }

    fn moves(&self) -> u64 {
        self.now.steps.saturating_mul(self.ring.len() as u64)
    }

    fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        totals.counts[..2].copy_from_slice(&self.counts);
        totals
    }

    fn value(&self, condition: Condition) -> Option<i64> {
        Some(self.setup.model.evaluate(condition, &self.totals()))
    }

    fn holdings(&self, i: usize) -> Flags {
        self.setup.model.holdings(&self.ring, i)
    }

    fn words(&self) -> Vec<String> {
        self.ring.iter().map(|&cell| self.setup.model.show(cell)).collect()
    }

    fn fingerprint(&self) -> u64 {
        fingerprint(&self.ring, 0)
    }

    fn settled(&self) -> bool {
        self.has_been_quiet() && self.looks_legitimate()
    }

    fn looks_legitimate(&self) -> bool {
        self.counts == [1, 1]
    }

    fn inert(&self) -> bool {
        let [messages, leaders] = self.counts;
        self.setup.model.inert(leaders, messages)
    }

    fn drew(&self) -> bool {
        self.drew
    }

    fn forget_draws(&mut self) {
        self.drew = false;
    }

    fn rule_error(&self) -> Option<&RuleError> {
        self.rule_error.as_ref()
    }

    fn lost(&self) -> &[usize] {
        &self.lost
    }

    fn corrupt(&mut self, i: usize) {
        let dice = self.key.fault(self.now.steps, i);
        corrupt(&*self.setup.model, &mut self.ring, i, dice).expect("a compiled start has no bugs");
        self.recount();
        self.disturbed = self.now;
    }

    fn fork(&self, branch: u64) -> Box<dyn Simulator> {
        let key = self.key.branch(self.now.steps, branch);
        Box::new(Self {
            setup: self.setup.clone(),
            key,
            coins: key.coins(false),
            ring: self.ring.clone(),
            lost: self.lost.clone(),
            rule_error: self.rule_error.clone(),
            ..*self
        })
    }
}
