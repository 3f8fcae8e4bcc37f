//! The chain of a protocol of the state model.

use super::chain::{Builder, check_size, unknown};
use super::{Chain, Class, Marginal, Options, Solve, add_start, choices, for_each_choice};
use crate::engine::Setup;
use crate::error::{Error, Result, bad};
use crate::protocol::{Counts, Dice, Reach, Shared, SharedState, Start, View, left_of, right_of};
use crate::random::{TrialKey, outcomes};
use crate::scheduler::Scheduler;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// What a processor holds and may do, given its neighbourhood.
struct Local {
    flags: u8,
    /// The classes of the left neighbour, the processor and the right one after each outcome of its move.
    moves: Vec<([Class; 3], f64)>,
}

struct Explorer<'a, P: SharedState> {
    setup: &'a Setup<Shared<P>>,
    locals: FxHashMap<([Class; 3], bool), Rc<Local>>,
    /// For each set of enabled processors, the sets that the scheduler may pick, with their probabilities.
    picks: FxHashMap<u64, Rc<Vec<(u64, f64)>>>,
}

fn members(set: u64) -> impl Iterator<Item = usize> {
    (0..64 - set.leading_zeros() as usize).filter(move |i| set >> i & 1 == 1)
}

impl<P: SharedState> Solve for Shared<P> {
    fn chain(setup: &Setup<Self>, mut options: Options) -> Result<Chain<P::State>> {
        let (model, n, name) = (&*setup.model, setup.model.n, P::ABOUT.name);
        if let Scheduler::Bounded(_) = setup.scheduler {
            return Err(bad!("{} remembers too much to be solved; sample it with `run`", setup.scheduler));
        }
        check_size(name, n)?;
        let states = model.all_states();
        let cells: Vec<_> = states.iter().map(|pair| pair.0).collect();
        let classes: FxHashMap<_, _> = cells.iter().copied().zip(0..).collect();
        // A heuristic adversary need not treat alike what the rules treat alike.
        let heuristic = matches!(setup.scheduler, Scheduler::Adversary(_));
        options.numbered |= heuristic || P::ABOUT.distinguished || setup.scheduler == Scheduler::RoundRobin;
        let generators = if heuristic || cells.len() > 256 { Vec::new() } else { generators(model, &cells, &classes)? };
        let mut builder = Builder::new((name, n), (cells, classes), options, &generators)?;
        let mut explorer = Explorer { setup, locals: FxHashMap::default(), picks: FxHashMap::default() };
        if options.everything || matches!(setup.start, Start::Random) {
            // Merely listing every state takes seconds, so a sample finds first what is out of reach by far.
            builder.afford(builder.space() * explorer.typical_cost(&builder)? / 3.0)?;
        }

        add_start(&mut builder, &setup.start, |builder, named, random, weight| {
            let marginal = |i: usize| -> Result<Marginal> {
                let drawn = match named.filter(|_| random >> i & 1 == 0) {
                    Some(named) => outcomes(|dice| model.rules.start(named, i, dice)),
                    None => states.clone(),
                };
                drawn.iter().map(|(state, p)| Ok((builder.class(state)?, *p))).collect()
            };
            builder.add_product(&(0..n).map(marginal).collect::<Result<Vec<_>>>()?, weight)
        })?;

        let cost = builder.rings().map(|ring| explorer.locals(&builder, &ring).map(|locals| explorer.cost(&locals)));
        builder.afford(cost.sum::<Result<f64>>()?)?;
        builder.explore(|builder, ring| explorer.expand(builder, ring))
    }

    fn determined(scheduler: &Scheduler) -> Vec<(&'static str, usize)> {
        // Rounds depend on the past, unless every step is one.
        let rounds = (*scheduler == Scheduler::Synchronous).then_some(("rounds", 0));
        [("steps", 0), ("moves", 1)]
            .into_iter()
            .chain(rounds)
            .chain(P::ABOUT.milestone.map(|(name, _)| (name, 2)))
            .collect()
    }
}

