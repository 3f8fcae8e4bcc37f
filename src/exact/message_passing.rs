//! The graph of a message-passing protocol.
//!
//! A cell matters only through its next step, so cells whose steps are alike are one class: a leader that receives
//! a message, say, whatever their two counters.

use super::builder::{Builder, Question};
use super::classes::{Class, Marginal, choices, for_each_choice, merged};
use super::graph::Graph;
use super::start::{Drawn, add_start};
use crate::Result;
use crate::protocol::{Event, NamedStart, Number, left_of};
use rustc_hash::FxHashMap;

/// An outcome of a cell's step.
#[derive(Clone, Copy)]
pub struct Step {
    pub state: Number,
    pub sent: Number,
    pub event: Event,
    pub chance: f64,
}

/// The rules, over numbered states and numbered contents of a link.
pub trait NumberedMessages {
    fn steps(&self, state: Number, received: Number) -> Result<Vec<Step>>;
    fn is_leader(&self, state: Number) -> bool;
    /// The number of an empty link.
    fn silence(&self) -> Option<Number>;
    /// Processor `i` of a named start, with what it has sent.
    fn start(&self, named: &NamedStart, i: usize) -> Result<Vec<((Number, Number), f64)>>;
}

/// What the cells of a class do.
struct Behaviour {
    steps: Vec<Step>,
    receives: bool,
    leads: bool,
}

struct Classes {
    behaviours: Vec<Behaviour>,
    /// The class of each cell. A cell's number is that of its state times `links`, plus that of its link.
    of_cells: Vec<Class>,
    links: usize,
}

impl Classes {
    fn new(rules: &dyn NumberedMessages, states: usize, links: usize) -> Result<Self> {
        let mut classes = Self { behaviours: Vec::new(), of_cells: Vec::new(), links };
        let mut known = FxHashMap::default();
        for state in 0..states as Number {
            for received in 0..links as Number {
                let steps = rules.steps(state, received)?;
                let (receives, leads) = (Some(received) != rules.silence(), rules.is_leader(state));
                let outcomes: Vec<_> =
                    steps.iter().map(|step| (step.state, step.sent, step.event, step.chance.to_bits())).collect();
                let class = *known.entry((outcomes, receives, leads)).or_insert_with(|| {
                    classes.behaviours.push(Behaviour { steps, receives, leads });
                    classes.behaviours.len() - 1
                });
                // The builder refuses more classes than this type holds.
                classes.of_cells.push(class as Class);
            }
        }
        Ok(classes)
    }

    fn of(&self, state: Number, received: Number) -> Class {
        self.of_cells[state as usize * self.links + received as usize]
    }
}

/// The graph, and the class of each numbered cell. `states` and `links` have their chances in the start `random`.
pub fn graph(
    question: &Question,
    rules: &dyn NumberedMessages,
    states: &[f64],
    links: &[f64],
) -> Result<(Graph, Vec<Class>)> {
    let classes = Classes::new(rules, states.len(), links.len())?;
    let metrics = question.protocol.metrics.iter().cloned().zip(0..).collect();
    let mut builder = Builder::new(question, classes.behaviours.len(), &[], metrics)?;
    let chances = states.iter().flat_map(|state| links.iter().map(move |link| state * link));
    let any_cell = merged(classes.of_cells.iter().copied().zip(chances));
    add_start(&mut builder, question, &|cell| classes.of_cells[cell as usize], &mut |builder, drawn| {
        add_drawn(builder, rules, &classes, &any_cell, drawn)
    })?;

    let silence = rules.silence();
    let mut graph = builder.explore(|builder, ring| expand(builder, &classes, silence, ring))?;
    // So far `done` marks what may be legitimate. It is so only if no step leads out of those states.
    loop {
        let leaves = |&state: &usize| graph.done[state][0] && graph.successors(state).any(|next| !graph.done[next][0]);
        let leaving: Vec<usize> = (0..graph.states()).filter(leaves).collect();
        if leaving.is_empty() {
            return Ok((graph, classes.of_cells));
        }
        leaving.into_iter().for_each(|state| graph.done[state] = [false; 3]);
    }
}

/// Adds the steps from `ring`, and says whether it has one leader, one message, and no disturbance next.
fn expand(builder: &mut Builder, classes: &Classes, silence: Option<Number>, ring: &[Class]) -> Result<[bool; 3]> {
    let behaviours = || ring.iter().map(|&class| &classes.behaviours[usize::from(class)]);
    let steps: Vec<&[Step]> = behaviours().map(|behaviour| &behaviour.steps[..]).collect();
    builder.reserve(choices(&steps))?;
    let (n, mut next) = (ring.len(), ring.to_vec());
    for_each_choice(&steps, |places| {
        let (mut chance, mut messages, mut timeouts) = (1.0, 0, 0);
        for i in 0..n {
            let (step, left) = (steps[i][places[i]], left_of(i, n));
            next[i] = classes.of(step.state, steps[left][places[left]].sent);
            chance *= step.chance;
            messages += u8::from(Some(step.sent) != silence);
            timeouts += u8::from(step.event == Event::TimeOut);
        }
        builder.add_edge(&next, chance, [1, messages, timeouts]);
        Ok(())
    })?;
    builder.end_action(0);
    let pair =
        behaviours().filter(|cell| cell.receives).count() == 1 && behaviours().filter(|cell| cell.leads).count() == 1;
    Ok([pair && steps.iter().copied().flatten().all(|step| step.event == Event::Quiet); 3])
}

/// A processor that is drawn at random comes with the message that it is about to receive. A named start ties a
/// processor to what it has *sent*, so its cells are independent only once the messages are fixed.
fn add_drawn(
    builder: &mut Builder,
    rules: &dyn NumberedMessages,
    classes: &Classes,
    any_cell: &Marginal,
    drawn: Drawn,
) -> Result<()> {
    let n = builder.n();
    let Some(named) = drawn.named else { return builder.add_product(&vec![any_cell.clone(); n], drawn.weight) };
    let processors = (0..n).map(|i| rules.start(named, i)).collect::<Result<Vec<_>>>()?;
    let sent: Vec<Vec<(Number, f64)>> =
        processors.iter().map(|own| merged(own.iter().map(|&((_, sent), chance)| (sent, chance)))).collect();
    builder.afford(choices(&sent))?;
    for_each_choice(&sent, |places| {
        let sent_by = |i: usize| sent[i][places[i]];
        let marginal = |i: usize| {
            let ((own, total), (received, _)) = (sent_by(i), sent_by(left_of(i, n)));
            let fitting = processors[i].iter().filter(|((_, sent), _)| *sent == own);
            let given = fitting.map(|&((state, _), chance)| (classes.of(state, received), chance / total));
            if drawn.of(i).is_some() { merged(given) } else { any_cell.clone() }
        };
        let chance: f64 = (0..n).map(|i| sent_by(i).1).product();
        builder.add_product(&(0..n).map(marginal).collect::<Vec<_>>(), drawn.weight * chance)
    })
}
