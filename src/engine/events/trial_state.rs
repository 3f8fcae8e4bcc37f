//! A trial apart from its network: the processors' states, their totals, the metrics, and how long the ring has been quiet.

use super::reactions::ReactionTable;
use crate::experiment::{Outcome, Setup};
use crate::ir::{Condition, DISTURBS, Effect, Flags, MESSAGES, RuleError, RuleResult, TotalBounds, Totals, recount};
use crate::protocol::{MOST_METRICS, OwnCounts, Protocol, Shape, View, left_of, right_of};
use crate::random::{Coins, Departure, Rate, Transit, TrialKey};
use std::sync::Arc;

/// A message under way.
#[derive(Clone, Copy, Hash)]
pub struct Packet {
    pub to: usize,
    pub message: u64,
}

/// The metrics that add up over the steps.
#[derive(Clone, Copy, Default)]
pub struct Sums {
    pub steps: u64,
    pub messages: u64,
    pub move_counts: [u64; MOST_METRICS],
}

#[derive(Clone)]
pub struct TrialState {
    pub reactions: Arc<ReactionTable>,
    protocol: Arc<Protocol>,
    shape: Shape,
    /// While a total lies outside its bounds, no condition has to be evaluated.
    bounds: Arc<[TotalBounds]>,
    /// See [`Layout::first_leftward`](crate::ir::Layout::first_leftward).
    pub first_leftward: u64,
    /// Some count depends on the messages' fields.
    counts_fields: bool,
    longest_delay: u32,
    loss: Rate,
    pub coins: Coins,
    second_coins: Coins,
    transit: Transit,

    pub n: usize,
    /// It is empty where the network keeps the states itself.
    pub states: Vec<u64>,
    pub totals: Totals,
    pub now: Sums,
    /// As they were after the last step that ran a disturbing rule or began with the condition false. It may lag behind while
    /// the condition is false.
    pub last_bad: Sums,
    totals_after_last_bad: Totals,
    /// The arrivals and time-outs so far.
    pub events: u64,
    /// The condition of legitimacy.
    pub holds: bool,
    pub is_stuck: bool,
    /// For each milestone, the steps that had been made when it was first reached.
    milestones: [u64; MOST_METRICS],
    /// The last step with a random choice.
    pub last_draw: u64,
    /// The senders whose messages were lost, since the list was last cleared.
    pub lost: Vec<usize>,
    /// The first that the trial has met, and the processor that met it.
    rule_error: Option<(usize, RuleError)>,

    /// Whether the step under way has done what may change a verdict, and whether it has run a disturbing rule.
    pub is_eventful: bool,
    pub is_disturbed: bool,
}

impl TrialState {
    pub fn new(setup: &Setup, reactions: ReactionTable) -> Self {
        Self {
            reactions: Arc::new(reactions),
            protocol: setup.protocol.clone(),
            shape: setup.protocol.shape,
            bounds: setup.protocol.total_bounds().into_iter().filter(|bounds| bounds.is_bounded()).collect(),
            first_leftward: setup.protocol.layout.first_leftward(),
            counts_fields: setup.protocol.rules.program().is_some_and(|program| !program.counted_messages.is_empty()),
            longest_delay: setup.scheduler.longest_delay(),
            loss: setup.faults.loss,
            coins: Coins::default(),
            second_coins: Coins::default(),
            transit: Transit::default(),
            n: setup.protocol.n(),
            states: Vec::new(),
            totals: Totals::default(),
            now: Sums::default(),
            last_bad: Sums::default(),
            totals_after_last_bad: Totals::default(),
            events: 0,
            holds: false,
            is_stuck: false,
            milestones: [0; MOST_METRICS],
            last_draw: 0,
            lost: Vec::new(),
            rule_error: None,
            is_eventful: false,
            is_disturbed: false,
        }
    }

    /// Begins a trial. Each processor has yet to [enter](Self::enter).
    pub fn restart(&mut self, key: TrialKey) {
        self.draw_from(key);
        self.totals = Totals::default();
        self.now = Sums::default();

        self.events = 0;
        self.milestones = [u64::MAX; MOST_METRICS];
        self.last_draw = 0;
        self.lost.clear();
        self.rule_error = None;
    }

    pub fn draw_from(&mut self, key: TrialKey) {
        self.coins = key.coins(false);
        self.transit = Transit::of(key);
        if self.is_two_way() {
            self.second_coins = key.second_coins();
        }
    }

    #[inline(always)]
    pub fn is_two_way(&self) -> bool {
        self.first_leftward != u64::MAX
    }

    #[inline(always)]
    pub fn goes_left(&self, message: u64) -> bool {
        message >= self.first_leftward
    }

    /// The coins of a reaction to this message, or to the timer.
    #[inline(always)]
    fn coins_for(&self, received: Option<u64>) -> &Coins {
        if received.is_some_and(|message| self.goes_left(message)) { &self.second_coins } else { &self.coins }
    }