/// The protocol's symmetries as tables, once it is clear that they are symmetries.
fn generators<P: SharedState>(
    model: &Shared<P>,
    cells: &[P::State],
    classes: &FxHashMap<P::State, usize>,
) -> Result<Vec<Vec<Class>>> {
    let images: Vec<Vec<P::State>> = cells.iter().map(|&cell| model.rules.symmetries(cell)).collect();
    let class = |state: &P::State| classes.get(state).copied().ok_or_else(|| unknown(P::ABOUT.name, state));
    let table = |g: usize| -> Result<Vec<Class>> {
        let table = images.iter().map(|images| images.get(g).map_or(Ok(0), class)).collect::<Result<Vec<_>>>()?;
        let rename = |p: View<P::State>| {
            let [left, me, right] =
                [p.left, p.me, p.right].map(|state| classes.get(&state).map_or(state, |&c| cells[table[c]]));
            View { left, me, right, ..p }
        };
        let moves = |p: View<P::State>| if model.rules.enabled(&p) { model.moves(p) } else { Vec::new() };
        let respects = |p: View<P::State>| {
            let (before, after) = (moves(p), moves(rename(p)));
            let kept = |&(moved, chance): &(_, f64)| {
                after.iter().any(|other| other.0 == rename(moved) && (other.1 - chance).abs() < 1e-12)
            };
            model.flags(&p) == model.flags(&rename(p)) && before.iter().all(kept)
        };
        let rights = if P::ABOUT.reach == Reach::ReadsLeft { &cells[..1] } else { cells };
        let pairs = cells.iter().flat_map(|&left| cells.iter().map(move |&me| (left, me)));
        let mut views = pairs
            .flat_map(|(left, me)| rights.iter().map(move |&right| View { left, me, right, distinguished: false }));
        let one_to_one = (0..cells.len()).all(|class| table.contains(&class));
        if one_to_one && views.all(|p| respects(p) && respects(View { distinguished: P::ABOUT.distinguished, ..p })) {
            return Ok(table.into_iter().map(|class| class as Class).collect());
        }
        Err(Error::Failed(format!("symmetry {g} of {} is not one: it changes the rules; remove it", P::ABOUT.name)))
    };
    (0..images[0].len()).map(table).collect()
}

