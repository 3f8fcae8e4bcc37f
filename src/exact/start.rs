//! The configurations that a start gives.

use super::builder::{GraphBuilder, Query};
use super::local::CallBudget;
use super::symmetry::{choices, for_each_choice};
use crate::base::error::{Result, require};
use crate::experiment::{Start, permutation};
use crate::ir::{Cell, Position};
use crate::protocol::NamedStart;

/// No more sets of faulty processors are listed; the builder refuses long before.
const MOST_SETS: usize = 1 << 24;

/// Drawing the processors of one permutation takes about as long as listing this many configurations.
const COST_OF_A_PERMUTATION: f64 = 100.0;

/// Where a processor of a start comes from.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// It may be in any state, and none has a probability.
    Any,
    /// It is drawn as by a fault.
    Random,
    Named(&'a NamedStart),
    /// The ring, of which it is one cell.
    Given(&'a [Cell]),
}

/// A part of a start, in which the permutation and the constants are fixed.
pub struct Drawn<'a> {
    pub origin: Origin<'a>,
    pub positions: &'a [Position],
    /// The processors that a fault has struck, as bits.
    pub faulty: u64,
    /// Its share of the whole start.
    pub weight: f64,
}

impl Drawn<'_> {
    pub fn of(&self, i: usize) -> Origin<'_> {
        if self.faulty >> i & 1 == 1 { Origin::Random } else { self.origin }
    }
}

type Add<'a> = &'a mut dyn FnMut(&mut GraphBuilder, Drawn) -> Result<()>;

/// Adds the start's configurations to the builder, given how to `add` a part.
pub fn add_start(builder: &mut GraphBuilder, question: &Query, add: Add) -> Result<()> {
    let (mut budget, description) =
        (CallBudget::new(question.protocol, question.options), &question.protocol.description);
    let mut add_all = |builder: &mut GraphBuilder, origin, faulty, weight| {
        for_each_placing(builder, question, origin, &mut budget, &mut |builder, positions, share| {
            add(builder, Drawn { origin, positions, faulty, weight: weight * share })
        })
    };
    let settled = NamedStart::SETTLED;
    match &question.start {
        _ if question.options.everything => add_all(builder, Origin::Any, 0, 0.0)?,
        Start::Random => add_all(builder, Origin::Random, 0, 1.0)?,
        Start::Named(named) => add_all(builder, Origin::Named(named), 0, 1.0)?,
        Start::Given(ring) => add_all(builder, Origin::Given(ring), 0, 1.0)?,
        Start::Supplied(_) => unreachable!("only the trials of a search have this start"),
        Start::Faults(faults) => {
            let (sets, stabilized) = (faulty_sets(builder, *faults)?, question.stabilized.iter());
            let rings = stabilized.map(|(ring, chance)| (Origin::Given(ring), *chance));
            for (origin, chance) in rings.chain(description.has_settled().then_some((Origin::Named(&settled), 1.0))) {
                sets.iter().try_for_each(|&faulty| add_all(builder, origin, faulty, chance / sets.len() as f64))?;
            }
        }
    }
    require!(
        !builder.is_empty(),
        "no configuration of this start of {} at n = {} satisfies {}; choose another start or size",
        description.name,
        question.n,
        description.assumptions_in_words()
    );
    Ok(())
}

/// Every set of this many processors, as bits.
fn faulty_sets(builder: &mut GraphBuilder, faults: usize) -> Result<Vec<u64>> {
    let n = builder.n();
    builder.reserve((0..faults).fold(1.0, |count, k| count * (n - k) as f64 / (k + 1) as f64))?;
    // Each round adds to each set a processor above all that it has.
    let mut sets = vec![0u64];
    for _ in 0..faults {
        let larger = |&set: &u64| (u64::BITS - set.leading_zeros()..n as u32).map(move |i| set | 1 << i);
        sets = sets.iter().flat_map(larger).take(MOST_SETS).collect();
        builder.reserve(sets.len() as f64)?;
    }
    Ok(sets)
}

type AddPlaced<'a> = &'a mut dyn FnMut(&mut GraphBuilder, &[Position], f64) -> Result<()>;

/// Calls `add` with each way to draw the permutation and the constants, and its probability.
fn for_each_placing(
    builder: &mut GraphBuilder,
    question: &Query,
    origin: Origin,
    budget: &mut CallBudget,
    add: AddPlaced,
) -> Result<()> {
    let (protocol, n) = (question.protocol, question.n);
    let shuffles = match origin {
        Origin::Given(ring) => {
            let position = |(i, cell): (usize, &Cell)| Position {
                i,
                shuffled: 0,
                constants: protocol.layout.constants_of(cell.state),
            };
            return add(builder, &Vec::from_iter(ring.iter().enumerate().map(position)), 1.0);
        }
        Origin::Named(named) => protocol.shuffles(Some(named)),
        Origin::Any | Origin::Random => protocol.shuffles(None),
    };
    let permutations: f64 = if shuffles { (1..=n).map(|k| k as f64).product() } else { 1.0 };
    builder.afford((permutations - 1.0) * COST_OF_A_PERMUTATION)?;
    for mut digits in 0..permutations as u64 {
        let entries = permutation(n, |k| {
            let digit = digits % u64::from(k);
            digits /= u64::from(k);
            digit as u32
        });
        let constants = |i: usize| budget.listed(|dice| Ok(protocol.position(i, entries[i] as usize, dice)?.constants));
        let constants = (0..n).map(constants).collect::<std::result::Result<Vec<_>, _>>()?;
        builder.reserve((choices(&constants) - 1.0 / permutations) * COST_OF_A_PERMUTATION)?;
        for_each_choice(&constants, |places| {
            let drawn = || constants.iter().zip(places).map(|(own, &place)| own[place]);
            let position = |(i, (constants, _))| Position { i, shuffled: entries[i] as usize, constants };
            let chance: f64 = drawn().map(|(_, chance)| chance).product();
            add(builder, &Vec::from_iter(drawn().enumerate().map(position)), chance / permutations)
        })?;
    }
    Ok(())
}
