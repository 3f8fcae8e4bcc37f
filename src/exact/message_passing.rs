//! The graph of a message-passing protocol.

use super::builder::{ADVICE, GraphBuilder, Query};
use super::cells::{CellIndex, CellKey, CellStep, Chances, Classes, MessageRules};
use super::graph::{Decision, Graph, Rewards};
use super::judge::GoalTest;
use super::start::{Drawn, Origin, add_start};
use super::symmetry::{Class, Marginal, choices, for_each_choice, merged};
use crate::base::error::{Result, require, too_large};
use crate::ir::{DISTURBS, Position, Totals};
use crate::protocol::{left_of, right_of};
use smallvec::SmallVec;

/// The graph, and the class of each cell.
pub fn graph(mut question: Query, rules: MessageRules) -> Result<(Graph, CellIndex)> {
    let Query { protocol, scheduler, n, .. } = question;
    let protocol = &protocol.description;
    require!(
        scheduler.longest_delay() == 1,
        "only a synchronous ring is solved or checked, since `{scheduler}` puts too much on each link; sample it with `run`"
    );
    question.options.numbered |= rules.protocol.shape.numbered;
    let mut classes = Classes::new(rules)?;

    let question = &question;
    let own = protocol.metrics.get(protocol.general_metrics() + question.options.own_metric);
    let metrics = protocol.metrics[..protocol.general_metrics()].iter().chain(own).cloned().zip(0..).collect();
    let mut builder = GraphBuilder::new(question, classes.count(), &[], metrics)?;
    if question.options.everything && classes.possible.is_empty() {
        let name = &protocol.name;
        return Err(too_large!(
            "{name} at n = {n} has more than 2^20 combinations of a state, a timer and a message. {ADVICE}"
        ));
    }
    add_start(&mut builder, question, &mut |builder, drawn| add_drawn(builder, &mut classes, drawn))?;
    let mut explorer = Explorer { question, classes };
    let graph = builder.explore(|builder, ring| explorer.expand(builder, ring))?;
    Ok((graph, explorer.classes.index))
}

struct Explorer<'a> {
    question: &'a Query<'a>,
    classes: Classes<'a>,
}

impl Explorer<'_> {
    /// Adds the steps from `ring`, and says which rewards are done there. With hindsight that is not known yet, and the graph
    /// is left as `hindsight.rs` takes it.
    fn expand(&mut self, builder: &mut GraphBuilder, ring: &[Class]) -> Result<[bool; 3]> {
        let checks = self.question.options.checks;
        let mut totals = Totals::default();
        let mut steps = Vec::new();
        let kinds: SmallVec<[_; 16]> = ring.iter().map(|&class| self.classes.kinds[class as usize].clone()).collect();
        for (i, kind) in kinds.iter().enumerate() {
            match kind.at(i) {
                Ok(behaviour) => {
                    behaviour.add_to(&mut totals);
                    steps.push(&behaviour.steps[..]);
                }
                Err(rule_error) if checks => builder.note_rule_error(rule_error.clone()),
                Err(rule_error) => return Err(rule_error.clone().into()),
            }
        }
        if kinds.iter().any(|kind| kind.has_a_queue) {
            builder.note_unwritten();
        }
        let judge = GoalTest { question: self.question, totals: &totals };
        judge.observe(builder)?;
        let holds = judge.is_legitimate(builder)?;
        let needs_hindsight = self.classes.rules.protocol.quiet_steps.is_some();
        let legitimate = holds && !needs_hindsight;
        let own_is_done = judge.own_is_done(builder, holds)?;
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
        let (n, numbers, question) = (steps.len(), self.classes.rules.numbers, self.question);
        let mut next = vec![0; n];
        for_each_choice(steps, |places| {
            let (mut chance, mut is_quiet) = (1.0, may_be_quiet);
            let (mut messages, mut own) = (0u32, question.own_gain_of_a_step());
            let step_of = |i: usize| &steps[i][places[i]].0;
            for i in 0..n {
                let (step, p) = &steps[i][places[i]];
                let arriving = [step_of(left_of(i, n)).sent[0], step_of(right_of(i, n)).sent[1]];
                let links = [numbers.joined(step.kept[0], arriving[0])?, numbers.joined(step.kept[1], arriving[1])?];
                next[i] = self.classes.of(CellKey { state: step.state, links })?;
                chance *= p;
                messages += u32::from(step.messages);
                for tags in step.tags.into_iter().filter(|&tags| tags != 0) {
                    is_quiet &= tags & DISTURBS == 0;
                    own += question.own_gain(tags);
                }
            }
            let moves =
                messages.try_into().map_err(|_| too_large!("a step sends too many messages to be solved. {ADVICE}"))?;
            builder.add_edge(&next, chance, Rewards { steps: u8::from(!is_quiet), moves, own });
            Ok(())
        })?;
        builder.end_action(Decision::default());
        Ok(())
    }
}

