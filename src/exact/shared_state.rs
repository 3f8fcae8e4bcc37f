//! The graph of a protocol of the state model. Each state is a class of its own.

use super::builder::{Builder, Question};
use super::classes::{Class, Marginal, choices, for_each_choice};
use super::graph::Graph;
use super::start::add_start;
use crate::error::{Error, Result, bad};
use crate::protocol::{
    Counts, Dice, ENABLED, Flags, NamedStart, Number, Reach, Shape, Start, View, left_of, recount, right_of,
};
use crate::random::{TrialKey, outcomes};
use crate::scheduler::Scheduler;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The rules, over numbered states.
pub trait NumberedStates {
    fn shape(&self) -> Shape<'_>;
    fn flags(&self, p: View<Number>) -> Flags;
    /// The left neighbour, the processor and the right one after each outcome of an enabled processor's move.
    fn moves(&self, p: View<Number>) -> Result<Vec<([Number; 3], f64)>>;
    fn legitimate(&self, counts: &Counts) -> bool;
    fn start(&self, named: &NamedStart, i: usize) -> Result<Vec<(Number, f64)>>;
    fn symmetries(&self, state: Number) -> Result<Vec<Number>>;
    fn ask_adversary(&self, ring: &[Class], enabled: &[usize], picked: &mut Vec<usize>);
}

/// What a processor holds and may do, given its neighbourhood.
struct Local {
    flags: Flags,
    /// As [`NumberedStates::moves`] gives them; none unless it is enabled.
    moves: Vec<([Number; 3], f64)>,
}

impl Local {
    fn of(rules: &dyn NumberedStates, p: View<Number>) -> Result<Self> {
        let flags = rules.flags(p);
        Ok(Self { flags, moves: if flags & ENABLED != 0 { rules.moves(p)? } else { Vec::new() } })
    }
}

struct Explorer<'a> {
    question: &'a Question<'a>,
    rules: &'a dyn NumberedStates,
    shape: Shape<'a>,
    locals: FxHashMap<View<Class>, Rc<Local>>,
    /// For each set of enabled processors, the sets that the scheduler may pick, with their probabilities.
    picks: FxHashMap<u64, Rc<Vec<(u64, f64)>>>,
}

fn members(set: u64) -> impl Iterator<Item = usize> {
    (0..64 - set.leading_zeros() as usize).filter(move |i| set >> i & 1 == 1)
}

/// `random` has the chance of each state in the start `random`.
pub fn graph(mut question: Question, rules: &dyn NumberedStates, random: &[f64]) -> Result<Graph> {
    let (scheduler, shape) = (question.scheduler, rules.shape());
    if let Scheduler::Bounded(_) = scheduler {
        return Err(bad!("{scheduler} remembers too much to be solved; sample it with `run`"));
    }
    // A heuristic adversary need not treat alike what the rules treat alike.
    let heuristic = matches!(scheduler, Scheduler::Adversary(_));
    question.options.numbered |= heuristic || shape.distinguished || *scheduler == Scheduler::RoundRobin;
    let question = &question;
    let too_many = random.len() > 1 << Class::BITS;
    let generators = if heuristic || too_many { Vec::new() } else { generators(question, rules, random.len())? };
    let mut builder = Builder::new(question, random.len(), &generators, determined(question))?;
    let mut explorer = Explorer { question, rules, shape, locals: FxHashMap::default(), picks: FxHashMap::default() };
    if question.options.everything || matches!(question.start, Start::Random) {
        // Merely listing every state takes seconds, so a sample finds first what is out of reach threefold.
        builder.afford(builder.space() * explorer.typical_cost(&builder)? / 3.0)?;
    }

    add_start(&mut builder, question, &|state| state as Class, &mut |builder, drawn| {
        let marginal = |i: usize| -> Result<Marginal> {
            let states = match drawn.of(i) {
                Some(named) => rules.start(named, i)?,
                None => (0..).zip(random.iter().copied()).collect(),
            };
            Ok(states.into_iter().map(|(state, chance)| (state as Class, chance)).collect())
        };
        builder.add_product(&(0..question.n).map(marginal).collect::<Result<Vec<_>>>()?, drawn.weight)
    })?;

    let cost = builder.rings().map(|ring| explorer.locals(&ring).map(|locals| explorer.cost(&locals)));
    builder.afford(cost.sum::<Result<f64>>()?)?;
    builder.explore(|builder, ring| explorer.expand(builder, ring))
}

