//! Higham and Myers' appendix: DUAL-SSTC, and the duality of producers and envelopes.

use super::claim::{Example, Finding};
use super::executions::{Executions, HmCell, Variant, step_ring};
use crate::papers::higham_myers::{Dual, Envelope, Processor};
use crate::protocol::MessagePassingAdapter;
use crate::random::outcomes;
use std::collections::{BTreeMap, BTreeSet};

/// Every outcome of one step of the whole ring, with its probability.
fn step(rules: &impl Variant, ring: &[HmCell]) -> Vec<(Vec<HmCell>, f64)> {
    outcomes(|dice| step_ring(ring, |_, (p, received)| rules.step(p, received, dice)))
}

/// The configuration of DUAL-SSTC: without the non-producers' counters.
fn project(ring: &[HmCell]) -> Vec<HmCell> {
    ring.iter().map(|&(p, m)| (Processor { count: if p.producer { p.count } else { 0 }, ..p }, m)).collect()
}

fn least_rotation(ring: Vec<HmCell>) -> Vec<HmCell> {
    (0..ring.len()).map(|first| [&ring[first..], &ring[..first]].concat()).min().unwrap_or_default()
}

/// A distribution of rings after `change`, up to rotation. The probabilities are dyadic, so they add exactly.
fn distribution(
    rings: Vec<(Vec<HmCell>, f64)>,
    change: impl Fn(&[HmCell]) -> Vec<HmCell>,
) -> BTreeMap<Vec<HmCell>, f64> {
    let mut distribution = BTreeMap::new();
    rings.into_iter().for_each(|(ring, p)| *distribution.entry(least_rotation(change(&ring))).or_insert(0.0) += p);
    distribution
}

/// The configurations possible at time 3n, up to rotation. A state of the chain forgets what its next step ignores,
/// so they are made by a real step from the states before.
fn late(space: &Executions<impl Variant>) -> BTreeSet<Vec<HmCell>> {
    let before = &space.possible[3 * space.n() - 1];
    let steps =
        (0..before.len()).filter(|&state| before[state]).flat_map(|state| step(space.rules(), &space.ring(state)));
    steps.map(|(ring, _)| least_rotation(ring)).collect()
}

pub fn equivalence(space: &Executions<impl Variant>) -> Finding {
    let dual = Dual::on(space.n() as u32);
    let differs = |ring: &Vec<HmCell>| {
        distribution(step(space.rules(), ring), project) != distribution(step(&dual, &project(ring)), project)
    };
    let example =
        late(space).into_iter().find(differs).map(|ring| Example::of_cells(&space.adapter, &ring, "--steps 1"));
    Finding::unless(example, "their next steps differ from a configuration possible at time 3n")
}

/// The duality theorem, in distribution and up to rotation, which is the kindest reading of it as written.
pub fn mirror(space: &Executions<impl Variant>, exchange_flips: bool) -> Finding {
    let dual = MessagePassingAdapter::new(Dual::on(space.n() as u32));
    let interchange = |&(p, received): &HmCell| {
        let producer = |m: Envelope| Processor { producer: true, heads: m.heads ^ exchange_flips, count: m.count };
        let envelope = p.producer.then_some(Envelope { heads: p.heads ^ exchange_flips, count: p.count });
        (received.map_or(Processor { producer: false, heads: false, count: 0 }, producer), envelope)
    };
    let image = |ring: &[HmCell]| ring.iter().rev().map(interchange).collect::<Vec<_>>();
    let rings: BTreeSet<_> = late(space).iter().map(|ring| least_rotation(project(ring))).collect();
    let differs = |ring: &&Vec<HmCell>| {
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