    /// Notes that the trial cannot have ended earlier than now.
    pub fn note_bad_step(&mut self) {
        (self.last_bad, self.totals_after_last_bad) = (self.now, self.totals);
    }

    /// Adds a message to the counts, or with `is_new` false takes it away.
    #[inline(always)]
    pub fn count_message(&mut self, message: u64, is_new: bool) {
        if self.counts_fields {
            return self.count_fields(message, is_new);
        }
        self.totals.counts[MESSAGES] = self.totals.counts[MESSAGES].wrapping_add_signed(if is_new { 1 } else { -1 });
    }

    #[inline(never)]
    fn count_fields(&mut self, message: u64, is_new: bool) {
        let flags = self.or_record_error(self.n, self.protocol.message_flags(message)).unwrap_or(1 << MESSAGES);
        let (before, after) = if is_new { (0, flags) } else { (flags, 0) };
        recount(&mut self.totals.counts[..self.shape.counts], before, after);
    }

    pub fn rule_error(&self) -> Option<&RuleError> {
        self.rule_error.as_ref().map(|(_, rule_error)| rule_error)
    }

    /// The value, unless processor `i` has met an error. Of one step's errors the first processor's is kept, in
    /// whatever order a network comes to them.
    #[inline(always)]
    pub fn or_record_error<T>(&mut self, i: usize, value: RuleResult<T>) -> Option<T> {
        value.map_err(|rule_error| self.note(i, rule_error)).ok()
    }

    #[cold]
    pub fn note(&mut self, i: usize, rule_error: RuleError) {
        self.is_eventful = true;
        if self.rule_error.as_ref().is_none_or(|(first, _)| i < *first) {
            self.rule_error = Some((i, rule_error));
        }
    }

    /// Adds processor `i` to the totals.
    #[inline(always)]
    pub fn enter(&mut self, i: usize, state: u64) {
        self.states[i] = state;
        let flags = self.flags(i, state);
        recount(&mut self.totals.counts[..self.shape.counts], 0, flags);
        for which in 0..self.shape.sums {
            self.totals.sums[which] += self.summand(which, i, state);
        }
    }

    #[inline(always)]
    pub fn replace(&mut self, i: usize, state: u64) {
        let old = std::mem::replace(&mut self.states[i], state);
        let (before, after) = (self.flags(i, old), self.flags(i, state));
        recount(&mut self.totals.counts[..self.shape.counts], before, after);
        self.is_eventful |= before != after;
        for which in 0..self.shape.sums {
            let gain = self.summand(which, i, state) - self.summand(which, i, old);
            self.totals.sums[which] += gain;
            self.is_eventful |= gain != 0;
        }
    }

    #[inline(always)]
    fn flags(&mut self, i: usize, state: u64) -> Flags {
        self.reactions.flags(i, state).unwrap_or_else(|| self.ask_flags(i, state))
    }

    #[inline(never)]
    fn ask_flags(&mut self, i: usize, state: u64) -> Flags {
        self.or_record_error(i, self.reactions.rules.flags(&View::alone(i, state))).unwrap_or(0)
    }

    #[inline(never)]
    fn summand(&mut self, which: usize, i: usize, state: u64) -> i64 {
        self.or_record_error(i, self.reactions.rules.summand(which, &View::alone(i, state))).unwrap_or(0)
    }

    /// Lets processor `i` react in step `t` to a message, or if there is none to its timer. The network sees to the rest.
    #[inline(always)]
    pub fn react(&mut self, t: u64, i: usize, received: Option<u64>) -> Effect {
        let mut dice = self.coins_for(received).of_move(t, i);
        let Some(reaction) = self.reactions.reaction(i, self.states[i], received, &mut dice) else {
            return self.ask_reaction(t, i, received);
        };
        self.carry_out(t, i, received, dice.drew(), reaction)
    }

    #[inline(never)]
    fn ask_reaction(&mut self, t: u64, i: usize, received: Option<u64>) -> Effect {
        let (state, mut dice) = (self.states[i], self.coins_for(received).of_move(t, i));
        let reaction = self.reactions.rules.act(&View::alone(i, state), received, &mut dice);
        let drew = dice.drew();
        if let (Ok(reaction), Some(message), false) = (&reaction, received, drew) {
            ReactionTable::learn(&mut self.reactions, i, state, message, *reaction);
        }
        let reaction = self.or_record_error(i, reaction).unwrap_or(Effect::writing([state; 3]));
        self.carry_out(t, i, received, drew, reaction)
    }

