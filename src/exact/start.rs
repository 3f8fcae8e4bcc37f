//! The configurations that a start gives.

use super::builder::{GraphBuilder, Query};
use super::symmetry::Marginal;
use crate::base::error::Result;
use crate::experiment::{Start, permutation};
use crate::protocol::NamedStart;

/// No more sets of faulty processors are listed; the builder refuses long before.
const MOST_SETS: usize = 1 << 24;

/// Drawing the processors of one permutation takes about as long as listing this many configurations.
const COST_OF_A_PERMUTATION: f64 = 100.0;

/// A start in which each processor is drawn by `named`, or at random if there is none or `faulty` has its bit.
pub struct Drawn<'a> {
    pub named: Option<&'a NamedStart>,
    pub faulty: u64,
    /// Its share of the whole start.
    pub weight: f64,
}

impl Drawn<'_> {
    /// The named start of processor `i`, unless that is drawn at random.
    pub fn of(&self, i: usize) -> Option<&NamedStart> {
        self.named.filter(|_| self.faulty >> i & 1 == 0)
    }
}

/// Adds the start's configurations to the builder, given how to `add` a drawn start. A given start has its classes by now.
pub fn add_start(
    builder: &mut GraphBuilder,
    question: &Query,
    add: &mut dyn FnMut(&mut GraphBuilder, Drawn) -> Result<()>,
) -> Result<()> {
    let n = builder.n();
    match &question.start {
        _ if question.options.everything => {
            let any: Marginal = (0..builder.classes()).map(|class| (class, 1.0)).collect();
            builder.add_product(&vec![any; n], 0.0)
        }
        Start::Random => add(builder, Drawn { named: None, faulty: 0, weight: 1.0 }),
        Start::Named(named) => add(builder, Drawn { named: Some(named), faulty: 0, weight: 1.0 }),
        Start::Given(ring) => {
            let certain: Vec<Marginal> = ring.iter().map(|&class| vec![(class, 1.0)]).collect();
            builder.add_product(&certain, 1.0)
        }
        Start::Supplied(_) => unreachable!("only the trials of a search have this start"),
        Start::Faults(faults) => {
            let count = (0..*faults).fold(1.0, |count, k| count * (n - k) as f64 / (k + 1) as f64);
            builder.reserve(count)?;
            // Each round adds to each set a processor above all that it has.
            let mut sets = vec![0u64];
            for _ in 0..*faults {
                let larger = |&set: &u64| (u64::BITS - set.leading_zeros()..n as u32).map(move |i| set | 1 << i);
                sets = sets.iter().flat_map(larger).take(MOST_SETS).collect();
                builder.reserve(sets.len() as f64)?;
            }
            let settled = NamedStart::SETTLED;
            sets.into_iter()
                .try_for_each(|faulty| add(builder, Drawn { named: Some(&settled), faulty, weight: 1.0 / count }))
        }
    }
}

/// Calls `add` with each permutation of a start that `shuffles`, and its probability; with one, if the start does not.
pub fn for_each_permutation(
    builder: &mut GraphBuilder,
    shuffles: bool,
    mut add: impl FnMut(&mut GraphBuilder, &[u32], f64) -> Result<()>,
) -> Result<()> {
    let n = builder.n();
    let permutations: f64 = if shuffles { (1..=n).map(|k| k as f64).product() } else { 1.0 };
    builder.reserve((permutations - 1.0) * COST_OF_A_PERMUTATION)?;
    for mut digits in 0..permutations as u64 {
        let entries = permutation(n, |k| {
            let digit = digits % u64::from(k);
            digits /= u64::from(k);
            digit as u32
        });
        add(builder, &entries, 1.0 / permutations)?;
    }
    Ok(())
}
