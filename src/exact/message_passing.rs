//! The graph of a message-passing protocol.

use super::builder::{ADVICE, GraphBuilder, Query};
use super::cells::{CellIndex, CellStep, Chances, Classes, MessageRules};
use super::graph::Graph;
use super::hindsight;
use super::judge::GoalTest;
use super::start::{Drawn, add_start, for_each_permutation};
use super::symmetry::{Class, Marginal, choices, for_each_choice, merged};
use crate::base::error::{Result, require, too_large};
use crate::ir::{DISTURBS, Flags, Position, Totals, recount};
use crate::protocol::left_of;
use smallvec::SmallVec;

/// The graph, and the class of each numbered cell.
pub fn graph(mut question: Query, rules: MessageRules) -> Result<(Graph, CellIndex)> {
    let Query { protocol, scheduler, n, .. } = question;
    let protocol = &protocol.description;
    require!(
        scheduler.longest_delay() == 1,
        "only a synchronous ring is solved or checked, since `{scheduler}` puts too much on each link; sample it with `run`"
    );
    question.options.numbered |= rules.protocol.shape.numbered;
    let mut classes = Classes::new(rules)?;
    question.start = question.start.try_map(|cell| classes.of_cell(cell))?;
    let question = &question;
    let own = protocol.metrics.get(protocol.general_metrics() + question.options.own_metric);
    let metrics = protocol.metrics[..protocol.general_metrics()].iter().chain(own).cloned().zip(0..).collect();
    let mut builder = GraphBuilder::new(question, classes.count(), &[], metrics)?;
    if question.options.everything {
        if classes.possible.is_empty() {
            let name = &protocol.name;
            return Err(too_large!(
                "{name} at n = {n} has more than 2^20 combinations of a state, a timer and a message. {ADVICE}"
            ));
        }
        let any = |&possible: &Class| Marginal::from_iter((0..possible).map(|class| (class, 1.0)));
        builder.add_product(&Vec::from_iter(classes.possible.iter().cycle().take(n).map(any)), 0.0)?;
    } else {
        add_start(&mut builder, question, &mut |builder, drawn| add_drawn(builder, &mut classes, drawn))?;
    }
    let mut explorer = Explorer { question, classes };
    let mut graph = builder.explore(|builder, ring| explorer.expand(builder, ring))?;
    if let Some(quiet_steps) = explorer.classes.rules.protocol.quiet_steps {
        hindsight::settle(&mut graph, quiet_steps, question.options.checks)?;
    }
    Ok((graph, explorer.classes.index))
}

struct Explorer<'a> {
    question: &'a Query<'a>,
    classes: Classes<'a>,
}

