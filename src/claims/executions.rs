//! Every execution of Higham and Myers' protocol on one ring, and questions about them all.
//!
//! Time t is the configuration after t steps. The configurations possible at a time only shrink as it grows, so what
//! holds of all those at time 3n holds for every r >= 3n.

use super::claim::{Example, Finding};
use crate::base::error::Result;
use crate::exact::{Chain, Options};
use crate::experiment::{Scheduler, Setup};
use crate::papers::higham_myers::{Envelope, Processor};
use crate::protocol::{Event, MessagePassing, MessagePassingAdapter};
use crate::random::{TrialKey, outcomes};
use std::sync::Arc;

pub type CellWithEnvelope = (Processor, Option<Envelope>);

/// Rules over Higham and Myers' states and messages: theirs, or broken ones that show that the checks can fail.
pub trait Variant: MessagePassing<State = Processor, Message = Envelope> {}

impl<P: MessagePassing<State = Processor, Message = Envelope>> Variant for P {}

/// The ring after a step, given what each processor becomes and sends.
pub fn step_ring(
    ring: &[CellWithEnvelope],
    mut step: impl FnMut(usize, CellWithEnvelope) -> (Processor, Option<Envelope>, Event),
) -> Vec<CellWithEnvelope> {
    let (states, mut sent): (Vec<_>, Vec<_>) =
        ring.iter().enumerate().map(|(i, &cell)| step(i, cell)).map(|(p, m, _)| (p, m)).unzip();
    sent.rotate_right(1);
    states.into_iter().zip(sent).collect()
}

/// What a configuration has, and what its next step holds. No coin affects that step's events.
#[derive(Clone, Copy, Default)]
pub struct StepFacts {
    pub producers: u32,
    pub envelopes: u32,
    competitions: u32,
    losses: u32,
    pub producer_times_out: bool,
    pub envelope_times_out: bool,
    pub non_producer_times_out: bool,
    pub first_sends: bool,
}

impl StepFacts {
    fn of(rules: &impl Variant, ring: &[CellWithEnvelope]) -> Self {
        let mut facts = Self::default();
        for (i, &(p, received)) in ring.iter().enumerate() {
            let (_, sent, event) = rules.step(p, received, &mut crate::random::Coins::default().of_move(1, i));
            facts.producers += u32::from(p.producer);
            facts.envelopes += u32::from(received.is_some());
            facts.competitions += u32::from(p.producer && received.is_some());
            facts.losses += u32::from(event == Event::Loss);
            facts.first_sends |= i == 0 && sent.is_some();
            let times_out = event == Event::TimeOut;
            match (p.producer, received) {
                (_, Some(_)) => facts.envelope_times_out |= times_out,
                (true, None) => facts.producer_times_out |= times_out,
                (false, None) => facts.non_producer_times_out |= times_out,
            }
        }
        facts
    }

    pub fn time_out(self) -> bool {
        self.producer_times_out || self.envelope_times_out || self.non_producer_times_out
    }

    pub fn significant(self) -> bool {
        self.time_out() || self.competitions > 0
    }

    /// Prod - Env.
    pub fn surplus(self) -> i64 {
        i64::from(self.producers) - i64::from(self.envelopes)
    }
}

/// Sets of states at successive times; each is reached from the one before.
type Layers = Vec<Vec<bool>>;

/// Every configuration of one ring.
pub struct Executions<P: Variant> {
    pub adapter: MessagePassingAdapter<P>,
    pub chain: Chain,
    facts: Vec<StepFacts>,
    /// The states that are possible at each time up to 3n.
    pub possible: Layers,
}

impl<P: Variant> Executions<P> {
    pub fn new(rules: P, n: usize, options: Options) -> Result<Self> {
        let adapter = MessagePassingAdapter::new(rules);
        let chain = Chain::of(&Setup::new(Arc::new(adapter.protocol(n)), Scheduler::Synchronous), options)?;
        let mut space = Self { adapter, chain, facts: Vec::new(), possible: Vec::new() };
        space.facts =
            (0..space.chain.graph.states()).map(|state| StepFacts::of(space.rules(), &space.ring(state))).collect();
        space.possible = space.layers(vec![true; space.chain.graph.states()], 3 * space.n(), |_| true);
        Ok(space)
    }