/// A named start ties a processor to what it has *sent*, so its cells are independent only once the messages are fixed. Any other
/// processor comes with the messages that it is about to receive.
fn add_drawn(builder: &mut GraphBuilder, classes: &mut Classes, drawn: Drawn) -> Result<()> {
    let n = builder.n();
    let apart = drawn.positions.iter().map(|&position| marginal(builder, classes, drawn.of(position.i), position));
    let apart = apart.collect::<Result<Vec<_>>>()?;
    let Origin::Named(named) = drawn.origin else { return add_product(builder, classes, &apart, drawn.weight) };
    let processors =
        drawn.positions.iter().map(|&position| classes.rules.start(named, position)).collect::<Result<Vec<_>>>()?;
    let sent: Vec<Chances<[u64; 2]>> =
        processors.iter().map(|own| merged(own.iter().map(|&(key, chance)| (key.links, chance)))).collect();
    builder.afford(choices(&sent))?;
    let marginals = |classes: &mut Classes, places: &[usize]| -> Result<Vec<Marginal>> {
        let sent_by = |i: usize| sent[i][places[i]];
        let marginal = |i: usize| {
            if !matches!(drawn.of(i), Origin::Named(_)) {
                return Ok(apart[i].clone());
            }
            let ((own, total), links) = (sent_by(i), [sent_by(left_of(i, n)).0[0], sent_by(right_of(i, n)).0[1]]);
            let fitting = processors[i].iter().filter(|(key, _)| key.links == own);
            let given = fitting.map(|&(key, chance)| Ok((classes.of(CellKey { links, ..key })?, chance / total)));
            Ok(merged(given.collect::<Result<Vec<_>>>()?.into_iter()))
        };
        (0..n).map(marginal).collect()
    };
    // Counting the configurations is far quicker than listing them, so a start that has too many is refused first.
    let mut count = 0.0;
    for_each_choice(&sent, |places| {
        count += choices(&marginals(classes, places)?);
        builder.afford(count)
    })?;
    for_each_choice(&sent, |places| {
        let chance: f64 = sent.iter().zip(places).map(|(own, &place)| own[place].1).product();
        let marginals = marginals(classes, places)?;
        add_product(builder, classes, &marginals, drawn.weight * chance)
    })
}

/// The classes of a processor that does not depend on its neighbours. One of a named start has none.
fn marginal(builder: &GraphBuilder, classes: &mut Classes, origin: Origin, position: Position) -> Result<Marginal> {
    let MessageRules { protocol, numbers, .. } = classes.rules;
    Ok(match origin {
        Origin::Named(_) => Marginal::new(),
        Origin::Given(ring) => vec![(classes.of(numbers.key(ring[position.i]))?, 1.0)],
        Origin::Any => {
            let constants =
                |class: Class| protocol.layout.constants_of(numbers.cell(classes.index.examples[class as usize]).state);
            let possible = 0..classes.possible[position.i % classes.possible.len()];
            possible.filter(|&class| constants(class) == position.constants).map(|class| (class, 1.0)).collect()
        }
        Origin::Random => {
            let (states, links) = classes.rules.alone(position)?;
            builder.afford(states.len() as f64 * links.len() as f64)?;
            let cells = states
                .iter()
                .flat_map(|&(state, p)| links.iter().map(move |&(links, q)| (CellKey { state, links }, p * q)));
            merged(cells.map(|(key, chance)| Ok((classes.of(key)?, chance))).collect::<Result<Vec<_>>>()?.into_iter())
        }
    })
}

fn add_product(builder: &mut GraphBuilder, classes: &Classes, marginals: &[Marginal], weight: f64) -> Result<()> {
    let protocol = classes.rules.protocol;
    let has_assumptions = protocol.description.has_assumptions();
    // A configuration with an error is kept, so that the error is reported.
    let admits = |ring: &[Class]| classes.totals(ring).and_then(|totals| protocol.admits_totals(&totals)) != Ok(false);
    builder.add_product(marginals, weight, &mut |ring| Ok(!has_assumptions || admits(ring)))
}
