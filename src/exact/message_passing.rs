//! The graph of a message-passing protocol.
//!
//! A cell matters only through its next step and what it adds to the totals, so cells that are alike in those are one class:
//! a leader that receives a message, say, whatever their two counters.

use super::builder::{Builder, Question, bits};
use super::classes::{Class, Marginal, choices, for_each_choice, merged};
use super::graph::Graph;
use super::hindsight;
use super::judge::Judge;
use super::start::{Drawn, add_start, for_each_permutation};
use crate::error::{Result, require};
use crate::protocol::{
    Checked, Condition, DISTURBS, Flags, NamedStart, Number, Seat, Shape, Tags, Totals, left_of, recount,
};
use rustc_hash::FxHashMap;

/// Some values with their probabilities.
pub type Chances<T> = Vec<(T, f64)>;

/// An outcome of a cell's step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Step {
    pub state: Number,
    pub sent: Number,
    pub tags: Tags,
}

/// What a cell adds to the totals, its message apart, and what it does.
#[derive(Clone, Default)]
pub struct Behaviour {
    pub flags: Flags,
    pub summands: Vec<i64>,
    pub steps: Chances<Step>,
}

/// The rules, over numbered states and numbered contents of a link. A cell's number is that of its state times the links,
/// plus that of its link.
pub trait NumberedMessages {
    fn shape(&self) -> Shape;
    fn states(&self) -> usize;
    fn links(&self) -> usize;
    /// The number of an empty link.
    fn silence(&self) -> Option<Number>;
    /// So many states, the first, are those that the start `random` may draw. The others count as possible only if a step
    /// leads to one.
    fn usual_states(&self) -> usize {
        self.states()
    }

    /// A bug matters only if the ring comes to it.
    fn behaviour(&mut self, i: usize, state: Number, received: Number) -> Result<Checked<Behaviour>>;
    fn evaluate(&self, condition: Condition, totals: &Totals) -> Checked<i64>;
    /// There are some if a ring is legitimate only once no bad step can follow; see [`hindsight`].
    fn quiet_steps(&self) -> Option<u64>;

    /// Processor `i` as a fault leaves it: its state and, independently, what it is about to receive.
    fn alone(&mut self, i: usize) -> Result<[Chances<Number>; 2]>;
    fn shuffles(&self, _: &NamedStart) -> bool {
        false
    }
    /// A processor of a named start, with what it has sent.
    fn start(&mut self, named: &NamedStart, seat: Seat) -> Result<Chances<(Number, Number)>>;
}

struct Classes {
    /// For each class, whether it receives a message, and its behaviour at each place that the rules can tell apart.
    behaviours: Vec<(bool, Vec<Checked<Behaviour>>)>,
    of_cells: Vec<Class>,
    links: usize,
    /// So many, the first, make up every configuration.
    possible: usize,
}

impl Classes {
    fn new(question: &Question, rules: &mut dyn NumberedMessages) -> Result<Self> {
        let (links, usual) = (rules.links(), rules.usual_states() as Number);
        let places = if rules.shape().numbered { question.n } else { 1 };
        let mut classes = Self { behaviours: Vec::new(), of_cells: Vec::new(), links, possible: 0 };
        let mut known = FxHashMap::default();
        let mut leaves_the_usual = false;
        for state in 0..rules.states() as Number {
            for received in 0..links as Number {
                let receives = Some(received) != rules.silence();
                let at_places = (0..places).map(|i| rules.behaviour(i, state, received)).collect::<Result<Vec<_>>>()?;
                let mut steps = at_places.iter().flatten().flat_map(|behaviour| &behaviour.steps);
                leaves_the_usual |= state < usual && steps.any(|(step, _)| step.state >= usual);
                let key: Vec<_> =
                    at_places.iter().map(|behaviour| behaviour.clone().map(Behaviour::into_key)).collect();
                let class = *known.entry((key, receives)).or_insert_with(|| {
                    classes.behaviours.push((receives, at_places));
                    classes.behaviours.len() - 1
                });
                classes.of_cells.push(class as Class);
            }
            if state < usual || leaves_the_usual {
                classes.possible = classes.behaviours.len();
            }
        }
        bits(&question.protocol.name, question.n, classes.behaviours.len() as u64).map(|_| classes)
    }

