//! One representative for all the configurations that rotating the ring and renaming the states make of each other.

use super::classes::{Class, Marginal, merged};

/// A configuration's classes as digits, processor 0 first.
pub type Code = u128;

/// The bits of a code from here up hold what the scheduler remembers.
pub const MEMORY_SHIFT: usize = 120;

pub struct Symmetry {
    n: usize,
    bits: u32,
    rotates: bool,
    /// Every renaming, as a table; the first is the identity.
    group: Vec<Vec<Class>>,
    /// For each class, the renamings that take it to the least class of its orbit.
    normalizers: Vec<Vec<usize>>,
}

impl Symmetry {
    /// A larger group costs more to search than it saves, and is left unused.
    const LARGEST_GROUP: usize = 5040;

    /// The bits of a digit, if `n` of them fit in a code.
    pub fn bits(n: usize, classes: u64) -> Option<u32> {
        let bits = (classes.max(2) - 1).ilog2() + 1;
        (bits <= Class::BITS && n * bits as usize <= MEMORY_SHIFT).then_some(bits)
    }

    pub fn new(n: usize, classes: usize, bits: u32, rotates: bool, generators: &[Vec<Class>]) -> Self {
        let mut group = vec![(0..classes).map(|class| class as Class).collect::<Vec<_>>()];
        let mut next = 0;
        while next < group.len() && group.len() <= Self::LARGEST_GROUP {
            for generator in generators {
                let product: Vec<Class> = group[next].iter().map(|&class| generator[usize::from(class)]).collect();
                if !group.contains(&product) {
                    group.push(product);
                }
            }
            next += 1;
        }
        group.truncate(if next < group.len() { 1 } else { next });
        let normalizers = (0..classes).map(|class| {
            let least = group.iter().map(|renaming| renaming[class]).min();
            (0..group.len()).filter(|&g| Some(group[g][class]) == least).collect()
        });
        Self { n, bits, rotates, normalizers: normalizers.collect(), group }
    }

    /// The most configurations that one representative stands for.
    pub fn order(&self) -> usize {
        self.group.len() * if self.rotates { self.n } else { 1 }
    }

    /// The least code among the images of `ring`, and the processor that this image begins with.
    #[inline]
    pub fn canonical(&self, ring: &[Class]) -> (Code, usize) {
        let mut best = (Code::MAX, 0);
        for first in 0..if self.rotates { self.n } else { 1 } {
            for &g in &self.normalizers[usize::from(ring[first])] {
                let renaming = &self.group[g];
                let digit = |code: Code, &class: &Class| code << self.bits | Code::from(renaming[usize::from(class)]);
                let short = |code: u64, &class: &Class| code << self.bits | u64::from(renaming[usize::from(class)]);
                let code = match self.n * self.bits as usize {
                    ..=64 => ring[..first].iter().fold(ring[first..].iter().fold(0, short), short).into(),
                    _ => ring[..first].iter().fold(ring[first..].iter().fold(0, digit), digit),
                };
                best = best.min((code, first));
            }
        }
        best
    }

    pub fn decode(&self, code: Code) -> impl Iterator<Item = Class> {
        (0..self.n as u32).rev().map(move |i| (code >> (i * self.bits) & ((1 << self.bits) - 1)) as Class)
    }

    /// Processor 0's marginal with each orbit gathered in its least class, which is allowed if no renaming changes
    /// any of the marginals.
    pub fn gathered(&self, marginals: &[Marginal]) -> Marginal {
        let weight =
            |marginal: &Marginal, class: Class| marginal.iter().find(|pair| pair.0 == class).map_or(0.0, |pair| pair.1);
        let keeps = |renaming: &Vec<Class>, marginal: &Marginal| {
            marginal.iter().all(|&(class, p)| (weight(marginal, renaming[usize::from(class)]) - p).abs() <= 1e-15 * p)
        };
        if self.group.len() == 1
            || !self.group.iter().all(|renaming| marginals.iter().all(|marginal| keeps(renaming, marginal)))
        {
            return marginals[0].clone();
        }
        merged(
            marginals[0]
                .iter()
                .map(|&(class, p)| (self.group[self.normalizers[usize::from(class)][0]][usize::from(class)], p)),
        )
    }
}
