//! Higham and Myers' lemmas, checked on every configuration and every sequence of coins. Their appendix
//! adds DUAL-SSTC, and the duality of producers and envelopes.

use super::claim::{Claim, Example, Finding, never_converges, statement};
use super::executions::{CellWithEnvelope, Executions, StepFacts, Variant, step_ring};
use crate::base::error::Result;
use crate::exact::{Chain, Options, Solution};
use crate::experiment::{Scheduler, Setup};
use crate::papers::higham_myers::{Attrition, Dual, Envelope, Processor};
use crate::protocol::MessagePassingAdapter;
use crate::random::outcomes;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The claims about the protocol that `rules` makes, on rings of 2 to `largest`.
pub fn claims<P: Variant>(rules: impl Fn(u32) -> P, largest: usize) -> Result<Vec<Claim>> {
    let mut spaces = Vec::new();
    let mut numbered = Vec::new();
    let mut endless = Vec::new();
    let mut attrition = Vec::new();
    for n in 2..=largest {
        let space = Executions::new(rules(n as u32), n, Options::EVERYTHING)?;
        let (graph, solution) = (&space.chain.graph, Solution::of(&space.chain.graph)?);
        endless.push((0..graph.states()).map(|state| solution.steps(state).is_infinite()).collect::<Vec<_>>());
        spaces.push(space);
        // Following one processor forgoes the rotations, which the largest ring cannot afford.
        if n <= 4 {
            numbered.push(Executions::new(rules(n as u32), n, Options { numbered: true, ..Options::EVERYTHING })?);
        }
        let basic = Arc::new(MessagePassingAdapter::new(Attrition::on(n as u32)).protocol(n));
        attrition.push((
            n,
            never_converges(&Chain::of(&Setup::new(basic, Scheduler::Synchronous), Options::EVERYTHING)?, "")?,
        ));
    }
    let on = |id, source, text, check: &dyn Fn(&Executions<P>) -> Finding| {
        statement(id, source, text)
            .exhaustive("the largest ratios are", spaces.iter().map(|space| (space.n(), check(space))))
    };
    let endless = |space: &Executions<P>, state: usize| endless[space.n() - 2][state];
    let pair = |facts: StepFacts| facts.producers == 1 && facts.envelopes == 1;
    Ok(vec![
        on(
            "hm-4.1",
            "Lemma 4.1",
            "from time n on, every envelope has been sent by a producer",
            &Executions::forwarding,
        ),
        statement("hm-4.2", "Lemma 4.2", "every processor has sent an envelope by step 3n").exhaustive(
            "",
            numbered
                .iter()
                .map(|s| (s.n(), s.never_for(3 * s.n(), "processor 0 sends nothing in 3n steps", |f| !f.first_sends))),
        ),
        on("hm-4.3", "Lemma 4.3", "no non-producer times out after time 3n", &|s| {
            s.never_late("one is about to", |_, f| f.non_producer_times_out)
        }),
        on("hm-4.4", "Lemma 4.4", "after 3n, if Prod >= Env then no envelope is among the next time-outs", &|s| {
            s.next_event(
                "one can be, from the configuration",
                |f| f.surplus() >= 0,
                StepFacts::time_out,
                |_, f| f.envelope_times_out,
            )
        }),
        on("hm-4.5", "Lemma 4.5", "after 3n, if Prod > Env then Prod >= Env after the next time-outs", &|s| {
            s.next_event(
                "they can reverse the majority",
                |f| f.surplus() > 0,
                StepFacts::time_out,
                |at, _| s.leads_to(at, |f| f.surplus() < 0),
            )
        }),
        on("hm-4.6", "Lemma 4.6", "after 3n, if Env >= Prod then no producer is among the next time-outs", &|s| {
            s.next_event(
                "one can be, from the configuration",
                |f| f.surplus() <= 0,
                StepFacts::time_out,
                |_, f| f.producer_times_out,
            )
        }),
        on("hm-4.7", "Lemma 4.7", "after 3n, if Env > Prod then Env >= Prod after the next time-outs", &|s| {
            s.next_event(
                "they can reverse the majority",
                |f| f.surplus() < 0,
                StepFacts::time_out,
                |at, _| s.leads_to(at, |f| f.surplus() > 0),
            )
        }),
        on("hm-4.8", "Lemma 4.8", "a time-out or a competition comes at least every 2n steps", &|s| {
            s.never_for(2 * s.n(), "2n steps pass without one", |f| !f.significant())
        }),
        on("hm-4.9", "Lemma 4.9", "after 3n, Prod = Env stays so, and both reach 1 with probability 1", &|s| {
            s.never_late("that can go wrong from the configuration", |at, f| {
                f.surplus() == 0 && (endless(s, at) || s.leads_to(at, |f| f.surplus() != 0))
            })
        }),
        on(
            "hm-4.9-proof",
            "proof of Lemma 4.9",
            "if Prod = Env >= 2, the next significant step removes a pair with probability at least 1/4",
            &Executions::quarter,
        ),
        on("hm-4.10", "Theorem 4.10", "every configuration converges with probability 1", &|s| {
            s.never_late("convergence may fail from the configuration", |at, _| endless(s, at))
        }),
        on("hm-4.10-closure", "Theorem 4.10", "after 3n, one producer and one envelope stay one of each", &|s| {
            s.never_late("the pair is about to change", |at, f| pair(f) && s.leads_to(at, |f| !pair(f)))
        }),
        on(
            "hm-5.1-decay",
            "proof of Theorem 5.1",
            "after 3n, if Env >= Prod, 2n steps shrink two or more envelopes to 7/8 in expectation",
            &Executions::decay,
        ),
        on("hm-5.1-producer", "proof of Theorem 5.1", "after 3n there is at least one producer", &|s| {
            s.never_late("there is none", |_, f| f.producers == 0)
        }),
        on("hm-dual", "section 7", "after 3n, DUAL-SSTC behaves as SSTC does", &equivalence),
        on(
            "hm-7.2",
            "Theorem 7.2",
            "after 3n, interchanging producers and envelopes and reversing the ring commutes with a step",
            &|s| mirror(s, false),
        ),
        on(
            "hm-7.2-repaired",
            "Theorem 7.2, repaired",
            "the same, if heads and tails are exchanged too and rings are compared up to rotation",
            &|s| mirror(s, true),
        ),
        statement("hm-attrition", "section 3.1", "basic attrition alone is not self-stabilizing")
            .exhaustive("", attrition),
    ])
}

