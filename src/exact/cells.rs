//! The cells of a message-passing protocol: a processor's state with the messages that are on their way to it.
//!
//! A cell matters only through its next step and what it adds to the totals, so cells that are alike in those are one class:
//! a leader that receives a message, say, whatever their two counters.

use super::builder::{ADVICE, ClassCount};
use super::local::{CallBudget, EnumerationError};
use super::options::Options;
use super::symmetry::Class;
use crate::base::bits::ones;
use crate::base::error::{Result, too_large};
use crate::ir::{Cell, Effect, Flags, Position, RuleResult, Tags, Totals};
use crate::protocol::{NamedStart, Protocol, View};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::rc::Rc;

/// Some values with their probabilities.
pub type Chances<T> = Vec<(T, f64)>;

/// An outcome of a cell's step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CellStep {
    pub state: u64,
    /// As the numbers of links: what stays queued for it from the left and from the right, and what it sends to the right and
    /// to the left.
    pub kept: [u64; 2],
    pub sent: [u64; 2],
    pub messages: u8,
    /// Of each rule that ran.
    pub tags: [Tags; 2],
}

/// A cell, as the numbers of its state and of its links from the left and from the right.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct CellKey {
    pub state: u64,
    pub links: [u64; 2],
}

/// What a cell adds to the totals, and what it does.
#[derive(Clone, Default)]
pub struct CellRules {
    /// Of each of its messages, and of the processor.
    pub flags: SmallVec<[Flags; 4]>,
    pub summands: Vec<i64>,
    pub steps: Chances<CellStep>,
}

/// States are numbered by their timers first, from 1 up, and then those whose timer is off. A link with at most one message is
/// numbered in the order in which the start `random` draws it. A longer queue has such numbers as its digits, the next message's
/// the least significant; only two-way links have queues, and there the empty link is 0.
#[derive(Clone, Copy)]
pub struct CellNumbers {
    /// The states without their timers.
    plain_states: u64,
    /// The values of the timer, 0 among them.
    timers: u64,
    /// The links with at most one message.
    links: u64,
    empty_link: u64,
    first_leftward: Option<u64>,
}

impl CellNumbers {
    fn new(protocol: &Protocol) -> Result<Self> {
        let rules = &protocol.rules;
        let (plain_states, timers) = (rules.states(), u64::from(rules.longest_timer()) + 1);
        let first_leftward = protocol.layout.has_two_way_links.then(|| protocol.layout.first_leftward());
        let links = first_leftward.unwrap_or_else(|| rules.messages()).saturating_add(1);
        let numbers = Self { plain_states, timers, links, empty_link: rules.messages_before_none(), first_leftward };
        if plain_states.saturating_mul(timers).saturating_mul(numbers.inboxes()) == u64::MAX {
            let (name, n) = (&protocol.description.name, protocol.n());
            return Err(too_large!(
                "{name} at n = {n} has 2^64 combinations of a state, a timer and a message, or more. {ADVICE}"
            ));
        }
        Ok(numbers)
    }

    pub fn states(self) -> u64 {
        self.plain_states * self.timers
    }

    fn state(self, Cell { state, timer, .. }: Cell) -> u64 {
        (u64::from(timer) + self.timers - 1) % self.timers * self.plain_states + state
    }

    /// In how many ways the links to one processor can hold at most a message each.
    fn inboxes(self) -> u64 {
        self.links.saturating_pow(if self.first_leftward.is_some() { 2 } else { 1 })
    }

    /// The links that hold a message which goes to the right, and one which goes to the left.
    fn links_of(self, [rightward, leftward]: [Option<u64>; 2]) -> [u64; 2] {
        let rightward = rightward.map_or(self.empty_link, |message| message + u64::from(message >= self.empty_link));
        [rightward, leftward.zip(self.first_leftward).map_or(0, |(message, first)| 1 + message - first)]
    }

    /// The messages of the link from the left, and of the one from the right, each in their order.
    fn queues(self, links: [u64; 2]) -> [SmallVec<[u64; 2]>; 2] {
        let Some(first) = self.first_leftward else {
            let only = (links[0] != self.empty_link).then(|| links[0] - u64::from(links[0] > self.empty_link));
            return [only.into_iter().collect(), SmallVec::new()];
        };
        let rests =
            |link: u64| std::iter::successors(Some(link), |rest| Some(rest / self.links)).take_while(|&rest| rest > 0);
        [(links[0], 0), (links[1], first)]
            .map(|(link, first)| rests(link).map(|rest| first + rest % self.links - 1).collect())
    }

    /// The link that holds the messages of `ahead`, and then those of `behind`.
    #[inline]
    pub fn joined(self, ahead: u64, behind: u64) -> Result<u64> {
        if ahead == 0 {
            return Ok(behind);
        }
        let joined = self
            .links
            .checked_pow(ahead.ilog(self.links) + 1)
            .and_then(|unit| unit.checked_mul(behind)?.checked_add(ahead));
        joined.ok_or_else(|| too_large!("the queue of a link grows too long to be solved. {ADVICE}"))
    }