    pub fn rules(&self) -> &P {
        &self.adapter.rules
    }

    /// A configuration that the state stands for.
    pub fn ring(&self, state: usize) -> Vec<CellWithEnvelope> {
        self.chain.ring(state).into_iter().map(|cell| self.adapter.typed(cell)).collect()
    }

    pub fn n(&self) -> usize {
        self.chain.protocol.n()
    }

    /// Where `first` leads in up to `steps` steps, all of them from states that `go_on` accepts.
    fn layers(&self, first: Vec<bool>, steps: usize, go_on: impl Fn(StepFacts) -> bool) -> Layers {
        let next = |layer: &Vec<bool>| {
            let mut next = vec![false; layer.len()];
            let from = (0..layer.len()).filter(|&state| layer[state] && go_on(self.facts[state]));
            from.flat_map(|state| self.chain.graph.successors(state)).for_each(|state| next[state] = true);
            Some(next)
        };
        std::iter::successors(Some(first), next).take(steps + 1).collect()
    }

    /// The states possible at time 3n that satisfy `test`.
    fn late(&self, test: impl Fn(usize, StepFacts) -> bool) -> Vec<bool> {
        self.possible[3 * self.n()]
            .iter()
            .enumerate()
            .map(|(state, &late)| late && test(state, self.facts[state]))
            .collect()
    }

    /// A path through the layers to `end`, which is in the last of them.
    fn path(&self, layers: &[Vec<bool>], end: usize, go_on: impl Fn(StepFacts) -> bool) -> Vec<usize> {
        let mut path = vec![end];
        for layer in layers.iter().rev().skip(1) {
            let leads = |&state: &usize| {
                layer[state]
                    && go_on(self.facts[state])
                    && self.chain.graph.successors(state).any(|next| next == path[0])
            };
            path.splice(0..0, (0..layer.len()).find(leads));
        }
        path
    }

    /// The path's first configuration, and a trial whose coins follow it.
    fn example(&self, path: &[usize]) -> Example {
        let first = self.ring(path[0]);
        let follows = |&trial: &u64| {
            let (coins, mut ring) = (TrialKey::new(0, self.n(), trial).coins(false), first.clone());
            (1..).zip(&path[1..]).all(|(t, &state)| {
                ring = step_ring(&ring, |i, (p, received)| self.rules().step(p, received, &mut coins.of_move(t, i)));
                let cells = ring.iter().filter_map(|&cell| self.adapter.numbered(cell).ok());
                self.chain.find(cells).is_some_and(|found| found.0 == state)
            })
        };
        let trial = (0..1 << 22).find(follows).map_or_else(String::new, |trial| format!("--trial {trial} "));
        Example::of_cells(&self.adapter, &first, &format!("{trial}--steps {}", path.len()))
    }

    /// Fails if some state possible at time 3n is `bad`.
    pub fn never_late(&self, why: &str, bad: impl Fn(usize, StepFacts) -> bool) -> Finding {
        let found = self.late(bad).iter().position(|&bad| bad);
        let example = found.map(|state| self.example(&self.path(&self.possible, state, |_| true)));
        Finding::unless(example, &format!("{why} at time {}", 3 * self.n()))
    }

    /// Fails if some execution has `steps` steps, all from states that satisfy `test`.
    pub fn never_for(&self, steps: usize, why: &str, test: impl Fn(StepFacts) -> bool) -> Finding {
        let layers = self.layers(vec![true; self.chain.graph.states()], steps, &test);
        let found = layers[steps].iter().position(|&reached| reached);
        Finding::unless(found.map(|state| self.example(&self.path(&layers, state, &test))), why)
    }

