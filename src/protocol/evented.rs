//! [`Handlers`] as a model.

use super::bug::RuleResult;
use super::description::Description;
use super::handlers::{Handlers, Post, Timed};
use super::model::Model;
use super::named_start::NamedStart;
use super::passing::draw_with_messages;
use super::reactions::ReactionTable;
use super::ring::left_of;
use super::rules::{Position, permutation};
use super::totals::Flags;
use super::variable::Variable;
use crate::base::error::Result;
use crate::random::{Dice, Sampler};
use std::sync::Arc;

/// Of a message that finds its reaction in a table, and what each operation adds to one that does not.
const SECONDS_PER_MESSAGE: f64 = 2e-8;
const SECONDS_PER_OPERATION: f64 = 3e-9;

/// Makes a protocol's rules for messages that take at most so many steps.
type Maker = dyn Fn(u32) -> Result<Arc<dyn Handlers>> + Send + Sync;

pub struct Evented {
    pub handlers: Arc<dyn Handlers>,
    maker: Arc<Maker>,
}

impl Evented {
    /// With the `handlers` of a synchronous ring.
    pub fn new(
        handlers: Arc<dyn Handlers>,
        maker: impl Fn(u32) -> Result<Arc<dyn Handlers>> + Send + Sync + 'static,
    ) -> Self {
        Self { handlers, maker: Arc::new(maker) }
    }

    /// Processor `i` as the start `random` draws it.
    pub fn state_alone(&self, i: usize, dice: &mut dyn Dice) -> RuleResult<Timed> {
        Ok(self.of_own_random(i, dice)?.map_or_else(|| self.handlers.any_state(dice), |(timed, _)| timed))
    }

    /// The message that it is about to receive in that start.
    pub fn message_alone(&self, i: usize, dice: &mut dyn Dice) -> RuleResult<Option<u64>> {
        let sender = self.of_own_random(left_of(i, self.n()), dice)?;
        Ok(sender.map_or_else(|| self.handlers.any_message(dice), |(_, sent)| sent))
    }

    /// Processor `i` with what it has sent, if the protocol has a start `random` of its own.
    fn of_own_random(&self, i: usize, dice: &mut dyn Dice) -> RuleResult<Option<Post>> {
        let (handlers, random) = (&*self.handlers, NamedStart::RANDOM);

        let draw = || handlers.start(&random, Position::alone(handlers.shuffles(&random), self.n(), i, dice), dice);
        handlers.description().has_own_random().then(draw).transpose()
    }
}

impl Model for Evented {
    type Cell = Post;

    fn description(&self) -> &Description {
        self.handlers.description()
    }

    fn n(&self) -> usize {
        self.handlers.n()
    }

    fn max_steps(&self) -> u64 {
        self.handlers.max_steps()
    }

    fn delayed(&self, longest: u32) -> Result<Option<Self>> {
        Ok(Some(Self { handlers: (self.maker)(longest)?, maker: self.maker.clone() }))
    }

    fn never_settles(&self) -> Option<String> {
        self.handlers.never_settles()
    }

    fn curve(&self) -> Option<String> {
        self.handlers.curve()
    }

    fn states(&self) -> u64 {
        self.handlers.states().saturating_mul(self.handlers.longest_timer().max(1).into())
    }

    fn variables(&self) -> &[Variable] {
        self.handlers.variables()
    }

    fn number(&self, (timed, _): Post) -> u64 {
        timed.state
    }

    fn seconds_per_move(&self) -> f64 {
        let operations = if ReactionTable::suits(&*self.handlers) { 0.0 } else { self.handlers.cost() };
        SECONDS_PER_MESSAGE + SECONDS_PER_OPERATION * operations
    }

    fn random_cell(&self, dice: &mut impl Dice) -> Post {
        (self.handlers.any_state(dice), self.handlers.any_message(dice))
    }

    fn redraw(&self, i: usize, dice: &mut Sampler) -> RuleResult<Post> {
        Ok((self.state_alone(i, dice)?, self.message_alone(i, dice)?))
    }

    fn vary(&self, (timed, received): Post, dice: &mut impl Dice) -> Post {
        if dice.coin() { (self.handlers.any_state(dice), received) } else { (timed, self.handlers.any_message(dice)) }
    }

    fn check_start(&self, _: &NamedStart) -> Result<()> {
        Ok(())
    }

    fn draw_named(
        &self,
        start: &NamedStart,
        dice: &mut Sampler,
        put: impl FnMut(usize, Post, &mut Sampler),
    ) -> RuleResult<()> {
        let (handlers, n) = (&*self.handlers, self.n());
        let entries = if handlers.shuffles(start) { permutation(n, |k| dice.fresh().below(k)) } else { Vec::new() };
        let position = |i| Position { i, shuffled: entries.get(i).map_or(0, |&entry| entry as usize) };
        draw_with_messages(n, dice, |i, dice| handlers.start(start, position(i), dice), put)
    }

    fn holdings(&self, ring: &[Post], i: usize) -> Flags {
        let (timed, received) = ring[i];
        Flags::from(received.is_some()) | self.handlers.flags(i, timed.state).unwrap_or(0)
    }

    fn show(&self, (timed, received): Post) -> String {
        let arriving = received.map_or_else(String::new, |message| self.handlers.show_message(message) + ">");
        arriving + &self.handlers.show_state(timed)
    }

    fn reader(&self) -> impl FnMut(&str) -> std::result::Result<Post, String> {
        |word| match word.split_once('>') {
            Some((message, state)) => {
                Ok((self.handlers.read_state(state)?, Some(self.handlers.read_message(message)?)))
            }
            None => Ok((self.handlers.read_state(word)?, None)),
        }
    }
}
