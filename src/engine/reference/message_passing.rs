//! The reference engine of the message-passing model.

use super::Walk;
use crate::engine::{Outcome, Setup, Watched};
use crate::protocol::{Counts, Event, MessagePassing, Model, Passing};
use crate::random::Coins;

pub struct PassingWalk<'a, P: MessagePassing> {
    setup: &'a Setup<Passing<P>>,
    coins: Coins,
    ring: Vec<(P::State, Option<P::Message>)>,
    time: u64,
    /// Messages and time-outs so far, not counting steps past the limit.
    totals: [u64; 2],
    /// The last step with a disturbance, and the totals after it.
    disturbed: (u64, [u64; 2]),
    drew: bool,
}

impl<'a, P: MessagePassing> PassingWalk<'a, P> {
    pub fn new(setup: &'a Setup<Passing<P>>) -> Self {
        let coins = Coins::default();
        Self { setup, coins, ring: Vec::new(), time: 0, totals: [0; 2], disturbed: (0, [0; 2]), drew: false }
    }
}

impl<P: MessagePassing> Walk for PassingWalk<'_, P> {
    type Cell = (P::State, Option<P::Message>);

    fn begin(&mut self, trial: u64) {
        let key = self.setup.key(trial);
        self.setup.start.fill(&*self.setup.model, key, &mut self.ring);
        (self.coins, self.time, self.totals, self.disturbed) = (key.coins(false), 0, [0; 2], (0, [0; 2]));
        self.drew = false;
    }

    fn step(&mut self) -> bool {
        self.time += 1;
        let (mut from_left, mut messages, mut timeouts, mut disturbed) = (None, 0, 0, false);
        let mut drew = false;
        for (i, cell) in self.ring.iter_mut().enumerate() {
            let mut dice = self.coins.of_move(self.time, i);
            let (state, sent, event) = self.setup.model.rules.step(cell.0, cell.1, &mut dice);
            drew |= dice.drew();
            *cell = (state, from_left);
            from_left = sent;
            messages += u64::from(sent.is_some());
            timeouts += u64::from(event == Event::TimeOut);
            disturbed |= event != Event::Quiet;
        }
        self.ring[0].1 = from_left;
        self.drew |= drew;
        if self.time <= self.setup.limit {
            self.totals = [self.totals[0] + messages, self.totals[1] + timeouts];
        }
        if disturbed {
            self.disturbed = (self.time, self.totals);
        }
        true
    }

    fn stabilize(&mut self) -> Outcome {
        let Setup { model, limit, .. } = self.setup;
        let quiet = model.rules.quiet_steps(model.n as u64);
        let mut counts = self.counts();
        loop {
            let ((steps, totals), [messages, leaders, ..]) = (self.disturbed, counts);
            let pair = messages == 1 && leaders == 1;
            let stuck = model.rules.stuck(leaders, messages);
            if stuck || steps > *limit || (self.time >= *limit && !pair) {
                return Outcome { censored: true, stuck, values: [*limit, self.totals[0], self.totals[1], 0] };
            }
            if pair && self.time - steps >= quiet {
                return Outcome { censored: false, stuck, values: [steps, totals[0], totals[1], 0] };
            }
            self.step();
            if self.disturbed.0 == self.time {
                counts = self.counts();
            }
        }
    }

    fn inert(&self) -> bool {
        let [messages, leaders, ..] = self.counts();
        self.setup.model.rules.inert(leaders, messages)
    }

    fn time(&self) -> u64 {
        self.time
    }

    fn ring(&self) -> &[Self::Cell] {
        &self.ring
    }

    fn counts(&self) -> Counts {
        let messages = self.ring.iter().filter(|cell| cell.1.is_some()).count();
        let leaders = self.ring.iter().filter(|cell| self.setup.model.rules.is_leader(cell.0)).count();
        [messages as u32, leaders as u32, 0, 0]
    }

    fn holdings(&self, i: usize) -> u8 {
        self.setup.model.holdings(&self.ring, i)
    }
}

impl<P: MessagePassing> Watched for PassingWalk<'_, P> {
    fn drew(&self) -> bool {
        self.drew
    }

    fn settled(&self) -> bool {
        let model = &self.setup.model;
        self.time - self.disturbed.0 >= model.rules.quiet_steps(model.n as u64) && self.counts()[..2] == [1, 1]
    }
}