    /// Fails if, from a late state that satisfies `from`, the first step that satisfies `until` can be `bad`.
    pub fn next_event(
        &self,
        why: &str,
        from: fn(StepFacts) -> bool,
        until: fn(StepFacts) -> bool,
        bad: impl Fn(usize, StepFacts) -> bool,
    ) -> Finding {
        let mut doomed: Vec<bool> = self.late(|state, facts| until(facts) && bad(state, facts));
        loop {
            let more = self.late(|state, facts| {
                doomed[state] || (!until(facts) && self.chain.graph.successors(state).any(|next| doomed[next]))
            });
            if more == doomed {
                return self.never_late(why, |state, facts| from(facts) && doomed[state]);
            }
            doomed = more;
        }
    }

    pub fn leads_to(&self, state: usize, test: impl Fn(StepFacts) -> bool) -> bool {
        self.chain.graph.successors(state).any(|next| test(self.facts[next]))
    }

    /// The mean of `value` after `steps` steps from each state, or on arriving at one that satisfies `stop`.
    fn mean_after(&self, steps: usize, stop: impl Fn(StepFacts) -> bool, value: impl Fn(StepFacts) -> f64) -> Vec<f64> {
        (0..steps).fold(self.facts.iter().map(|&facts| value(facts)).collect(), |later: Vec<f64>, _| {
            let onward =
                |state| self.chain.graph.all_edges(state).iter().map(|edge| edge.p * later[edge.to as usize]).sum();
            (0..later.len()).map(|state| if stop(self.facts[state]) { later[state] } else { onward(state) }).collect()
        })
    }

    /// In the proof of Theorem 5.1, 2n steps leave at most this share of the envelopes, on average.
    pub fn decay(&self) -> Finding {
        const SHARE_LEFT: f64 = 7.0 / 8.0;
        let after = self.mean_after(2 * self.n(), |_| false, |facts| facts.envelopes.into());
        let applies = |facts: StepFacts| facts.envelopes >= 2 && facts.surplus() <= 0;
        let ratio = |state: usize| after[state] / f64::from(self.facts[state].envelopes);
        let late = self.late(|_, facts| applies(facts));
        match self.never_late("the envelopes shrink too slowly from the configuration", |state, f| {
            applies(f) && ratio(state) > SHARE_LEFT
        }) {
            Finding::Holds(_) => {
                Finding::Holds(format!("{:.4}", (0..late.len()).filter(|&s| late[s]).map(ratio).fold(0.0, f64::max)))
            }
            failure => failure,
        }
    }

    pub fn quarter(&self) -> Finding {
        let loses = self.mean_after(2 * self.n(), StepFacts::significant, |facts| f64::from(facts.losses > 0));
        self.never_late("the flips already drawn make that probability less", |state, f| {
            f.surplus() == 0 && f.envelopes >= 2 && loses[state] < 0.25
        })
    }

    /// Lemma 4.1 needs only the rule: how often can non-producers pass one envelope on?
    pub fn forwarding(&self) -> Finding {
        let (adapter, n) = (&self.adapter, self.n());
        let relays: Vec<_> = adapter.states.listed().iter().copied().filter(|p| !p.producer).collect();
        let pass_on = |&envelope: &Envelope| {
            let steps = relays.iter().flat_map(move |&p| outcomes(|dice| adapter.rules.step(p, Some(envelope), dice)));
            steps.filter_map(|((after, sent, _), _)| sent.filter(|_| !after.producer))
        };
        let all = adapter.messages.listed();
        let survives = |&&first: &&Envelope| {
            let onward = |set: std::collections::BTreeSet<Envelope>, _| set.iter().flat_map(pass_on).collect();
            !(0..n).fold([first].into(), onward).is_empty()
        };
        let example = all.iter().find(survives).map(|&envelope| {
            let ring: Vec<CellWithEnvelope> =
                (0..n).map(|i| (relays[relays.len() - 1], (i == 0).then_some(envelope))).collect();
            Example::of_cells(adapter, &ring, &format!("--steps {n}"))
        });
        Finding::unless(example, "an envelope is passed on n times")
    }
}