    fn of(&self, state: Number, received: Number) -> Class {
        self.of_cells[state as usize * self.links + received as usize]
    }
}

impl Behaviour {
    fn into_key(self) -> impl Eq + std::hash::Hash {
        let steps: Vec<_> = self.steps.into_iter().map(|(step, chance)| (step, chance.to_bits())).collect();
        (self.flags, self.summands, steps)
    }
}

/// The graph, and the class of each numbered cell.
pub fn graph(mut question: Question, rules: &mut dyn NumberedMessages) -> Result<(Graph, Vec<Class>)> {
    let Question { protocol, scheduler, n, .. } = question;
    require!(
        scheduler.longest_delay() == 1,
        "only a synchronous ring is solved or checked, since `{scheduler}` puts too much on each link; sample it with `run`"
    );
    question.options.numbered |= rules.shape().numbered;
    let question = &question;
    let classes = Classes::new(question, rules)?;
    let own = protocol.metrics.get(protocol.general_metrics() + question.options.own_metric);
    let metrics = protocol.metrics[..protocol.general_metrics()].iter().chain(own).cloned().zip(0..).collect();
    let mut builder = Builder::new(question, classes.behaviours.len(), &[], metrics)?;
    if question.options.everything {
        let any: Marginal = (0..classes.possible).map(|class| (class as Class, 1.0)).collect();
        builder.add_product(&vec![any; n], 0.0)?;
    } else {
        add_start(&mut builder, question, &|cell| classes.of_cells[cell as usize], &mut |builder, drawn| {
            add_drawn(builder, rules, &classes, drawn)
        })?;
    }

    let explorer = Explorer { question, rules, classes: &classes };
    let mut graph = builder.explore(|builder, ring| explorer.expand(builder, ring))?;
    if let Some(quiet_steps) = rules.quiet_steps() {
        hindsight::settle(&mut graph, quiet_steps, question.options.checks)?;
    }
    Ok((graph, classes.of_cells))
}

struct Explorer<'a> {
    question: &'a Question<'a>,
    rules: &'a dyn NumberedMessages,
    classes: &'a Classes,
}