/// The metrics that the graph determines, each with its reward: the steps, the moves, or the first milestone.
fn determined(question: &Question) -> Vec<(String, usize)> {
    // Rounds depend on the past, unless every step is one.
    let rounds = (*question.scheduler == Scheduler::Synchronous).then_some(0);
    let rewards = [Some(0), Some(1), rounds, Some(2)];
    question.protocol.metrics.iter().zip(rewards).filter_map(|(name, reward)| Some((name.clone(), reward?))).collect()
}

/// The protocol's symmetries as tables, once it is clear that they are symmetries.
fn generators(question: &Question, rules: &dyn NumberedStates, states: usize) -> Result<Vec<Vec<Class>>> {
    let images = (0..states as Number).map(|state| rules.symmetries(state)).collect::<Result<Vec<_>>>()?;
    let table = |g: usize| {
        let table: Vec<Number> = images.iter().map(|images| images.get(g).copied().unwrap_or(0)).collect();
        if is_symmetry(rules, &table)? {
            return Ok(table.into_iter().map(|state| state as Class).collect());
        }
        let name = &question.protocol.name;
        Err(Error::Failed(format!("symmetry {g} of {name} is not one: it changes the rules; remove it")))
    };
    (0..images[0].len()).map(table).collect()
}

/// Whether renaming the states by `table` changes neither what any processor holds nor what it does.
fn is_symmetry(rules: &dyn NumberedStates, table: &[Number]) -> Result<bool> {
    /// Chances that differ by less are the same but for rounding.
    const ROUNDING: f64 = 1e-12;
    let (states, shape) = (table.len() as Number, rules.shape());
    let rename = |state: Number| table[state as usize];
    let rights = if shape.reach == Reach::ReadsLeft { 1 } else { states };
    for (left, me) in (0..states).flat_map(|left| (0..states).map(move |me| (left, me))) {
        for (right, distinguished) in (0..rights).flat_map(|right| [(right, false), (right, shape.distinguished)]) {
            let p = View { left, me, right, distinguished };
            let (before, after) = (Local::of(rules, p)?, Local::of(rules, p.map(rename))?);
            let is_kept = |&(moved, chance): &([Number; 3], f64)| {
                after.moves.iter().any(|other| other.0 == moved.map(rename) && (other.1 - chance).abs() < ROUNDING)
            };
            if before.flags != after.flags || !before.moves.iter().all(is_kept) {
                return Ok(false);
            }
        }
    }
    Ok((0..states).all(|state| table.contains(&state)))
}

