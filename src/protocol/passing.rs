//! A [`MessagePassing`] protocol as a model.

use super::about::DEFAULT_COUNTS;
use super::bug::RuleResult;
use super::description::Description;
use super::message_passing::{Event, MessagePassing, PAIR, is_a_pair};
use super::model::{FEW_STATES, MessageModel, Model};
use super::named_start::NamedStart;
use super::totals::{Condition, Flags, Totals};
use super::words;
use crate::base::error::{Result, require};
use crate::random::{Dice, Sampler, outcomes, outcomes_within};

pub struct Passing<P> {
    pub rules: P,
    pub n: usize,
    description: Description,
}

impl<P: MessagePassing> Passing<P> {
    pub fn new(rules: P, n: usize) -> Self {
        Self { rules, n, description: Description::of_messages(&P::ABOUT) }
    }

    /// Refuses what [`About`](super::About) can say only of the state model.
    pub fn check_about() -> Result<()> {
        let about = P::ABOUT;
        require!(
            about.counts == DEFAULT_COUNTS || about.counts.len() == PAIR.counts,
            "{} passes messages, so it counts its messages and its leaders; give About::counts two names",
            about.name
        );
        require!(
            about.milestones == 0,
            "{} passes messages, and has no milestones; leave them out of its About",
            about.name
        );
        Ok(())
    }

    pub fn all_states(&self) -> Vec<P::State> {
        outcomes(|dice| self.rules.random_state(dice)).into_iter().map(|(state, _)| state).collect()
    }

    pub fn all_messages(&self) -> Vec<P::Message> {
        outcomes(|dice| self.rules.random_message(dice)).into_iter().filter_map(|(message, _)| message).collect()
    }
}

/// Hands `put` each processor with the message that it is about to receive, given how to `draw` one with what it has sent.
#[inline(always)]
pub(super) fn draw_with_messages<State: Copy, Message: Copy>(
    n: usize,
    dice: &mut Sampler,
    draw: impl Fn(usize, &mut Sampler) -> RuleResult<(State, Message)>,
    mut put: impl FnMut(usize, (State, Message), &mut Sampler),
) -> RuleResult<()> {
    // Processor 0 receives what the last one has sent, so the last one is drawn first.
    let last = draw(n - 1, dice.fresh())?;
    let mut received = last.1;
    for i in 0..n {
        let (state, sent) = if i + 1 < n { draw(i, dice.fresh())? } else { last };
        put(i, (state, received), dice);
        received = sent;
    }
    Ok(())
}

impl<P: MessagePassing> Model for Passing<P> {
    type Cell = (P::State, Option<P::Message>);

    #[inline(always)]
    fn description(&self) -> &Description {
        &self.description
    }

    #[inline(always)]
    fn n(&self) -> usize {
        self.n
    }

    fn max_steps(&self) -> u64 {
        self.rules.max_steps(self.n as u64)
    }

    fn states(&self) -> u64 {
        self.all_states().len() as u64
    }

    fn has_few_states(&self) -> bool {
        outcomes_within(FEW_STATES, &mut |dice| self.rules.random_state(dice)).is_some()
            && outcomes_within(FEW_STATES, &mut |dice| self.rules.random_message(dice)).is_some()
    }

    #[inline(always)]
    fn random_cell(&self, dice: &mut impl Dice) -> Self::Cell {
        (self.rules.random_state(dice), self.rules.random_message(dice))
    }

    fn redraw(&self, i: usize, dice: &mut Sampler) -> RuleResult<Self::Cell> {
        Ok((self.state_alone(i, dice), self.message_alone(i, dice)))
    }

    fn vary(&self, (state, received): Self::Cell, dice: &mut impl Dice) -> Self::Cell {
        if dice.coin() { (self.rules.random_state(dice), received) } else { (state, self.rules.random_message(dice)) }
    }

    fn check_start(&self, start: &NamedStart) -> Result<()> {
        self.rules.check_start(start)
    }

    #[inline(always)]
    fn draw_named(
        &self,
        start: &NamedStart,
        dice: &mut Sampler,
        put: impl FnMut(usize, Self::Cell, &mut Sampler),
    ) -> RuleResult<()> {
        draw_with_messages(
            self.n,
            dice,
            #[inline(always)]
            |i, dice| Ok(self.rules.start(start, i, dice)),
            put,
        )
    }

    fn holdings(&self, ring: &[Self::Cell], i: usize) -> Flags {
        let (state, received) = ring[i];
        Flags::from(received.is_some()) | Flags::from(self.rules.is_leader(state)) << 1
    }

    fn show(&self, (state, received): Self::Cell) -> String {
        received.map_or_else(String::new, |message| self.rules.show_message(message) + ">") + &self.rules.show(state)
    }

    fn reader(&self) -> impl FnMut(&str) -> std::result::Result<Self::Cell, String> {
        let rules = &self.rules;
        let state =
            words::reader("state", |word| rules.read_state(word), || self.all_states(), |state| rules.show(state));
        let message = words::reader(
            "message",
            |word| rules.read_message(word),
            || self.all_messages(),
            |sent| rules.show_message(sent),
        );
        move |word| match word.split_once('>') {
            Some((sent, own)) => Ok((state(own)?, Some(message(sent)?))),
            None => Ok((state(word)?, None)),
        }
    }
}

impl<P: MessagePassing> MessageModel for Passing<P> {
    type State = P::State;
    type Message = P::Message;

    fn random_state(&self, dice: &mut impl Dice) -> P::State {
        self.rules.random_state(dice)
    }

    fn random_message(&self, dice: &mut impl Dice) -> Option<P::Message> {
        self.rules.random_message(dice)
    }

    fn evaluate(&self, condition: Condition, totals: &Totals) -> i64 {
        match condition {
            Condition::Property(k) => P::ABOUT.property(k, &totals.counts[..PAIR.counts]),
            _ => is_a_pair(totals).into(),
        }
    }

    #[inline(always)]
    fn step(&self, (state, received): Self::Cell, dice: &mut impl Dice) -> (P::State, Option<P::Message>, Event) {
        self.rules.step(state, received, dice)
    }

    #[inline(always)]
    fn is_leader(&self, state: P::State) -> bool {
        self.rules.is_leader(state)
    }

    fn quiet_steps(&self) -> u64 {
        self.rules.quiet_steps(self.n as u64)
    }

    fn stuck(&self, leaders: u32, messages: u32) -> bool {
        self.rules.stuck(leaders, messages)
    }

    fn inert(&self, leaders: u32, messages: u32) -> bool {
        self.rules.inert(leaders, messages)
    }

    fn start(&self, start: &NamedStart, i: usize, dice: &mut impl Dice) -> (P::State, Option<P::Message>) {
        self.rules.start(start, i, dice)
    }
}