impl Explorer<'_> {
    /// Adds the steps from `ring`, and says which rewards are done there. With hindsight that is not known yet, and the graph
    /// is left as [`hindsight::settle`] takes it.
    fn expand(&self, builder: &mut Builder, ring: &[Class]) -> Result<[bool; 3]> {
        let (shape, checks) = (self.rules.shape(), self.question.options.checks);
        let mut totals = Totals::default();
        let mut steps = Vec::new();
        for (i, &class) in ring.iter().enumerate() {
            let (receives, at_places) = &self.classes.behaviours[usize::from(class)];
            match &at_places[i % at_places.len()] {
                Ok(behaviour) => {
                    recount(&mut totals.counts[..shape.counts], 0, behaviour.flags | Flags::from(*receives));
                    totals.sums.iter_mut().zip(&behaviour.summands).for_each(|(sum, summand)| *sum += summand);
                    steps.push(&behaviour.steps[..]);
                }
                Err(bug) if checks => builder.note_bug(bug.clone()),
                Err(bug) => return Err(bug.clone().into()),
            }
        }
        let judge =
            Judge { question: self.question, shape, evaluate: &|condition| self.rules.evaluate(condition, &totals) };
        judge.observe(builder)?;
        let holds = judge.is_legitimate(builder)?;
        let needs_hindsight = self.rules.quiet_steps().is_some();
        let legitimate = holds && !needs_hindsight;
        if steps.len() == ring.len() && (checks || !legitimate) {
            self.add_edges(builder, &steps, holds && needs_hindsight)?;
        }
        Ok([legitimate, holds, judge.own_is_done(builder)? || legitimate])
    }

    /// Where the ring `may_be_quiet`, a step that does not disturb has no reward of steps.
    fn add_edges(&self, builder: &mut Builder, steps: &[&[(Step, f64)]], may_be_quiet: bool) -> Result<()> {
        builder.reserve(choices(steps))?;
        // The bit of a rule's tags that the third reward counts, unless that counts the steps to a milestone.
        let tag = self.question.options.own_metric.checked_sub(self.rules.shape().milestones);
        let (n, silence) = (steps.len(), self.rules.silence());
        let mut next = vec![0; n];
        for_each_choice(steps, |places| {
            let (mut chance, mut is_quiet) = (1.0, may_be_quiet);
            let (mut messages, mut own_reward) = (0, u8::from(tag.is_none()));
            for i in 0..n {
                let ((step, p), left) = (steps[i][places[i]], left_of(i, n));
                next[i] = self.classes.of(step.state, steps[left][places[left]].0.sent);
                chance *= p;
                is_quiet &= step.tags & DISTURBS == 0;
                messages += u8::from(Some(step.sent) != silence);
                own_reward += tag.map_or(0, |tag| (step.tags >> tag & 1) as u8);
            }
            builder.add_edge(&next, chance, [u8::from(!is_quiet), messages, own_reward]);
            Ok(())
        })?;
        builder.end_action(0);
        Ok(())
    }
}

/// A processor that is drawn at random comes with the message that it is about to receive. A named start ties a
/// processor to what it has *sent*, so its cells are independent only once the messages are fixed.
fn add_drawn(builder: &mut Builder, rules: &mut dyn NumberedMessages, classes: &Classes, drawn: Drawn) -> Result<()> {
    let n = builder.n();
    let mut at_random = vec![Marginal::new(); n];
    for i in (0..n).filter(|&i| drawn.of(i).is_none()) {
        let [states, links] = rules.alone(i)?;
        let cells =
            states.iter().flat_map(|&(state, p)| links.iter().map(move |&(link, q)| (classes.of(state, link), p * q)));
        at_random[i] = merged(cells);
    }
    let Some(named) = drawn.named else { return builder.add_product(&at_random, drawn.weight) };
    for_each_permutation(builder, rules.shuffles(named), |builder, entries, share| {
        let processor = |i: usize| rules.start(named, Seat { i, shuffled: entries[i] as usize });
        let processors = (0..n).map(processor).collect::<Result<Vec<_>>>()?;
        let sent: Vec<Chances<Number>> =
            processors.iter().map(|own| merged(own.iter().map(|&((_, sent), chance)| (sent, chance)))).collect();
        builder.afford(choices(&sent))?;
        let marginals = |places: &[usize]| -> Vec<Marginal> {
            let marginal = |i: usize| {
                let left = left_of(i, n);
                let ((own, total), (received, _)) = (sent[i][places[i]], sent[left][places[left]]);
                let fitting = processors[i].iter().filter(|((_, sent), _)| *sent == own);
                let given = fitting.map(|&((state, _), chance)| (classes.of(state, received), chance / total));
                if drawn.of(i).is_some() { merged(given) } else { at_random[i].clone() }
            };
            (0..n).map(marginal).collect()
        };
        // Counting the configurations is far quicker than listing them, so a start that has too many is refused first.
        let mut count = 0.0;
        for_each_choice(&sent, |places| {
            count += choices(&marginals(places));
            builder.afford(count)
        })?;
        for_each_choice(&sent, |places| {
            let chance: f64 = sent.iter().zip(places).map(|(own, &place)| own[place].1).product();
            builder.add_product(&marginals(places), drawn.weight * share * chance)
        })
    })
}