    pub fn key(self, cell: Cell) -> CellKey {
        CellKey { state: self.state(cell), links: self.links_of(cell.messages()) }
    }

    /// The cell with only the next message of each link.
    pub fn cell(self, CellKey { state, links }: CellKey) -> Cell {
        let [message, leftward] = self.queues(links).map(|queue| queue.first().copied());
        Cell {
            state: state % self.plain_states,
            timer: ((state / self.plain_states + 1) % self.timers) as u32,
            message,
            leftward,
        }
    }

    /// The place of a cell among those without a queue.
    #[inline]
    fn place(self, CellKey { state, links: [left, right] }: CellKey) -> Option<u64> {
        (left < self.links && right < self.links).then(|| state * self.inboxes() + right * self.links + left)
    }

    fn key_at(self, place: u64) -> CellKey {
        let inbox = place % self.inboxes();
        CellKey { state: place / self.inboxes(), links: [inbox % self.links, inbox / self.links] }
    }
}

pub struct MessageRules<'a> {
    pub protocol: &'a Protocol,
    pub numbers: CellNumbers,
    budget: CallBudget,
}

impl<'a> MessageRules<'a> {
    pub fn new(protocol: &'a Protocol, options: Options) -> Result<Self> {
        Ok(Self { protocol, numbers: CellNumbers::new(protocol)?, budget: CallBudget::new(protocol, options) })
    }

    /// What a cell does at processor `i`. An error of the rules matters only if the ring comes to that cell.
    pub fn behaviour(&mut self, i: usize, key: CellKey) -> Result<RuleResult<CellRules>> {
        match self.list_behaviour(i, key) {
            Ok(behaviour) => Ok(Ok(behaviour)),
            Err(EnumerationError::RuleError(error)) => Ok(Err(error)),
            Err(too_many) => Err(too_many.into()),
        }
    }

    fn list_behaviour(&mut self, i: usize, key: CellKey) -> std::result::Result<CellRules, EnumerationError> {
        let Self { protocol, numbers, budget } = self;
        let (Protocol { rules, shape, .. }, mut cell) = (*protocol, numbers.cell(key));
        let p = View::alone(i, cell.state);
        let of_messages =
            numbers.queues(key.links).into_iter().flatten().map(|message| protocol.message_flags(message));
        let flags = of_messages.chain([rules.flags(&p)]).collect::<RuleResult<_>>()?;
        let summands = (0..shape.sums).map(|which| rules.summand(which, &p)).collect::<RuleResult<_>>()?;
        if rules.acts_in_every_step() {
            cell.timer = 1;
        }
        let kept = key.links.map(|link| link / numbers.links);
        let steps = budget.listed(|dice| {
            let mut effects = SmallVec::<[Effect; 2]>::new();
            let after = cell.step(|state, received| {
                rules.act(&View::alone(i, state), received, dice).inspect(|&effect| effects.push(effect))
            })?;
            let messages = [0, 1].map(|k| effects.get(k).map_or([None; 2], Effect::messages));
            Ok((numbers.state(after), messages, [0, 1].map(|k| effects.get(k).map_or(0, |effect| effect.tags))))
        })?;
        let step = |((state, messages, tags), chance): ((_, [[Option<u64>; 2]; 2], _), f64)| {
            let [first, second] = messages.map(|messages| numbers.links_of(messages));
            // Only on two-way links does a second rule run.
            let both = |side: usize| {
                if numbers.first_leftward.is_some() {
                    numbers.joined(first[side], second[side]).ok()
                } else {
                    Some(first[side])
                }
            };
            let messages = messages.into_iter().flatten().flatten().count() as u8;
            Some((CellStep { state, kept, sent: [both(0)?, both(1)?], messages, tags }, chance))
        };
        Ok(CellRules {
            flags,
            summands,
            steps: steps.into_iter().map(step).collect::<Option<_>>().ok_or(EnumerationError::TooMany)?,
        })
    }

    /// A processor as a fault leaves it: its state and, independently, what it is about to receive.
    pub fn alone(&mut self, Position { i, constants, .. }: Position) -> Result<(Chances<u64>, Chances<[u64; 2]>)> {
        let Self { protocol, numbers, budget } = self;
        let states = budget.listed(|dice| Ok(numbers.state(protocol.random_state_at(i, constants, dice)?)))?;
        Ok((states, budget.listed(|dice| Ok(numbers.links_of(protocol.random_messages_at(i, dice)?)))?))
    }

    /// A processor of a named start. Its links are those that it has sent on.
    pub fn start(&mut self, named: &NamedStart, position: Position) -> Result<Chances<CellKey>> {
        let Self { protocol, numbers, budget } = self;
        Ok(budget.listed(|dice| protocol.rules.start(named, position, dice).map(|cell| numbers.key(cell)))?)
    }
}

/// Up to this many cells of all places are worked out in advance, which takes a second or so. Of more, only those that are met.
const MOST_IN_ADVANCE: u64 = 1 << 20;

/// What the cells of one class have in common.
pub struct CellClass {
    /// Some link holds several messages.
    pub has_a_queue: bool,
    /// At each place that the rules can tell apart.
    pub behaviours: Vec<RuleResult<CellRules>>,
}