/// Every outcome of one step of the whole ring, with its probability.
fn step(rules: &impl Variant, ring: &[CellWithEnvelope]) -> Vec<(Vec<CellWithEnvelope>, f64)> {
    outcomes(|dice| step_ring(ring, |_, (p, received)| rules.step(p, received, dice)))
}

/// The configuration of DUAL-SSTC: without the non-producers' counters.
fn project(ring: &[CellWithEnvelope]) -> Vec<CellWithEnvelope> {
    ring.iter().map(|&(p, m)| (Processor { count: if p.producer { p.count } else { 0 }, ..p }, m)).collect()
}

fn least_rotation(ring: Vec<CellWithEnvelope>) -> Vec<CellWithEnvelope> {
    (0..ring.len()).map(|first| [&ring[first..], &ring[..first]].concat()).min().unwrap_or_default()
}

/// A distribution of rings after `change`, up to rotation. The probabilities are dyadic, so they add exactly.
fn distribution(
    rings: Vec<(Vec<CellWithEnvelope>, f64)>,
    change: impl Fn(&[CellWithEnvelope]) -> Vec<CellWithEnvelope>,
) -> BTreeMap<Vec<CellWithEnvelope>, f64> {
    let mut distribution = BTreeMap::new();
    rings.into_iter().for_each(|(ring, p)| *distribution.entry(least_rotation(change(&ring))).or_insert(0.0) += p);
    distribution
}

/// The configurations possible at time 3n, up to rotation. A state of the chain forgets what its next step ignores,
/// so they are made by a real step from the states before.
fn late(space: &Executions<impl Variant>) -> BTreeSet<Vec<CellWithEnvelope>> {
    let before = &space.possible[3 * space.n() - 1];
    let steps =
        (0..before.len()).filter(|&state| before[state]).flat_map(|state| step(space.rules(), &space.ring(state)));
    steps.map(|(ring, _)| least_rotation(ring)).collect()
}

pub fn equivalence(space: &Executions<impl Variant>) -> Finding {
    let dual = Dual::on(space.n() as u32);
    let differs = |ring: &Vec<CellWithEnvelope>| {
        distribution(step(space.rules(), ring), project) != distribution(step(&dual, &project(ring)), project)
    };
    let example =
        late(space).into_iter().find(differs).map(|ring| Example::of_cells(&space.adapter, &ring, "--steps 1"));
    Finding::unless(example, "their next steps differ from a configuration possible at time 3n")
}

/// The duality theorem, in distribution and up to rotation, which is the kindest reading of it as written.
pub fn mirror(space: &Executions<impl Variant>, exchange_flips: bool) -> Finding {
    let dual = MessagePassingAdapter::new(Dual::on(space.n() as u32));
    let interchange = |&(p, received): &CellWithEnvelope| {
        let producer = |m: Envelope| Processor { producer: true, heads: m.heads ^ exchange_flips, count: m.count };
        let envelope = p.producer.then_some(Envelope { heads: p.heads ^ exchange_flips, count: p.count });
        (received.map_or(Processor { producer: false, heads: false, count: 0 }, producer), envelope)
    };
    let image = |ring: &[CellWithEnvelope]| ring.iter().rev().map(interchange).collect::<Vec<_>>();
    let rings: BTreeSet<_> = late(space).iter().map(|ring| least_rotation(project(ring))).collect();
    let differs = |ring: &&Vec<CellWithEnvelope>| {
        distribution(step(&*dual.rules, ring), project) != distribution(step(&*dual.rules, &image(ring)), image)
    };
    let failures: Vec<_> = rings.iter().filter(differs).collect();
    let Some(first) = failures.first() else { return Finding::Holds(String::new()) };
    let why = format!(
        "it fails on {} of the {} configurations possible at time 3n; one of them steps otherwise than its image {}",
        failures.len(),
        rings.len(),
        Vec::from_iter(image(first).into_iter().map(|cell| dual.show(cell))).join(" ")
    );
    Finding::Fails(why, Some(Example::of_cells(&dual, first, "--steps 1")))
}
