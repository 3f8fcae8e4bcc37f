//! The chain of a message-passing protocol.
//!
//! A cell matters only through its next step, so cells whose steps are alike are one class: a producer that receives
//! an envelope, say, whatever the two counts. At n = 4 that leaves Higham-Myers 24 of its 144 cells.

use super::chain::{Builder, check_size, unknown};
use super::symmetry::merged;
use super::{Chain, Class, Marginal, Options, Solve, add_start, choices, for_each_choice};
use crate::engine::Setup;
use crate::error::Result;
use crate::protocol::{Event, MessagePassing, Model, NamedStart, Passing, left_of};
use crate::random::outcomes;
use crate::scheduler::Scheduler;
use rustc_hash::FxHashMap;

/// An outcome of a cell's step: the places of its new state and of what it sends, the event, and the probability.
type Step = (usize, usize, Event, f64);

impl<P: MessagePassing> Solve for Passing<P> {
    fn chain(setup: &Setup<Self>, options: Options) -> Result<Chain<Self::Cell>> {
        let (model, n, name) = (&*setup.model, setup.model.n, P::ABOUT.name);
        check_size(name, n)?;
        let (states, messages) = (model.all_states(), model.all_messages());
        let state_places: FxHashMap<_, _> = states.iter().map(|pair| pair.0).zip(0..).collect();
        let message_places: FxHashMap<_, _> = messages.iter().map(|pair| pair.0).zip(0..).collect();
        let (mut cells, mut classes, mut steps, mut known) =
            (vec![], FxHashMap::default(), vec![], FxHashMap::default());
        let mut table = Vec::new();
        for cell in states.iter().flat_map(|state| messages.iter().map(|message| (state.0, message.0))) {
            let step = |((state, sent, event), p): ((P::State, _, _), f64)| -> Result<Step> {
                let state = *state_places.get(&state).ok_or_else(|| unknown(name, &state))?;
                Ok((state, *message_places.get(&sent).ok_or_else(|| unknown(name, &sent))?, event, p))
            };
            let own = outcomes(|dice| model.rules.step(cell.0, cell.1, dice))
                .into_iter()
                .map(step)
                .collect::<Result<Vec<_>>>()?;
            let behaviour: Vec<_> =
                own.iter().map(|&(state, sent, event, p)| (state, sent, event, p.to_bits())).collect();
            let class = *known.entry((behaviour, model.holdings(&[cell], 0))).or_insert_with(|| {
                cells.push(cell);
                steps.push(own);
                cells.len() - 1
            });
            classes.insert(cell, class);
            table.push(class as Class);
        }
        let holdings: Vec<u8> = (0..cells.len()).map(|class| model.holdings(&cells, class)).collect();
        let mut builder = Builder::new((name, n), (cells, classes), options, &[])?;
        add_start(&mut builder, &setup.start, |builder, named, random, weight| {
            add_drawn(model, builder, named, random, weight)
        })?;

        // Until the end, `done` marks what may be legitimate: one leader, one message, and no disturbance next.
        let (mut next, silence) = (vec![0; n], message_places.get(&None).copied());
        let mut chain = builder.explore(|builder, ring| {
            let own: Vec<&[Step]> = ring.iter().map(|&class| &steps[usize::from(class)][..]).collect();
            builder.reserve(choices(&own))?;
            for_each_choice(&own, |places| {
                let (mut p, mut rewards) = (1.0, [1, 0, 0]);
                for i in 0..n {
                    let ((state, sent, event, chance), left) = (own[i][places[i]], left_of(i, n));
                    next[i] = table[state * messages.len() + own[left][places[left]].1];
                    p *= chance;
                    rewards[1] += u8::from(Some(sent) != silence);
                    rewards[2] += u8::from(event == Event::TimeOut);
                }
                builder.add_edge(&next, p, rewards);
                Ok(())
            })?;
            builder.end_action(0);
            let one = |what: u8| ring.iter().filter(|&&class| holdings[usize::from(class)] & what != 0).count() == 1;
            Ok([one(1) && one(2) && own.iter().copied().flatten().all(|step| step.2 == Event::Quiet); 3])
        })?;
        while let Some(doomed) = Some(leaving(&chain)).filter(|doomed| !doomed.is_empty()) {
            doomed.into_iter().for_each(|state| chain.done[state] = [false; 3]);
        }
        Ok(chain)
    }

    fn determined(_: &Scheduler) -> Vec<(&'static str, usize)> {
        Self::metrics().into_iter().zip(0..).collect()
    }
}

/// The states marked as legitimate from which a step can lead to one that is not.
fn leaving<Cell: crate::protocol::Value>(chain: &Chain<Cell>) -> Vec<usize> {
    (0..chain.states())
        .filter(|&state| chain.done[state][0] && chain.successors(state).any(|next| !chain.done[next][0]))
        .collect()
}

/// Adds a start in which the processors in `random` are drawn at random, each with the message that it is about to
/// receive, and the others by `named`. A named start ties a processor to what it has *sent*, so the cells are
/// independent only once the messages are fixed.
fn add_drawn<P: MessagePassing>(
    model: &Passing<P>,
    builder: &mut Builder<(P::State, Option<P::Message>)>,
    named: Option<&NamedStart>,
    random: u64,
    weight: f64,
) -> Result<()> {
    let n = model.n;
    let classes = |builder: &Builder<_>, cells: Vec<(_, f64)>| -> Result<Marginal> {
        Ok(merged(
            cells.iter().map(|(cell, p)| Ok((builder.class(cell)?, *p))).collect::<Result<Vec<_>>>()?.into_iter(),
        ))
    };
    let any_cell = classes(builder, outcomes(|dice| model.random_cell(dice)))?;
    let Some(named) = named else { return builder.add_product(&vec![any_cell; n], weight) };
    let drawn: Vec<_> = (0..n).map(|i| outcomes(|dice| model.rules.start(named, i, dice))).collect();
    let sent: Vec<_> = (0..n).map(|i| outcomes(|dice| model.rules.start(named, i, dice).1)).collect();
    builder.afford(choices(&sent))?;
    for_each_choice(&sent, |places| {
        let marginal = |i: usize| {
            let ((own, p), received) = (sent[i][places[i]], sent[left_of(i, n)][places[left_of(i, n)]].0);
            let given = drawn[i]
                .iter()
                .filter(|((_, sent), _)| *sent == own)
                .map(|&((state, _), q)| ((state, received), q / p));
            if random >> i & 1 == 1 { Ok(any_cell.clone()) } else { classes(builder, given.collect()) }
        };
        let p: f64 = sent.iter().zip(places).map(|(sent, &place)| sent[place].1).product();
        builder.add_product(&(0..n).map(marginal).collect::<Result<Vec<_>>>()?, weight * p)
    })
}