/// The bits of a [`CellClass`], which can be hashed.
type ClassBits = (bool, Vec<RuleResult<(SmallVec<[Flags; 4]>, Vec<i64>, Vec<(CellStep, u64)>)>>);

impl CellRules {
    pub fn add_to(&self, totals: &mut Totals) {
        self.flags.iter().flat_map(|&flags| ones(flags.into())).for_each(|what| totals.counts[what] += 1);
        totals.sums.iter_mut().zip(&self.summands).for_each(|(sum, summand)| *sum += summand);
    }
}

impl CellClass {
    pub fn at(&self, i: usize) -> &RuleResult<CellRules> {
        &self.behaviours[i % self.behaviours.len()]
    }

    fn key(&self) -> ClassBits {
        let bits = |CellRules { flags, summands, steps }| {
            (flags, summands, Vec::from_iter(steps.into_iter().map(|(step, p): (_, f64)| (step, p.to_bits()))))
        };
        (self.has_a_queue, self.behaviours.iter().cloned().map(|behaviour| behaviour.map(bits)).collect())
    }
}

/// The class of each cell that has been met, and the first cell of each class.
#[derive(Default)]
pub struct CellIndex {
    /// The class of every cell without a queue, if they were worked out in advance. `met` has any others.
    listed: Vec<u32>,
    met: FxHashMap<CellKey, u32>,
    pub examples: Vec<CellKey>,
}

impl CellIndex {
    #[inline]
    pub fn class(&self, numbers: CellNumbers, key: CellKey) -> Option<Class> {
        numbers
            .place(key)
            .and_then(|place| self.listed.get(place as usize))
            .or_else(|| self.met.get(&key))
            .map(|&class| class.into())
    }
}

/// Classes are numbered in the order of their first cells.
pub struct Classes<'a> {
    pub rules: MessageRules<'a>,
    pub index: CellIndex,
    pub kinds: Vec<Rc<CellClass>>,
    known: FxHashMap<ClassBits, u32>,
    places: usize,
    /// For each place, how many classes, the first, make up every configuration. It is empty unless all cells are listed.
    pub possible: Vec<Class>,
}

impl<'a> Classes<'a> {
    pub fn new(rules: MessageRules<'a>) -> Result<Self> {
        let (protocol, states, links) = (rules.protocol, rules.numbers.states(), rules.numbers.inboxes());
        // The first states are those that the start `random` may draw. A timer that is off counts as possible only at a
        // processor whose steps turn it off.
        let (usual, places) = (protocol.states(), protocol.shape.places(protocol.n()));
        let (index, kinds, known, possible) = Default::default();
        let mut classes = Self { rules, index, kinds, known, places, possible };
        if (states * links).saturating_mul(places as u64) > MOST_IN_ADVANCE {
            return Ok(classes);
        }
        let mut usual_classes = 0;
        for cell in 0..states * links {
            let class = classes.work_out(classes.rules.numbers.key_at(cell))?;
            classes.index.listed.push(class);
            usual_classes = if cell / links < usual { classes.kinds.len() } else { usual_classes };
        }
        let leaves_the_usual = |place: usize| {
            let behaviours = classes.kinds[..usual_classes].iter().flat_map(|kind| &kind.behaviours[place]);
            behaviours.flat_map(|behaviour| &behaviour.steps).any(|(step, _)| step.state >= usual)
        };
        let possible = |place| if leaves_the_usual(place) { classes.kinds.len() } else { usual_classes } as Class;
        classes.possible = (0..places).map(possible).collect();
        Ok(classes)
    }

    pub fn count(&self) -> ClassCount {
        let numbers = self.rules.numbers;
        // Queues add classes as they are met.
        match self.possible.is_empty() || numbers.first_leftward.is_some() {
            true => ClassCount::AtMost(numbers.states() * numbers.inboxes()),
            false => ClassCount::Exactly(self.kinds.len() as u64),
        }
    }

    #[inline]
    pub fn of(&mut self, key: CellKey) -> Result<Class> {
        if let Some(class) = self.index.class(self.rules.numbers, key) {
            return Ok(class);
        }
        let class = self.work_out(key)?;
        self.index.met.insert(key, class);
        Ok(class.into())
    }

    /// The totals of a configuration.
    pub fn totals(&self, ring: &[Class]) -> RuleResult<Totals> {
        let mut totals = Totals::default();
        for (i, &class) in ring.iter().enumerate() {
            self.kinds[class as usize].at(i).as_ref().map_err(Clone::clone)?.add_to(&mut totals);
        }
        Ok(totals)
    }

    fn work_out(&mut self, cell: CellKey) -> Result<u32> {
        let behaviours = (0..self.places).map(|i| self.rules.behaviour(i, cell)).collect::<Result<_>>()?;
        let kind = CellClass { has_a_queue: self.rules.numbers.place(cell).is_none(), behaviours };
        Ok(*self.known.entry(kind.key()).or_insert_with(|| {
            self.kinds.push(Rc::new(kind));
            self.index.examples.push(cell);
            self.kinds.len() as u32 - 1
        }))
    }
}
