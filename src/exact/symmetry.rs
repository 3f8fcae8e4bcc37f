//! Classes of cells, distributions over them, and one representative for all the configurations that rotating the ring and
//! renaming the states make of each other.

use crate::base::bits::ones;
use crate::base::error::Result;
use num_traits::PrimInt;
use rustc_hash::FxHashMap;
use std::hash::Hash;

/// A processor's cell in a configuration, as its place in a list of cells that behave differently.
pub type Class = u64;

/// A distribution over the classes of one processor.
pub type Marginal = Vec<(Class, f64)>;

/// The distribution with each value once.
pub fn merged<T: Copy + Eq + Hash>(pairs: impl Iterator<Item = (T, f64)>) -> Vec<(T, f64)> {
    let (mut marginal, mut places) = (Vec::new(), FxHashMap::default());
    for (value, p) in pairs {
        let place = *places.entry(value).or_insert_with(|| {
            marginal.push((value, 0.0));
            marginal.len() - 1
        });
        marginal[place].1 += p;
    }
    marginal
}

/// Calls `visit` with every way to take one item from each list, as places in the lists.
pub fn for_each_choice<T>(lists: &[impl AsRef<[T]>], mut visit: impl FnMut(&[usize]) -> Result<()>) -> Result<()> {
    let mut places = vec![0; lists.len()];
    loop {
        visit(&places)?;
        let Some(next) = (0..lists.len()).rev().find(|&i| places[i] + 1 < lists[i].as_ref().len()) else {
            return Ok(());
        };
        places[next] += 1;
        places[next + 1..].fill(0);
    }
}

/// How many ways there are to take one item from each list.
pub fn choices<T>(lists: &[impl AsRef<[T]>]) -> f64 {
    lists.iter().map(|list| list.as_ref().len() as f64).product()
}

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

    /// Each class has an entry in its tables.
    const MOST_BITS: u32 = 16;

    /// The bits of a digit, if `n` of them fit in a code.
    pub fn bits(n: usize, classes: u64) -> Option<u32> {
        let bits = (classes.max(2) - 1).ilog2() + 1;
        (bits <= Self::MOST_BITS && n * bits as usize <= MEMORY_SHIFT).then_some(bits)
    }

    pub fn new(n: usize, classes: usize, bits: u32, rotates: bool, generators: &[Vec<Class>]) -> Self {
        let mut group = vec![(0..classes).map(|class| class as Class).collect::<Vec<_>>()];
        let mut next = 0;
        while next < group.len() && group.len() <= Self::LARGEST_GROUP {
            for generator in generators {
                let product: Vec<Class> = group[next].iter().map(|&class| generator[class as usize]).collect();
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

    pub fn encode(&self, ring: &[Class]) -> Code {
        ring.iter().fold(0, |code, &class| code << self.bits | Code::from(class))
    }

    /// What a code gains, modulo 2^128, when processor `i` goes from one class to another.
    pub fn change(&self, i: usize, from: Class, to: Class) -> Code {
        Code::from(to).wrapping_sub(from.into()) << ((self.n - 1 - i) as u32 * self.bits)
    }

    /// The least code among the images of a configuration, and the processor that this image begins with. What the
    /// scheduler remembers stays as it is.
    #[inline]
    pub fn canonical(&self, code: Code) -> (Code, usize) {
        let memory = code >> MEMORY_SHIFT << MEMORY_SHIFT;
        let (least, first) = match self.n * self.bits as usize {
            ..64 => self.least_image(code as u64),
            _ => self.least_image(code ^ memory),
        };
        (least | memory, first)
    }

    #[inline(always)]
    fn least_image<Word: PrimInt + Into<Code>>(&self, code: Word) -> (Code, usize) {
        let (n, bits) = (self.n, self.bits as usize);
        let low_bits = |count: usize| (Word::one() << count) - Word::one();
        let class_at = |i: usize| (code >> ((n - 1 - i) * bits) & low_bits(bits)).into() as usize;
        let mut best = (Word::max_value(), 0);
        // The processors that may come first are taken a class at a time, since those share their renamings.
        let mut untried = if self.rotates { u64::MAX >> (64 - n) } else { 1 };
        while untried != 0 {
            let class = class_at(untried.trailing_zeros() as usize);
            let alike = ones(untried).fold(0, |alike, i| alike | u64::from(class_at(i) == class) << i);
            untried ^= alike;
            for &g in &self.normalizers[class] {
                let digit = |renamed: Word, i| {
                    renamed << bits | Word::from(self.group[g][class_at(i)]).expect("a class has few bits")
                };
                let renamed = if g == 0 { code } else { (0..n).fold(Word::zero(), digit) };
                for first in ones(alike) {
                    let turned = (renamed << (first * bits) | renamed >> ((n - first) * bits)) & low_bits(n * bits);
                    best = if turned < best.0 || (turned == best.0 && first < best.1) { (turned, first) } else { best };
                }
            }
        }
        (best.0.into(), best.1)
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
            marginal.iter().all(|&(class, p)| (weight(marginal, renaming[class as usize]) - p).abs() <= 1e-15 * p)
        };
        if self.group.len() == 1
            || !self.group.iter().all(|renaming| marginals.iter().all(|marginal| keeps(renaming, marginal)))
        {
            return marginals[0].clone();
        }
        merged(
            marginals[0].iter().map(|&(class, p)| (self.group[self.normalizers[class as usize][0]][class as usize], p)),
        )
    }
}