impl Explorer<'_> {
    fn locals(&mut self, ring: &[Class]) -> Result<Vec<Rc<Local>>> {
        let local = |i: usize| {
            let mut p = View { distinguished: self.shape.distinguished && i == 0, ..View::at(ring, i) };
            // A neighbour that is not read would only multiply the views.
            if self.shape.reach == Reach::ReadsLeft {
                p.right = p.me;
            }
            if let Some(known) = self.locals.get(&p) {
                return Ok(known.clone());
            }
            let local = Rc::new(Local::of(self.rules, p.map(Number::from))?);
            Ok(self.locals.entry(p).or_insert(local).clone())
        };
        (0..ring.len()).map(local).collect()
    }

    /// How many transitions a configuration has, or more.
    fn cost(&self, locals: &[Rc<Local>]) -> f64 {
        let counts = locals.iter().map(|local| local.moves.len() as f64);
        match *self.question.scheduler {
            Scheduler::Synchronous => counts.map(|count| count.max(1.0)).product(),
            Scheduler::Adversary(_) | Scheduler::RoundRobin => counts.fold(0.0, f64::max),
            ref scheduler if scheduler.serial() => counts.sum(),
            _ => counts.map(|count| count + 1.0).product(),
        }
    }

    /// The mean cost of some random configurations.
    fn typical_cost(&mut self, builder: &Builder) -> Result<f64> {
        const SAMPLE: u64 = 1000;
        let cost = |k: u64| {
            let mut dice = TrialKey::new(0, builder.n(), k).start();
            let ring: Vec<_> =
                (0..builder.n()).map(|_| dice.fresh().below(builder.classes() as u32) as Class).collect();
            self.locals(&ring).map(|locals| self.cost(&locals) / SAMPLE as f64)
        };
        (0..SAMPLE).map(cost).sum()
    }

    /// The sets that the scheduler may pick. Where it chooses freely, each has probability 1.
    fn picks(&mut self, builder: &Builder, ring: &[Class], enabled: u64) -> Rc<Vec<(u64, f64)>> {
        let (n, count) = (ring.len(), enabled.count_ones());
        if let Scheduler::Adversary(_) = self.question.scheduler {
            let mut picked = Vec::new();
            self.rules.ask_adversary(ring, &members(enabled).collect::<Vec<_>>(), &mut picked);
            return Rc::new(vec![(picked.iter().map(|i| 1 << i).sum(), 1.0)]);
        }
        if *self.question.scheduler == Scheduler::RoundRobin {
            let below = enabled & ((1 << builder.memory) - 1);
            return Rc::new(vec![(1 << if below == 0 { enabled } else { below }.ilog2(), 1.0)]);
        }
        let subsets =
            || std::iter::successors(Some(enabled), move |set| Some((set - 1) & enabled).filter(|&set| set != 0));
        let picks = self.picks.entry(enabled).or_insert_with(|| {
            Rc::new(match *self.question.scheduler {
                Scheduler::Central => members(enabled).map(|i| (1 << i, 1.0 / f64::from(count))).collect(),
                Scheduler::WorstCentral => members(enabled).map(|i| (1 << i, 1.0)).collect(),
                Scheduler::Worst => subsets().map(|set| (set, 1.0)).collect(),
                Scheduler::Distributed(p) if p < 1.0 => {
                    let someone = -(f64::from(count) * (-p).ln_1p()).exp_m1();
                    let chance =
                        |moving: u32| p.powi(moving as i32) * (1.0 - p).powi((count - moving) as i32) / someone;
                    subsets().map(|set| (set, chance(set.count_ones()))).collect()
                }
                Scheduler::LocallyCentral => outcomes(|dice| {
                    let (mut free, mut picked) = (enabled, 0);
                    while let Some(i) = members(free).nth(dice.below(free.count_ones().max(1)) as usize) {
                        (free, picked) = (free & !(1 << i | 1 << left_of(i, n) | 1 << right_of(i, n)), picked | 1 << i);
                    }
                    picked
                }),
                _ => vec![(enabled, 1.0)],
            })
        });
        picks.clone()
    }

    fn expand(&mut self, builder: &mut Builder, ring: &[Class]) -> Result<[bool; 3]> {
        let (locals, n) = (self.locals(ring)?, ring.len());
        let mut counts = Counts::default();
        locals.iter().for_each(|local| recount(&mut counts[..self.shape.counts], 0, local.flags));
        let enabled = (0..n).filter(|&i| !locals[i].moves.is_empty()).map(|i| 1 << i).sum();
        if self.question.protocol.needs_a_token && counts[0] == 0 && builder.exclude() {
            return Ok([true; 3]);
        }
        let legitimate = self.rules.legitimate(&counts);
        let at_milestone = self.shape.milestones.first().is_none_or(|&what| counts[what] == 1);
        let done = [legitimate, legitimate, legitimate || at_milestone];
        if legitimate || enabled == 0 {
            return Ok(done);
        }
        builder.afford(self.cost(&locals))?;
        let chooses = self.question.scheduler.is_worst();
        let mut next = ring.to_vec();
        for &(set, chance) in self.picks(builder, ring, enabled).iter() {
            let (movers, moves): (Vec<usize>, Vec<&[_]>) = members(set).map(|i| (i, &locals[i].moves[..])).unzip();
            builder.reserve(choices(&moves))?;
            for_each_choice(&moves, |places| {
                let mut p = chance;
                next.copy_from_slice(ring);
                for ((&i, moves), &place) in movers.iter().zip(&moves).zip(places) {
                    let (moved, chance) = moves[place];
                    let [left, me, right] = moved.map(|state| state as Class);
                    next[i] = me;
                    p *= chance;
                    if self.shape.reach == Reach::WritesBoth {
                        (next[left_of(i, n)], next[right_of(i, n)]) = (left, right);
                    }
                }
                // An anonymous ring is turned to keep its last mover at place 0.
                match *self.question.scheduler {
                    Scheduler::RoundRobin if self.shape.distinguished => builder.memory = movers[0] as u8,
                    Scheduler::RoundRobin => next.rotate_left(movers[0]),
                    _ => {}
                }
                builder.add_edge(&next, p, [1, movers.len() as u8, 1]);
                Ok(())
            })?;
            if chooses {
                builder.end_action(set);
            }
        }
        if !chooses {
            builder.end_action(0);
        }
        Ok(done)
    }
}
