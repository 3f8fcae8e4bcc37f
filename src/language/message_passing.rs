//! A file that passes messages, as [`Handlers`].

use super::lints::lints;
use super::program::Trigger;
use super::ring::{Effect, Ring, Situation, any_number};
use super::syntax::Side;
use crate::protocol::{
    Condition, Description, Flags, Handlers, Lint, NamedStart, Position, Post, Reaction, RuleResult, Shape, Timed,
    Totals, Variable, View, usual_limit,
};
use crate::random::Dice;

/// Processor `i` with a message, or else with its timer.
fn facing(i: usize, state: u64, received: Option<u64>) -> Situation {
    Situation {
        trigger: if received.is_some() { Trigger::Message } else { Trigger::Timer },
        view: View { left: received.unwrap_or(0), me: state, right: 0, distinguished: false, place: i },
    }
}

impl Ring {
    /// A processor's word has its variables and then its timer.
    fn parts(&self) -> impl Iterator<Item = &Variable> + Clone {
        self.layout.variables.iter().chain(&self.layout.timer)
    }
}

impl Handlers for Ring {
    fn description(&self) -> &Description {
        self.description()
    }

    fn n(&self) -> usize {
        self.n
    }

    fn shape(&self) -> Shape {
        self.shape()
    }

    fn states(&self) -> u64 {
        self.states
    }

    fn messages(&self) -> u64 {
        self.messages
    }

    fn longest_timer(&self) -> u32 {
        self.layout.timer.as_ref().map_or(0, |timer| timer.digit.high() as u32)
    }

    fn variables(&self) -> &[Variable] {
        &self.layout.variables
    }

    fn cost(&self) -> f64 {
        self.cost()
    }

    /// Time passes as slowly as messages travel, and a ring may have to wait for its timers a good many times.
    fn max_steps(&self) -> u64 {
        const WAITS: u64 = 100;
        usual_limit(self.n as u64).saturating_mul(self.delay.into()).max(WAITS * u64::from(self.longest_timer()))
    }

    fn curve(&self) -> Option<String> {
        self.curve.clone()
    }

    fn any_state(&self, dice: &mut dyn Dice) -> Timed {
        let (state, timer) = self.any_processor(dice);
        Timed { state, timer: timer.unwrap_or(0) }
    }

    fn any_message(&self, dice: &mut dyn Dice) -> Option<u64> {
        dice.coin().then(|| any_number(&self.layout.fields, dice))
    }

    fn shuffles(&self, start: &NamedStart) -> bool {
        self.shuffles(start)
    }

    fn start(&self, start: &NamedStart, position: Position, dice: &mut dyn Dice) -> RuleResult<Post> {
        let Effect { states, timer, sent } = self.begin(start, position, dice)?;
        Ok((Timed { state: states[Side::Own as usize], timer: timer.unwrap_or(0) }, sent))
    }

    fn react(&self, i: usize, state: u64, received: Option<u64>, dice: &mut dyn Dice) -> RuleResult<Reaction> {
        let here = facing(i, state, received);
        let Some(k) = self.first_rule(&here)? else { return Ok(Reaction::none(state)) };
        let Effect { states, timer, sent } = self.effect(k, &here, dice)?;
        Ok(Reaction { state: states[Side::Own as usize], sent, timer, tags: self.rules[k].tags })
    }

    fn flags(&self, i: usize, state: u64) -> RuleResult<Flags> {
        self.holdings(&facing(i, state, None), false)
    }

    fn summand(&self, which: usize, i: usize, state: u64) -> RuleResult<i64> {
        self.added(which, &facing(i, state, None), false)
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> RuleResult<i64> {
        self.evaluate(condition, totals)
    }

    fn quiet_steps(&self) -> Option<u64> {
        self.quiet_steps
    }

    fn lints(&self) -> Vec<Lint> {
        let handlers: &dyn Handlers = self;
        let situations = handlers.events().map(|(i, state, received)| facing(i, state, received));
        lints(self, handlers.event_count() as f64, situations)
    }

    fn show_state(&self, Timed { state, timer }: Timed) -> String {
        let numbers = self.layout.variables.iter().map(|_| state).chain([timer.into()]);
        Variable::joined(self.parts().zip(numbers))
    }

    fn show_message(&self, message: u64) -> String {
        Variable::words(&self.layout.fields, message)
    }

    fn read_state(&self, word: &str) -> Result<Timed, String> {
        let numbers = Variable::split("state", self.parts(), word)?;
        let (variables, timer) = numbers.split_at(self.layout.variables.len());
        Ok(Timed { state: variables.iter().sum(), timer: timer.first().map_or(0, |&timer| timer as u32) })
    }

    fn read_message(&self, word: &str) -> Result<u64, String> {
        Variable::read("message", &self.layout.fields, word)
    }
}