impl<P: SharedState> Explorer<'_, P> {
    fn locals(&mut self, builder: &Builder<P::State>, ring: &[Class]) -> Result<Vec<Rc<Local>>> {
        let model = &self.setup.model;
        let local = |i: usize| {
            let View { left, me, right, .. } = View::at(ring, i);
            let key = (
                [left, me, if P::ABOUT.reach == Reach::ReadsLeft { me } else { right }],
                P::ABOUT.distinguished && i == 0,
            );
            if let Some(known) = self.locals.get(&key) {
                return Ok(known.clone());
            }
            let [left, me, right] = key.0.map(|class| builder.cell(class));
            let p = View { left, me, right, distinguished: key.1 };
            let classes = |(p, chance): (View<_>, f64)| {
                Ok(([builder.class(&p.left)?, builder.class(&p.me)?, builder.class(&p.right)?], chance))
            };
            let moves = if model.rules.enabled(&p) { model.moves(p) } else { Vec::new() };
            let local = Local { flags: model.flags(&p), moves: moves.into_iter().map(classes).collect::<Result<_>>()? };
            Ok(self.locals.entry(key).or_insert(Rc::new(local)).clone())
        };
        (0..ring.len()).map(local).collect()
    }

    /// How many transitions a configuration has, or more.
    fn cost(&self, locals: &[Rc<Local>]) -> f64 {
        let counts = locals.iter().map(|local| local.moves.len() as f64);
        match self.setup.scheduler {
            Scheduler::Synchronous => counts.map(|count| count.max(1.0)).product(),
            Scheduler::Adversary(_) | Scheduler::RoundRobin => counts.fold(0.0, f64::max),
            ref scheduler if scheduler.serial() => counts.sum(),
            _ => counts.map(|count| count + 1.0).product(),
        }
    }

    /// The mean cost of some random configurations.
    fn typical_cost(&mut self, builder: &Builder<P::State>) -> Result<f64> {
        const SAMPLE: u64 = 1000;
        let cost = |k: u64| {
            let mut dice = TrialKey::new(0, builder.n(), k).start();
            let ring: Vec<_> =
                (0..builder.n()).map(|_| dice.fresh().below(builder.classes() as u32) as Class).collect();
            self.locals(builder, &ring).map(|locals| self.cost(&locals) / SAMPLE as f64)
        };
        (0..SAMPLE).map(cost).sum()
    }

    /// The sets that the scheduler may pick. Where it chooses freely, each has probability 1.
    fn picks(&mut self, builder: &Builder<P::State>, ring: &[Class], enabled: u64) -> Rc<Vec<(u64, f64)>> {
        let (n, count) = (ring.len(), enabled.count_ones());
        if let (Scheduler::Adversary(_), Some(adversary)) = (&self.setup.scheduler, &self.setup.adversary) {
            let (cells, mut picked) = (ring.iter().map(|&class| builder.cell(class)).collect::<Vec<_>>(), Vec::new());
            adversary.pick(&cells, &members(enabled).collect::<Vec<_>>(), &mut picked);
            return Rc::new(vec![(picked.iter().map(|i| 1 << i).sum(), 1.0)]);
        }
        if self.setup.scheduler == Scheduler::RoundRobin {
            let below = enabled & ((1 << builder.memory) - 1);
            return Rc::new(vec![(1 << if below == 0 { enabled } else { below }.ilog2(), 1.0)]);
        }
        let subsets =
            || std::iter::successors(Some(enabled), move |set| Some((set - 1) & enabled).filter(|&set| set != 0));
        let picks = self.picks.entry(enabled).or_insert_with(|| {
            Rc::new(match self.setup.scheduler {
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

    fn expand(&mut self, builder: &mut Builder<P::State>, ring: &[Class]) -> Result<[bool; 3]> {
        let (locals, n, mut counts) = (self.locals(builder, ring)?, ring.len(), Counts::default());
        locals.iter().for_each(|local| Shared::<P>::recount(&mut counts, 0, local.flags));
        let enabled = (0..n).filter(|&i| !locals[i].moves.is_empty()).map(|i| 1 << i).sum();
        if P::ABOUT.needs_a_token && counts[0] == 0 && builder.exclude() {
            return Ok([true; 3]);
        }
        let legitimate = self.setup.model.legitimate(&counts);
        let done = [legitimate, legitimate, legitimate || Shared::<P>::at_milestone(&counts)];
        if legitimate || enabled == 0 {
            return Ok(done);
        }
        builder.afford(self.cost(&locals))?;
        let (chooses, mut next) =
            (matches!(self.setup.scheduler, Scheduler::Worst | Scheduler::WorstCentral), ring.to_vec());
        for &(set, chance) in self.picks(builder, ring, enabled).iter() {
            let (movers, moves): (Vec<usize>, Vec<&[_]>) = members(set).map(|i| (i, &locals[i].moves[..])).unzip();
            builder.reserve(choices(&moves))?;
            for_each_choice(&moves, |places| {
                let mut p = chance;
                next.copy_from_slice(ring);
                for ((&i, moves), &place) in movers.iter().zip(&moves).zip(places) {
                    let ([left, me, right], chance) = moves[place];
                    (next[i], p) = (me, p * chance);
                    if P::ABOUT.reach == Reach::WritesBoth {
                        (next[left_of(i, n)], next[right_of(i, n)]) = (left, right);
                    }
                }
                // An anonymous ring is turned to keep its last mover at place 0.
                match self.setup.scheduler {
                    Scheduler::RoundRobin if P::ABOUT.distinguished => builder.memory = movers[0] as u8,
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
