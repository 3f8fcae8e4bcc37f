//! Higham and Myers' protocols as handlers: a processor's counter is its timer.
//!
//! They remark that Algorithm 1 adapts to an asynchronous ring with time-outs, and give no rules. `higham-myers-async` is our
//! adaptation: the processors' counters are stretched by the longest delay, and an envelope's still counts hops.

use super::rules::{Envelope, HighamMyers, Processor, STARTS, Sstc};
use crate::base::error::{Result, require};
use crate::engine::{Simulator, event_walk};
use crate::experiment::Setup;
use crate::protocol::{
    About, Condition, Description, Evented, Flags, Handlers, MessagePassing, NamedStart, PAIR, Parameters, Passing,
    Position, Post, Reaction, RuleResult, Schedulers, Shape, Timed, Totals, is_a_pair, unknown_word,
};
use crate::random::Dice;
use std::sync::Arc;

const ASYNCHRONOUS: About =
    About::new("higham-myers-async", "our adaptation of their Algorithm 1 to delays, which is not in their paper")
        .bound("n log n")
        .smallest(2)
        .starts(STARTS)
        .parameters(&[("timeout", "the steps that the counters allow for each hop (default: the longest delay)")])
        .counts(&["envelopes", "producers"]);

pub fn describe_asynchronous() -> Description {
    Description { schedulers: Schedulers::Delays, ..Description::of_messages(&ASYNCHRONOUS) }
}

pub fn asynchronous(n: usize, parameters: &mut Parameters) -> Result<Evented> {
    let given = parameters.count("timeout")?;
    require!(given != Some(0), "timeout of higham-myers-async must be at least 1");
    let make = move |delay: u32| -> Result<Arc<dyn Handlers>> {
        let timeout = given.unwrap_or(delay.into());
        let lap = timeout.saturating_mul(n as u64);
        require!(lap < 1 << 31, "n times the time-out must be below 2^31, and is {lap}; lower n, the delay or timeout");
        let rules = HighamMyers { lap: lap as u32, patience: 2 * lap as u32, ..Sstc::on(n as u32) };
        Ok(Arc::new(Timers { rules, delay, description: describe_asynchronous() }))
    };
    Ok(Evented::new(make(1)?, make))
}

/// The trials of a synchronous protocol, on `events`.
pub fn simulator<const COUNTERS: u8>(setup: &Setup<Passing<Sstc<COUNTERS>>>) -> Box<dyn Simulator> {
    let description = Description::of_messages(&Sstc::<COUNTERS>::ABOUT);
    let timers = Arc::new(Timers { rules: setup.model.rules, delay: 1, description });
    let same = timers.clone();
    let model = Evented::new(timers.clone(), move |_| Ok(same.clone()));
    event_walk(&setup.of_model(model, |&cell| timers.post(cell)))
}

struct Timers<const COUNTERS: u8> {
    rules: Sstc<COUNTERS>,
    delay: u32,
    description: Description,
}

/// A non-producer's flip is always false, which leaves three states.
const STATES: [(bool, bool); 3] = [(false, false), (true, false), (true, true)];

fn timed(p: Processor) -> Timed {
    Timed { state: u64::from(p.producer) + u64::from(p.heads), timer: p.count }
}

fn processor(Timed { state, timer }: Timed) -> Processor {
    let (producer, heads) = STATES[state as usize];
    Processor { producer, heads, count: timer }
}

impl<const COUNTERS: u8> Timers<COUNTERS> {
    /// An envelope that has a counter never holds 0.
    const LEAST_COUNT: u32 = if COUNTERS > 0 { 1 } else { 0 };

    fn number(&self, m: Envelope) -> u64 {
        2 * u64::from(m.count - Self::LEAST_COUNT) + u64::from(m.heads)
    }

    fn envelope(&self, number: u64) -> Envelope {
        Envelope { heads: number % 2 == 1, count: (number / 2) as u32 + Self::LEAST_COUNT }
    }

    fn post(&self, (p, m): (Processor, Option<Envelope>)) -> Post {
        (timed(p), m.map(|m| self.number(m)))
    }
}

impl<const COUNTERS: u8> Handlers for Timers<COUNTERS> {
    fn description(&self) -> &Description {
        &self.description
    }

    fn n(&self) -> usize {
        self.rules.n as usize
    }

    fn shape(&self) -> Shape {
        PAIR
    }

    fn states(&self) -> u64 {
        STATES.len() as u64
    }

    fn messages(&self) -> u64 {
        2 * u64::from(self.rules.hops.max(1))
    }

    fn longest_timer(&self) -> u32 {
        self.rules.lap.max(self.rules.patience)
    }

    fn max_steps(&self) -> u64 {
        let slowness = self.delay.max(self.rules.lap / self.rules.n);
        self.rules.max_steps(self.rules.n.into()).saturating_mul(slowness.into())
    }

    fn any_state(&self, mut dice: &mut dyn Dice) -> Timed {
        timed(self.rules.random_state(&mut dice))
    }

    fn any_message(&self, mut dice: &mut dyn Dice) -> Option<u64> {
        self.rules.random_message(&mut dice).map(|m| self.number(m))
    }

    fn start(&self, start: &NamedStart, position: Position, mut dice: &mut dyn Dice) -> RuleResult<Post> {
        Ok(self.post(self.rules.start(start, position.i, &mut dice)))
    }

    /// A counter matters only when it is 1 and nothing arrives, and every reaction sets it.
    fn react(&self, _: usize, state: u64, received: Option<u64>, mut dice: &mut dyn Dice) -> RuleResult<Reaction> {
        let due = processor(Timed { state, timer: 1 });
        let (p, sent, event) = self.rules.step(due, received.map(|number| self.envelope(number)), &mut dice);
        let (Timed { state, timer }, sent) = self.post((p, sent));
        Ok(Reaction { state, sent, timer: Some(timer), tags: event.tags() })
    }

    fn flags(&self, _: usize, state: u64) -> RuleResult<Flags> {
        Ok(Flags::from(STATES[state as usize].0) << 1)
    }

    fn evaluate(&self, _: Condition, totals: &Totals) -> RuleResult<i64> {
        Ok(is_a_pair(totals).into())
    }

    /// The longest that a lap can take.
    fn quiet_steps(&self) -> Option<u64> {
        Some(u64::from(self.rules.n) * u64::from(self.delay))
    }

    fn stuck(&self, totals: &Totals) -> bool {
        self.rules.stuck(totals.counts[1], totals.counts[0])
    }

    fn inert(&self, totals: &Totals) -> bool {
        self.rules.inert(totals.counts[1], totals.counts[0])
    }

    fn never_settles(&self) -> Option<String> {
        let (lap, slowest) = (u64::from(self.rules.lap), self.quiet_steps()?);
        (self.delay > 1 && lap < slowest).then(|| {
            format!(
                "the producer times out after {lap} steps, and a lap can take {slowest}, so time-outs keep coming and there \
                 is no last disturbance"
            )
        })
    }

    fn show_state(&self, state: Timed) -> String {
        self.rules.show(processor(state))
    }

    fn show_message(&self, message: u64) -> String {
        self.rules.show_message(self.envelope(message))
    }

    fn read_state(&self, word: &str) -> std::result::Result<Timed, String> {
        let read = self.rules.read_state(word).expect("it has a reader");
        read.map(timed).map_err(|known| unknown_word("state", word, &known))
    }

    fn read_message(&self, word: &str) -> std::result::Result<u64, String> {
        let read = self.rules.read_message(word).expect("it has a reader");
        read.map(|m| self.number(m)).map_err(|known| unknown_word("message", word, &known))
    }
}