impl Explorer<'_> {
    /// Adds the steps from `ring`, and says which rewards are done there. With hindsight that is not known yet, and the graph
    /// is left as [`hindsight::settle`] takes it.
    fn expand(&mut self, builder: &mut GraphBuilder, ring: &[Class]) -> Result<[bool; 3]> {
        let (shape, checks) = (self.classes.rules.protocol.shape, self.question.options.checks);
        let mut totals = Totals::default();
        let mut steps = Vec::new();
        let kinds: SmallVec<[_; 16]> = ring.iter().map(|&class| self.classes.kinds[class as usize].clone()).collect();
        for (i, kind) in kinds.iter().enumerate() {
            match &kind.behaviours[i % kind.behaviours.len()] {
                Ok(behaviour) => {
                    recount(&mut totals.counts[..shape.counts], 0, behaviour.flags | Flags::from(kind.receives));
                    totals.sums.iter_mut().zip(&behaviour.summands).for_each(|(sum, summand)| *sum += summand);
                    steps.push(&behaviour.steps[..]);
                }
                Err(rule_error) if checks => builder.note_rule_error(rule_error.clone()),
                Err(rule_error) => return Err(rule_error.clone().into()),
            }
        }
        let judge = GoalTest {
            question: self.question,
            shape,
            evaluate: &|condition| self.classes.rules.protocol.rules.evaluate(condition, &totals),
        };
        judge.observe(builder)?;
        let holds = judge.is_legitimate(builder)?;
        let needs_hindsight = self.classes.rules.protocol.quiet_steps.is_some();
        let legitimate = holds && !needs_hindsight;
        let own_is_done = judge.own_is_done(builder)?;
        if steps.len() == ring.len() && (checks || !legitimate) {
            self.add_edges(builder, &steps, holds && needs_hindsight)?;
        }
        Ok([legitimate, holds, own_is_done || legitimate])
    }

    /// Where the ring `may_be_quiet`, a step that does not disturb has no reward of steps.
    fn add_edges(
        &mut self,
        builder: &mut GraphBuilder,
        steps: &[&[(CellStep, f64)]],
        may_be_quiet: bool,
    ) -> Result<()> {
        builder.reserve(choices(steps))?;
        // The bit of a rule's tags that the third reward counts, unless that counts the steps to a milestone.
        let tag = self.question.options.own_metric.checked_sub(self.classes.rules.protocol.shape.milestones);
        let (n, empty_link) = (steps.len(), self.classes.rules.numbers.empty_link);
        let mut next = vec![0; n];
        for_each_choice(steps, |places| {
            let (mut chance, mut is_quiet) = (1.0, may_be_quiet);
            let (mut messages, mut own_reward) = (0, u8::from(tag.is_none()));
            for i in 0..n {
                let ((step, p), left) = (steps[i][places[i]], left_of(i, n));
                next[i] = self.classes.of(step.state, steps[left][places[left]].0.sent)?;
                chance *= p;
                is_quiet &= step.tags & DISTURBS == 0;
                messages += u8::from(step.sent != empty_link);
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
fn add_drawn(builder: &mut GraphBuilder, classes: &mut Classes, drawn: Drawn) -> Result<()> {
    let n = builder.n();
    let mut at_random = vec![Marginal::new(); n];
    for i in (0..n).filter(|&i| drawn.of(i).is_none()) {
        let [states, links] = classes.rules.alone(i)?;
        builder.afford(states.len() as f64 * links.len() as f64)?;
        let cells = states.iter().flat_map(|&(state, p)| links.iter().map(move |&(link, q)| (state, link, p * q)));
        let cells = cells.map(|(state, link, chance)| Ok((classes.of(state, link)?, chance)));
        at_random[i] = merged(cells.collect::<Result<Vec<_>>>()?.into_iter());
    }
    let Some(named) = drawn.named else { return builder.add_product(&at_random, drawn.weight) };
    for_each_permutation(builder, classes.rules.protocol.rules.shuffles(named), |builder, entries, share| {
        let processor = |i: usize| classes.rules.start(named, Position { i, shuffled: entries[i] as usize });
        let processors = (0..n).map(processor).collect::<Result<Vec<_>>>()?;
        let sent: Vec<Chances<u64>> =
            processors.iter().map(|own| merged(own.iter().map(|&((_, sent), chance)| (sent, chance)))).collect();
        builder.afford(choices(&sent))?;
        let mut marginals = |places: &[usize]| -> Result<Vec<Marginal>> {
            let marginal = |i: usize| {
                let left = left_of(i, n);
                let ((own, total), (received, _)) = (sent[i][places[i]], sent[left][places[left]]);
                let fitting = processors[i].iter().filter(|((_, sent), _)| *sent == own);
                let given = fitting.map(|&((state, _), chance)| Ok((classes.of(state, received)?, chance / total)));
                Ok(if drawn.of(i).is_some() {
                    merged(given.collect::<Result<Vec<_>>>()?.into_iter())
                } else {
                    at_random[i].clone()
                })
            };
            (0..n).map(marginal).collect()
        };
        // Counting the configurations is far quicker than listing them, so a start that has too many is refused first.
        let mut count = 0.0;
        for_each_choice(&sent, |places| {
            count += choices(&marginals(places)?);
            builder.afford(count)
        })?;
        for_each_choice(&sent, |places| {
            let chance: f64 = sent.iter().zip(places).map(|(own, &place)| own[place].1).product();
            builder.add_product(&marginals(places)?, drawn.weight * share * chance)
        })
    })
}