    #[inline(always)]
    fn carry_out(&mut self, t: u64, i: usize, received: Option<u64>, drew: bool, reaction: Effect) -> Effect {
        if drew {
            self.last_draw = t;
        }
        if reaction.state() != self.states[i] {
            self.replace(i, reaction.state());
        }
        if reaction.tags != 0 {
            for (k, count) in self.now.move_counts[..self.shape.move_counts].iter_mut().enumerate() {
                *count += u64::from(reaction.tags >> k & 1);
            }
            self.is_disturbed |= reaction.tags & DISTURBS != 0;
            self.is_eventful = true;
        }
        let sent = reaction.messages().into_iter().flatten();
        if self.counts_fields || usize::from(received.is_some()) != sent.clone().count() {
            sent.for_each(|message| self.count_message(message, true));
            received.into_iter().for_each(|message| self.count_message(message, false));
            self.is_eventful = true;
        }
        reaction
    }

    /// Whether no message is delayed or lost.
    pub fn is_prompt(&self) -> bool {
        self.longest_delay == 1 && self.loss.is_zero()
    }

    /// The step in which a message arrives, unless it is lost. The message before it on that link arrives in step `previous`.
    #[inline(always)]
    pub fn arrival(&mut self, departure: Departure, message: u64, previous: u64) -> Option<u64> {
        if self.is_prompt() {
            return Some(departure.t.max(previous) + 1);
        }
        self.last_draw = departure.t;
        if !self.loss.is_zero() && self.transit.is_lost(departure, self.loss) {
            self.count_message(message, false);
            self.lost.push(departure.i);
            self.is_disturbed = true;
            self.is_eventful = true;
            return None;
        }
        Some((departure.t + self.transit.delay(departure, self.longest_delay)).max(previous + 1))
    }

    /// The messages of processor `i`'s reaction in step `t` to what it has `received`, each with its address.
    pub fn departures(
        &self,
        t: u64,
        i: usize,
        received: Option<u64>,
        reaction: Effect,
    ) -> impl Iterator<Item = (Departure, Packet)> + use<> {
        let (n, is_second) = (self.n, received.is_some_and(|message| self.goes_left(message)));
        let ways = (0..).zip(reaction.messages()).zip([right_of(i, n), left_of(i, n)]);
        ways.filter_map(move |((side, message), to)| {
            Some((Departure { t, i, way: 2 * side + u64::from(is_second) }, Packet { to, message: message? }))
        })
    }

    /// Ends a step, which may be left out if that was not eventful. Says whether the trial's end may have moved.
    pub fn close_step(&mut self) -> bool {
        let (held, is_bad) = (self.holds, self.is_disturbed || !self.holds);
        self.update_legitimacy();
        if is_bad && (held || self.holds) {
            self.note_bad_step();
        }
        held || self.holds || self.is_stuck || self.rule_error.is_some()
    }

    /// Decides the conditions of the configuration as it is.
    pub fn update_legitimacy(&mut self) {
        let may_hold = self.bounds.iter().all(|bounds| bounds.contains(self.totals.get(bounds.total)));
        for k in 0..self.shape.milestones {
            if may_hold && self.milestones[k] == u64::MAX && self.decide(Condition::Milestone(k)) {
                self.milestones[k] = self.now.steps;
            }
        }
        self.holds = may_hold && self.decide(Condition::Legitimate);
        self.is_stuck = self.reactions.rules.is_stuck(&self.totals);
        let (n, messages) = (self.n, self.totals.counts[MESSAGES]);
        if messages as usize > most_packets(n) {
            let why = format!(
                "{messages} messages are under way, which is more than is kept; lower n or the delay, or send fewer"
            );
            self.note(n, RuleError::in_input(why));
        }
        self.is_eventful = false;
        self.is_disturbed = false;
    }

    fn decide(&mut self, condition: Condition) -> bool {
        let value = self.reactions.rules.evaluate(condition, &self.totals);
        self.or_record_error(self.n, value).is_some_and(|value| value != 0)
    }

    /// The outcome of a trial that has ended after its last bad step, or else is `censored` with some sums.
    pub fn outcome(&self, censored: Option<Sums>) -> Outcome {
        let Sums { steps, messages, ref move_counts } = censored.unwrap_or(self.last_bad);
        let mut outcome = Outcome::new(censored.is_some(), &[steps, messages]);
        let last_totals = censored.is_none().then_some(&self.totals_after_last_bad);
        let added = self.protocol.add_own_metrics(
            OwnCounts { steps, milestones: &self.milestones, move_counts, last_totals },
            &mut outcome.values,
        );
        Outcome { rule_error: self.rule_error().cloned().or(added.err()), ..outcome }
    }

    /// The sums so far, as those of a trial that is censored at `limit`.
    pub fn censored_at(&self, limit: u64) -> Sums {
        Sums { steps: limit, ..self.now }
    }
}

/// Under delays, or on two-way links, a ring can hold more messages than memory does. It may have two for each processor, and some more.
pub fn most_packets(n: usize) -> usize {
    2 * n + (1 << 20)
}
